/* A pass means that the gate could have failed. */
#include "compare/gate.h"

#include "compare/explain.h"

#include <math.h>

#define FAR_QUICKER 100

/* Whether a compared row is gated by `entry`, or at all if that is NULL. */
static gboolean compares(const struct pmb_comparison *comparison, const char *entry)
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *row = &comparison->rows.items[i];
        if (row->gated && (!entry || pmb_gate_matches(entry, &row->key)))
            return TRUE;
    }
    return FALSE;
}

static const struct pmb_unmatched *one_sided(const struct pmb_comparison *comparison,
                                             const char *entry)
{
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        if (pmb_gate_matches(entry, &comparison->unmatched.items[i].key))
            return &comparison->unmatched.items[i];
    return NULL;
}

static void refuse_empty(struct pmb_comparison *comparison, const struct pmb_rules *rules,
                         gboolean fails)
{
    pmb_messages *failures = &comparison->header.failures;
    for (char **entry = rules->gate; entry && *entry; entry++) {
        if (compares(comparison, *entry))
            continue;
        const struct pmb_unmatched *row = one_sided(comparison, *entry);
        if (!row || !fails)
            pmb_say(failures, PMB_EMPTY_GATE, NULL, "--gate %s: %s", *entry,
                    row ? row->reason.message : "neither side has a value for it");
    }
    if (!failures->count && !compares(comparison, NULL))
        pmb_say(failures, PMB_EMPTY_GATE, NULL,
                "no gated row has a value on both sides, so nothing was checked");
}

/* Both sides set out to measure it, and yet it could not be compared. */
static gboolean is_lost(const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    if (!old || !new || pmb_match_comparable(match) || (isnan(old->value) && isnan(new->value)))
        return FALSE;
    return g_strcmp0(new->reason.code, "below-floor") != 0; /* which is lower than any value */
}

static void refuse_lost(struct pmb_comparison *comparison, const GArray *matches,
                        const struct pmb_rules *rules)
{
    const struct pmb_key *first = NULL;
    size_t count = 0;
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_row *row = pmb_match_any_row(pmb_match_at(matches, i));
        if (is_lost(pmb_match_at(matches, i)) && pmb_rules_gate(rules, row) && !count++)
            first = &row->key;
    }
    if (first)
        pmb_say(&comparison->header.failures, PMB_UNDECIDED, NULL,
                "%zu gated %s not be compared, such as %s%s of %s; measure both sides alike, or "
                "choose other rows with --gate",
                count, count == 1 ? "row could" : "rows could", first->event,
                pmb_mode_suffixes[first->mode], first->benchmark);
}

/* Whether the new kernel is quicker without touching its buffer, or far quicker with hardly any. */
static gboolean lacks_work(const struct pmb_context *old, const struct pmb_context *new)
{
    if (!old->state || !new->state || !old->time || !new->time ||
        strcmp(new->time->key.phase, "main") != 0 ||
        !(old->state->builtin || old->state->touched_share >= 0.5))
        return FALSE;
    double gain = new->state->touched_share == 0 ? 1 : FAR_QUICKER;
    return new->state->touched_share < 0.5 && gain *new->time->value < old->time->value;
}

static void refuse_missing_work(struct pmb_comparison *comparison, const GArray *matches)
{
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_context *contexts = pmb_match_at(matches, i)->contexts;
        const struct pmb_state *state = contexts[PMB_NEW].state;
        if (lacks_work(&contexts[PMB_OLD], &contexts[PMB_NEW]) &&
            g_hash_table_add(told, (void *)state))
            pmb_say(
                &comparison->header.failures, PMB_NO_WORK, state->benchmark,
                "the new side, %s, is quicker, but it never read or wrote %s buffer and the old "
                "side did; if it is meant not to, give it the trait 'uncached'",
                state->benchmark, state->touched_share > 0 ? "most of its" : "its");
    }
}

static gboolean has_failing_row(const struct pmb_comparison *comparison)
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *row = &comparison->rows.items[i];
        if (row->gated && (row->verdict == PMB_REGRESSED ||
                           (comparison->strict && row->verdict == PMB_INCONCLUSIVE)))
            return TRUE;
    }
    for (size_t i = 0; comparison->strict && i < comparison->unmatched.count; i++)
        if (comparison->unmatched.items[i].gated)
            return TRUE;
    return FALSE;
}

void pmb_gate_decide(struct pmb_comparison *comparison, const GArray *matches,
                     const struct pmb_rules *rules)
{
    const struct pmb_document *header = &comparison->header;
    gboolean fails = has_failing_row(comparison);
    if (!header->failures.count)
        refuse_empty(comparison, rules, fails);
    gboolean sound = !header->failures.count && !header->partial;
    if (sound && !fails) {
        refuse_missing_work(comparison, matches);
        refuse_lost(comparison, matches, rules);
        pmb_explain_undecided(comparison, rules);
    }
    if (!header->failures.count)
        pmb_explain_inconclusive(comparison, rules);
    comparison->passed = sound && !fails && !header->failures.count;
    if (!comparison->passed)
        comparison->ruled_out = NAN;
}
