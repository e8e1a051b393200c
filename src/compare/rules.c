/* The gate and the verdict. */
#include "compare/rules.h"

#include "compare/row_kinds.h"
#include "result/calls.h"
#include "util/nearest.h"

#include <fnmatch.h>

/* An entry without its mode, which is PMB_MODE_ALL if it names none or both. */
static char *entry_event(const char *entry, enum pmb_mode *mode)
{
    static const struct {
        const char *suffix;
        enum pmb_mode mode;
    } suffixes[] = {{":u", PMB_MODE_USER},
                    {":k", PMB_MODE_KERNEL},
                    {":uk", PMB_MODE_ALL},
                    {":ku", PMB_MODE_ALL}};
    const char *colon = strrchr(entry, ':');
    *mode = PMB_MODE_ALL;
    for (size_t i = 0; colon && i < G_N_ELEMENTS(suffixes); i++)
        if (!g_ascii_strcasecmp(colon, suffixes[i].suffix)) {
            *mode = suffixes[i].mode;
            return g_strndup(entry, (size_t)(colon - entry));
        }
    return g_strdup(entry);
}

static gboolean names_event(const char *pattern, const char *event)
{
    return !g_ascii_strcasecmp(pattern, event) || !fnmatch(pattern, event, FNM_CASEFOLD);
}

gboolean pmb_gate_matches(const char *entry, const struct pmb_key *key)
{
    enum pmb_mode mode;
    g_autofree char *pattern = entry_event(entry, &mode);
    return names_event(pattern, key->event) && (mode == PMB_MODE_ALL || mode == key->mode);
}

gboolean pmb_rules_name(const struct pmb_rules *rules, const char *event)
{
    for (char **entry = rules->gate; entry && *entry; entry++) {
        enum pmb_mode mode;
        g_autofree char *pattern = entry_event(*entry, &mode);
        if (names_event(pattern, event))
            return TRUE;
    }
    return FALSE;
}

gboolean pmb_rules_gate(const struct pmb_rules *rules, const struct pmb_row *row)
{
    if (!rules->gate)
        return row->better != PMB_BETTER_NONE && strcmp(row->key.phase, "init") != 0 &&
               !pmb_key_is_time_detail(&row->key) && g_strcmp0(row->source, "sampled") != 0 &&
               (!pmb_is_metric(row) || pmb_is_rate(row));
    for (char **entry = rules->gate; *entry; entry++)
        if (pmb_gate_matches(*entry, &row->key))
            return TRUE;
    return FALSE;
}

gboolean pmb_rules_single_out(const struct pmb_rules *rules, const struct pmb_key *key)
{
    for (char **entry = rules->gate; entry && *entry; entry++) {
        enum pmb_mode mode;
        g_autofree char *pattern = entry_event(*entry, &mode);
        if (mode == key->mode && names_event(pattern, key->event))
            return TRUE;
    }
    return FALSE;
}

gboolean pmb_rules_check_gate(const struct pmb_rules *rules, const char *const *events,
                              GError **error)
{
    for (char **entry = rules->gate; entry && *entry; entry++) {
        enum pmb_mode mode;
        g_autofree char *pattern = entry_event(*entry, &mode);
        const char *const *event = events;
        while (*event && !names_event(pattern, *event))
            event++;
        if (*event)
            continue;
        g_autofree char *nearest = pmb_nearest(pattern, events);
        return pmb_fail(error, PMB_ERROR_INPUT, "--gate: '%s' is not among the events measured%s",
                        *entry, *nearest ? nearest : "; measure it with -e");
    }
    return TRUE;
}

enum pmb_verdict pmb_rules_verdict(const struct pmb_rules *rules, struct pmb_interval ratio,
                                   enum pmb_better better)
{
    double most = 1 + rules->threshold + PMB_ROUNDING, least = 1 - rules->threshold - PMB_ROUNDING;
    if (ratio.low > most)
        return better == PMB_BETTER_HIGHER ? PMB_IMPROVED : PMB_REGRESSED;
    if (ratio.high < least)
        return better == PMB_BETTER_LOWER ? PMB_IMPROVED : PMB_REGRESSED;
    return ratio.low >= least && ratio.high <= most ? PMB_UNCHANGED : PMB_INCONCLUSIVE;
}
