/* Turns a store's samples into a result's rows and states. */
#include "source/kernel/rows.h"

#include "kernel/digest.h"
#include "perf/row_builder.h"
#include "source/kernel/cycles.h"
#include "stats/median.h"

#include <math.h>
#include <string.h>

/* The rows of one phase of one point, for one thread or for all. */
struct phase_cell {
    const struct pmb_sample_store *store;
    struct pmb_result *result;
    size_t rounds;
    double (*costs)[PMB_OVERHEAD_KINDS]; /* by measurand, the medians over the rounds */
    double *scratch;                     /* two numbers for each round */
    size_t index;
    enum pmb_phase phase;
    int64_t thread;
};

static void find_costs(const struct phase_cell *cell)
{
    size_t count = cell->store->measurands->count;
    for (size_t id = 0; id < count; id++) {
        for (size_t kind = 0; kind < PMB_OVERHEAD_KINDS; kind++) {
            for (size_t round = 0; round < cell->rounds; round++)
                cell->scratch[round] = cell->store->costs[round * count + id][kind];
            cell->costs[id][kind] = pmb_median(cell->scratch, cell->rounds);
        }
    }
}

/* Why a figure that was to be measured would have no value. The row's default covers the rest. */
static struct pmb_reason loss_reason(const struct phase_cell *cell, const struct pmb_row *row)
{
    const struct pmb_point_stats *stats = &cell->store->stats[cell->index];
    if (stats->no_overlap && cell->phase == PMB_PHASE_MAIN)
        return (struct pmb_reason){"no-overlap",
                                   "the threads never ran at the same time; use an idle machine, "
                                   "or a larger --size"};
    if (cell->phase == PMB_PHASE_INIT && row->pass > 0 &&
        pmb_point_keeps_mapping(&cell->store->plan->points[cell->index]))
        return (struct pmb_reason){"first-pass-only",
                                   "this kernel keeps its buffer for all passes, "
                                   "so only the first has an init phase"};
    if (strcmp(row->source, "sampled") == 0)
        return (struct pmb_reason){"too-short", cell->store->measurands->too_short};
    return (struct pmb_reason){0};
}

/* The simulator makes a number of calls of its own, once. */
static void fill_simulated(const struct phase_cell *cell, const struct pmb_event *event,
                           struct pmb_row *row)
{
    struct pmb_simulated *simulated =
        pmb_sample_store_simulated(cell->store, cell->index, cell->phase, row->key.mode,
                                   (enum pmb_sim_event)event->info.config);
    row->divisor = row->divisor / (double)row->repeats * (double)simulated->repeats;
    row->repeats = simulated->repeats;
    row->overhead = simulated->overhead;
    row->samples = (pmb_numbers){&simulated->count, 1};
    row->reason = simulated->reason;
}

/* One mode's part of the CPU time that the timed pass took, in each round of `store`. */
static pmb_numbers split_cpu_time(const struct phase_cell *cell,
                                  const struct pmb_sample_store *store, enum pmb_mode mode,
                                  double overhead, double *room)
{
    const double *parts[PMB_CPU_PARTS];
    for (enum pmb_cpu_part part = 0; part < PMB_CPU_PARTS; part++)
        parts[part] = pmb_sample_store_series(store, cell->index, cell->phase, cell->thread,
                                              pmb_cpu_part_id(store->measurands, part));
    for (size_t i = 0; i < cell->rounds; i++) {
        double user = parts[PMB_CPU_SAMPLED_USER][i], kernel = parts[PMB_CPU_SAMPLED_KERNEL][i];
        double share = (mode == PMB_MODE_USER ? user : kernel) / (user + kernel);
        double whole = parts[PMB_CPU_WHOLE][i] - overhead;
        room[i] = round((whole < 0 ? 0 : whole) * share);
    }
    return (pmb_numbers){room, cell->rounds};
}

static bool fill(void *data, const struct pmb_measurand *measurand, struct pmb_row *row)
{
    const struct phase_cell *cell = data;
    const struct pmb_sample_store *store = cell->store;
    const struct pmb_measurands *measurands = store->measurands;
    const struct pmb_point_stats *stats = &store->stats[cell->index];
    size_t id =
        measurand ? 1 + (size_t)(measurand - measurands->schedule->measurands) : PMB_TIME_ID;
    size_t pass = pmb_measurand_pass_at(measurands, id);
    size_t threads = cell->thread == PMB_NONE
                         ? pmb_point_threads(&store->plan->points[cell->index], cell->phase)
                         : 1;
    row->pass = pass == PMB_NO_PASS ? PMB_NONE : (int64_t)pass;
    row->repeats = cell->phase == PMB_PHASE_MAIN ? MAX(stats->repeats, 1) : 1;
    row->divisor *= (double)row->repeats * (double)threads;
    if (stats->failure && !row->reason.code) {
        const struct pmb_message *failure =
            &cell->result->header.failures.items[stats->failure - 1];
        row->reason = (struct pmb_reason){failure->code, failure->message};
    }
    if (row->reason.code)
        return true;
    if (measurand && measurand->instrument == PMB_BY_SIMULATOR) {
        fill_simulated(cell, measurand->counter.event, row);
        return true;
    }

    const struct pmb_point *point = &store->plan->points[cell->index];
    row->one_by_one = point->one_by_one && cell->phase == PMB_PHASE_MAIN;
    int64_t regions = row->one_by_one ? row->repeats : 1;
    int64_t calls = point->kernel->repeats ? 1 : row->repeats / regions; /* in each */
    gboolean split = pass == measurands->sampling_pass;
    if (split)
        id = pmb_cpu_part_id(measurands, PMB_CPU_WHOLE);
    double overhead = (double)regions * pmb_overhead_of(measurands, id, cell->costs[id], calls);
    if (split) {
        overhead *= (double)threads;
        row->samples = split_cpu_time(cell, store, row->key.mode, overhead, cell->scratch);
        row->reason = loss_reason(cell, row);
        if (store->totals)
            row->totals = split_cpu_time(cell, store->totals, row->key.mode, overhead,
                                         cell->scratch + cell->rounds);
    } else if (!isnan(overhead)) {
        /* The threads' times run side by side, and their counts add up. */
        row->overhead = measurand ? overhead * (double)threads : overhead;
        row->samples.items =
            pmb_sample_store_series(store, cell->index, cell->phase, cell->thread, id);
        row->reason = loss_reason(cell, row);
        if (store->totals)
            row->totals = (pmb_numbers){
                pmb_sample_store_series(store->totals, cell->index, cell->phase, cell->thread, id),
                cell->rounds};
    }
    if (measurand && measurand->instrument == PMB_BY_RULER)
        pmb_cycles_vet_row(row, pmb_sample_store_series(store, cell->index, cell->phase,
                                                        cell->thread, PMB_TIME_ID));
    return true;
}

static void add_bandwidth(const struct phase_cell *cell, struct pmb_row time, double bytes_per_unit)
{
    struct pmb_row row = time;
    row.key.event = "bandwidth";
    row.source = "derived";
    row.unit = "GB/s";
    row.per = NULL;
    row.better = PMB_BETTER_HIGHER;
    row.divisor = 1;
    row.overhead = 0;
    row.totals = (pmb_numbers){0};
    row.samples.items = cell->scratch;
    gboolean skips = cell->store->stats[cell->index].skips_bytes;
    if (skips && !row.reason.code)
        row.reason = (struct pmb_reason){"skips-bytes", "the call does not go through all n bytes"};
    for (size_t i = 0; i < time.samples.count; i++) {
        double ns = skips ? NAN : pmb_row_sample(&time, i);
        cell->scratch[i] = ns > 0 ? bytes_per_unit / ns : NAN;
    }
    if (!row.reason.code)
        row.reason = (struct pmb_reason){"too-short", "the phase is too short to be timed; use a "
                                                      "larger --size or --variant Warm"};
    pmb_need_memory(pmb_result_add_row(cell->result, &row));
}

static void add_cell(struct phase_cell *cell)
{
    const struct pmb_measurands *measurands = cell->store->measurands;
    const struct pmb_plan *plan = cell->store->plan;
    const struct pmb_point *point = &plan->points[cell->index];
    const struct pmb_row_builder builder = {
        .schedule = measurands->schedule,
        .key = {point->kernel->name, point->params, pmb_variant_names[point->variant],
                pmb_phase_names[cell->phase], .thread = cell->thread},
        .per = pmb_per_names[point->kernel->per],
        .divisor = pmb_point_units(point, cell->phase, plan->machine->info.line_size),
        .samples = {cell->scratch, cell->rounds},
        .whole_cpu_time = measurands->unsplit != NULL,
        .whole_source = "clock",
        .split_source = "sampled"};
    size_t first = cell->result->rows.count;
    pmb_need_memory(pmb_row_builder_add(&builder, fill, cell, cell->result));
    pmb_selection_derive(measurands->selection, cell->result, first);
    if (point->kernel->streams && cell->phase == PMB_PHASE_MAIN)
        add_bandwidth(cell, cell->result->rows.items[first],
                      (double)pmb_point_bytes(point) * point->kernel->streams / builder.divisor);
}

double pmb_point_footprint(const struct pmb_point_rows *measured, int64_t line_size)
{
    const struct pmb_point *point = measured->point;
    if (point->kernel->uncached || measured->stats->untouched || measured->stats->skips_bytes)
        return 0;
    int64_t step = MAX(point->stride, line_size), lines = (point->length + step - 1) / step;
    return (double)lines * (double)line_size * (1 + point->kernel->sources) *
           (double)(point->kernel->shares ? 1 : point->threads);
}

static void add_state(const struct pmb_point_rows *measured, struct pmb_result *result)
{
    const struct pmb_point *point = measured->point;
    const struct pmb_point_stats *stats = measured->stats;
    g_autofree char *builtin = NULL;
    g_autofree char *digest = pmb_builtin_digest(pmb_point_version(point), &builtin);
    const struct pmb_state state = {
        .benchmark = point->kernel->name,
        .params = point->params,
        .variant = pmb_variant_names[point->variant],
        .huge_share = stats->huge_share,
        .zero_page_share = stats->zero_page_share,
        .zero_page_share_after = stats->zero_page_share_after,
        .touched_share = stats->touched_share,
        .footprint = pmb_point_footprint(measured, result->header.machine.line_size),
        .executes = point->kernel->executes,
        .builtin = builtin,
        .isa = pmb_point_version(point)->isa,
        .digest = digest,
        .raced = point->winner != NULL,
        .samples = stats->samples,
        .disturbed = stats->disturbed};
    pmb_need_memory(pmb_record_append(&pmb_state_record, &result->states, &state));
}

struct pmb_result *pmb_rows_begin(const struct pmb_sample_store *store)
{
    struct pmb_machine_info machine = store->plan->machine->info;
    machine.pinned_cpu = store->plan->machine->cpu;
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    pmb_need_memory(result && pmb_document_set_machine(&result->header, &machine));
    pmb_measurands_describe(store->measurands, result);
    return result;
}

GArray *pmb_rows_add(const struct pmb_sample_store *store, size_t rounds, struct pmb_result *result)
{
    GArray *measured_points = g_array_new(FALSE, FALSE, sizeof(struct pmb_point_rows));
    g_autofree double *scratch = g_new(double, 2 * rounds);
    g_autofree void *costs = g_new(double, PMB_OVERHEAD_KINDS * store->measurands->count);
    struct phase_cell cell = {store, result, rounds, costs, scratch, .index = 0};
    find_costs(&cell);

    for (; cell.index < store->plan->count; cell.index++) {
        struct pmb_point_rows measured = {&store->plan->points[cell.index],
                                          &store->stats[cell.index], result->rows.count, 0};
        for (cell.phase = PMB_PHASE_INIT; cell.phase < PMB_PHASES; cell.phase++) {
            int64_t threads = (int64_t)pmb_point_threads(measured.point, cell.phase);
            cell.thread = PMB_NONE;
            if (threads)
                add_cell(&cell);
            for (cell.thread = 0; threads > 1 && cell.thread < threads; cell.thread++)
                add_cell(&cell);
        }
        measured.end_row = result->rows.count;
        if (!measured.stats->failure) {
            add_state(&measured, result);
            g_array_append_val(measured_points, measured);
        }
    }
    return measured_points;
}

const struct pmb_row *pmb_point_row(const struct pmb_point_rows *measured,
                                    const struct pmb_result *result, enum pmb_phase phase,
                                    const char *event, enum pmb_mode mode)
{
    for (size_t i = measured->first_row; i < measured->end_row; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        if (row->key.mode == mode && row->key.thread == PMB_NONE && isfinite(row->value) &&
            strcmp(row->key.event, event) == 0 &&
            strcmp(row->key.phase, pmb_phase_names[phase]) == 0)
            return row;
    }
    return NULL;
}
