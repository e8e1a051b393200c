/* Adds up the slots that a program's runs leave in shared memory. */
#include "region/totals_internal.h"

#include "base/clock.h"
#include "pmubench/pmubench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define MOST_COPIES 1000

const struct pmb_reason pmb_region_not_counted = {
    "not-counted", "the counters missed part of a call: the program closed their descriptors in "
                   "it, another user of the PMU held them, or the thread moved to a kind of core "
                   "that it was kept from when counting began"};

void pmb_sum_add(struct pmb_sum *sum, const struct pmb_slot *slot, size_t counter_count)
{
    sum->flags |= slot->flags;
    sum->software_partial |=
        slot->flags & PMB_SLOT_PARTIAL && !(slot->flags & PMB_SLOT_SOFTWARE_WHOLE);
    sum->left_open |= slot->depth > 0;
    if (slot->unit > PMB_WORK_ITEMS || (slot->unit && sum->unit && slot->unit != sum->unit))
        sum->flags |= PMB_SLOT_BAD_UNIT;
    else if (slot->unit)
        sum->unit = slot->unit;
    sum->calls += (double)slot->calls;
    sum->work += (double)slot->work;
    for (size_t i = 0; i < PMB_SLOT_COUNTERS + counter_count; i++) {
        sum->totals[i] += (double)slot->values[i].total;
        sum->overheads[i] += (double)slot->calls * (double)slot->values[i].empty +
                             (double)slot->inner_marks * (double)slot->values[i].pair / 2;
    }
}

static double pick(const double *values, const struct pmb_measurand *measurand)
{
    if (!measurand)
        return values[PMB_SLOT_TIME];
    switch (measurand->instrument) {
    case PMB_BY_COUNTER:
        return values[PMB_SLOT_COUNTERS + measurand->position];
    case PMB_BY_CPU_CLOCK:
        return values[PMB_SLOT_CPU_TIME];
    case PMB_BY_RUSAGE:
        return pmb_measurand_rusage(
            measurand, &(struct rusage){.ru_minflt = (long)values[PMB_SLOT_MINOR_FAULTS],
                                        .ru_majflt = (long)values[PMB_SLOT_MAJOR_FAULTS],
                                        .ru_nvcsw = (long)values[PMB_SLOT_SWITCHES]});
    default:
        return NAN;
    }
}

double pmb_sum_value(const struct pmb_sum *sum, const struct pmb_measurand *measurand,
                     double *overhead)
{
    *overhead = pick(sum->overheads, measurand);
    bool partial =
        measurand && measurand->instrument == PMB_BY_COUNTER &&
        (measurand->counter.event->kind == PMB_EVENT_HARDWARE ? sum->flags & PMB_SLOT_PARTIAL
                                                              : sum->software_partial);
    return partial ? NAN : pick(sum->totals, measurand);
}

double pmb_sum_bandwidth(const struct pmb_sum *sum)
{
    double ns = sum->totals[PMB_SLOT_TIME] - sum->overheads[PMB_SLOT_TIME];
    bool in_bytes = sum->unit == PMB_WORK_BYTES && !(sum->flags & PMB_SLOT_BAD_UNIT);
    return in_bytes && sum->work > 0 && ns > 0 ? sum->work / ns : NAN;
}

struct pmb_totals *pmb_totals_new(const struct pmb_schedule *schedule)
{
    struct pmb_totals *totals = calloc(1, sizeof *totals);
    if (totals && (totals->places = json_object())) {
        totals->schedule = schedule;
        return totals;
    }
    free(totals);
    return NULL;
}

void pmb_totals_free(struct pmb_totals *totals)
{
    if (!totals)
        return;
    for (size_t i = 0; i < totals->cell_count; i++) {
        free((void *)totals->cells[i].name);
        free(totals->cells[i].runs);
        free((void *)totals->cells[i].slots);
    }
    free(totals->cells);
    json_decref(totals->places);
    free(totals);
}

/* An array that has room for one more than its `count` items; it doubles at each power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

static struct region_cell *find_cell(struct pmb_totals *totals, const char *name, int32_t thread)
{
    struct region_cell cell = {.thread = thread < 0 ? PMB_NONE : thread};
    if (!pmb_record_set_text(&cell.name, name))
        return NULL;
    char key[PMB_REGION_NAME_SIZE + 16];
    snprintf(key, sizeof key, "%d %s", thread, cell.name);
    const json_t *place = json_object_get(totals->places, key);
    struct region_cell *cells =
        place ? NULL : with_room(totals->cells, totals->cell_count, sizeof cell);
    if (cells)
        totals->cells = cells;
    if (cells && json_object_set_new_nocheck(totals->places, key,
                                             json_integer((json_int_t)totals->cell_count)) == 0) {
        cells[totals->cell_count] = cell;
        return &cells[totals->cell_count++];
    }
    free((void *)cell.name);
    return place ? &totals->cells[json_integer_value(place)] : NULL;
}

static struct run_sum *find_run(struct region_cell *cell, size_t round, size_t pass)
{
    struct run_sum *last = cell->run_count ? &cell->runs[cell->run_count - 1] : NULL;
    if (last && last->round == round && last->pass == pass)
        return last;
    struct run_sum *runs = with_room(cell->runs, cell->run_count, sizeof *runs);
    if (!runs)
        return NULL;
    cell->runs = runs;
    runs[cell->run_count] = (struct run_sum){.round = round, .pass = pass};
    return &runs[cell->run_count++];
}

static bool keep_slot(struct region_cell *cell, const struct pmb_slot *slot)
{
    const struct pmb_slot **slots =
        with_room((void *)cell->slots, cell->slot_count, sizeof(struct pmb_slot *));
    if (!slots)
        return false;
    cell->slots = slots;
    slots[cell->slot_count++] = slot;
    return true;
}

/* Nanoseconds. The clock goes first, so that a call that ends meanwhile gains nothing. */
static int64_t longest_open_call(const struct region_cell *cell, const struct pmb_shm *shm)
{
    int64_t now = pmb_now_ns(), longest = 0;
    for (size_t i = 0; i < cell->slot_count; i++) {
        const struct pmb_durations *durations = pmb_shm_durations(shm, cell->slots[i]);
        int64_t began = durations ? (int64_t)durations->began : 0;
        if (began > 0 && now - began > longest)
            longest = now - began;
    }
    return longest;
}

/* One cell at a time, so that many regions need only one histogram. */
static void read_call_figures(struct region_cell *cell, const struct pmb_shm *shm)
{
    struct run_sum *run = &cell->runs[cell->run_count - 1];
    struct pmb_histogram histogram = {0};
    for (size_t i = 0; i < cell->slot_count; i++)
        pmb_histogram_add(&histogram, pmb_shm_durations(shm, cell->slots[i]),
                          cell->slots[i]->calls);
    int64_t open = run->cut ? longest_open_call(cell, shm) : 0;
    run->slowest_is_open = (uint64_t)open > histogram.slowest;
    for (size_t i = 0; i < PMB_CALL_FIGURES; i++)
        run->call_figures[i] =
            run->slowest_is_open && !pmb_call_figures[i].one_in
                ? (double)open
                : pmb_histogram_figure(&histogram, &pmb_call_figures[i], &run->call_reasons[i]);
    cell->slot_count = 0;
}

/* Its thread may be running, so the slot is copied until it has stayed the same meanwhile. */
static void add_slot(struct run_sum *run, const struct pmb_shm *shm, const struct pmb_slot *slot,
                     size_t counters)
{
    const struct pmb_durations *durations = pmb_shm_durations(shm, slot);
    size_t size = pmb_slot_size(counters);
    struct pmb_slot *copy = alloca(size);
    uint64_t works;
    int copies = 0;
    do {
        memcpy(copy, slot, size);
        works = durations ? durations->works : 0;
        atomic_thread_fence(memory_order_seq_cst);
    } while (memcmp(copy, slot, size) != 0 && ++copies < MOST_COPIES);
    pmb_sum_add(&run->sum, copy, counters);
    run->threads++;
    run->works += works;
}

static bool add_run(struct pmb_totals *totals, const struct pmb_shm *shm, size_t round, size_t pass,
                    bool cut)
{
    size_t counters =
        pass < totals->schedule->pass_count ? totals->schedule->passes[pass].count : 0;
    totals->trouble |= shm->trouble;
    if (shm->open_errno)
        totals->open_errno = shm->open_errno;
    for (size_t i = 0, count = pmb_shm_count(shm, counters); i < count; i++) {
        const struct pmb_slot *slot = pmb_shm_slot(shm, counters, i);
        if (!slot)
            continue;
        const int32_t threads[] = {-1, slot->thread};
        for (size_t j = 0; j < (threads[1] < 0 ? 1U : 2U); j++) {
            struct region_cell *cell = find_cell(totals, slot->name, threads[j]);
            struct run_sum *run = cell ? find_run(cell, round, pass) : NULL;
            if (!run || (pass == 0 && !keep_slot(cell, slot)))
                return false;
            run->cut = cut;
            add_slot(run, shm, slot, counters);
        }
    }
    for (size_t i = 0; i < totals->cell_count; i++)
        if (totals->cells[i].slot_count)
            read_call_figures(&totals->cells[i], shm);
    return true;
}

bool pmb_totals_add(struct pmb_totals *totals, const struct pmb_shm *shm, size_t round, size_t pass)
{
    return add_run(totals, shm, round, pass, false);
}

bool pmb_totals_add_so_far(struct pmb_totals *totals, const struct pmb_shm *shm, size_t round,
                           size_t pass)
{
    return add_run(totals, shm, round, pass, true);
}

size_t pmb_totals_cells(const struct pmb_totals *totals)
{
    return totals->cell_count;
}

const char *pmb_totals_name(const struct pmb_totals *totals, size_t cell)
{
    return totals->cells[cell].name;
}
