/* Compares commands: runs them in random order until there is a verdict. */
#include "source/program/source.h"

#include "base/clock.h"
#include "stats/sequential.h"

enum {
    /* The environment lies above the stack, so this many bytes more of it give the stack every
     * offset in a page. */
    PADDING_RANGE = 4096,
    /* However slow a command is, the default time limit allows what a verdict needs. */
    LEAST_PAIRS = 12,
};

gboolean pmb_contest_warm_up(const struct pmb_contest *contest, GError **error)
{
    for (int64_t i = 0; i < contest->warmups; i++)
        for (guint j = 0; j < contest->programs->len; j++)
            if (!pmb_program_warm_up(contest->programs->pdata[j], error))
                return FALSE;
    return TRUE;
}

gboolean pmb_contest_pair(struct pmb_contest *contest, GError **error)
{
    size_t count = contest->programs->len;
    g_autofree size_t *order = g_new(size_t, count);
    g_autofree struct pmb_program **programs = g_new(struct pmb_program *, count);
    pmb_random_order(&contest->random, order, count);
    for (size_t i = 0; i < count; i++)
        programs[i] = contest->programs->pdata[order[i]];
    size_t padding = 1 + pmb_random_below(&contest->random, PADDING_RANGE);
    return pmb_programs_round(programs, count, padding, error);
}

GPtrArray *pmb_contest_results(const struct pmb_contest *contest)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(pmb_document_free);
    for (guint i = 0; i < contest->programs->len; i++)
        g_ptr_array_add(results, pmb_program_result(contest->programs->pdata[i]));
    return results;
}

static GArray *match_results(const struct pmb_contest *contest, const GPtrArray *results)
{
    GArray *matches = pmb_matches_new();
    for (guint i = 1; i < results->len; i++)
        pmb_matches_add_results(matches, results->pdata[0],
                                pmb_program_name(contest->programs->pdata[0]), results->pdata[i],
                                pmb_program_name(contest->programs->pdata[i]));
    return matches;
}

struct pmb_comparison *pmb_contest_judge(const struct pmb_contest *contest,
                                         const GPtrArray *results, enum pmb_design design,
                                         gboolean interrupted)
{
    g_autoptr(GArray) matches = match_results(contest, results);
    struct pmb_comparison *comparison = pmb_compare(matches, design, contest->rules);
    comparison->header.partial = interrupted;
    for (guint i = 0; i < results->len; i++) {
        const struct pmb_result *result = results->pdata[i];
        pmb_compare_describe(comparison, result);
        for (size_t j = 0; j < result->header.findings.count; j++) {
            const struct pmb_message *finding = &result->header.findings.items[j];
            pmb_need_memory(pmb_messages_add(&comparison->header.findings, finding->code,
                                             finding->benchmark, "%s: %s", pmb_side_names[i > 0],
                                             finding->message));
        }
    }
    return comparison;
}

/* The gate's few rows can be decided before the others have any interval. */
static gboolean settled(const struct pmb_contest *contest, size_t pairs)
{
    g_autoptr(GPtrArray) results = pmb_contest_results(contest);
    g_autoptr(GArray) matches = match_results(contest, results);
    return pairs >= pmb_sequential_minimum(pmb_alpha_per_row(matches->len)) &&
           pmb_compare_settled(matches, contest->rules);
}

static gboolean sample(struct pmb_contest *contest, GError **error)
{
    const struct pmb_rules *rules = contest->rules;
    int64_t started = pmb_now_ns();
    if (!pmb_contest_warm_up(contest, error))
        return FALSE;
    for (int64_t pairs = 1;; pairs++) {
        int64_t pair_started = pmb_now_ns();
        if (!pmb_contest_pair(contest, error))
            return FALSE;
        /* Stop if another pair as long as this one would overrun. */
        double spent = (double)(2 * pmb_now_ns() - pair_started - started) / 1e9 / rules->max_time;
        if (!rules->max_time_given)
            spent = MIN(spent, (double)pairs / LEAST_PAIRS);
        double done = MAX(spent, contest->pairs ? (double)pairs / (double)contest->pairs : 0);
        if (done >= 1 ||
            (!contest->pairs && pmb_look_due((size_t)pairs) && settled(contest, (size_t)pairs)))
            return TRUE;
        contest->progress(done);
    }
}

struct pmb_comparison *pmb_contest_run(struct pmb_contest *contest, GError **error)
{
    g_autoptr(GError) stop = NULL;
    if (!sample(contest, &stop) && stop->code != PMB_ERROR_INTERRUPTED) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return NULL;
    }
    g_autoptr(GPtrArray) results = pmb_contest_results(contest);
    return pmb_contest_judge(contest, results, PMB_DESIGN_PAIRED, stop != NULL);
}
