/* Builds two kernels, and samples them in pairs until the verdict is clear. */
#include "measure/measure.h"

#include "base/clock.h"
#include "doctor/known_answers.h"
#include "source/kernel/paired.h"
#include "util/interrupt.h"
#include "util/revision.h"

#include <math.h>

/* An operand may also be REV:path. */
static gboolean add_side(struct pmb_lab_source source, const char *cflags,
                         const struct pmb_lab_options *lab, struct pmb_request *request,
                         GError **error)
{
    g_autofree char *fetched = NULL;
    if (source.operand && pmb_names_revision(source.operand) &&
        !(fetched = pmb_revision_fetch(source.operand, error)))
        return FALSE;
    const struct pmb_lab_source own = {fetched ? fetched : source.operand, source.body};
    if (pmb_lab_add_kernel(lab, &own, cflags, request, error))
        return TRUE;
    if (fetched)
        g_prefix_error(error, "%s: ", source.operand);
    return FALSE;
}

static gboolean add_sides(const struct pmb_ab_sides *sides, const struct pmb_lab_options *lab,
                          const struct pmb_options *options, struct pmb_request *request,
                          GError **error)
{
    g_autoptr(GArray) sources = pmb_lab_sources(lab, options);
    if (sources->len != 2)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "ab takes two kernels, OLD and NEW, and got %u; for commands, add --cmd",
                        sources->len);

    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        struct pmb_lab_source source = g_array_index(sources, struct pmb_lab_source, side);
        if (source.operand && g_str_has_suffix(source.operand, ".json"))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "%s is not a kernel; for stored results, use pmubench compare",
                            source.operand);
        if (!add_side(source, sides->cflags[side], lab, request, error))
            return FALSE;
    }
    return pmb_lab_name_kernels(lab, request, error);
}

/* Before measuring, so that a slip costs no time. */
static gboolean check_gate(const struct pmb_rules *rules, const struct pmb_measurands *measurands,
                           GError **error)
{
    g_autoptr(PmbResult) described = pmb_document_new(&pmb_result_type);
    pmb_need_memory(described);
    pmb_measurands_describe(measurands, described);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "time");
    g_ptr_array_add(names, "bandwidth");
    for (size_t i = 0; i < described->events.count; i++)
        g_ptr_array_add(names, (void *)described->events.items[i].name);
    g_ptr_array_add(names, NULL);
    return pmb_rules_check_gate(rules, (const char *const *)names->pdata, error);
}

/* The rounds so far as matches, with the result that they point into. */
typedef struct {
    struct pmb_result *result;
    GArray *matches;
} Look;

static Look look_at(const struct pmb_pairs *pairs)
{
    size_t first_new = 0;
    Look look = {pmb_pairs_result(pairs, &first_new), pmb_matches_new()};
    struct pmb_result old = *look.result, new = *look.result;
    old.rows.count = first_new;
    new.rows.items += first_new;
    new.rows.count -= first_new;
    pmb_matches_add_results(look.matches, &old, old.rows.items[0].key.benchmark, &new,
                            new.rows.items[0].key.benchmark);
    return look;
}

static void look_clear(Look *look)
{
    g_array_unref(look->matches);
    pmb_document_free(look->result);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Look, look_clear)

struct sampling {
    struct pmb_pairs *pairs;
    const struct pmb_options *options;
    const struct pmb_rules *rules;
    int64_t start;
};

static double time_share(const struct sampling *sampling)
{
    return (double)(pmb_now_ns() - sampling->start) / 1e9 / sampling->rules->max_time;
}

static void show_progress(void *data)
{
    const struct sampling *sampling = data;
    double rounds = (double)pmb_pairs_rounds(sampling->pairs) / (double)sampling->options->rounds;
    pmb_cli_progress(
        fmin(fmax(time_share(sampling), sampling->options->rounds_given ? rounds : 0), 0.99));
}

/* The default time stretches to the fewest rounds that can give a verdict; a typed one does not. */
static gboolean enough(const struct sampling *sampling)
{
    size_t rounds = pmb_pairs_rounds(sampling->pairs);
    gboolean late = time_share(sampling) >= 1;
    if (pmb_pairs_full(sampling->pairs) || (late && sampling->rules->max_time_given))
        return TRUE;
    if (sampling->options->rounds_given || !(late || pmb_look_due(rounds)))
        return FALSE;
    g_auto(Look) look = look_at(sampling->pairs);
    return late ? rounds >= pmb_compare_fewest_pairs(look.matches, sampling->rules)
                : pmb_compare_settled(look.matches, sampling->rules);
}

static struct pmb_comparison *sample(struct sampling *sampling, GError **error)
{
    g_autoptr(GError) cause = NULL;
    sampling->start = pmb_now_ns();
    while (pmb_pairs_measure(sampling->pairs, &cause) && !enough(sampling))
        show_progress(sampling);
    pmb_cli_progress(1);
    if (!pmb_pairs_rounds(sampling->pairs)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    g_auto(Look) look = look_at(sampling->pairs);
    look.result->header.partial = g_error_matches(cause, PMB_ERROR, PMB_ERROR_INTERRUPTED);
    if (cause && !look.result->header.partial)
        pmb_need_memory(pmb_messages_add(&look.result->header.failures, "kernel-failed", NULL, "%s",
                                         cause->message));
    struct pmb_comparison *comparison =
        pmb_compare(look.matches, PMB_DESIGN_PAIRED, sampling->rules);
    pmb_compare_describe(comparison, look.result);
    return comparison;
}

static struct pmb_comparison *measure(const struct pmb_plan *plan,
                                      const struct pmb_measurands *measurands,
                                      const struct pmb_options *options,
                                      const struct pmb_rules *rules, GError **error)
{
    const struct pmb_selection_request *asked = &options->selection;
    struct sampling sampling = {.options = options, .rules = rules};
    const struct pmb_pairs_options how = {
        .rounds = options->rounds_given ? (size_t)options->rounds : 0,
        .seconds = rules->max_time,
        .seed = (uint64_t)rules->seed,
        /* The default set's sampled rows would double the time, and are too coarse to judge. */
        .splits_cpu_time =
            asked->events || asked->sets || asked->metrics || pmb_rules_name(rules, "cpu-time"),
        .tick = show_progress,
        .data = &sampling,
    };
    g_autoptr(PmbPairs) pairs = pmb_pairs_new(plan, measurands, &how, error);
    sampling.pairs = pairs;
    return pairs ? sample(&sampling, error) : NULL;
}

int pmb_ab_kernels_run(const struct pmb_ab_sides *sides, const struct pmb_lab_options *lab,
                       struct pmb_options *options, const struct pmb_rules *rules, GError **error)
{
    g_autoptr(PmbRequest) request = NULL;
    g_autoptr(PmbMachine) machine = NULL;
    g_autoptr(PmbSelection) selection = NULL;
    g_autoptr(PmbPlan) plan = NULL;
    g_autoptr(PmbMeasurands) measurands = NULL;
    options->selection.default_set = "stores";
    pmb_interrupt_catch();
    if (!(request = pmb_lab_request(lab, error)) ||
        !(machine = pmb_machine_new(options->cpu, error)) ||
        !(selection = pmb_selection_new(&options->selection, machine, error)) ||
        !add_sides(sides, lab, options, request, error) ||
        !pmb_pairs_align(request, machine, error) ||
        !(plan = pmb_plan_new(request, machine, error)) ||
        !(measurands = pmb_measurands_new(selection, machine, NULL, error)) ||
        !check_gate(rules, measurands, error))
        return PMB_ERROR_INPUT;
    pmb_self_check(selection, machine, NULL);
    g_autoptr(PmbComparison) comparison = measure(plan, measurands, options, rules, error);
    return comparison ? pmb_cli_finish_verdict(comparison, options, error) : PMB_ERROR_MEASURE;
}
