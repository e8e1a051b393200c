/* Turns each region's sums into rows and notes. */
#include "perf/row_builder.h"
#include "pmubench/pmubench.h"
#include "region/totals_internal.h"
#include "stats/median.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For each thread, so that a call without its work, or work without its call, is 1% at most. */
#define LEAST_CALLS_OUT_OF_STEP 100

static const char *const unit_names[] = {"call", "byte", "line", "item"}; /* by enum pmb_work */

static const struct pmb_reason left_open = {
    "unbalanced", "it began more often than it ended; end it on every path, in the same thread"};
static const struct pmb_reason never_began = {
    "unbalanced",
    "it was ended without having begun; check the name, and that one thread does both"};
static const struct pmb_reason never_ran = {"no-calls", "it was given work but never entered"};
static const struct pmb_reason never_ended = {"no-calls",
                                              "no call of it had ended when the counting did"};
static const struct pmb_reason pass_missed = {
    "interrupted", "no call of it ended in the pass that has this event"};
static const struct pmb_reason bad_unit = {
    "mixed-units", "its work was given in more than one unit, or in an unknown one"};
static const struct pmb_reason no_split = {
    "no-split", "a region's CPU time cannot be split by mode; ask for cpu-time without :u or :k"};
static const struct pmb_reason shm_full = {
    "too-many-regions",
    "there was no room to record every region of every thread; use fewer names"};
static const struct pmb_reason too_short = {
    "too-short", "it took no longer than its markers; mark the loop around it"};

/* What the rows of one cell share. */
struct cell_rows {
    const struct region_cell *cell;
    const struct pmb_row_builder *builder;
    size_t rounds;
    uint32_t unit;
    double divisor;
    const struct pmb_reason *spoiled; /* why no figure of it can be trusted */
    bool stray_ends;
    bool cut, work_dropped, slowest_is_open;
    double *overheads; /* room for one per run */
};

static double work_of(const struct cell_rows *cell_rows, const struct pmb_sum *sum)
{
    return cell_rows->unit ? sum->work : sum->calls;
}

/* Whether its work is that of the calls that ended. A program may give it before or after them. */
static bool work_is_in_step(const struct run_sum *run)
{
    double works = (double)run->works;
    return !run->cut || run->sum.work == 0 || works == run->sum.calls ||
           fmin(works, run->sum.calls) >= LEAST_CALLS_OUT_OF_STEP * (double)run->threads;
}

static void check_runs(struct cell_rows *cell_rows)
{
    const struct region_cell *cell = cell_rows->cell;
    bool called = false;
    for (const struct run_sum *run = cell->runs; run < cell->runs + cell->run_count; run++) {
        cell_rows->cut |= run->cut;
        cell_rows->work_dropped |= !work_is_in_step(run);
        cell_rows->slowest_is_open |= run->slowest_is_open && run->round < cell_rows->rounds;
    }
    for (const struct run_sum *run = cell->runs; run < cell->runs + cell->run_count; run++) {
        const struct pmb_sum *sum = &run->sum;
        called |= sum->calls > 0;
        cell_rows->stray_ends |= (sum->flags & PMB_SLOT_STRAY_END) != 0;
        if (sum->left_open && !run->cut)
            cell_rows->spoiled = &left_open;
        else if (sum->flags & PMB_SLOT_BAD_UNIT ||
                 (sum->unit && cell_rows->unit && sum->unit != cell_rows->unit))
            cell_rows->spoiled = &bad_unit;
        if (sum->work > 0 && !cell_rows->unit && !cell_rows->work_dropped) {
            cell_rows->unit = sum->unit;
            cell_rows->divisor = 0;
        }
        if (cell_rows->divisor == 0)
            cell_rows->divisor = work_of(cell_rows, sum);
    }
    if (!called && !cell_rows->spoiled)
        cell_rows->spoiled = cell_rows->stray_ends ? &never_began
                             : cell_rows->cut      ? &never_ended
                                                   : &never_ran;
    if (cell_rows->divisor == 0)
        cell_rows->divisor = 1;
}

/* A row has one divisor, so a run that did another amount of work is brought to that amount. */
static bool fill(void *data, const struct pmb_measurand *measurand, struct pmb_row *row)
{
    const struct cell_rows *cell_rows = data;
    if (measurand && measurand->instrument == PMB_BY_SIMULATOR)
        return false; /* only the whole program is simulated */
    if (measurand && measurand->instrument == PMB_BY_CPU_CLOCK && row->key.mode != PMB_MODE_ALL)
        row->reason = no_split;
    if (cell_rows->spoiled && !row->reason.code)
        row->reason = *cell_rows->spoiled;
    size_t pass = measurand && measurand->instrument == PMB_BY_COUNTER ? measurand->pass : 0;
    size_t count = 0, partial = 0;
    for (size_t i = 0; i < cell_rows->cell->run_count; i++) {
        const struct run_sum *run = &cell_rows->cell->runs[i];
        double work = work_of(cell_rows, &run->sum), overhead;
        if (run->pass != pass || run->round >= cell_rows->rounds || work == 0)
            continue;
        double scale = cell_rows->divisor / work;
        double value = pmb_sum_value(&run->sum, measurand, &overhead);
        row->samples.items[run->round] = row->reason.code ? NAN : value * scale;
        partial += isnan(value) != 0;
        cell_rows->overheads[count++] = overhead * scale;
    }
    double overhead = pmb_median(cell_rows->overheads, count);
    row->overhead = row->reason.code || isnan(overhead) ? 0 : overhead;
    if (!row->reason.code && count && partial == count)
        row->reason = pmb_region_not_counted;
    if (!row->reason.code && !count && cell_rows->cut)
        row->reason = pass_missed;
    return true;
}

/* The next run after `run`, or the first, that has the clocks of a finished round. A spoiled cell
 * has none. */
static const struct run_sum *next_timed(const struct cell_rows *cell_rows,
                                        const struct run_sum *run)
{
    const struct region_cell *cell = cell_rows->cell;
    for (run = run ? run + 1 : cell->runs; run < cell->runs + cell->run_count; run++)
        if (!cell_rows->spoiled && run->pass == 0 && run->round < cell_rows->rounds)
            return run;
    return NULL;
}

/* For a figure of a whole run, which is not divided by the work. */
static struct pmb_row run_row(const struct cell_rows *cell_rows, const char *event,
                              const char *source, const char *unit)
{
    struct pmb_row row = pmb_row_builder_row(cell_rows->builder, event, source, unit);
    row.per = NULL;
    row.divisor = 1;
    if (cell_rows->spoiled)
        row.reason = *cell_rows->spoiled;
    return row;
}

static bool add_calls(const struct cell_rows *cell_rows, struct pmb_result *result)
{
    struct pmb_row row = run_row(cell_rows, "calls", "counted", "events");
    row.per = cell_rows->cut ? PMB_PER_WINDOW : "run";
    row.better = PMB_BETTER_NONE;
    for (const struct run_sum *run = NULL; (run = next_timed(cell_rows, run));)
        row.samples.items[run->round] = run->sum.calls;
    return pmb_result_add_row(result, &row);
}

static bool add_bandwidth(const struct cell_rows *cell_rows, struct pmb_result *result)
{
    if (cell_rows->unit != PMB_WORK_BYTES)
        return true;
    struct pmb_row row = run_row(cell_rows, PMB_BANDWIDTH, "derived", "GB/s");
    row.better = PMB_BETTER_HIGHER;
    for (const struct run_sum *run = NULL; (run = next_timed(cell_rows, run));) {
        row.samples.items[run->round] = pmb_sum_bandwidth(&run->sum);
        row.reason = too_short;
    }
    return pmb_result_add_row(result, &row);
}

static bool add_call_figures(const struct cell_rows *cell_rows, struct pmb_result *result)
{
    for (size_t i = 0; i < PMB_CALL_FIGURES; i++) {
        const struct pmb_call_figure *figure = &pmb_call_figures[i];
        struct pmb_row row =
            run_row(cell_rows, figure->event, figure->one_in ? "histogram" : "clock", "ns");
        row.resolution = figure->one_in ? PMB_BUCKET_RESOLUTION : NAN;
        for (const struct run_sum *run = NULL; (run = next_timed(cell_rows, run));) {
            row.samples.items[run->round] = run->call_figures[i];
            if (run->call_reasons[i])
                row.reason = *run->call_reasons[i];
        }
        if (!pmb_result_add_row(result, &row))
            return false;
    }
    return true;
}

static bool note_cut(const struct cell_rows *cell_rows, pmb_messages *notes)
{
    const char *name = cell_rows->cell->name;
    return (!cell_rows->slowest_is_open ||
            pmb_messages_add(notes, "open-call", name,
                             "the slowest call of region '%s' had yet to end, so time.max is its "
                             "time so far, and the other figures leave it out",
                             name)) &&
           (!cell_rows->work_dropped ||
            pmb_messages_add(notes, "work-dropped", name,
                             "region '%s' is per call, as its work may not be that of the calls "
                             "that ended; give each call's work after its end",
                             name));
}

static bool add_notes(const struct cell_rows *cell_rows, struct pmb_result *result)
{
    const char *name = cell_rows->cell->name;
    if (cell_rows->cell->thread != PMB_NONE || cell_rows->spoiled == &shm_full)
        return true;
    if (cell_rows->spoiled)
        return pmb_messages_add(cell_rows->spoiled == &never_ended ? &result->header.notes
                                                                   : &result->header.failures,
                                cell_rows->spoiled->code, name, "region '%s' has no figures: %s",
                                name, cell_rows->spoiled->message);
    if (!note_cut(cell_rows, &result->header.notes))
        return false;
    return !cell_rows->stray_ends ||
           pmb_messages_add(&result->header.notes, never_began.code, name,
                            "region '%s' was also ended where it had not begun, as in a forked "
                            "child; those ends were ignored",
                            name);
}

bool pmb_totals_add_rows(const struct pmb_totals *totals, size_t cell, size_t rounds,
                         struct pmb_result *result)
{
    struct cell_rows cell_rows = {.cell = &totals->cells[cell], .rounds = rounds};
    double *samples = calloc(rounds + cell_rows.cell->run_count + 1, sizeof *samples);
    if (!samples)
        return false;
    cell_rows.overheads = samples + rounds;
    check_runs(&cell_rows);
    if (totals->trouble & PMB_SHM_FULL)
        cell_rows.spoiled = &shm_full;

    const struct pmb_row_builder builder = {.schedule = totals->schedule,
                                            .key = {.benchmark = cell_rows.cell->name,
                                                    .phase = "main",
                                                    .thread = cell_rows.cell->thread},
                                            .per = unit_names[cell_rows.unit],
                                            .divisor = cell_rows.divisor,
                                            .samples = {samples, rounds},
                                            .whole_cpu_time = true,
                                            .whole_source = "clock",
                                            .split_source = "clock"};
    cell_rows.builder = &builder;
    bool added = pmb_row_builder_add(&builder, fill, &cell_rows, result) &&
                 add_calls(&cell_rows, result) && add_bandwidth(&cell_rows, result) &&
                 add_call_figures(&cell_rows, result) && add_notes(&cell_rows, result);
    free(samples);
    return added;
}

bool pmb_totals_describe(const struct pmb_totals *totals, struct pmb_result *result)
{
    bool added = true;
    if (totals->trouble & PMB_SHM_FULL)
        added &=
            pmb_messages_add(&result->header.failures, shm_full.code, NULL, "%s", shm_full.message);
    if (totals->trouble & PMB_SHM_BAD_NAME)
        added &= pmb_messages_add(&result->header.failures, "bad-region-name", NULL,
                                  "a region was left out: its name must be 1 to %d bytes long",
                                  PMB_REGION_NAME_SIZE - 1);
    if (totals->open_errno)
        added &= pmb_messages_add(&result->header.notes, "not-counted", NULL,
                                  "a thread could not open its counters (%s), so the regions that "
                                  "it ran have no counts; each counter takes a file descriptor",
                                  strerror(totals->open_errno));
    return added;
}
