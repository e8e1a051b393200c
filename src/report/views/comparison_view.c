/* The view of a comparison: what changed, the findings, the other rows, and those unmatched. */
#include "report/rows/changes.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "report/views/cells.h"
#include "report/views/metadata.h"
#include "report/views/suite_table.h"
#include "report/views/views.h"

#include <inttypes.h>
#include <math.h>

#define MAX_CANDIDATES 32 /* that get a column each */

static const struct {
    enum pmb_tone tone;
    const char *brief;
} verdict_styles[] = {
    [PMB_REGRESSED] = {PMB_TONE_BAD, "worse"},
    [PMB_IMPROVED] = {PMB_TONE_GOOD, "better"},
    [PMB_INCONCLUSIVE] = {PMB_TONE_PLAIN, "unsure"},
    [PMB_UNCHANGED] = {PMB_TONE_MUTED, "same"},
};

struct builder {
    struct pmb_view *view;
    const struct pmb_comparison *comparison;
    const struct pmb_dataset *dataset;
    const char *per;
    GArray *labels; /* the dimensions that vary, apart from event and mode */
};

static gboolean has_changed(const struct pmb_datum *datum)
{
    return datum->change->verdict == PMB_REGRESSED || datum->change->verdict == PMB_IMPROVED;
}

static gboolean has_not_changed(const struct pmb_datum *datum)
{
    return !has_changed(datum);
}

static void add_details(const struct builder *builder, struct pmb_cell *cell,
                        const struct pmb_datum *datum)
{
    const struct pmb_change *change = datum->change;
    if (!builder->view->format->rich)
        return;
    pmb_cell_add_details(cell, datum);
    g_autofree char *unit = pmb_label_unit(datum->key, datum->unit, datum->per);
    pmb_cell_add_detail(cell, "Old, new", "%.9g, %.9g %s", change->old, change->new, unit);
    if (isfinite(change->ratio) && isfinite(change->low) && isfinite(change->high))
        pmb_cell_add_detail(cell, "Ratio", "%.6g, within %.6g to %.6g", change->ratio, change->low,
                            change->high);
    if (change->method && change->count != PMB_NONE)
        pmb_cell_add_detail(cell, "Method", "%s, n = %" PRId64, change->method, change->count);
    pmb_cell_add_detail(cell, "Verdict", "%s%s%s", pmb_verdict_names[change->verdict],
                        change->reason.message ? ": " : "",
                        change->reason.message ? change->reason.message : "");
}

static void add_label_columns(const struct builder *builder, struct pmb_block *block,
                              const GArray *labels)
{
    pmb_block_add_column(block, NULL, "event", TRUE);
    for (guint i = 0; i < labels->len; i++)
        pmb_block_add_column(
            block, NULL,
            pmb_dataset_dimension(builder->dataset, g_array_index(labels, guint, i))->name, TRUE);
    block->label_columns = block->columns->len;
}

/* Returns the line's first cell after the labels. */
static struct pmb_cell *add_labelled_line(const struct builder *builder, struct pmb_block *block,
                                          const GArray *labels, const struct pmb_datum *datum)
{
    struct pmb_table_line *line = pmb_block_add_line(block);
    g_autofree char *event = pmb_label_event(datum->key);
    pmb_cell_take(&line->cells[0], pmb_event_heading(datum, event, builder->per));
    for (guint i = 0; i < labels->len; i++)
        pmb_cell_set(&line->cells[i + 1], pmb_datum_label(datum, g_array_index(labels, guint, i)));
    return &line->cells[block->label_columns];
}

/* Whether it is unchanged only for being so small. */
static gboolean is_negligible(const struct pmb_change *change,
                              const struct pmb_comparison *comparison)
{
    const struct pmb_suite_entry *entry =
        pmb_document_suite_entry(&comparison->header, change->key.benchmark);
    return change->verdict == PMB_UNCHANGED && isfinite(change->negligible) &&
           fabs(change->new - change->old) >
               (entry ? entry->threshold : comparison->threshold) * change->old;
}

static void add_change(const struct builder *builder, struct pmb_block *block,
                       const struct pmb_datum *datum)
{
    enum {
        OLD,
        NEW,
        RATIO,
        CHANGE,
        INTERVAL,
        VERDICT
    };
    const struct pmb_change *change = datum->change;
    struct pmb_cell *cells = add_labelled_line(builder, block, builder->labels, datum);
    pmb_cell_take(&cells[OLD], pmb_datum_format(datum, change->old));
    pmb_cell_take(&cells[NEW], pmb_datum_format(datum, change->new));
    pmb_cell_take(&cells[RATIO], pmb_change_format_ratio(change));
    pmb_cell_take(&cells[CHANGE], pmb_change_format(change));
    pmb_cell_take(&cells[INTERVAL], pmb_change_format_interval(change));
    gboolean ungated =
        !change->gated && (change->verdict == PMB_REGRESSED || change->verdict == PMB_INCONCLUSIVE);
    gboolean negligible = is_negligible(change, builder->comparison);
    const char *remark = ungated ? " (not gated)" : negligible ? " (negligible)" : "";
    pmb_cell_take(&cells[VERDICT], g_strconcat(pmb_verdict_names[change->verdict], remark, NULL));
    cells[CHANGE].tone = cells[VERDICT].tone = ungated && change->verdict == PMB_REGRESSED
                                                   ? PMB_TONE_WARNING
                                                   : verdict_styles[change->verdict].tone;
    add_details(builder, &cells[CHANGE], datum);
}

static void add_changes(const struct builder *builder, struct pmb_block *block,
                        const GPtrArray *data)
{
    static const char *const numbers[] = {"old", "new", "ratio", "change"};
    add_label_columns(builder, block, builder->labels);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        pmb_block_add_column(block, NULL, numbers[i], FALSE);
    block->key_column = block->columns->len - 1;
    pmb_block_add_column(block, NULL, "interval", TRUE);
    pmb_block_add_column(block, NULL, "verdict", TRUE);
    g_autoptr(GPtrArray) sorted = pmb_changes_by_verdict(data);
    for (guint i = 0; i < sorted->len; i++)
        add_change(builder, block, sorted->pdata[i]);
    pmb_block_explain_marks(block, data);
}

/* Percent changes: a line per event, and a column per candidate. */
static void add_candidates(const struct builder *builder, struct pmb_block *block)
{
    const GPtrArray *data = builder->dataset->data;
    g_autoptr(GArray) labels = g_array_copy(builder->labels);
    pmb_dimensions_remove(labels, PMB_BY_BENCHMARK);
    add_label_columns(builder, block, labels);
    pmb_block_add_column(block, builder->comparison->rows.items[0].old_benchmark, "baseline",
                         FALSE);
    block->label_columns++;
    g_autoptr(GPtrArray) candidates = pmb_data_split_by(data, PMB_BY_BENCHMARK);
    for (guint i = 0; i < candidates->len; i++)
        pmb_block_add_column(block, pmb_first_datum(candidates, i)->key->benchmark, "change",
                             FALSE);

    g_autoptr(GArray) down = pmb_dimensions_new(PMB_BY_EVENT, PMB_BY_MODE, -1);
    g_array_append_vals(down, labels->data, labels->len);
    g_autoptr(GPtrArray) lines = pmb_data_split(data, down);
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *line = lines->pdata[i];
        const struct pmb_datum *first = line->pdata[0];
        struct pmb_cell *cells = add_labelled_line(builder, block, labels, first);
        pmb_cell_take(cells - 1, pmb_datum_format(first, first->change->old));
        for (guint k = 0; k < line->len; k++) {
            const struct pmb_datum *datum = line->pdata[k];
            struct pmb_cell *cell = &cells[pmb_datum_level(datum, PMB_BY_BENCHMARK)->order];
            pmb_cell_take(cell, pmb_change_format(datum->change));
            g_free(cell->suffix);
            cell->suffix = g_strdup(verdict_styles[datum->change->verdict].brief);
            cell->tone = verdict_styles[datum->change->verdict].tone;
            add_details(builder, cell, datum);
        }
    }
    pmb_block_explain_marks(block, data);
}

static void add_unmatched(const struct builder *builder)
{
    const struct pmb_comparison *comparison = builder->comparison;
    gboolean wanted = comparison->header.suite.count <= 1 || builder->view->format->rich;
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        wanted |= comparison->unmatched.items[i].gated;
    if (!comparison->unmatched.count || !wanted)
        return;
    struct pmb_block *block = pmb_view_add_block(builder->view, "Not compared", NULL);
    block->folded = comparison->rows.count && comparison->unmatched.count > 10;
    static const char *const names[] = {"event", "of", "only in", "why"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        pmb_block_add_column(block, NULL, names[i], TRUE);
    block->label_columns = 1;
    for (size_t i = 0; i < comparison->unmatched.count; i++) {
        const struct pmb_unmatched *row = &comparison->unmatched.items[i];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], pmb_label_event(&row->key));
        pmb_cell_take(&cells[1], pmb_label_case(&row->key));
        pmb_cell_set(&cells[2], row->side);
        gboolean again =
            i > 0 && row->reason.message && !g_strcmp0(row->reason.message, row[-1].reason.message);
        pmb_cell_set(&cells[3], again ? "the same" : row->reason.message);
    }
}

static gboolean gate_has(const struct pmb_comparison *comparison, enum pmb_verdict verdict)
{
    for (size_t i = 0; i < comparison->rows.count; i++)
        if (comparison->rows.items[i].gated && comparison->rows.items[i].verdict == verdict)
            return TRUE;
    return FALSE;
}

/* The headline of a pass that --strict would have failed, or NULL. */
static const char *qualified_pass_headline(const struct pmb_comparison *comparison)
{
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        if (comparison->unmatched.items[i].gated)
            return "Passed, but incomplete";
    if (pmb_suite_has(comparison, PMB_SUITE_NEW) || pmb_suite_has(comparison, PMB_SUITE_REMOVED))
        return "Passed, but incomplete";
    return gate_has(comparison, PMB_INCONCLUSIVE) ||
                   pmb_suite_has(comparison, PMB_SUITE_INCONCLUSIVE)
               ? "Passed, but inconclusive"
               : NULL;
}

static const char *failure_headline(const struct pmb_comparison *comparison)
{
    if (gate_has(comparison, PMB_REGRESSED))
        return "Failed";
    if (comparison->header.partial)
        return "No verdict (interrupted)";
    const char *headline = NULL;
    for (size_t i = 0; i < comparison->header.failures.count; i++) {
        const char *code = comparison->header.failures.items[i].code;
        if (g_str_equal(code, PMB_NO_WORK))
            headline = "No verdict (work is missing)";
        else if (g_str_equal(code, PMB_EMPTY_GATE))
            headline = headline ? headline : "No verdict (nothing to check)";
        else if (g_str_equal(code, PMB_UNDECIDED))
            headline = headline ? headline : "No verdict (a regression is not ruled out)";
        else
            return "No verdict (could not measure)";
    }
    if (headline)
        return headline;
    return comparison->strict ? "Failed (strict)" : "Failed in rows not shown";
}

/* Rounded up, to two digits. */
static void append_ruled_out(GString *text, double share)
{
    double step = share > 0 ? pow(10, floor(log10(share)) - 1) : 0;
    if (share > 0)
        pmb_text_join(text, "; ", "rules out a regression of over %.10g%%",
                      100 * ceil(share / step - 1e-9) * step);
    else
        pmb_text_join(text, "; ", "rules out any regression");
}

static void add_summary(const struct builder *builder)
{
    const struct pmb_comparison *comparison = builder->comparison;
    size_t counts[G_N_ELEMENTS(pmb_verdict_order)] = {0}, unmatched = 0;
    gboolean negligible = FALSE;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *row = &comparison->rows.items[i];
        counts[row->verdict] += row->gated;
        negligible |= row->gated && is_negligible(row, comparison);
    }
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        unmatched += comparison->unmatched.items[i].gated;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pmb_verdict_order); i++)
        if (counts[pmb_verdict_order[i]])
            pmb_text_join(text, ", ", "%zu %s", counts[pmb_verdict_order[i]],
                          pmb_verdict_names[pmb_verdict_order[i]]);
    if (unmatched)
        pmb_text_join(text, ", ", "%zu not compared", unmatched);
    if (comparison->header.suite.count) {
        pmb_suite_append_counts(g_string_truncate(text, 0), comparison);
        unmatched += pmb_suite_has(comparison, PMB_SUITE_NEW);
    }
    if (isfinite(comparison->ruled_out)) {
        append_ruled_out(text, comparison->ruled_out);
        g_string_append(text, unmatched ? " in the rows compared" : "");
        g_string_append(text, negligible ? ", negligible ones aside" : "");
    }
    if (isfinite(comparison->threshold))
        pmb_text_join(text, "; ", "threshold %g%%", 100 * comparison->threshold);
    if (isfinite(comparison->threshold) && isfinite(comparison->fine_threshold) &&
        !comparison->header.suite.count)
        g_string_append_printf(text, " (%g%% for sim.instructions)",
                               100 * comparison->fine_threshold);
    if (isfinite(comparison->confidence))
        pmb_text_join(text, ", ", "%g%% confidence overall", 100 * comparison->confidence);

    const char *qualified = comparison->passed ? qualified_pass_headline(comparison) : NULL;
    if (qualified)
        pmb_view_add_block(builder->view, qualified, text->str)->tone = PMB_TONE_WARNING;
    else if (comparison->passed)
        pmb_view_add_block(builder->view, "Passed", text->str)->tone = PMB_TONE_GOOD;
    else
        pmb_view_add_block(builder->view, failure_headline(comparison), text->str)->tone =
            PMB_TONE_BAD;
}

/* The first table, whose title names both sides. */
static struct pmb_block *add_first_block(const struct builder *builder)
{
    struct pmb_block *block =
        pmb_view_add_family(builder->view, builder->dataset, builder->dataset->data);
    g_free(block->title);
    block->title = g_strdup(builder->view->title);
    return block;
}

/* Returns the data that are still to be listed. */
static GPtrArray *add_headline_table(const struct builder *builder)
{
    const GPtrArray *data = builder->dataset->data;
    size_t benchmarks = builder->comparison->header.suite.count;
    if (benchmarks) {
        const struct pmb_report_format *format = builder->view->format;
        pmb_view_add_suite_table(builder->view, builder->comparison, builder->dataset);
        if (format->rich || benchmarks == 1)
            return g_ptr_array_ref((GPtrArray *)data);
        return format->terminal ? g_ptr_array_new() : pmb_data_where(data, has_changed);
    }
    guint candidates = pmb_data_count_levels(data, PMB_BY_BENCHMARK);
    if (pmb_changes_have_one_baseline(builder->comparison) && candidates > 1 &&
        candidates <= MAX_CANDIDATES) {
        add_candidates(builder, add_first_block(builder));
        return g_ptr_array_ref((GPtrArray *)data);
    }
    g_autoptr(GPtrArray) changed = pmb_data_where(data, has_changed);
    if (data->len)
        add_changes(builder, add_first_block(builder), changed->len ? changed : data);
    return changed->len ? pmb_data_where(data, has_not_changed) : g_ptr_array_new();
}

static void add_machines(struct pmb_view *view, const struct pmb_comparison *comparison,
                         const struct pmb_metadata *metadata)
{
    g_autofree char *old = pmb_label_machine(&comparison->old_machine);
    g_autofree char *new = pmb_label_machine(&comparison->header.machine);
    if (!comparison->old_machine.cpu ||
        (g_str_equal(old, new) &&
         !g_strcmp0(comparison->old_machine.host, metadata->machine->host))) {
        pmb_view_add_machines(view, metadata, 1);
        return;
    }
    struct pmb_metadata sides[] = {*metadata, *metadata};
    sides[0].label = "old";
    sides[0].machine = &comparison->old_machine;
    sides[1].label = "new";
    pmb_view_add_machines(view, sides, 2);
}

struct pmb_view *pmb_view_of_comparison(const struct pmb_comparison *comparison,
                                        const struct pmb_report_format *format)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_comparison(comparison);
    g_autoptr(GArray) labels = pmb_case_dimensions(dataset, dataset->data);
    g_autofree char *title = pmb_changes_title(comparison, dataset->data);
    struct builder builder = {pmb_view_new(format, title), comparison, dataset,
                              pmb_data_per(dataset->data), labels};
    g_autofree char *seed =
        comparison->seed == PMB_NONE ? NULL : g_strdup_printf("seed %" PRId64, comparison->seed);
    const struct pmb_metadata metadata = {
        .header = &comparison->header,
        .machine = &comparison->header.machine,
        .emulated = comparison->header.machine.emulated || comparison->old_machine.emulated,
        .simulation = &comparison->simulation,
        .method = seed,
    };

    pmb_view_add_warnings(builder.view, &metadata, 1);
    pmb_view_add_simulated(builder.view, dataset->data);
    /* The verdict goes where the reader looks first: at the top, or in a terminal just above the
     * prompt. */
    if (!format->terminal)
        add_summary(&builder);
    g_autoptr(GPtrArray) rest = add_headline_table(&builder);
    pmb_view_add_findings(builder.view, &metadata, 1,
                          pmb_data_vary(dataset->data, PMB_BY_BENCHMARK));
    if (format->rich)
        pmb_view_add_charts(builder.view, pmb_charts_of_comparison(comparison));
    if (rest->len) {
        struct pmb_block *block =
            pmb_view_add_block(builder.view,
                               rest->len == dataset->data->len  ? "In full"
                               : comparison->header.suite.count ? "Rows that changed"
                                                                : "Other rows",
                               NULL);
        block->folded = TRUE;
        add_changes(&builder, block, rest);
    }
    add_unmatched(&builder);
    pmb_view_add_notes(builder.view, &metadata, 1);
    add_machines(builder.view, comparison, &metadata);
    if (format->terminal)
        add_summary(&builder);
    return builder.view;
}

/* Every heading says which one it belongs to. */
static void add_part(struct pmb_view *view, const struct pmb_comparison *comparison,
                     const char *label)
{
    g_autoptr(PmbView) part = pmb_view_of_comparison(comparison, view->format);
    for (guint i = 0; i < part->blocks->len; i++) {
        struct pmb_block *block = part->blocks->pdata[i];
        g_autofree char *title = block->title ? g_strconcat(label, ": ", block->title, NULL) : NULL;
        g_free(block->title);
        block->title = title ? pmb_text_clean(title) : NULL;
    }
    gsize count;
    g_autofree void **blocks = g_ptr_array_steal(part->blocks, &count);
    for (gsize i = 0; i < count; i++)
        g_ptr_array_add(view->blocks, blocks[i]);
}

static void add_verdicts(struct pmb_view *view, const struct pmb_comparison *const *comparisons,
                         char **labels)
{
    struct pmb_block *block = pmb_view_add_block(view, "Verdicts", NULL);
    pmb_block_add_column(block, NULL, "from", TRUE);
    pmb_block_add_column(block, NULL, "verdict", TRUE);
    pmb_block_add_column(block, NULL, "summary", TRUE);
    block->label_columns = 1;
    for (size_t i = 0; labels[i]; i++) {
        g_autoptr(PmbView) alone = pmb_view_new(view->format, "");
        add_summary(&(struct builder){.view = alone, .comparison = comparisons[i]});
        const struct pmb_block *summary = alone->blocks->pdata[0];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_set(&cells[0], labels[i]);
        pmb_cell_set(&cells[1], summary->title);
        pmb_cell_set(&cells[2], summary->text);
        cells[1].tone = summary->tone;
    }
}

struct pmb_view *pmb_view_of_comparisons(const struct pmb_comparison *const *comparisons,
                                         char **labels, const struct pmb_report_format *format)
{
    g_autofree char *title = g_strdup_printf("%u comparisons", g_strv_length(labels));
    struct pmb_view *view = pmb_view_new(format, title);
    if (!format->terminal)
        add_verdicts(view, comparisons, labels);
    for (size_t i = 0; labels[i]; i++)
        add_part(view, comparisons[i], labels[i]);
    if (format->terminal)
        add_verdicts(view, comparisons, labels);
    return view;
}
