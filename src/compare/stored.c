/* Compares stored runs, and says how they were measured differently. */
#include "compare/stored.h"

#include "compare/gate.h"
#include "compare/likeness.h"
#include "compare/row_kinds.h"
#include "compare/side_diff.h"
#include "compare/simulated.h"
#include "compare/unmatched.h"
#include "compare/winners.h"
#include "result/instruction.h"
#include "util/units.h"

#include <math.h>

#define NOTE_LIMIT 8 /* for machines, and for settings */

static void add_integer(struct pmb_side_diff *diff, enum pmb_side side, const char *name,
                        int64_t value)
{
    g_autofree char *text = value == PMB_NONE ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, value);
    pmb_side_diff_add(diff, side, name, text);
}

static void add_caches(struct pmb_side_diff *diff, enum pmb_side side,
                       const struct pmb_machine_info *machine)
{
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (size_t i = 0; i < machine->caches.count; i++) {
        g_autofree char *size = pmb_format_size((double)machine->caches.items[i].size);
        g_string_append_printf(sizes, "%s%s", i ? " + " : "", size);
    }
    pmb_side_diff_add(diff, side, "caches", sizes->len ? sizes->str : NULL);
}

/* The host's name is left out: a pool of like machines has many. */
static void add_machine(struct pmb_side_diff *diff, enum pmb_side side,
                        const struct pmb_result *result)
{
    const struct pmb_machine_info *machine = &result->header.machine;
    pmb_side_diff_add(diff, side, "CPU", machine->cpu);
    pmb_side_diff_add(diff, side, "CPU id", machine->cpu_id);
    pmb_side_diff_add(diff, side, "architecture", machine->arch);
    pmb_side_diff_add(diff, side, "PMU", machine->pmu ? machine->pmu : "none");
    pmb_side_diff_add(diff, side, "Linux version", machine->kernel);
    pmb_side_diff_add(diff, side, "hypervisor", machine->hypervisor ? machine->hypervisor : "none");
    pmb_side_diff_add(diff, side, "emulation", machine->emulated ? "an emulator" : "none");
    add_integer(diff, side, "line size", machine->line_size);
    add_integer(diff, side, "page size", machine->page_size);
    add_integer(diff, side, "CPU count", machine->cpus);
    add_caches(diff, side, machine);
}

static void add_definition(struct pmb_side_diff *diff, enum pmb_side side,
                           const struct pmb_event_info *event)
{
    g_autofree char *name = g_strconcat("the definition of ", event->name, NULL);
    g_autofree char *encoding =
        g_strdup_printf("type %" G_GINT64_FORMAT " config 0x%" G_GINT64_MODIFIER
                        "x config1 0x%" G_GINT64_MODIFIER "x",
                        event->type, event->config, event->config1);
    pmb_side_diff_add(diff, side, name, event->type == PMB_NONE ? event->formula : encoding);
}

static void add_settings(struct pmb_side_diff *diff, enum pmb_side side,
                         const struct pmb_result *result)
{
    size_t rounds = 0;
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        g_autofree char *name = g_strconcat("the source of ", row->key.event, NULL);
        gboolean region = !row->key.variant && /* which has sources of its own */
                          strcmp(row->key.benchmark, result->rows.items->key.benchmark) != 0;
        pmb_side_diff_add(diff, side, name, isnan(row->value) || region ? NULL : row->source);
        g_autofree char *direction = g_strconcat("which way is better for ", row->key.event, NULL);
        pmb_side_diff_add(diff, side, direction, region ? NULL : pmb_better_names[row->better]);
        rounds = MAX(rounds, row->samples.count);
    }
    add_integer(diff, side, "rounds", rounds ? (int64_t)rounds : PMB_NONE);
    add_integer(diff, side, "perf_event_paranoid", result->header.machine.paranoid);
    pmb_side_diff_add(diff, side, "pinning",
                      result->header.machine.pinned_cpu == PMB_NONE ? "none" : "one CPU");
    pmb_side_diff_add(diff, side, "frequency governor", result->header.machine.governor);
    pmb_side_diff_add(diff, side, "transparent huge pages", result->header.machine.thp);
    pmb_side_diff_add(diff, side, "pmubench version", result->header.tool.version);
    pmb_side_diff_add(diff, side, "the simulator's version", result->simulation.version);
    pmb_side_diff_add(diff, side, "the simulated Linux", result->simulation.kernel);
    for (size_t i = 0; i < result->events.count; i++)
        add_definition(diff, side, &result->events.items[i]);
}

static void note_differences(struct pmb_comparison *comparison, const GPtrArray *const sides[2],
                             const char *what,
                             void (*add)(struct pmb_side_diff *, enum pmb_side,
                                         const struct pmb_result *))
{
    g_autoptr(PmbSideDiff) diff = pmb_side_diff_new();
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        for (guint i = 0; i < sides[side]->len; i++)
            add(diff, side, sides[side]->pdata[i]);
    g_autoptr(GPtrArray) names = pmb_side_diff_differing(diff);
    g_autofree char *code = g_strconcat(what, "-differ", NULL);
    for (guint i = 0; i < MIN(names->len, NOTE_LIMIT); i++) {
        g_autofree char *contrast = pmb_side_diff_contrast(diff, names->pdata[i]);
        pmb_say(&comparison->header.notes, code, NULL, "the %s differ in %s: %s", what,
                (const char *)names->pdata[i], contrast);
    }
    if (names->len > NOTE_LIMIT)
        pmb_say(&comparison->header.notes, code, NULL, "the %s differ in %u more ways", what,
                names->len - NOTE_LIMIT);
}

/* A row whose value is not what its samples give, beyond rounding to three digits. */
static const struct pmb_row *find_edited(const struct pmb_result *result)
{
    for (size_t i = 0; i < result->rows.count; i++) {
        struct pmb_row row = result->rows.items[i];
        pmb_need_memory(pmb_row_summarize(&row));
        if (fabs(result->rows.items[i].value - row.value) > 0.005 * fabs(row.value))
            return &result->rows.items[i];
    }
    return NULL;
}

static gboolean is_flawed(const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const struct pmb_result *result = runs->pdata[i];
        if (result->header.partial || result->header.failures.count)
            return TRUE;
    }
    return FALSE;
}

static void note_flaws(struct pmb_comparison *comparison, enum pmb_side side, const GPtrArray *runs)
{
    gboolean partial = FALSE;
    const char *failure = NULL;
    const struct pmb_row *edited = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const struct pmb_result *result = runs->pdata[i];
        partial |= result->header.partial;
        edited = edited ? edited : find_edited(result);
        if (result->header.failures.count)
            failure = result->header.failures.items[0].message;
    }
    if (partial)
        pmb_say(&comparison->header.failures, "partial-run", NULL,
                "a run on the %s side was interrupted, and holds only its finished rounds; "
                "measure it again",
                pmb_side_names[side]);
    if (failure)
        pmb_say(&comparison->header.failures, "failed-run", NULL,
                "a run on the %s side had a failure: %s", pmb_side_names[side], failure);
    if (edited)
        pmb_say(
            &comparison->header.notes, "value-disagrees", NULL,
            "on the %s side, a value of %s in %s is not (median(samples) - overhead) / divisor; "
            "the verdicts go by the samples",
            pmb_side_names[side], edited->key.event, edited->key.benchmark);
}

static gboolean shared_core(const GPtrArray *runs, const char *benchmark)
{
    guint count = 0;
    for (guint i = 0; i < runs->len; i++) {
        const pmb_messages *notes = &((const struct pmb_result *)runs->pdata[i])->header.notes;
        for (size_t k = 0; k < notes->count; k++)
            count += g_str_equal(notes->items[k].code, PMB_SHARED_CORE) &&
                     !g_strcmp0(notes->items[k].benchmark, benchmark);
    }
    return 2 * count >= runs->len;
}

/* A busy sibling only slows: on the old side it can hide a regression, and on the new fake one. */
static void refuse_shared_core(struct pmb_comparison *comparison, const GPtrArray *const sides[2])
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *row = &comparison->rows.items[i];
        gboolean worse = row->verdict == PMB_REGRESSED || row->undecided;
        enum pmb_side side = worse ? PMB_NEW : PMB_OLD;
        if (row->gated && pmb_is_timed(row->source, row->unit) &&
            shared_core(sides[side], row->key.benchmark)) {
            pmb_say(&comparison->header.failures, PMB_UNDECIDED, row->key.benchmark,
                    "no verdict on '%s', whose %s run shared its core with another hardware "
                    "thread; measure it again, with -r 50 to wait for an idle core",
                    row->key.benchmark, pmb_side_names[side]);
            return;
        }
    }
}

static gboolean check_gate(const GArray *matches, const struct pmb_rules *rules, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < matches->len; i++)
        g_hash_table_add(names, (void *)pmb_match_any_row(pmb_match_at(matches, i))->key.event);
    g_autofree const char **events = (const char **)g_hash_table_get_keys_as_array(names, NULL);
    return pmb_rules_check_gate(rules, events, error);
}

/* The comparison's notes so far are those on why rows did not match. */
static void refuse_disjoint(const struct pmb_comparison *comparison, GError **error)
{
    g_autoptr(GString) text = g_string_new("the two sides have no measured row in common");
    for (size_t i = 0; i < comparison->header.notes.count; i++)
        g_string_append_printf(text, "\n  %s", comparison->header.notes.items[i].message);
    if (!comparison->header.notes.count && comparison->unmatched.count)
        g_string_append_printf(text, "\n  %s: %s", comparison->unmatched.items[0].key.event,
                               comparison->unmatched.items[0].reason.message);
    pmb_fail(error, PMB_ERROR_INPUT, "%s", text->str);
}

struct pmb_comparison *pmb_compare_stored(const GPtrArray *old, const GPtrArray *new,
                                          const struct pmb_rules *rules, GError **error)
{
    g_autoptr(GArray) matches = pmb_matches_new();
    pmb_matches_add_runs(matches, old, new);
    const GPtrArray *const sides[] = {old, new};
    struct pmb_rules chosen = *rules;
    chosen.gate = rules->gate ? rules->gate : pmb_simulated_stored_gate(sides);
    rules = &chosen;
    gboolean flawed = is_flawed(old) || is_flawed(new); /* and so perhaps without its rows */
    if ((!flawed && !check_gate(matches, rules, error)) ||
        !pmb_check_likeness(sides, matches, error))
        return NULL;
    g_autoptr(GArray) set_aside = pmb_winners_set_aside(sides, matches);
    g_autoptr(PmbComparison) comparison = pmb_compare(matches, PMB_DESIGN_UNPAIRED, rules);
    pmb_explain_unmatched(comparison, old, new);
    pmb_winners_explain(comparison, set_aside, rules);
    if (!comparison->rows.count && !flawed) {
        refuse_disjoint(comparison, error);
        return NULL;
    }

    const struct pmb_result *first_old = old->pdata[0], *first_new = new->pdata[0];
    pmb_need_memory(pmb_record_copy(&pmb_machine_info_record, &comparison->old_machine,
                                    &first_old->header.machine) &&
                    pmb_document_set_machine(&comparison->header, &first_new->header.machine));
    pmb_compare_add_events(comparison, first_new);
    pmb_compare_add_events(comparison, first_old);
    note_differences(comparison, sides, "machines", add_machine);
    note_differences(comparison, sides, "settings", add_settings);
    note_flaws(comparison, PMB_OLD, old);
    note_flaws(comparison, PMB_NEW, new);
    pmb_refuse_unlike(comparison, sides, matches, rules);
    refuse_shared_core(comparison, sides);
    pmb_gate_decide(comparison, matches, rules);
    return g_steal_pointer(&comparison);
}
