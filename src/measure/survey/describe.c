/* Turns the runs of a survey into its one result. */
#include "measure/survey/describe.h"

#include "result/instruction.h"
#include "result/survey.h"

#include <inttypes.h>

/* A load that misses the first TLB is slower than one that hits by more than this. */
#define TLB_MISS 1.3

/* A latency that is this many times the level's least is not the level's own. */
#define UNSTEADY 1.5

static const struct pmb_reason disturbed = {
    "disturbed", "something else had the CPU in most rounds; choose an idle one with -C"};
static const struct pmb_reason few_rounds = {
    "few-rounds", "there was time for too few rounds; use an idle machine, or -r 7"};
static const struct pmb_reason unsteady = {
    "unsteady", "most rounds were far slower than the quickest; others may be using that level"};

static const char *const durations[] = {"time", PMB_EST_CYCLES};

static int64_t size_of(const json_t *params)
{
    return json_integer_value(json_object_get(params, "size"));
}

/* A run has a state for each point, in the order of its axis. */
static const struct pmb_state *state_at(const struct pmb_result *run, int64_t size)
{
    const struct pmb_state *state = run->states.items;
    while (size_of(state->params) != size)
        state++;
    return state;
}

static const struct pmb_reason *doubt_of(const struct pmb_state *state)
{
    if (2 * state->disturbed > state->samples)
        return &disturbed;
    return state->samples < PMB_SURVEY_FEWEST_ROUNDS ? &few_rounds : NULL;
}

static const struct pmb_row *row_of(const struct pmb_result *run, const struct pmb_state *state,
                                    const char *event)
{
    const struct pmb_row *row = run->rows.items;
    while (!g_str_equal(row->key.event, event) || !g_str_equal(row->key.phase, "main") ||
           !json_equal(row->key.params, state->params))
        row++;
    return row;
}

static struct pmb_curve curve_of(const struct pmb_result *run)
{
    struct pmb_curve curve = {.count = run->states.count};
    for (size_t i = 0; i < curve.count; i++) {
        const struct pmb_state *state = &run->states.items[i];
        double ns = pmb_row_quickest(row_of(run, state, "time"));
        curve.points[i] = (struct pmb_curve_point){size_of(state->params), ns, doubt_of(state)};
    }
    return curve;
}

/* Linux's word is not enough: a host may back a guest's huge page with small ones. */
static bool has_huge_pages(struct pmb_result *const *runs, double hit_ns)
{
    const struct pmb_result *probe = runs[PMB_SURVEY_HUGE], *lines = runs[PMB_SURVEY_LINES];
    return lines->states.items[lines->states.count - 1].huge_share >= 0.9 &&
           row_of(probe, probe->states.items, "time")->value < TLB_MISS * hit_ns;
}

struct pmb_curves pmb_survey_curves(struct pmb_result *const *runs)
{
    const struct pmb_machine_info *machine = &runs[PMB_SURVEY_LINES]->header.machine;
    struct pmb_curves curves = {curve_of(runs[PMB_SURVEY_LINES]), curve_of(runs[PMB_SURVEY_PAGES]),
                                .line_size = machine->line_size, .page_size = machine->page_size};
    const struct pmb_result *pages = runs[PMB_SURVEY_PAGES];
    curves.huge = has_huge_pages(runs, row_of(pages, pages->states.items, "time")->value);
    for (size_t i = 0; i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        if (g_strcmp0(cache->type, "instruction") != 0 && cache->level >= 1 &&
            cache->level <= PMB_CACHE_LIMIT)
            curves.reported[cache->level - 1] = MAX(cache->size, 0);
    }
    return curves;
}

/* A figure has no parameters, so that it matches that of another machine. With a `reason`, it has
 * no value. */
static void add_figure(struct pmb_result *result, const char *part, const char *per,
                       struct pmb_row row, const struct pmb_reason *reason)
{
    g_autoptr(json_t) params = json_object();
    row.key.benchmark = part;
    row.key.variant = PMB_VARIANT_SURVEY;
    row.key.params = params;
    row.pass = PMB_NONE;
    row.per = per;
    if (reason) {
        row.samples.count = 0;
        row.reason = *reason;
    }
    pmb_need_memory(params && pmb_result_add_row(result, &row));
}

static void add_size(struct pmb_result *result, const char *part, const char *event,
                     const struct pmb_found_level *level)
{
    struct pmb_row row = pmb_row_blank();
    row.key.event = event;
    row.source = "derived";
    row.unit = "bytes";
    row.better = PMB_BETTER_HIGHER;
    row.samples = (pmb_numbers){&(double){(double)level->size}, 1};
    add_figure(result, part, NULL, row, level->size ? NULL : &level->reason);
}

static void add_measured(struct pmb_result *result, const char *part, const char *per,
                         const struct pmb_result *run, const struct pmb_state *state,
                         const char *event)
{
    add_figure(result, part, per, *row_of(run, state, event), doubt_of(state));
}

static void add_level(struct pmb_result *result, const char *part, struct pmb_result *const *runs,
                      const struct pmb_found_level *level)
{
    const struct pmb_result *lines = runs[PMB_SURVEY_LINES], *loads = runs[PMB_SURVEY_BANDWIDTH];
    const struct pmb_state *state =
        level->typical ? state_at(lines, level->typical) : lines->states.items;
    const struct pmb_reason *reason = level->typical ? doubt_of(state) : &level->reason;
    if (!reason && row_of(lines, state, "time")->value > UNSTEADY * level->ns)
        reason = &unsteady;
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        add_figure(result, part, "load", *row_of(lines, state, durations[i]), reason);
    if (level->typical) {
        add_measured(result, part, NULL, loads, state_at(loads, level->typical), "bandwidth");
        return;
    }
    struct pmb_row row = pmb_row_blank();
    row.key.event = "bandwidth";
    row.source = "derived";
    row.unit = "GB/s";
    row.better = PMB_BETTER_HIGHER;
    add_figure(result, part, NULL, row, &level->reason);
}

/* Half of the random branches are mispredicted, and half are taken. */
static void add_misprediction(struct pmb_result *result, const struct pmb_result *run,
                              const char *event)
{
    const struct pmb_state *states = run->states.items;
    const struct pmb_row *never = row_of(run, &states[0], event);
    const struct pmb_row *random = row_of(run, &states[1], event);
    const struct pmb_row *always = row_of(run, &states[2], event);
    struct pmb_row row = *random;
    g_autofree double *costs = g_new(double, row.samples.count + 1);
    for (size_t i = 0; i < row.samples.count; i++)
        costs[i] =
            2 * pmb_row_sample(random, i) - pmb_row_sample(never, i) - pmb_row_sample(always, i);
    row.samples.items = costs;
    row.divisor = 1;
    row.overhead = 0;
    row.repeats = 1;
    if (g_str_equal(event, "time")) {
        row.key.event = PMB_PENALTY;
        row.source = "derived";
    }
    if (!row.reason.code)
        row.reason = never->reason.code    ? never->reason
                     : always->reason.code ? always->reason
                                           : disturbed;
    const struct pmb_reason *reason = NULL;
    for (size_t i = 0; !reason && i < run->states.count; i++)
        reason = doubt_of(&states[i]);
    add_figure(result, "branch miss", "miss", row, reason);
}

static void add_curve(struct pmb_result *result, const char *name, const char *per,
                      const struct pmb_result *run)
{
    for (size_t i = 0; i < run->states.count; i++) {
        struct pmb_row row = *row_of(run, &run->states.items[i], "time");
        row.key.benchmark = name;
        row.key.variant = PMB_VARIANT_CURVE;
        row.per = per;
        row.pass = PMB_NONE;
        struct pmb_state state = run->states.items[i];
        state.benchmark = name;
        state.variant = PMB_VARIANT_CURVE;
        state.isa = state.digest = NULL; /* so that surveys of two architectures compare */
        pmb_need_memory(pmb_result_add_row(result, &row) &&
                        pmb_record_append(&pmb_state_record, &result->states, &state));
    }
}

static void find_disturbance(struct pmb_result *result, struct pmb_result *const *runs)
{
    int64_t samples = 0, spoilt = 0;
    for (size_t k = 0; k < PMB_SURVEY_RUNS; k++) {
        for (size_t i = 0; runs[k] && i < runs[k]->states.count; i++) {
            samples += runs[k]->states.items[i].samples;
            spoilt += runs[k]->states.items[i].disturbed;
        }
    }
    /* Few, as most samples are short and are taken again until they are undisturbed. */
    if (20 * spoilt > samples)
        pmb_say(&result->header.findings, "disturbed", NULL,
                "The survey was disturbed: in %" PRId64 " of %" PRId64 " samples something else "
                "had CPU %" PRId64 ", so caches may look smaller and slower than they are.",
                spoilt, samples, result->header.machine.pinned_cpu);
}

struct pmb_result *pmb_survey_describe(struct pmb_result *const *runs)
{
    static const char *const caches[PMB_CACHE_LIMIT] = {"L1d", "L2", "L3", "L4"};
    static const char *const tlbs[PMB_TLB_LEVELS] = {"L1 dTLB", "L2 TLB"};
    const struct pmb_curves curves = pmb_survey_curves(runs);
    const struct pmb_levels levels = pmb_levels_find(&curves);
    const struct pmb_result *faults = runs[PMB_SURVEY_FAULT];
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    pmb_need_memory(result && pmb_document_set_machine(&result->header, &faults->header.machine));

    for (size_t i = 0; i < levels.cache_count; i++) {
        add_size(result, caches[i], PMB_CAPACITY, &levels.caches[i]);
        add_level(result, caches[i], runs, &levels.caches[i]);
    }
    add_level(result, "memory", runs, &levels.memory);
    for (size_t i = 0; i < PMB_TLB_LEVELS; i++)
        add_size(result, tlbs[i], PMB_REACH, &levels.tlbs[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        add_measured(result, "page fault", "fault", faults, faults->states.items, durations[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        add_misprediction(result, runs[PMB_SURVEY_BRANCH], durations[i]);
    add_curve(result, "cache-curve", "line", runs[PMB_SURVEY_LINES]);
    add_curve(result, "tlb-curve", "page", runs[PMB_SURVEY_PAGES]);

    find_disturbance(result, runs);
    if (levels.shared_core)
        pmb_say(&result->header.findings, PMB_SHARED_CORE, NULL,
                "L1d held far less than reported, as it does beside a busy hardware thread. If "
                "there was one, all sizes are what it left over, and times are too high.");
    if (!curves.huge)
        pmb_say(&result->header.findings, "small-pages", NULL,
                "Huge pages were refused%s, so latencies beyond a TLB's reach include its misses.",
                result->header.machine.hypervisor ? ", or the host splits them" : "");
    return result;
}
