/* Turns a sheet's samples into a result's rows and states. */
#include "source/kernel/rows.h"

#include "stats/median.h"

#include <math.h>
#include <string.h>

/* The rows of one phase of one point, for one thread or for all. */
struct cell {
    const struct pmb_sheet *sheet;
    struct pmb_result *result;
    size_t rounds;
    double (*costs)[PMB_OVERHEAD_KINDS]; /* for each figure, the medians over the rounds */
    double *scratch;                     /* a number for each round */
    size_t index;
    enum pmb_phase phase;
    int64_t thread;
};

static void find_costs(const struct cell *cell)
{
    size_t count = cell->sheet->figures->count;
    for (size_t figure = 0; figure < count; figure++) {
        for (size_t kind = 0; kind < PMB_OVERHEAD_KINDS; kind++) {
            for (size_t round = 0; round < cell->rounds; round++)
                cell->scratch[round] = cell->sheet->costs[round * count + figure][kind];
            cell->costs[figure][kind] = pmb_median(cell->scratch, cell->rounds);
        }
    }
}

/* Why a figure that was to be measured would have no value. The row's default covers the rest. */
static struct pmb_reason loss_reason(const struct cell *cell, const struct pmb_row *row)
{
    const struct pmb_evidence *evidence = &cell->sheet->evidence[cell->index];
    if (evidence->apart && cell->phase == PMB_PHASE_MAIN)
        return (struct pmb_reason){"no-overlap",
                                   "the threads never ran at the same time; use an idle machine, "
                                   "or a larger --size"};
    if (cell->phase == PMB_PHASE_INIT && row->pass > 0 &&
        pmb_point_keeps_mapping(&cell->sheet->plan->points[cell->index]))
        return (struct pmb_reason){"first-pass-only",
                                   "this kernel keeps its buffer for all passes, "
                                   "so only the first has an init phase"};
    if (strcmp(row->source, "sampled") == 0)
        return (struct pmb_reason){"too-short", "a phase must last about 1 ms to be sampled; use a "
                                                "larger --size or --variant Warm"};
    return (struct pmb_reason){0};
}

/* The simulator makes a number of calls of its own, once. */
static struct pmb_row simulated_row(const struct cell *cell, size_t figure, struct pmb_row row)
{
    const struct pmb_event *event = pmb_figure_column(cell->sheet->figures, figure)->counter.event;
    struct pmb_simulated *simulated =
        pmb_sheet_simulated(cell->sheet, cell->index, cell->phase, row.key.mode,
                            (enum pmb_sim_event)event->info.config);
    row.divisor = row.divisor / (double)row.repeats * (double)simulated->repeats;
    row.repeats = simulated->repeats;
    row.overhead = simulated->overhead;
    row.samples = (pmb_numbers){&simulated->count, 1};
    row.reason = simulated->reason;
    return row;
}

static struct pmb_row figure_row(const struct cell *cell, size_t figure)
{
    const struct pmb_sheet *sheet = cell->sheet;
    const struct pmb_point *point = &sheet->plan->points[cell->index];
    const struct pmb_evidence *evidence = &sheet->evidence[cell->index];
    size_t threads = cell->thread == PMB_NONE ? pmb_point_threads(point, cell->phase) : 1;
    int64_t lines = pmb_point_lines(point, cell->phase, sheet->plan->machine->info.line_size);

    struct pmb_row row = pmb_figure_row(sheet->figures, figure);
    row.key.benchmark = point->kernel->name;
    row.key.params = point->params;
    row.key.variant = pmb_variant_names[point->variant];
    row.key.phase = pmb_phase_names[cell->phase];
    row.key.thread = cell->thread;
    row.per = "line";
    row.repeats = cell->phase == PMB_PHASE_MAIN ? MAX(evidence->repeats, 1) : 1;
    row.divisor = (double)lines * (double)row.repeats * (double)threads;
    if (evidence->failure && !row.reason.code) {
        const struct pmb_message *failure = &cell->result->failures.items[evidence->failure - 1];
        row.reason = (struct pmb_reason){failure->code, failure->message};
    }
    if (row.reason.code)
        return row;
    if (pmb_source_is_simulated(row.source))
        return simulated_row(cell, figure, row);

    /* The threads' times run side by side, and their counts add up. */
    double overhead = pmb_overhead_of(sheet->figures, figure, cell->costs[figure], row.repeats);
    if (isnan(overhead))
        return row;
    row.overhead = figure == PMB_FIGURE_TIME ? overhead : overhead * (double)threads;
    row.samples = (pmb_numbers){
        pmb_sheet_series(sheet, cell->index, cell->phase, cell->thread, figure), cell->rounds};
    row.reason = loss_reason(cell, &row);
    return row;
}

static void add_bandwidth(const struct cell *cell, double bytes_per_line)
{
    const struct pmb_row time = figure_row(cell, PMB_FIGURE_TIME);
    struct pmb_row row = time;
    row.key.event = "bandwidth";
    row.source = "derived";
    row.unit = "GB/s";
    row.per = NULL;
    row.better = PMB_BETTER_HIGHER;
    row.divisor = 1;
    row.overhead = 0;
    row.samples.items = cell->scratch;
    for (size_t i = 0; i < time.samples.count; i++) {
        double ns = pmb_row_sample(&time, i);
        cell->scratch[i] = ns > 0 ? bytes_per_line / ns : NAN;
    }
    if (!row.reason.code)
        row.reason = (struct pmb_reason){"too-short", "the phase is too short to be timed; use a "
                                                      "larger --size or --variant Warm"};
    pmb_need_memory(pmb_result_add_row(cell->result, &row));
}

static void add_cell(const struct cell *cell)
{
    const struct pmb_figures *figures = cell->sheet->figures;
    const struct pmb_point *point = &cell->sheet->plan->points[cell->index];
    size_t first = cell->result->rows.count;
    for (size_t figure = 0; figure < figures->count; figure++) {
        struct pmb_row row = figure_row(cell, figure);
        if (row.samples.count == 0) {
            for (size_t round = 0; round < cell->rounds; round++)
                cell->scratch[round] = NAN;
            row.samples = (pmb_numbers){cell->scratch, cell->rounds};
        }
        pmb_need_memory(pmb_result_add_row(cell->result, &row));
    }
    pmb_selection_derive(figures->selection, cell->result, first);
    if (point->kernel->streams && cell->phase == PMB_PHASE_MAIN)
        add_bandwidth(cell, (double)point->stride * point->kernel->streams);
}

static void add_state(const struct pmb_outcome *outcome, struct pmb_result *result)
{
    const struct pmb_point *point = outcome->point;
    const struct pmb_evidence *evidence = outcome->evidence;
    const struct pmb_state state = {.benchmark = point->kernel->name,
                                    .params = point->params,
                                    .variant = pmb_variant_names[point->variant],
                                    .huge_share = evidence->huge_share,
                                    .zero_page_share = evidence->zero_page_share,
                                    .zero_page_share_after = evidence->zero_page_share_after,
                                    .isa = point->kernel->isa,
                                    .samples = evidence->samples,
                                    .disturbed = evidence->disturbed};
    pmb_need_memory(pmb_record_append(&pmb_state_record, &result->states, &state));
}

struct pmb_result *pmb_rows_begin(const struct pmb_sheet *sheet)
{
    struct pmb_machine_info machine = sheet->plan->machine->info;
    machine.pinned_cpu = sheet->plan->machine->cpu;
    struct pmb_result *result = pmb_result_new();
    pmb_need_memory(result &&
                    pmb_record_copy(&pmb_machine_info_record, &result->machine, &machine));
    pmb_figures_describe(sheet->figures, result);
    return result;
}

GArray *pmb_rows_add(const struct pmb_sheet *sheet, size_t rounds, struct pmb_result *result)
{
    GArray *outcomes = g_array_new(FALSE, FALSE, sizeof(struct pmb_outcome));
    g_autofree double *scratch = g_new(double, rounds);
    g_autofree void *costs = g_new(double, sheet->figures->count *PMB_OVERHEAD_KINDS);
    struct cell cell = {sheet, result, rounds, costs, scratch, .index = 0};
    find_costs(&cell);

    for (; cell.index < sheet->plan->count; cell.index++) {
        struct pmb_outcome outcome = {&sheet->plan->points[cell.index],
                                      &sheet->evidence[cell.index], result->rows.count, 0};
        for (cell.phase = PMB_PHASE_INIT; cell.phase < PMB_PHASES; cell.phase++) {
            int64_t threads = (int64_t)pmb_point_threads(outcome.point, cell.phase);
            cell.thread = PMB_NONE;
            if (threads)
                add_cell(&cell);
            for (cell.thread = 0; threads > 1 && cell.thread < threads; cell.thread++)
                add_cell(&cell);
        }
        outcome.end_row = result->rows.count;
        if (!outcome.evidence->failure) {
            add_state(&outcome, result);
            g_array_append_val(outcomes, outcome);
        }
    }
    return outcomes;
}

const struct pmb_row *pmb_outcome_row(const struct pmb_outcome *outcome,
                                      const struct pmb_result *result, enum pmb_phase phase,
                                      const char *event, enum pmb_mode mode)
{
    for (size_t i = outcome->first_row; i < outcome->end_row; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        if (row->key.mode == mode && row->key.thread == PMB_NONE && isfinite(row->value) &&
            strcmp(row->key.event, event) == 0 &&
            strcmp(row->key.phase, pmb_phase_names[phase]) == 0)
            return row;
    }
    return NULL;
}
