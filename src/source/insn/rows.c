/* Turns the samples of `insn` into rows and notes, and withholds a figure that is not what its
 * variant's name says. */
#include "source/insn/rows.h"

#include "perf/row_builder.h"
#include "result/instruction.h"
#include "source/kernel/cycles.h"
#include "stats/median.h"

#include <math.h>

/* Chains that keep a unit only just busy leave gaps, so the bound has to be well below. */
#define LATENCY_MARGIN 1.15
/* With fewer, a figure has no spread by which to judge or compare it. */
#define FEWEST_IDLE_ROUNDS 3
/* Beside the loop, the first-level instruction cache also holds the set-up and the meter. */
#define LARGE_CODE (24 << 10)

struct cell {
    const struct pmb_insn_store *store;
    size_t index, rounds;
    const struct pmb_body *body;
    struct pmb_reason reason; /* for all of its rows */
};

/* The copies by which the long loop exceeds the short one, in one call. */
static double extra_copies(const struct cell *cell, size_t index)
{
    return (PMB_LONG_FACTOR - 1) * (double)MAX(cell->store->points[index].turns, 1) *
           (double)pmb_code_copies(cell->body, index % PMB_ARRANGEMENTS);
}

static double per_copy(const struct cell *cell, size_t index, size_t id)
{
    g_autofree double *samples =
        g_memdup2(pmb_insn_store_series(cell->store, index, id), cell->rounds * sizeof(double));
    return pmb_median(samples, cell->rounds) / extra_copies(cell, index);
}

/* Infinities and NaNs take the usual time, but in x87 code and in divisions. */
static unsigned slow_exceptions(const struct pmb_body *body)
{
    gboolean all = PMB_HAS(body->used, PMB_X87) || (body->traits & PMB_TRAIT_DIVIDES);
    return PMB_SUBNORMAL | (all ? PMB_NOT_FINITE : 0);
}

static const char *describe_exceptions(unsigned exceptions)
{
    return exceptions & PMB_SUBNORMAL ? "subnormal" : "infinite or invalid";
}

static gboolean is_bound_by_latency(const struct cell *cell)
{
    size_t id = cell->store->measurands->cycles_id, chained = cell->index - 1;
    double ratio = per_copy(cell, chained, id) / per_copy(cell, cell->index, id);
    if (isnan(ratio))
        ratio = per_copy(cell, chained, PMB_TIME_ID) / per_copy(cell, cell->index, PMB_TIME_ID);
    return cell->body->lanes > 1 && ratio * LATENCY_MARGIN >= (double)cell->body->lanes;
}

/* Returns the message, if the cell is to have no values. */
static char *find_reason(struct cell *cell, const struct pmb_result *result)
{
    const struct pmb_body *body = cell->body;
    const struct pmb_insn_point *point = &cell->store->points[cell->index];
    gboolean independent = cell->index % PMB_ARRANGEMENTS == PMB_INDEPENDENT;
    unsigned drift = point->ever & ~point->always & slow_exceptions(body);
    if (point->failure) {
        cell->reason.code = result->header.failures.items[point->failure - 1].code;
        return g_strdup(result->header.failures.items[point->failure - 1].message);
    }
    if (independent && body->obstacle) {
        cell->reason.code = body->obstacle_code;
        return g_strdup(body->obstacle);
    }
    if (body->used_up) {
        g_autofree char *names = pmb_isa_describe(body->scan->isa, body->used_up);
        cell->reason.code = "values-drift";
        return g_strdup_printf("it leaves %s at zero, so only its first copy does any work; set "
                               "that in the body",
                               names);
    }
    if (drift) {
        cell->reason.code = "values-drift";
        return g_strdup_printf("its values become %s along the way, so the copies do not take one "
                               "time; use --init to give it operands that stay as they are",
                               describe_exceptions(drift));
    }
    if (independent && is_bound_by_latency(cell)) {
        cell->reason.code = "too-few-registers";
        return g_strdup_printf("there are registers for only %zu independent copies, and those "
                               "still wait for their own results: the reciprocal throughput is "
                               "about 1/%zu of the latency, or less",
                               body->lanes, body->lanes);
    }
    return NULL;
}

static bool fill(void *data, const struct pmb_measurand *measurand, struct pmb_row *row)
{
    const struct cell *cell = data;
    const struct pmb_measurands *measurands = cell->store->measurands;
    size_t id =
        measurand ? 1 + (size_t)(measurand - measurands->schedule->measurands) : PMB_TIME_ID;
    size_t pass = pmb_measurand_pass_at(measurands, id);
    row->pass = pass == PMB_NO_PASS ? PMB_NONE : (int64_t)pass;
    if (cell->reason.code)
        row->reason = cell->reason;
    if (row->reason.code)
        return true;
    memcpy(row->samples.items, pmb_insn_store_series(cell->store, cell->index, id),
           cell->rounds * sizeof(double));
    if (pass == measurands->sampling_pass)
        row->reason = (struct pmb_reason){"too-short", "the loops are too short to be sampled"};
    if (measurand && measurand->instrument == PMB_BY_RULER)
        pmb_cycles_vet_row(row, pmb_insn_store_series(cell->store, cell->index, PMB_TIME_ID));
    return true;
}

/* Returns its cycles per copy, or NaN. */
static double add_cell(struct cell cell, const char *name, struct pmb_result *result)
{
    static const char *const variants[] = {PMB_VARIANT_CHAINED, PMB_VARIANT_INDEPENDENT};
    const struct pmb_measurands *measurands = cell.store->measurands;
    g_autofree char *message = find_reason(&cell, result);
    g_autofree double *samples = g_new(double, cell.rounds);
    cell.reason.message = message;
    const struct pmb_row_builder builder = {
        .schedule = measurands->schedule,
        .key = {name, NULL, variants[cell.index % PMB_ARRANGEMENTS], "main", .thread = PMB_NONE},
        .per = "copy",
        .divisor = extra_copies(&cell, cell.index),
        .samples = {samples, cell.rounds},
        .whole_cpu_time = measurands->unsplit != NULL,
        .whole_source = "clock",
        .split_source = "sampled"};
    size_t first = result->rows.count;
    pmb_need_memory(pmb_row_builder_add(&builder, fill, &cell, result));
    pmb_selection_derive(measurands->selection, result, first);
    size_t id = measurands->cycles_id;
    return id && !message ? per_copy(&cell, cell.index, id) : NAN;
}

static void add_notes(const struct pmb_body *body, const struct pmb_insn_point *points,
                      const char *name, pmb_messages *notes)
{
    unsigned steady = points->ever & points->always & slow_exceptions(body);
    uint64_t bytes = MAX(points[PMB_CHAINED].long_bytes, points[PMB_INDEPENDENT].long_bytes);
    if (!body->chain && !body->scan->directive)
        pmb_say(
            notes, PMB_NO_CHAIN, name,
            "'%s' has no latency as written, since no copy waits for the last one%s", name,
            !body->inputs ? ": it reads no register"
            : body->lanes > 1
                ? "; use its destination as a source too"
                : "; if it has a result, add an instruction that leads from there to its input");
    if (steady)
        pmb_say(notes, "special-values", name, "'%s' was timed on %s values", name,
                describe_exceptions(steady));
    else if ((body->traits & PMB_TRAIT_DIVIDES) && (body->chain || !body->init->length))
        pmb_say(notes, "value-dependent", name, "'%s' may take longer on other values: %s", name,
                body->init->length
                    ? "each copy works on the last one's result, so those of --init may not last"
                    : "its registers start as ones, which are often fastest; --init sets others");
    if (bytes > LARGE_CODE)
        pmb_say(notes, "large-code", name,
                "the copies of '%s' take %" G_GUINT64_FORMAT " KiB, so the figures may include "
                "misses of the instruction cache; shorten the body",
                name, bytes >> 10);
}

void pmb_insn_note_bounds(const struct pmb_body *body, double chained, double independent,
                          const char *name, pmb_messages *notes)
{
    /* Nothing that executes takes under a cycle, so one instruction that takes one is exact. */
    gboolean single = body->scan->length == 1, exact = single && chained < 1.5;
    const char *cause =
        body->scan->directive ? "a directive hides whether its copies wait for each other"
        : !body->chain        ? NULL
        : chained * LATENCY_MARGIN < 1
            ? "its copies take under a cycle, so the CPU removes or breaks their chain"
        : !exact && chained < independent * LATENCY_MARGIN
            ? "independent copies are hardly faster, so its throughput may hide its latency"
        : !single && PMB_HAS(body->chain, PMB_X87)
            ? "values are not followed through the x87 stack, so its copies may form no chain"
            : NULL;
    if (body->traits & PMB_TRAIT_BRANCHES) {
        pmb_say(notes, PMB_BRANCHES, name,
                "'%s' may be much faster in real code: so many taken branches, so close together, "
                "can overwhelm the predictor",
                name);
        return;
    }
    if (cause)
        pmb_say(notes, PMB_HIDDEN_LATENCY, name, "the latency of '%s' may be lower: %s", name,
                cause);
    if (independent > chained * LATENCY_MARGIN)
        pmb_say(notes, PMB_SLOW_COPIES, name,
                "the throughput of '%s' is better than its independent copies show: it runs "
                "faster as written",
                name);
}

/* Where the rounds beside a busy sibling would decide the median, they give way to the others.
 * FALSE if there are too few others. */
static gboolean prefer_idle_rounds(const struct pmb_insn_store *store, size_t index, size_t rounds)
{
    const struct pmb_sibling *sibling = &store->progress->sibling;
    const double *rates = pmb_insn_store_rates(store, index);
    size_t idle = 0;
    for (size_t round = 0; round < rounds; round++)
        idle += pmb_sibling_is_idle(sibling, rates[round]);
    gboolean majority = 2 * idle > rounds, enough = majority || idle >= FEWEST_IDLE_ROUNDS;
    for (size_t round = 0; enough && !majority && round < rounds; round++)
        for (size_t id = 0; id < store->measurands->count; id++)
            if (!pmb_sibling_is_idle(sibling, rates[round]))
                pmb_insn_store_series(store, index, id)[round] = NAN;
    return enough || !store->measurands->cycles_id || isnan(rates[0]);
}

void pmb_insn_rows_add(const struct pmb_insn_store *store, size_t rounds, struct pmb_result *result)
{
    for (guint i = 0; i < store->bodies->len; i++) {
        const struct pmb_body *body = store->bodies->pdata[i];
        const char *name = ((struct pmb_kernel *)store->request->kernels->pdata[i])->name;
        size_t first = (size_t)i * PMB_ARRANGEMENTS;
        gboolean alone = TRUE;
        double cycles[PMB_ARRANGEMENTS];
        for (size_t index = first; index < first + PMB_ARRANGEMENTS; index++) {
            alone &= prefer_idle_rounds(store, index, rounds);
            cycles[index - first] =
                add_cell((struct cell){store, index, rounds, .body = body}, name, result);
        }
        if (store->points[first].failure)
            continue;
        add_notes(body, &store->points[first], name, &result->header.notes);
        pmb_insn_note_bounds(body, cycles[PMB_CHAINED], cycles[PMB_INDEPENDENT], name,
                             &result->header.notes);
        if (!alone)
            pmb_say(&result->header.notes, PMB_SHARED_CORE, name,
                    "another hardware thread shared the core in most rounds, which can double a "
                    "figure below one cycle per instruction; -r 50 waits longer for an idle core");
    }
}
