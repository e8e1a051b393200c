/* Compares like with like: the same cache model, version of a built-in kernel, CPU and events. */
#include "compare/likeness.h"

#include "compare/row_kinds.h"
#include "compare/side_diff.h"
#include "compare/simulated.h"
#include "compare/suites.h"
#include "util/units.h"

#include <linux/perf_event.h>

/* Counts from two engines, or misses under two cache models, cannot be compared. Nor can those of a
 * program that loads its locale, in two locales. */
static gboolean check_models(const GPtrArray *const sides[2], const GArray *matches, GError **error)
{
    gboolean compared = FALSE, localized = FALSE;
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_match *match = pmb_match_at(matches, i);
        const struct pmb_row *row = pmb_match_any_row(match);
        if (!pmb_match_comparable(match) || !pmb_source_is_simulated(row->source))
            continue;
        compared = TRUE;
        localized |= pmb_simulated_loads_locale(row);
    }
    g_autoptr(PmbSideDiff) diff = pmb_side_diff_new();
    for (enum pmb_side side = PMB_OLD; compared && side <= PMB_NEW; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            const struct pmb_result *result = sides[side]->pdata[i];
            pmb_side_diff_add(diff, side, "engine", result->simulation.engine);
            pmb_side_diff_add(diff, side, "locale", localized ? result->simulation.locale : NULL);
            for (size_t k = 0; k < result->simulation.model.count; k++) {
                const struct pmb_model_info *part = &result->simulation.model.items[k];
                g_autofree char *size = part->size > 0 ? pmb_format_size((double)part->size) : NULL;
                pmb_side_diff_add(diff, side, part->name, size);
            }
        }
    }
    g_autoptr(GPtrArray) names = pmb_side_diff_differing(diff);
    if (!names->len)
        return TRUE;
    g_autofree char *contrast = pmb_side_diff_contrast(diff, names->pdata[0]);
    if (g_str_equal(names->pdata[0], "engine"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the runs come from different simulators (%s); pmubench ab gives both "
                        "sides the same",
                        contrast);
    if (g_str_equal(names->pdata[0], "locale"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the runs had different locales (%s), which changes the program's work; "
                        "run pmubench with the same LC_ALL for both",
                        contrast);
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "the runs simulate different caches (for %s, %s); give both the same "
                    "--sim-caches",
                    (const char *)names->pdata[0], contrast);
}

/* `known` is an earlier state of the same benchmark. Two kernels that --name has given one name are
 * compared on purpose. */
static gboolean check_version(const struct pmb_state *known, const struct pmb_state *state,
                              GError **error)
{
    if (known->builtin && state->builtin && strcmp(known->builtin, state->builtin) != 0)
        return TRUE;
    if (known->isa && state->isa && strcmp(known->isa, state->isa) != 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the runs have different versions of %s, @%s and @%s; name one version in "
                        "every run, or compare the two with pmubench ab",
                        state->benchmark, known->isa, state->isa);
    return !known->digest || !state->digest || !strcmp(known->digest, state->digest) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "the code of the built-in kernel %s differs between the runs; measure them all "
                    "with one release of pmubench, on one architecture",
                    state->benchmark);
}

static gboolean check_against(GHashTable *latest, const char *key, struct pmb_state *state,
                              GError **error)
{
    const struct pmb_state *known = g_hash_table_lookup(latest, key);
    if (state->digest || (!known && state->isa))
        g_hash_table_insert(latest, g_strdup(key), state);
    return !known || check_version(known, state, error);
}

/* Any version may win a race, so a winner is held only to other runs of that version. winners.c
 * keeps the counts of different winners apart. */
static gboolean check_versions(const GPtrArray *const sides[2], GError **error)
{
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ran = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        for (guint run = 0; run < sides[side]->len; run++) {
            const struct pmb_result *result = sides[side]->pdata[run];
            for (size_t i = 0; i < result->states.count; i++) {
                struct pmb_state *state = &result->states.items[i];
                g_autofree char *version = g_strjoin("@", state->benchmark, state->isa, NULL);
                if ((!state->raced && !check_against(named, state->benchmark, state, error)) ||
                    (state->isa && !check_against(ran, version, state, error)))
                    return FALSE;
            }
        }
    }
    return TRUE;
}

gboolean pmb_check_likeness(const GPtrArray *const sides[2], const GArray *matches, GError **error)
{
    return pmb_check_suites(sides, error) && check_models(sides, matches, error) &&
           check_versions(sides, error);
}

static void add_cpu(struct pmb_side_diff *diff, enum pmb_side side,
                    const struct pmb_machine_info *machine)
{
    g_autofree char *cpu = g_strjoin(" ", machine->cpu, machine->cpu_id, NULL);
    pmb_side_diff_add(diff, side, "CPU", machine->cpu ? cpu : NULL);
    pmb_side_diff_add(diff, side, "emulation", machine->emulated ? "an emulator" : "none");
}

/* The codes of tracepoints and breakpoints differ from boot to boot, as does a PMU's type. */
static gboolean has_lasting_code(const struct pmb_event_info *event)
{
    return event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX;
}

static gboolean is_redefined(const struct pmb_match *match)
{
    const struct pmb_event_info *old = match->contexts[PMB_OLD].event;
    const struct pmb_event_info *new = match->contexts[PMB_NEW].event;
    if (!old || !new || pmb_source_is_simulated(pmb_match_any_row(match)->source))
        return FALSE;
    return (has_lasting_code(old) || has_lasting_code(new)) &&
           (old->config != new->config || old->config1 != new->config1);
}

/* The time of a window is the one that was asked for, and its counts are of no fixed work. */
static gboolean refuse_window(struct pmb_comparison *comparison, const GArray *matches,
                              const struct pmb_rules *rules)
{
    for (guint i = 0; i < matches->len; i++) {
        const struct pmb_row *row = pmb_match_any_row(pmb_match_at(matches, i));
        if (g_strcmp0(row->source, "clock") != 0 ||
            !json_object_get(row->key.params, PMB_DURATION) ||
            !(rules->gate ? pmb_rules_gate(rules, row) : !g_strcmp0(row->per, PMB_PER_WINDOW)))
            continue;
        pmb_say(&comparison->header.failures, PMB_UNDECIDED, row->key.benchmark,
                "no verdict on %s, as a window of fixed length says nothing of speed; count a "
                "fixed amount of work with stat -p PID -- COMMAND, or give the work in a window "
                "with --per",
                row->key.benchmark);
        return TRUE;
    }
    return FALSE;
}

void pmb_refuse_unlike(struct pmb_comparison *comparison, const GPtrArray *const sides[2],
                       const GArray *matches, const struct pmb_rules *rules)
{
    if (refuse_window(comparison, matches, rules))
        return;
    g_autoptr(PmbSideDiff) diff = pmb_side_diff_new();
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        for (guint i = 0; i < sides[side]->len; i++)
            add_cpu(diff, side,
                    &((const struct pmb_result *)sides[side]->pdata[i])->header.machine);
    g_autoptr(GPtrArray) differing = pmb_side_diff_differing(diff);
    for (guint i = 0; !rules->gate && i < matches->len; i++) {
        const struct pmb_match *match = pmb_match_at(matches, i);
        const struct pmb_row *row = pmb_match_any_row(match);
        gboolean other_cpu = differing->len && pmb_is_timed(row->source, row->unit);
        if (!pmb_match_comparable(match) || !pmb_rules_gate(rules, row) ||
            !(other_cpu || is_redefined(match)))
            continue;
        pmb_say(&comparison->header.failures, PMB_UNDECIDED, NULL,
                "no verdict on %s, which the runs %s; measure both sides alike, or name what to "
                "compare with --gate",
                row->key.event, other_cpu ? "took on different CPUs" : "define differently");
        return;
    }
}
