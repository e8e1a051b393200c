/* Sets up a thread's counters, and keeps its table of regions. */
#include "region/thread.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FIRST_SLOTS = 64
};

static bool grow_table(struct pmb_thread *thread)
{
    size_t count = thread->slot_count ? 2 * thread->slot_count : FIRST_SLOTS;
    struct pmb_thread_region *slots = pmb_allocate_touched(count * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < thread->slot_count; i++)
        if (thread->slots[i].slot)
            *pmb_thread_find(slots, count, thread->slots[i].slot->name) = thread->slots[i];
    free(thread->slots);
    thread->slots = slots;
    thread->slot_count = count;
    return true;
}

struct pmb_thread_region *pmb_thread_insert(struct pmb_thread *thread, struct pmb_slot *slot,
                                            struct pmb_durations *durations)
{
    if (2 * (thread->taken + 1) > thread->slot_count && !grow_table(thread))
        return NULL;
    struct pmb_reading *counters = pmb_reading_new(thread->counter_count);
    uint64_t *set_aside = pmb_allocate_touched(pmb_thread_values(thread) * sizeof *set_aside);
    if (!counters || !set_aside) {
        free(counters);
        free(set_aside);
        return NULL;
    }
    struct pmb_thread_region *entry =
        pmb_thread_find(thread->slots, thread->slot_count, slot->name);
    *entry = (struct pmb_thread_region){
        .slot = slot, .durations = durations, .counters = counters, .set_aside = set_aside};
    thread->taken++;
    return entry;
}

struct pmb_thread_region *pmb_thread_add(struct pmb_thread *thread, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    if (length == 0 || length >= PMB_REGION_NAME_SIZE) {
        thread->shm->trouble |= PMB_SHM_BAD_NAME;
        return NULL;
    }
    int saved = errno;
    struct pmb_thread_region *entry = NULL;
    struct pmb_slot *slot = pmb_shm_claim(thread->shm);
    if (slot) {
        memcpy(slot, thread->blank, pmb_slot_size(thread->counter_count));
        memcpy(slot->name, name, length + 1);
        slot->thread = thread->numbered ? thread->number : -1;
        struct pmb_durations *durations = pmb_shm_claim_durations(thread->shm, slot);
        slot->ready = 1;
        entry = durations ? pmb_thread_insert(thread, slot, durations) : NULL;
    }
    if (!entry)
        thread->shm->trouble |= PMB_SHM_FULL;
    errno = saved;
    return entry;
}

void pmb_thread_forget_regions(struct pmb_thread *thread)
{
    for (size_t i = 0; i < thread->slot_count; i++) {
        free(thread->slots[i].counters);
        free(thread->slots[i].set_aside);
        thread->slots[i] = (struct pmb_thread_region){0};
    }
    thread->taken = 0;
}

bool pmb_thread_open(struct pmb_thread *thread, struct pmb_shm *shm)
{
    thread->request = shm->request;
    thread->counter_count = shm->counter_count;
    thread->counters = pmb_reading_new(thread->counter_count);
    thread->before = pmb_reading_new(thread->counter_count);
    thread->after = pmb_reading_new(thread->counter_count);
    thread->set_aside = pmb_allocate_touched(pmb_thread_values(thread) * sizeof *thread->set_aside);
    thread->blank = calloc(1, pmb_slot_size(thread->counter_count));
    if (!thread->counters || !thread->before || !thread->after || !thread->set_aside ||
        !thread->blank || !grow_table(thread))
        return false;
    thread->blank->flags = PMB_SLOT_SOFTWARE_WHOLE;
    if (thread->counter_count && !(thread->groups = pmb_shm_open_counters(shm))) {
        shm->open_errno = errno;
        thread->blank->flags = PMB_SLOT_PARTIAL;
    }
    thread->only = thread->groups ? pmb_group_set_only(thread->groups) : NULL;
    thread->shm = shm;
    return true;
}

void pmb_thread_close(struct pmb_thread *thread)
{
    pmb_thread_forget_regions(thread);
    pmb_group_set_close(thread->groups);
    free(thread->counters);
    free(thread->set_aside);
    free(thread->before);
    free(thread->after);
    free(thread->slots);
    free(thread->blank);
    *thread = (struct pmb_thread){.numbered = thread->numbered, .number = thread->number};
}
