/* The one loop of rounds, and the documents that it leads to. */
#include "experiment/loop.h"

#include "base/clock.h"
#include "compare/gate.h"
#include "util/interrupt.h"

#include <math.h>

/* However slow a round is, the default time budget stretches to this many. */
#define LEAST_PAIRS 12
/* While there would be no verdict, it stretches this many times as far. */
#define UNDECIDED_STRETCH 4
/* Where simulated rows alone decide, the real rounds go on for this long at most. */
#define UNGATED_TIME_NS 1000000000

struct pmb_experiment pmb_experiment_begin(const struct pmb_job *job,
                                           const struct pmb_observer *observer)
{
    int64_t seed = job->seed == PMB_NONE ? (int64_t)g_random_int() : job->seed;
    pmb_interrupt_catch();
    return (struct pmb_experiment){.job = job,
                                   .observer = observer ? *observer : (struct pmb_observer){0},
                                   .seed = seed,
                                   .random = {(uint64_t)seed}};
}

void pmb_experiment_clear(struct pmb_experiment *experiment)
{
    g_clear_error(&experiment->cause);
}

static gboolean until_verdict(const struct pmb_experiment *experiment)
{
    return experiment->source->design == PMB_DESIGN_PAIRED && !experiment->job->rounds;
}

/* In nanoseconds. */
static double budget(const struct pmb_experiment *experiment)
{
    if (experiment->job->max_time)
        return experiment->job->max_time * 1e9;
    return until_verdict(experiment) ? PMB_DEFAULT_MAX_TIME * 1e9 : INFINITY;
}

void pmb_experiment_excuse(struct pmb_experiment *experiment, int64_t nanoseconds)
{
    if (!experiment->job->max_time)
        experiment->started += nanoseconds;
}

void pmb_experiment_tick(const struct pmb_experiment *experiment, double rounds)
{
    double spent = (double)(pmb_now_ns() - experiment->started) / budget(experiment);
    if (!experiment->job->max_time)
        spent = fmin(spent, rounds / LEAST_PAIRS);
    if (experiment->observer.progress)
        experiment->observer.progress(
            fmin(fmax(spent, rounds / (double)experiment->source->limit), 0.99));
}

/* A side's first row is of the benchmark that it is named for; marked regions come after. */
GArray *pmb_results_match(const GPtrArray *results)
{
    GArray *matches = pmb_matches_new();
    const struct pmb_result *old = results->pdata[0];
    for (guint i = 1; i < results->len; i++) {
        const struct pmb_result *new = results->pdata[i];
        pmb_matches_add_results(matches, old, old->rows.items->key.benchmark, new,
                                new->rows.items->key.benchmark);
    }
    return matches;
}

/* A --max-time that was typed is a hard limit. The default stretches until a verdict is possible.
 */
static gboolean may_stop(const struct pmb_experiment *experiment, gboolean late)
{
    struct pmb_source *source = experiment->source;
    const struct pmb_rules *rules = &experiment->job->rules;
    if (late && experiment->job->max_time)
        return source->rounds >= source->fewest;
    if (!until_verdict(experiment) || !(late || pmb_look_due(source->rounds)))
        return FALSE;
    g_autoptr(GPtrArray) results = source->ops->results(source, NULL);
    g_autoptr(GArray) matches = pmb_results_match(results);
    struct pmb_standing standing = pmb_compare_standing(matches, rules);
    size_t least = MAX(LEAST_PAIRS, standing.fewest_pairs);
    gboolean timed_enough = pmb_now_ns() - experiment->started >= UNGATED_TIME_NS;
    return standing.settled || (standing.settled_by_simulation && timed_enough) ||
           (late && source->rounds >= least * (standing.undecided ? UNDECIDED_STRETCH : 1));
}

static gboolean is_interrupt(const GError *cause)
{
    return g_error_matches(cause, PMB_ERROR, PMB_ERROR_INTERRUPTED);
}

static void take_rounds(struct pmb_experiment *experiment)
{
    struct pmb_source *source = experiment->source;
    const struct pmb_source_ops *ops = source->ops;
    while (source->rounds < source->limit) {
        /* With no decision to make between rounds, the source may take them all in one go. */
        size_t most = isinf(budget(experiment)) ? source->limit - source->rounds : 1;
        int64_t before = pmb_now_ns();
        if (!ops->take_rounds(source, experiment, most, &experiment->cause)) {
            if (is_interrupt(experiment->cause) || !ops->drop_failed)
                return;
            g_autoptr(GError) cause = g_steal_pointer(&experiment->cause);
            if (!ops->drop_failed(source, cause))
                return;
            continue;
        }
        /* Time is up if another round as long as this one would overrun. */
        int64_t now = pmb_now_ns(), next_ends = now + (now - before);
        if (may_stop(experiment, (double)(next_ends - experiment->started) >= budget(experiment)))
            return;
        pmb_experiment_tick(experiment, (double)source->rounds);
    }
}

void pmb_experiment_run(struct pmb_experiment *experiment, struct pmb_source *source)
{
    if (experiment->cause)
        return;
    experiment->source = source;
    experiment->started = pmb_now_ns();
    if (!source->ops->warm_up || source->ops->warm_up(source, &experiment->cause))
        take_rounds(experiment);
    if (experiment->observer.progress)
        experiment->observer.progress(1);
}

static gboolean fail_with_cause(const struct pmb_experiment *experiment, GError **error)
{
    if (is_interrupt(experiment->cause))
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted before %s; nothing was saved",
                        experiment->source->rounds ? "enough rounds had ended"
                                                   : "the first round ended");
    g_propagate_error(error, g_error_copy(experiment->cause));
    return FALSE;
}

gboolean pmb_experiment_check(const struct pmb_experiment *experiment, GError **error)
{
    return experiment->source->rounds || !experiment->cause || fail_with_cause(experiment, error);
}

void pmb_experiment_record(const struct pmb_experiment *experiment, struct pmb_document *document)
{
    const struct pmb_source *source = experiment->source;
    document->partial = is_interrupt(experiment->cause);
    if (experiment->cause && !document->partial)
        pmb_say(&document->failures, source->ops->failure_code, NULL, "%s",
                experiment->cause->message);
    if (experiment->cause && source->rounds && !until_verdict(experiment))
        pmb_say(&document->notes, "partial", NULL, "stopped after %zu of %zu %s", source->rounds,
                source->limit, source->ops->rounds_name ? source->ops->rounds_name : "rounds");
}

struct pmb_result *pmb_experiment_result(const struct pmb_experiment *experiment, GError **error)
{
    g_autoptr(GPtrArray) results = experiment->source->ops->results(experiment->source, error);
    g_autoptr(PmbResult) result = results ? g_ptr_array_steal_index(results, 0) : NULL;
    if (!result || (!result->rows.count && is_interrupt(experiment->cause) &&
                    !fail_with_cause(experiment, error)))
        return NULL;
    pmb_experiment_record(experiment, &result->header);
    return g_steal_pointer(&result);
}

struct pmb_comparison *pmb_experiment_comparison(const struct pmb_experiment *experiment,
                                                 GError **error)
{
    struct pmb_source *source = experiment->source;
    if (!pmb_experiment_check(experiment, error))
        return NULL;
    g_autoptr(GPtrArray) results = source->ops->results(source, experiment->cause ? NULL : error);
    if (!results) {
        if (experiment->cause)
            fail_with_cause(experiment, error);
        return NULL;
    }
    g_autoptr(GArray) matches = pmb_results_match(results);
    struct pmb_comparison *comparison =
        pmb_compare(matches, source->design, &experiment->job->rules);
    comparison->seed = experiment->seed;
    pmb_experiment_record(experiment, results->pdata[0]);
    for (guint i = 0; i < results->len; i++)
        pmb_compare_describe(comparison, results->pdata[i], i ? PMB_NEW : PMB_OLD);
    pmb_gate_decide(comparison, matches, &experiment->job->rules);
    return comparison;
}
