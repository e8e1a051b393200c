/* Measures what the markers themselves read. */
#include "region/calibration.h"

#include "region/api.h"
#include "stats/median.h"

#include <stdlib.h>

enum {
    CALIBRATIONS = 15
};

/* Runs an empty region, or one around an empty region, as a program would. Its slot gets the
 * median of each value. */
static void measure_markers(const struct pmb_thread *thread, struct pmb_slot *outer,
                            const char *inner)
{
    size_t count = pmb_thread_values(thread);
    double samples[count][CALIBRATIONS];
    const char *name = outer->name;
    for (size_t i = 0; i < CALIBRATIONS; i++) {
        if (inner) {
            pmb_region_begin(name);
            pmb_region_begin(inner);
            pmb_region_end(inner);
            pmb_region_end(name);
        } else {
            pmb_region_begin(name);
            pmb_region_end(name);
        }
        for (size_t j = 0; j < count; j++) {
            samples[j][i] = (double)outer->values[j].total;
            outer->values[j].total = 0;
        }
    }
    for (size_t j = 0; j < count; j++)
        outer->values[j].total = (uint64_t)pmb_median(samples[j], CALIBRATIONS);
}

static struct pmb_slot *scratch_region(struct pmb_thread *thread, const char *name,
                                       struct pmb_durations *durations)
{
    struct pmb_slot *slot = calloc(1, pmb_slot_size(thread->counter_count));
    if (slot) {
        snprintf(slot->name, sizeof slot->name, "%s", name);
        slot->flags = PMB_SLOT_SOFTWARE_WHOLE;
    }
    if (slot && durations && pmb_thread_insert(thread, slot, durations))
        return slot;
    free(slot);
    return NULL;
}

void pmb_calibrate_markers(struct pmb_thread *thread)
{
    struct pmb_durations *durations = pmb_allocate_touched(pmb_durations_size(PMB_BUCKETS));
    if (durations)
        durations->last_bucket = PMB_BUCKETS - 1;
    struct pmb_slot *around = scratch_region(thread, "around", durations);
    struct pmb_slot *empty = scratch_region(thread, "inside", durations);
    if (around && empty) {
        measure_markers(thread, around, empty->name);
        measure_markers(thread, empty, NULL);
        for (size_t i = 0; i < pmb_thread_values(thread); i++) {
            uint64_t alone = empty->values[i].total, both = around->values[i].total;
            thread->blank->values[i].empty = alone;
            thread->blank->values[i].pair = both > alone ? both - alone : 0;
        }
        thread->blank->flags |= (around->flags | empty->flags) & PMB_SLOT_PARTIAL;
        if (!(around->flags & empty->flags & PMB_SLOT_SOFTWARE_WHOLE))
            thread->blank->flags &= ~PMB_SLOT_SOFTWARE_WHOLE;
    } else {
        thread->shm->trouble |= PMB_SHM_FULL;
    }
    pmb_thread_forget_regions(thread);
    free(durations);
    free(around);
    free(empty);
}
