/* The table of a suite's comparison: one line for each benchmark. */
#include "report/views/suite_table.h"

#include "report/rows/changes.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "report/views/cells.h"

#include <math.h>

enum column {
    BENCHMARK,
    VERDICT,
    CHANGE,
    INTERVAL,
    THRESHOLD,
    EVENT,
    OLD,
    NEW,
};

static const struct {
    const char *text;
    enum pmb_tone tone;
} styles[] = {
    [PMB_SUITE_MEASURED] = {"without a verdict", PMB_TONE_BAD},
    [PMB_SUITE_REGRESSED] = {"regressed", PMB_TONE_BAD},
    [PMB_SUITE_FAILED] = {"failed", PMB_TONE_BAD},
    [PMB_SUITE_OLD_FAILED] = {"failed on the old side", PMB_TONE_BAD},
    [PMB_SUITE_UNDECIDED] = {"undecided", PMB_TONE_BAD},
    [PMB_SUITE_SKIPPED] = {"interrupted", PMB_TONE_WARNING},
    [PMB_SUITE_INCONCLUSIVE] = {"inconclusive", PMB_TONE_PLAIN},
    [PMB_SUITE_NEW] = {"new", PMB_TONE_WARNING},
    [PMB_SUITE_REMOVED] = {"removed", PMB_TONE_WARNING},
    [PMB_SUITE_IMPROVED] = {"improved", PMB_TONE_GOOD},
    [PMB_SUITE_UNCHANGED] = {"unchanged", PMB_TONE_MUTED},
};

static size_t count(const struct pmb_comparison *comparison, enum pmb_suite_outcome outcome)
{
    size_t found = 0;
    for (size_t i = 0; i < comparison->header.suite.count; i++)
        found += comparison->header.suite.items[i].outcome == outcome;
    return found;
}

gboolean pmb_suite_has(const struct pmb_comparison *comparison, enum pmb_suite_outcome outcome)
{
    return count(comparison, outcome) > 0;
}

void pmb_suite_append_counts(GString *text, const struct pmb_comparison *comparison)
{
    for (enum pmb_suite_outcome outcome = 0; outcome < G_N_ELEMENTS(styles); outcome++) {
        size_t found = count(comparison, outcome);
        const char *noun = text->len ? "" : found == 1 ? " benchmark" : " benchmarks";
        if (found)
            pmb_text_join(text, ", ", "%zu%s %s", found, noun, styles[outcome].text);
    }
}

/* Lower comes first. Among equals the time speaks for the rest, as a bandwidth only mirrors it. */
static int rank(const struct pmb_change *change)
{
    static const int ranks[] = {
        [PMB_REGRESSED] = 0, [PMB_INCONCLUSIVE] = 2, [PMB_IMPROVED] = 3, [PMB_UNCHANGED] = 4};
    return 2 * (change->undecided ? 1 : ranks[change->verdict]) +
           !g_str_equal(change->key.event, "time");
}

static double size(const struct pmb_change *change)
{
    if (change->verdict == PMB_UNCHANGED && isfinite(change->negligible))
        return 0;
    return change->ratio > 0 ? fabs(log(change->ratio)) : change->old == change->new ? 0 : INFINITY;
}

static const struct pmb_datum *deciding_row(const struct pmb_dataset *dataset, const char *name)
{
    const struct pmb_datum *best = NULL;
    for (guint i = 0; i < dataset->data->len; i++) {
        const struct pmb_datum *datum = dataset->data->pdata[i];
        const struct pmb_change *change = datum->change;
        if (change->gated && pmb_suite_owns(name, change->key.benchmark) &&
            (!best || rank(change) < rank(best->change) ||
             (rank(change) == rank(best->change) && size(change) > size(best->change))))
            best = datum;
    }
    return best;
}

/* The event, and what tells the row from the benchmark's others. */
static char *name_row(const struct pmb_dataset *dataset, const struct pmb_datum *datum,
                      const char *name)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < dataset->data->len; i++)
        if (pmb_suite_owns(name, ((struct pmb_datum *)dataset->data->pdata[i])->key->benchmark))
            g_ptr_array_add(own, dataset->data->pdata[i]);
    g_autofree char *event = pmb_label_event(datum->key);
    g_autofree char *heading = pmb_event_heading(datum, event, NULL);
    GString *text = g_string_new(heading);
    g_autoptr(GArray) labels = pmb_case_dimensions(dataset, own);
    for (guint i = 0; i < labels->len; i++) {
        const char *label = pmb_datum_label(datum, g_array_index(labels, guint, i));
        if (label && *label)
            pmb_text_join(text, ", ", "%s", label);
    }
    return g_string_free(text, FALSE);
}

static void add_line(struct pmb_block *block, const struct pmb_suite_entry *entry,
                     const struct pmb_dataset *dataset, GPtrArray *shown)
{
    const struct pmb_datum *datum = deciding_row(dataset, entry->name);
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    gboolean added = entry->added && entry->outcome != PMB_SUITE_NEW;
    pmb_cell_take(&cells[BENCHMARK], g_strconcat(entry->name, added ? " (new)" : "", NULL));
    pmb_cell_set(&cells[VERDICT], styles[entry->outcome].text);
    cells[CHANGE].tone = cells[VERDICT].tone = styles[entry->outcome].tone;
    if (!datum)
        return;
    g_ptr_array_add(shown, (void *)datum);
    pmb_cell_take(&cells[CHANGE], pmb_change_format(datum->change));
    pmb_cell_take(&cells[INTERVAL], pmb_change_format_interval(datum->change));
    gboolean fine = isfinite(entry->fine_threshold) && datum->key->mode == PMB_MODE_USER &&
                    g_str_equal(datum->key->event, "sim.instructions");
    double threshold = fine ? entry->fine_threshold : entry->threshold;
    if (isfinite(threshold))
        pmb_cell_take(&cells[THRESHOLD], g_strdup_printf("%g%%", 100 * threshold));
    pmb_cell_take(&cells[EVENT], name_row(dataset, datum, entry->name));
    pmb_cell_take(&cells[OLD], pmb_datum_format(datum, datum->change->old));
    pmb_cell_take(&cells[NEW], pmb_datum_format(datum, datum->change->new));
}

void pmb_view_add_suite_table(struct pmb_view *view, const struct pmb_comparison *comparison,
                              const struct pmb_dataset *dataset)
{
    static const char *const names[] = {"benchmark", "verdict",      "change", "interval",
                                        "threshold", "deciding row", "old",    "new"};
    struct pmb_block *block = pmb_view_add_block(view, view->title, NULL);
    for (enum column column = BENCHMARK; column <= NEW; column++)
        pmb_block_add_column(block, NULL, names[column],
                             column != CHANGE && column != THRESHOLD && column < OLD);
    block->label_columns = 1;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (enum pmb_suite_outcome outcome = 0; outcome < G_N_ELEMENTS(styles); outcome++)
        for (size_t i = 0; i < comparison->header.suite.count; i++)
            if (comparison->header.suite.items[i].outcome == outcome)
                add_line(block, &comparison->header.suite.items[i], dataset, shown);
    pmb_block_explain_marks(block, shown);
}
