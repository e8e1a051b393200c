/* Builds a comparison from matched rows, and says when sampling may stop. */
#include "compare/compare.h"

#include "compare/explain.h"
#include "compare/functions.h"
#include "compare/judge.h"
#include "result/calls.h"
#include "stats/sequential.h"

#include <math.h>

/* Rows which cannot fail the gate must not widen the intervals of those which can, nor the many
 * details of a region's time those of the counts that explain a change. */
enum family {
    GATED,
    UNGATED,
    DETAILS,
};

static enum family family_of(const struct pmb_match *match, const struct pmb_rules *rules)
{
    const struct pmb_row *row = pmb_match_any_row(match);
    return pmb_rules_gate(rules, row)          ? GATED
           : pmb_key_is_time_detail(&row->key) ? DETAILS
                                               : UNGATED;
}

/* Whether it is a detail that says nothing: one side lacks it, or it is the time of the only call.
 */
static gboolean is_idle_detail(const struct pmb_match *match, const struct pmb_rules *rules)
{
    const struct pmb_row *calls = match->contexts[PMB_NEW].calls;
    return family_of(match, rules) == DETAILS &&
           (!pmb_match_comparable(match) ||
            (calls && calls->value <= 1 && pmb_key_is_call_figure(&pmb_match_any_row(match)->key)));
}

static double family_alpha(const GArray *matches, const struct pmb_rules *rules, enum family family)
{
    size_t rows = 0;
    for (guint i = 0; i < matches->len; i++)
        rows += pmb_match_comparable(pmb_match_at(matches, i)) &&
                family_of(pmb_match_at(matches, i), rules) == family;
    return pmb_alpha_per_row(rows) * (rules->alpha ? rules->alpha / PMB_ALPHA : 1);
}

gboolean pmb_look_due(size_t pairs)
{
    size_t spacing = (size_t)1 << g_bit_storage(pairs / 32);
    return pairs < 32 || pairs % spacing == 0;
}

struct pmb_standing pmb_compare_standing(const GArray *matches, const struct pmb_rules *rules)
{
    double alpha = family_alpha(matches, rules, GATED);
    size_t pairs = 0;
    gboolean regressed = FALSE, open = FALSE, time_open = FALSE, undecided = FALSE;
    gboolean simulated = FALSE, real = FALSE, simulation_open = FALSE, simulation_fails = FALSE;
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_match *match = pmb_match_at(matches, i);
        const struct pmb_row *row = pmb_match_any_row(match);
        pairs = MAX(pairs, row->samples.count);
        gboolean is_simulated = pmb_source_is_simulated(row->source);
        *(is_simulated ? &simulated : &real) |= pmb_rules_gate(rules, row);
        if (!pmb_match_comparable(match) || !pmb_rules_gate(rules, row))
            continue;
        g_auto(PmbJudgement) judgement = pmb_judge(match, PMB_DESIGN_PAIRED, alpha, rules);
        /* Two narrow intervals show a step of twice the threshold between them. */
        gboolean unclear = !judgement.estimate.final &&
                           (rules->narrow ? !(judgement.margin <= rules->threshold / 2)
                                          : judgement.verdict == PMB_INCONCLUSIVE);
        gboolean fails = judgement.verdict == PMB_REGRESSED && !rules->narrow;
        regressed |= fails;
        open |= unclear;
        simulation_open |= is_simulated && unclear;
        simulation_fails |= is_simulated && fails;
        time_open |= unclear && !strcmp(row->key.event, "time");
        undecided |= judgement.undecided && !judgement.estimate.final;
    }
    /* A few equal counts can be chance, so they do not end the sampling before the test would. Rows
     * outside the gate get an interval too, since they are what explains a change. */
    size_t for_all = pmb_sequential_minimum(fmin(alpha, family_alpha(matches, rules, UNGATED)));
    return (struct pmb_standing){.settled = pairs >= for_all && !time_open && (regressed || !open),
                                 .undecided = undecided && !regressed && !rules->narrow,
                                 .settled_by_simulation =
                                     simulated && !real && (regressed || !open),
                                 .simulation_open = simulation_open,
                                 .simulation_fails = simulation_fails,
                                 .fewest_pairs = pmb_sequential_minimum(alpha)};
}

static double finite_or_null(double number)
{
    return isfinite(number) ? number : NAN;
}

static pmb_numbers borrow_numbers(const GArray *array)
{
    return (pmb_numbers){(double *)(void *)array->data, array->len};
}

static void add_change(struct pmb_comparison *comparison, const struct pmb_match *match,
                       const struct pmb_judgement *judgement, const struct pmb_rules *rules)
{
    const struct pmb_estimate *estimate = &judgement->estimate;
    const struct pmb_row *row = pmb_match_row(match, PMB_NEW);
    struct pmb_change change = {
        .key = row->key,
        .old_benchmark = pmb_match_row(match, PMB_OLD)->key.benchmark,
        .source = row->source,
        .unit = row->unit,
        .per = row->per,
        .better = row->better,
        .old = estimate->values[PMB_OLD],
        .new = estimate->values[PMB_NEW],
        .ratio = finite_or_null(estimate->ratio.estimate),
        .low = finite_or_null(estimate->ratio.low),
        .high = finite_or_null(estimate->ratio.high),
        .verdict = judgement->verdict,
        .threshold = judgement->threshold < rules->threshold ? judgement->threshold : NAN,
        .negligible = judgement->negligible,
        .gated = pmb_rules_gate(rules, row),
        .undecided = judgement->undecided,
        .method = estimate->method,
        .count = (int64_t)estimate->count,
        .old_samples = borrow_numbers(estimate->samples[PMB_OLD]),
        .new_samples = borrow_numbers(estimate->samples[PMB_NEW]),
    };
    if (change.verdict == PMB_INCONCLUSIVE)
        change.reason = estimate->reason;
    if (change.verdict == PMB_REGRESSED && change.better == PMB_BETTER_NONE && !change.gated) {
        change.verdict = PMB_INCONCLUSIVE;
        change.reason =
            (struct pmb_reason){PMB_NO_DIRECTION, "it moved, but neither way is better"};
    }
    pmb_need_memory(pmb_record_append(&pmb_change_record, &comparison->rows, &change));
    pmb_functions_explain(comparison, match);
    if (judgement->threshold < rules->threshold)
        comparison->fine_threshold = rules->fine_threshold;
    if (change.gated)
        comparison->ruled_out = fmax(comparison->ruled_out, judgement->at_worst);
    if (match->totals && !strcmp(row->key.event, "time") && row->key.thread == PMB_NONE)
        pmb_say(&comparison->header.notes, "by-total", row->key.benchmark,
                "the calls of region '%s' differ, so it is judged by its total; if the amount "
                "of work varies too, as in a loop that runs for a set time, give it with "
                "pmb_region_work",
                row->key.benchmark);
}

static char *describe_scale(const struct pmb_row *row)
{
    return g_strconcat(row->unit ? row->unit : "no unit", row->per ? " per " : NULL, row->per,
                       NULL);
}

/* Why the value that `side` has could not be compared. */
static char *why_unmatched(const struct pmb_match *match, enum pmb_side side, const char **code)
{
    enum pmb_side other = side == PMB_OLD ? PMB_NEW : PMB_OLD;
    const struct pmb_row *counterpart = pmb_match_row(match, other);
    if (!counterpart) {
        *code = "missing";
        return g_strdup_printf("only on the %s side", pmb_side_names[side]);
    }
    if (isnan(counterpart->value)) {
        const char *cause = counterpart->reason.message;
        *code = "unavailable";
        return g_strconcat(other == PMB_NEW ? "became unavailable" : "was unavailable",
                           cause ? ": " : NULL, cause, NULL);
    }
    g_autofree char *old = describe_scale(pmb_match_row(match, PMB_OLD));
    g_autofree char *new = describe_scale(pmb_match_row(match, PMB_NEW));
    *code = "other-unit";
    if (!strcmp(old, new))
        return g_strdup("the runs of one side differ in their units");
    return g_strdup_printf("old is in %s, new in %s", old, new);
}

static void add_unmatched(struct pmb_comparison *comparison, const struct pmb_match *match,
                          const struct pmb_rules *rules)
{
    enum pmb_side side = match->rows[PMB_OLD]->len ? PMB_OLD : PMB_NEW;
    if (!match->rows[side]->len)
        return;
    const struct pmb_row *row = pmb_match_row(match, side);
    struct pmb_unmatched unmatched = {
        .key = row->key, .side = pmb_side_names[side], .gated = pmb_rules_gate(rules, row)};
    g_autofree char *message = why_unmatched(match, side, &unmatched.reason.code);
    unmatched.reason.message = message;
    pmb_need_memory(pmb_record_append(&pmb_unmatched_record, &comparison->unmatched, &unmatched));
}

struct pmb_comparison *pmb_compare(const GArray *matches, enum pmb_design design,
                                   const struct pmb_rules *rules)
{
    struct pmb_comparison *comparison = pmb_document_new(&pmb_comparison_type);
    pmb_need_memory(comparison);
    comparison->threshold = rules->threshold;
    comparison->confidence = 1 - (rules->alpha ? rules->alpha : PMB_ALPHA);
    comparison->strict = rules->strict;
    comparison->ruled_out = 0;

    double alphas[] = {family_alpha(matches, rules, GATED), family_alpha(matches, rules, UNGATED),
                       family_alpha(matches, rules, DETAILS)};
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_match *match = pmb_match_at(matches, i);
        if (is_idle_detail(match, rules))
            continue;
        if (pmb_match_comparable(match)) {
            double alpha = alphas[family_of(match, rules)];
            g_auto(PmbJudgement) judgement = pmb_judge(match, design, alpha, rules);
            add_change(comparison, match, &judgement, rules);
        } else {
            add_unmatched(comparison, match, rules);
        }
    }
    pmb_explain_times(comparison);
    return comparison;
}

static void merge_messages(pmb_messages *into, const pmb_messages *from)
{
    for (size_t i = 0; i < from->count; i++) {
        size_t known = 0;
        while (known < into->count &&
               g_strcmp0(into->items[known].message, from->items[i].message) != 0)
            known++;
        if (known == into->count)
            pmb_need_memory(pmb_record_append(&pmb_message_record, into, &from->items[i]));
    }
}

void pmb_compare_add_events(struct pmb_comparison *comparison, const struct pmb_result *result)
{
    if (!comparison->simulation.engine)
        pmb_need_memory(pmb_record_copy(&pmb_simulation_info_record, &comparison->simulation,
                                        &result->simulation));
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < comparison->events.count; i++)
        g_hash_table_add(known, (void *)comparison->events.items[i].name);
    for (size_t i = 0; i < result->events.count; i++)
        if (!g_hash_table_contains(known, result->events.items[i].name))
            pmb_need_memory(pmb_record_append(&pmb_event_info_record, &comparison->events,
                                              &result->events.items[i]));
}

void pmb_compare_describe(struct pmb_comparison *comparison, const struct pmb_result *result,
                          enum pmb_side side)
{
    pmb_need_memory(pmb_document_set_machine(&comparison->header, &result->header.machine));
    pmb_compare_add_events(comparison, result);
    merge_messages(&comparison->header.notes, &result->header.notes);
    merge_messages(&comparison->header.failures, &result->header.failures);
    for (size_t i = 0; i < result->header.findings.count; i++) {
        const struct pmb_message *finding = &result->header.findings.items[i];
        pmb_say(&comparison->header.findings, finding->code, finding->benchmark, "%s: %s",
                pmb_side_names[side], finding->message);
    }
    comparison->header.partial |= result->header.partial;
}

void pmb_compare_label(struct pmb_comparison *comparison, enum pmb_side side, const char *label)
{
    g_autofree char *valid = g_utf8_make_valid(label, -1);
    pmb_need_memory(pmb_record_set_text(
        side == PMB_OLD ? &comparison->old_label : &comparison->new_label, valid));
}
