/* The view of one or more results: a table for each family of benchmarks, then the findings. */
#include "report/rows/text.h"
#include "report/views/calls_table.h"
#include "report/views/insn_table.h"
#include "report/views/metadata.h"
#include "report/views/pivot.h"
#include "report/views/profile_view.h"
#include "report/views/series_view.h"
#include "report/views/survey_table.h"
#include "report/views/views.h"
#include "result/calls.h"
#include "result/instruction.h"
#include "result/survey.h"
#include "util/nearest.h"

#define LONG_SWEEP 6 /* points */
#define MAX_TABLES 24
#define MAX_NAMED 3 /* events or reasons that one footnote spells out */

static const char *reason_code(const struct pmb_datum *datum)
{
    return datum->row->reason.code ? datum->row->reason.code : "not-counted";
}

static gboolean gives_cause(const pmb_messages *messages, const struct pmb_datum *datum)
{
    const char *cause = datum->row->reason.message;
    for (size_t i = 0; i < messages->count; i++) {
        const struct pmb_message *message = &messages->items[i];
        if (g_str_equal(message->code, reason_code(datum)) &&
            (!cause || (message->message && strstr(message->message, cause))))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_noted(const struct pmb_datum *datum)
{
    return gives_cause(&datum->result->header.notes, datum);
}

/* An event with no value anywhere gets no line, which keeps a table from a machine without a PMU
 * short. Returns the data of the other events, and adds one of each such event to `missing`. */
static GPtrArray *without_missing_events(const GPtrArray *data, GPtrArray *missing)
{
    GPtrArray *kept = g_ptr_array_new();
    g_autoptr(GPtrArray) events = pmb_data_split_by(data, PMB_BY_EVENT);
    for (guint i = 0; i < events->len; i++) {
        g_autoptr(GPtrArray) valued = pmb_data_where(events->pdata[i], pmb_datum_has_value);
        if (valued->len)
            g_ptr_array_extend(kept, events->pdata[i], NULL, NULL);
        else
            g_ptr_array_add(missing, (gpointer)pmb_first_datum(events, i));
    }
    return kept;
}

/* Names the events of `data` that have this reason. */
static GString *name_events(const GPtrArray *data, const char *code)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) events = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        if (g_str_equal(reason_code(datum), code) &&
            g_hash_table_add(events, (gpointer)datum->key->event))
            g_ptr_array_add(names, (gpointer)datum->key->event);
    }
    g_autofree char *text = pmb_list_some(names, MAX_NAMED);
    return g_string_new(text);
}

static void explain_missing_events(struct pmb_block *block, const GPtrArray *missing)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) noted = pmb_data_where(missing, is_noted);
    for (guint i = 0; i < noted->len; i++)
        g_hash_table_add(done, (gpointer)reason_code(noted->pdata[i]));
    if (noted->len) /* and so are the metrics that need those events */
        g_hash_table_add(done, "missing-input");
    for (guint i = 0; i < missing->len; i++) {
        const char *code = reason_code(missing->pdata[i]);
        if (!g_hash_table_add(done, (gpointer)code))
            continue;
        g_autoptr(GString) names = name_events(missing, code);
        for (guint k = i, causes = 0; k < missing->len && causes < MAX_NAMED; k++) {
            const struct pmb_datum *datum = missing->pdata[k];
            const char *cause = datum->row->reason.message;
            if (cause && g_str_equal(reason_code(datum), code) &&
                !gives_cause(&datum->result->header.failures, datum) &&
                pmb_view_first_says(block->view, cause)) {
                pmb_text_join(names, "; ", "%s", cause);
                causes++;
            }
        }
        pmb_text_list_add(block->footnotes, "Not measured (%s): %s.", code, names->str);
    }
}

static gboolean lacks_value(const struct pmb_datum *datum)
{
    return !pmb_datum_has_value(datum);
}

/* With several reasons, each footnote says which events it is about. */
static void explain_missing_cells(struct pmb_block *block, const GPtrArray *data)
{
    g_autoptr(GPtrArray) missing = pmb_data_where(data, lacks_value);
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    for (guint i = 0; i < missing->len && firsts->len < MAX_NAMED; i++)
        if (g_hash_table_add(done, (gpointer)reason_code(missing->pdata[i])))
            g_ptr_array_add(firsts, missing->pdata[i]);
    for (guint i = 0; i < firsts->len; i++) {
        const struct pmb_datum *datum = firsts->pdata[i];
        const char *code = reason_code(datum), *message = datum->row->reason.message;
        g_autoptr(GString) events = name_events(missing, code);
        g_autofree char *mark =
            g_strjoin(" for ", "n/a", firsts->len > 1 ? events->str : NULL, NULL);
        if (is_noted(datum))
            pmb_block_explain(block, "%s: not measured (%s); the note says why", mark, code);
        else
            pmb_text_list_add(block->footnotes, "%s: %s", mark, message ? message : code);
    }
}

static gboolean is_permitted(const struct pmb_datum *datum)
{
    return pmb_datum_has_value(datum) || !g_str_equal(reason_code(datum), "kernel-forbidden");
}

/* In a long sweep, columns of zeros would crowd out the curve. Returns the other data, and names
 * those events in `zeros`. */
static GPtrArray *without_zero_events(const struct pmb_dataset *dataset, const GPtrArray *data,
                                      GString *zeros)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GArray) points = pmb_point_dimensions(dataset, data);
    g_autoptr(GPtrArray) events = pmb_data_split_by(data, PMB_BY_EVENT);
    for (guint i = 0; i < events->len; i++) {
        GPtrArray *rows = events->pdata[i];
        g_autoptr(GPtrArray) permitted = pmb_data_where(rows, is_permitted);
        g_autoptr(GPtrArray) nonzero = pmb_data_where(permitted, pmb_datum_is_not_zero);
        if (nonzero->len || i == 0 || pmb_data_count_subsets(permitted, points) < LONG_SWEEP)
            g_ptr_array_extend(kept, rows, NULL, NULL);
        else
            pmb_text_join(zeros, ", ", "%s%s", pmb_first_datum(events, i)->key->event,
                          permitted->len < rows->len ? pmb_mode_suffixes[PMB_MODE_USER] : "");
    }
    return g_steal_pointer(&kept);
}

static gboolean is_not_call_figure(const struct pmb_datum *datum)
{
    return !pmb_key_is_call_figure(datum->key);
}

static void add_family(struct pmb_view *view, const struct pmb_dataset *dataset,
                       const GPtrArray *family)
{
    g_autoptr(GPtrArray) averages = pmb_data_where(family, is_not_call_figure);
    if (!averages->len)
        return;
    g_autoptr(GPtrArray) wanted = pmb_data_without_warm_up(averages);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autoptr(GPtrArray) measured = without_missing_events(wanted, missing);
    g_autoptr(GString) zeros = g_string_new(NULL);
    g_autoptr(GPtrArray) shown = without_zero_events(dataset, measured, zeros);
    struct pmb_block *block = pmb_view_add_family(view, dataset, wanted);
    if (shown->len)
        pmb_pivot(block, dataset, shown, view->format->rich);
    if (zeros->len)
        pmb_text_list_add(block->footnotes, "Exactly 0 at every point: %s.", zeros->str);
    explain_missing_cells(block, shown);
    explain_missing_events(block, missing);
    pmb_view_add_series(view, shown, pmb_data_vary(shown, PMB_BY_MACHINE));
}

/* Where nothing has a value, the reasons are all that there is to show. */
static void add_instructions(struct pmb_view *view, const struct pmb_results *results,
                             const GPtrArray *family)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autoptr(GPtrArray) measured = without_missing_events(family, missing);
    struct pmb_block *block = pmb_view_add_block(view, "Instructions", "per copy of the body");
    pmb_insn_table(block, results, measured->len ? measured : family, view->format->rich);
    if (measured->len)
        explain_missing_events(block, missing);
}

/* Very many small tables would be worse than one that lists their rows. */
static GPtrArray *choose_tables(const struct pmb_dataset *dataset)
{
    g_autoptr(GPtrArray) dense = pmb_dataset_families(dataset, TRUE);
    return dense->len <= MAX_TABLES ? g_steal_pointer(&dense)
                                    : pmb_dataset_families(dataset, FALSE);
}

/* Its shape is plain from a chart, and not from its table. */
static gboolean has_long_sweep(const struct pmb_dataset *dataset, const GPtrArray *families)
{
    for (guint i = 0; i < families->len; i++) {
        g_autoptr(GArray) points = pmb_point_dimensions(dataset, families->pdata[i]);
        pmb_dimensions_remove(points, PMB_BY_BENCHMARK);
        if (pmb_data_count_subsets(families->pdata[i], points) >= LONG_SWEEP)
            return TRUE;
    }
    return FALSE;
}

/* Of the results that have this label, or of only one if `own` is not NULL. */
static char *describe_method(const struct pmb_results *results, const char *label,
                             const struct pmb_result *own)
{
    size_t fewest = SIZE_MAX, most = 0, fewest_passes = SIZE_MAX, most_passes = 0;
    g_autoptr(GString) paths = g_string_new(NULL);
    for (size_t n = 0; n < results->count; n++) {
        const struct pmb_result *result = results->items[n];
        if (own ? result != own : !g_str_equal(results->labels[n], label))
            continue;
        size_t rounds = 0;
        for (size_t i = 0; i < result->rows.count; i++)
            rounds = MAX(rounds, result->rows.items[i].samples.count);
        fewest = MIN(fewest, rounds);
        most = MAX(most, rounds);
        fewest_passes = MIN(fewest_passes, result->passes.count);
        most_passes = MAX(most_passes, result->passes.count);
        for (size_t i = 0; i < result->passes.count; i++) {
            const char *path = result->passes.items[i].read_path;
            if (path && !g_str_equal(path, "none") && !g_str_equal(path, "sampling") &&
                !strstr(paths->str, path))
                pmb_text_join(paths, " and ", "%s", g_str_equal(path, "read") ? "read(2)" : path);
        }
    }
    GString *text = g_string_new(most == 1 ? "" : "medians of ");
    if (fewest < most)
        g_string_append_printf(text, "%zu to ", fewest);
    g_string_append_printf(text, "%zu round%s", most, most == 1 ? "" : "s");
    if (most_passes > 1)
        g_string_append_printf(text, " in %s%zu passes",
                               fewest_passes < most_passes ? "up to " : "", most_passes);
    if (paths->len)
        g_string_append_printf(text, ", read by %s", paths->str);
    return g_string_free(text, most == 0);
}

struct pmb_view *pmb_view_of_results(const struct pmb_results *results,
                                     const struct pmb_report_format *format)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_results(results);
    size_t count = results->count;
    g_autofree struct pmb_metadata *documents = g_new(struct pmb_metadata, count);
    gboolean several = !g_str_equal(results->labels[0], results->labels[count - 1]);
    for (size_t i = 0; i < count; i++) {
        const struct pmb_result *result = results->items[i];
        documents[i] = (struct pmb_metadata){
            .label = several ? results->labels[i] : NULL,
            .header = &result->header,
            .machine = &result->header.machine,
            .simulation = &result->simulation,
            .emulated = result->header.machine.emulated,
            .method =
                describe_method(results, results->labels[i], format->terminal ? NULL : result),
        };
    }

    g_autofree char *title = pmb_data_title(dataset->data);
    struct pmb_view *view = pmb_view_new(format, title);
    pmb_view_add_warnings(view, documents, count);
    pmb_view_add_simulated(view, dataset->data);
    g_autoptr(GPtrArray) families = choose_tables(dataset);
    gboolean surveyed = pmb_view_add_surveys(view, dataset);
    gboolean charts_first = format->rich && !surveyed && has_long_sweep(dataset, families);
    if (charts_first)
        pmb_view_add_charts(view, pmb_charts_of_results(results, TRUE));
    for (guint i = 0; i < families->len; i++) {
        const struct pmb_key *key = pmb_first_datum(families, i)->key;
        if (surveyed && (pmb_key_is_survey_figure(key) || pmb_key_is_survey_curve(key)))
            continue;
        if (pmb_key_is_instruction(key))
            add_instructions(view, results, families->pdata[i]);
        else
            add_family(view, dataset, families->pdata[i]);
    }
    pmb_view_add_calls(view, dataset);
    guint blocks = view->blocks->len;
    pmb_view_add_profiles(view, results, dataset, several);
    if (!families->len && view->blocks->len == blocks)
        pmb_view_add_block(view, NULL, "Nothing was measured.");
    pmb_view_add_findings(view, documents, count, pmb_data_vary(dataset->data, PMB_BY_BENCHMARK));
    if (format->rich && !charts_first)
        pmb_view_add_charts(view, pmb_charts_of_results(results, TRUE));
    pmb_view_add_notes(view, documents, count);
    pmb_view_add_machines(view, documents, count);

    for (size_t i = 0; i < count; i++)
        g_free(documents[i].method);
    return view;
}
