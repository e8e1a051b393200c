/* Makes, fills and frees charts, whoever picks them. */
#include "report/chart/chart.h"

#include "report/rows/text.h"

static void clear_point(gpointer point)
{
    g_free(((struct pmb_chart_point *)point)->text);
}

static void clear_series(gpointer data)
{
    struct pmb_series *series = data;
    g_free(series->name);
    g_array_unref(series->points);
}

static void clear_cache_mark(gpointer mark)
{
    g_free(((struct pmb_cache_mark *)mark)->name);
}

static void clear_step_mark(gpointer mark)
{
    g_free(((struct pmb_step_mark *)mark)->text);
}

static void free_chart(gpointer data)
{
    struct pmb_chart *chart = data;
    g_free(chart->title);
    g_free(chart->subtitle);
    g_free(chart->value_name);
    g_free(chart->sweep_name);
    g_free(chart->unit);
    g_ptr_array_unref(chart->labels);
    g_array_unref(chart->series);
    g_array_unref(chart->cache_marks);
    g_array_unref(chart->step_marks);
    g_free(chart);
}

struct pmb_charts *pmb_charts_new(void)
{
    struct pmb_charts *charts = g_new0(struct pmb_charts, 1);
    charts->charts = g_ptr_array_new_with_free_func(free_chart);
    return charts;
}

void pmb_charts_free(struct pmb_charts *charts)
{
    g_ptr_array_unref(charts->charts);
    g_free(charts);
}

struct pmb_chart *pmb_charts_add(struct pmb_charts *charts, enum pmb_chart_kind kind)
{
    if (charts->charts->len == PMB_CHART_LIMIT) {
        charts->left_out++;
        return NULL;
    }
    struct pmb_chart *chart = g_new0(struct pmb_chart, 1);
    chart->kind = kind;
    chart->labels = g_ptr_array_new_with_free_func(g_free);
    chart->series = g_array_new(FALSE, FALSE, sizeof(struct pmb_series));
    g_array_set_clear_func(chart->series, clear_series);
    chart->cache_marks = g_array_new(FALSE, FALSE, sizeof(struct pmb_cache_mark));
    g_array_set_clear_func(chart->cache_marks, clear_cache_mark);
    chart->step_marks = g_array_new(FALSE, FALSE, sizeof(struct pmb_step_mark));
    g_array_set_clear_func(chart->step_marks, clear_step_mark);
    g_ptr_array_add(charts->charts, chart);
    return chart;
}

void pmb_chart_add_point(struct pmb_chart *chart, const char *name, guint style,
                         struct pmb_chart_point point)
{
    guint index = 0;
    while (index < chart->series->len &&
           g_array_index(chart->series, struct pmb_series, index).style < style)
        index++;
    if (index == chart->series->len ||
        g_array_index(chart->series, struct pmb_series, index).style != style) {
        struct pmb_series series = {pmb_text_clean(name), style,
                                    g_array_new(FALSE, FALSE, sizeof point)};
        g_array_set_clear_func(series.points, clear_point);
        g_array_insert_val(chart->series, index, series);
    }
    g_array_append_val(g_array_index(chart->series, struct pmb_series, index).points, point);
}
