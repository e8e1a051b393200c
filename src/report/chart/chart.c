/* Picks charts for a document: curves for a sweep, bars otherwise, and a forest plot for changes.
 */
#include "report/chart/chart.h"

#include "report/chart/cache_marks.h"
#include "report/rows/changes.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "result/calls.h"
#include "result/survey.h"

#include <math.h>

#define LABEL_LIMIT 24 /* in one chart */
#define TITLE_LIMIT 50 /* columns */
#define MIN_SWEPT 3    /* fewer values than this make bars */

struct picker {
    struct pmb_charts *charts;
    const struct pmb_dataset *dataset;
    gboolean partial, emulated;
    gboolean beside_table;
};

static char *cleaned(char *text)
{
    g_autofree char *raw = text;
    return pmb_text_clean(raw);
}

/* NULL for a chart past the limit. */
static struct pmb_chart *add_chart(const struct picker *picker, enum pmb_chart_kind kind,
                                   const GPtrArray *data)
{
    struct pmb_chart *chart = pmb_charts_add(picker->charts, kind);
    if (!chart)
        return NULL;
    g_autofree char *shared = pmb_dataset_describe_shared(picker->dataset, data);
    g_autoptr(GString) subtitle = g_string_new(picker->emulated ? "EMULATED" : NULL);
    g_autoptr(GPtrArray) simulated = pmb_data_where(data, pmb_datum_is_simulated);
    if (simulated->len)
        pmb_text_join(subtitle, ", ",
                      simulated->len == data->len ? "SIMULATED" : "PARTLY SIMULATED");
    if (picker->partial)
        pmb_text_join(subtitle, ", ", "PARTIAL");
    if (*shared)
        pmb_text_join(subtitle, ", ", "%s", shared);
    chart->subtitle = pmb_text_clean(subtitle->str);
    return chart;
}

/* Names a chart of one event, or of the times of single calls. */
static void name_chart(struct pmb_chart *chart, const GPtrArray *data)
{
    const struct pmb_datum *datum = data->pdata[0];
    const char *event = pmb_data_vary(data, PMB_BY_EVENT) ? "single calls" : datum->key->event;
    g_autofree char *benchmarks = pmb_data_title(data);
    g_autofree char *per = datum->per ? pmb_data_describe_per(data, datum->per) : NULL;
    g_autofree char *both = cleaned(g_strdup_printf("%s: %s", benchmarks, event));
    gboolean fits = pmb_text_width(both) <= TITLE_LIMIT;
    chart->title = fits ? g_steal_pointer(&both) : pmb_text_clean(event);
    GString *subtitle = g_string_new(datum->event->overcounts ? "known to overcount" : NULL);
    if (datum->event->approximate)
        pmb_text_join(subtitle, ", ", "a nearest equivalent");
    if (*chart->subtitle)
        pmb_text_join(subtitle, ", ", "%s", chart->subtitle);
    if (!fits)
        pmb_text_join(subtitle, ", ", "%s", benchmarks);
    g_free(chart->subtitle);
    chart->subtitle = cleaned(g_string_free(subtitle, FALSE));
    chart->unit = pmb_datum_is_scaled(datum) ? g_strdup(datum->unit) : NULL;
    chart->value_name = cleaned(g_strjoin(" ", chart->unit ? event : datum->unit, per, NULL));
}

static void add_bars(const struct picker *picker, const GPtrArray *data)
{
    if (picker->beside_table && data->len == 1)
        return;
    g_autoptr(GArray) by = pmb_case_dimensions(picker->dataset, data);
    if (pmb_data_vary(data, PMB_BY_MACHINE))
        pmb_dimensions_add(by, PMB_BY_MACHINE);
    if (pmb_data_vary(data, PMB_BY_EVENT))
        pmb_dimensions_add(by, PMB_BY_EVENT);
    if (!by->len)
        pmb_dimensions_add(by, PMB_BY_BENCHMARK);
    g_autoptr(GPtrArray) cases = pmb_data_split(data, by);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < cases->len; i++) {
        if (i % LABEL_LIMIT == 0 && (chart = add_chart(picker, PMB_CHART_BARS, data)))
            name_chart(chart, data);
        const GPtrArray *bars = cases->pdata[i];
        for (guint k = 0; chart && k < bars->len; k++) {
            const struct pmb_datum *datum = bars->pdata[k];
            const struct pmb_row *row = datum->row;
            if (k == 0)
                g_ptr_array_add(chart->labels,
                                cleaned(pmb_dataset_describe(picker->dataset, datum, by)));
            pmb_chart_add_point(chart, pmb_mode_names[row->key.mode], row->key.mode,
                                (struct pmb_chart_point){i % LABEL_LIMIT, row->value, row->low,
                                                         row->high,
                                                         pmb_datum_format(datum, row->value)});
        }
    }
}

static struct pmb_chart *add_sweep_chart(const struct picker *picker, const GPtrArray *data,
                                         guint swept)
{
    const struct pmb_dimension *dimension = pmb_dataset_dimension(picker->dataset, swept);
    struct pmb_chart *chart = add_chart(picker, PMB_CHART_CURVES, data);
    if (!chart)
        return NULL;
    name_chart(chart, data);
    chart->sweep_name = pmb_text_clean(dimension->name);
    chart->bytes = dimension->bytes;
    return chart;
}

static void add_curves(const struct picker *picker, const GPtrArray *data, guint swept)
{
    g_autoptr(GArray) by = pmb_case_dimensions(picker->dataset, data);
    pmb_dimensions_remove(by, swept);
    if (pmb_data_vary(data, PMB_BY_MACHINE))
        pmb_dimensions_add(by, PMB_BY_MACHINE);
    pmb_dimensions_add(by, PMB_BY_MODE);
    g_autoptr(GPtrArray) curves = pmb_data_split(data, by);
    g_autoptr(GPtrArray) largest = g_ptr_array_new();
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < curves->len; i++) {
        if (i % PMB_SERIES_LIMIT == 0) {
            chart = add_sweep_chart(picker, data, swept);
            g_ptr_array_set_size(largest, 0);
        }
        g_autofree char *name =
            pmb_dataset_describe(picker->dataset, pmb_first_datum(curves, i), by);
        g_autoptr(GPtrArray) points = pmb_data_split_by(curves->pdata[i], swept);
        for (guint k = 0; chart && k < points->len; k++) {
            const struct pmb_datum *datum = pmb_first_datum(points, k);
            const struct pmb_row *row = datum->row;
            pmb_chart_add_point(chart, name, i % PMB_SERIES_LIMIT,
                                (struct pmb_chart_point){pmb_datum_level(datum, swept)->number,
                                                         row->value, row->low, row->high, NULL});
        }
        g_ptr_array_add(largest, (gpointer)pmb_first_datum(points, points->len - 1));
        if (chart && g_str_equal(chart->sweep_name, "size") &&
            (largest->len == PMB_SERIES_LIMIT || i + 1 == curves->len))
            pmb_chart_mark_caches(chart, largest);
    }
}

static gboolean has_series(const struct pmb_datum *datum)
{
    return datum->row->series.ends.count > 0;
}

/* Counts become rates, so that an interval that is short, as the last one is, shows no dip. */
static void add_over_time(const struct picker *picker, const GPtrArray *data)
{
    g_autoptr(GArray) by = pmb_case_dimensions(picker->dataset, data);
    if (pmb_data_vary(data, PMB_BY_MACHINE))
        pmb_dimensions_add(by, PMB_BY_MACHINE);
    pmb_dimensions_add(by, PMB_BY_MODE);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        const struct pmb_intervals *series = &datum->row->series;
        if (i % PMB_SERIES_LIMIT == 0 && (chart = add_chart(picker, PMB_CHART_CURVES, data))) {
            name_chart(chart, data);
            chart->sweep_name = g_strdup("seconds");
            g_free(chart->value_name);
            chart->value_name =
                cleaned(g_strconcat(chart->unit ? datum->key->event : datum->unit,
                                    g_strcmp0(datum->per, "item") ? "" : " per item",
                                    datum->per ? " per second" : "", NULL));
        }
        g_autofree char *name = pmb_dataset_describe(picker->dataset, datum, by);
        for (size_t k = 0; chart && k < series->ends.count; k++) {
            double end = series->ends.items[k] / 1e9;
            double length = end - (k ? series->ends.items[k - 1] / 1e9 : 0);
            double value =
                series->values.items[k] / datum->row->divisor / (datum->per ? length : 1);
            pmb_chart_add_point(chart, name, i % PMB_SERIES_LIMIT,
                                (struct pmb_chart_point){end, value, NAN, NAN, NULL});
        }
    }
}

static gboolean is_numeric(const GPtrArray *data, guint dimension)
{
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_level *level = pmb_datum_level(data->pdata[i], dimension);
        if (!level || isnan(level->number))
            return FALSE;
    }
    return TRUE;
}

/* The numeric parameter with the most values, or 0 if none has enough. */
static guint find_swept(const struct pmb_dataset *dataset, const GPtrArray *data)
{
    guint swept = 0;
    guint most = MIN_SWEPT - 1;
    for (guint i = PMB_BY_PARAM; i < dataset->dimensions->len; i++) {
        guint levels = is_numeric(data, i) ? pmb_data_count_levels(data, i) : 0;
        if (levels > most) {
            swept = i;
            most = levels;
        }
    }
    return swept;
}

static gboolean is_total(const struct pmb_datum *datum)
{
    return datum->key->thread == PMB_NONE;
}

static void add_family(const struct picker *picker, const GPtrArray *family, gboolean zeros)
{
    g_autoptr(GPtrArray) wanted = pmb_data_without_warm_up(family);
    g_autoptr(GPtrArray) valued = pmb_data_where(wanted, pmb_datum_has_value);
    g_autoptr(GPtrArray) events = pmb_data_split_by(valued, PMB_BY_EVENT);
    g_autoptr(GPtrArray) single_calls = g_ptr_array_new();
    for (guint i = 0; i < events->len; i++) {
        g_autoptr(GPtrArray) nonzero = pmb_data_where(events->pdata[i], pmb_datum_is_not_zero);
        g_autoptr(GPtrArray) totals = pmb_data_where(events->pdata[i], is_total);
        guint swept = find_swept(picker->dataset, totals);
        if (!nonzero->len && !zeros)
            continue;
        g_autoptr(GPtrArray) over_time = pmb_data_where(events->pdata[i], has_series);
        if (over_time->len && g_str_equal(pmb_first_datum(events, i)->key->event, "time") && !zeros)
            continue;
        if (over_time->len)
            add_over_time(picker, over_time);
        else if (swept)
            add_curves(picker, totals, swept);
        else if (pmb_key_is_call_figure(pmb_first_datum(events, i)->key))
            g_ptr_array_extend(single_calls, events->pdata[i], NULL, NULL);
        else
            add_bars(picker, events->pdata[i]);
    }
    if (single_calls->len)
        add_bars(picker, single_calls);
}

struct pmb_charts *pmb_charts_of_results(const struct pmb_results *results, gboolean beside_table)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_results(results);
    struct picker picker = {
        .charts = pmb_charts_new(), .dataset = dataset, .beside_table = beside_table};
    for (size_t i = 0; i < results->count; i++) {
        picker.partial |= results->items[i]->header.partial;
        picker.emulated |= results->items[i]->header.machine.emulated;
    }
    /* An event that is 0 throughout gets a chart only if there is nothing else to see. So do the
     * figures of a single survey, whose curves say more. */
    g_autoptr(GPtrArray) families = pmb_dataset_families(dataset, FALSE);
    for (int zeros = FALSE; zeros <= !beside_table && !picker.charts->charts->len; zeros++)
        for (guint i = 0; i < families->len; i++)
            if (zeros || pmb_data_vary(families->pdata[i], PMB_BY_MACHINE) ||
                !pmb_key_is_survey_figure(pmb_first_datum(families, i)->key))
                add_family(&picker, families->pdata[i], zeros);
    return picker.charts;
}

static void add_change(struct pmb_chart *chart, const struct pmb_dataset *dataset, const GArray *by,
                       const struct pmb_datum *datum)
{
    const struct pmb_change *change = datum->change;
    const char *verdict = pmb_verdict_names[change->verdict];
    g_autofree char *event = pmb_label_event(datum->key);
    g_autofree char *place = pmb_dataset_describe(dataset, datum, by);
    g_autofree char *percent = pmb_change_format(change);
    pmb_chart_add_point(chart, verdict, change->verdict,
                        (struct pmb_chart_point){chart->labels->len, 100 * (change->ratio - 1),
                                                 100 * (change->low - 1), 100 * (change->high - 1),
                                                 g_strjoin(" ", percent, verdict, NULL)});
    g_ptr_array_add(chart->labels, cleaned(g_strjoin(", ", event, *place ? place : NULL, NULL)));
}

static gboolean is_not_zero_throughout(const struct pmb_datum *datum)
{
    const struct pmb_change *change = datum->change;
    return change->old != 0 || change->new != 0 || change->verdict != PMB_UNCHANGED;
}

struct pmb_charts *pmb_charts_of_comparison(const struct pmb_comparison *comparison)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_comparison(comparison);
    const struct picker picker = {.charts = pmb_charts_new(),
                                  .dataset = dataset,
                                  .partial = comparison->header.partial,
                                  .emulated = comparison->header.machine.emulated ||
                                              comparison->old_machine.emulated};
    g_autoptr(GPtrArray) nonzero = pmb_data_where(dataset->data, is_not_zero_throughout);
    g_autoptr(GPtrArray) sorted = pmb_changes_by_verdict(nonzero->len ? nonzero : dataset->data);
    g_autoptr(GArray) by = pmb_case_dimensions(dataset, sorted);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < sorted->len; i++) {
        if (i % LABEL_LIMIT == 0 && (chart = add_chart(&picker, PMB_CHART_FOREST, sorted))) {
            chart->title = cleaned(pmb_changes_title(comparison, sorted));
            chart->threshold = comparison->threshold > 0 ? 100 * comparison->threshold : 0;
            chart->value_name =
                isnan(comparison->threshold)
                    ? g_strdup("percent change")
                    : g_strdup_printf("percent change; threshold %g%%", chart->threshold);
        }
        if (chart)
            add_change(chart, dataset, by, sorted->pdata[i]);
    }
    return picker.charts;
}
