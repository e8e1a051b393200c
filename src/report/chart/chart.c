/* Picks charts for a document: curves for a sweep, bars otherwise, and a forest for changes. */
#include "report/chart/chart.h"

#include "report/rows/changes.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "report/views/cells.h"

#include <math.h>

#define LABEL_LIMIT 24 /* in one chart */
#define TITLE_LIMIT 50 /* columns */
#define LEAST_SWEPT 3  /* fewer values than this make bars */

struct picker {
    struct pmb_charts *charts;
    const struct pmb_cube *cube;
    gboolean partial, emulated;
};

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

static void clear_landmark(gpointer landmark)
{
    g_free(((struct pmb_landmark *)landmark)->name);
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
    g_array_unref(chart->landmarks);
    g_free(chart);
}

static struct pmb_charts *charts_new(void)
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

static char *cleaned(char *text)
{
    g_autofree char *raw = text;
    return pmb_text_clean(raw);
}

/* NULL, having counted it, for a chart past the limit. */
static struct pmb_chart *add_chart(const struct picker *picker, enum pmb_chart_kind kind,
                                   const GPtrArray *figures)
{
    if (picker->charts->charts->len == PMB_CHART_LIMIT) {
        picker->charts->left_out++;
        return NULL;
    }
    g_autofree char *shared = pmb_cube_describe_shared(picker->cube, figures);
    g_autoptr(GString) subtitle = g_string_new(picker->emulated ? "EMULATED" : NULL);
    g_autoptr(GPtrArray) simulated = pmb_figures_where(figures, pmb_figure_is_simulated);
    if (simulated->len)
        pmb_text_join(subtitle, ", ",
                      simulated->len == figures->len ? "SIMULATED" : "PARTLY SIMULATED");
    if (picker->partial)
        pmb_text_join(subtitle, ", ", "PARTIAL");
    if (*shared)
        pmb_text_join(subtitle, ", ", "%s", shared);

    struct pmb_chart *chart = g_new0(struct pmb_chart, 1);
    chart->kind = kind;
    chart->subtitle = pmb_text_clean(subtitle->str);
    chart->labels = g_ptr_array_new_with_free_func(g_free);
    chart->series = g_array_new(FALSE, FALSE, sizeof(struct pmb_series));
    g_array_set_clear_func(chart->series, clear_series);
    chart->landmarks = g_array_new(FALSE, FALSE, sizeof(struct pmb_landmark));
    g_array_set_clear_func(chart->landmarks, clear_landmark);
    g_ptr_array_add(picker->charts->charts, chart);
    return chart;
}

/* Adds a point to the series with that look, which is made, in order of look, if it is new. */
static void add_point(struct pmb_chart *chart, const char *name, guint look,
                      struct pmb_chart_point point)
{
    guint index = 0;
    while (index < chart->series->len &&
           g_array_index(chart->series, struct pmb_series, index).look < look)
        index++;
    if (index == chart->series->len ||
        g_array_index(chart->series, struct pmb_series, index).look != look) {
        struct pmb_series series = {pmb_text_clean(name), look,
                                    g_array_new(FALSE, FALSE, sizeof point)};
        g_array_set_clear_func(series.points, clear_point);
        g_array_insert_val(chart->series, index, series);
    }
    g_array_append_val(g_array_index(chart->series, struct pmb_series, index).points, point);
}

/* Names a chart of one event. */
static void name_chart(struct pmb_chart *chart, const GPtrArray *figures)
{
    const struct pmb_figure *figure = figures->pdata[0];
    g_autofree char *benchmarks = pmb_figures_benchmarks(figures);
    g_autofree char *per = figure->per ? pmb_per_words(figure->per) : NULL;
    g_autofree char *both = cleaned(g_strdup_printf("%s: %s", benchmarks, figure->key->event));
    gboolean fits = pmb_text_width(both) <= TITLE_LIMIT;
    chart->title = fits ? g_steal_pointer(&both) : pmb_text_clean(figure->key->event);
    GString *subtitle = g_string_new(figure->event->overcounts ? "known to overcount" : NULL);
    if (figure->event->approximate)
        pmb_text_join(subtitle, ", ", "a nearest equivalent");
    if (*chart->subtitle)
        pmb_text_join(subtitle, ", ", "%s", chart->subtitle);
    if (!fits)
        pmb_text_join(subtitle, ", ", "%s", benchmarks);
    g_free(chart->subtitle);
    chart->subtitle = cleaned(g_string_free(subtitle, FALSE));
    chart->unit = pmb_figure_is_scaled(figure) ? g_strdup(figure->unit) : NULL;
    chart->value_name =
        cleaned(g_strjoin(" ", chart->unit ? figure->key->event : figure->unit, per, NULL));
}

static void add_bars(const struct picker *picker, const GPtrArray *figures)
{
    g_autoptr(GArray) by = pmb_cube_cases(picker->cube, figures);
    if (pmb_figures_vary(figures, PMB_BY_SIDE))
        pmb_dimensions_add(by, PMB_BY_SIDE);
    if (!by->len)
        pmb_dimensions_add(by, PMB_BY_BENCHMARK);
    g_autoptr(GPtrArray) cases = pmb_figures_split(figures, by);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < cases->len; i++) {
        if (i % LABEL_LIMIT == 0 && (chart = add_chart(picker, PMB_CHART_BARS, figures)))
            name_chart(chart, figures);
        const GPtrArray *bars = cases->pdata[i];
        for (guint k = 0; chart && k < bars->len; k++) {
            const struct pmb_figure *figure = bars->pdata[k];
            const struct pmb_row *row = figure->row;
            if (k == 0)
                g_ptr_array_add(chart->labels,
                                cleaned(pmb_cube_describe(picker->cube, figure, by)));
            add_point(chart, pmb_mode_names[row->key.mode], row->key.mode,
                      (struct pmb_chart_point){i % LABEL_LIMIT, row->value, row->low, row->high,
                                               pmb_figure_format(figure, row->value)});
        }
    }
}

static void mark_caches(struct pmb_chart *chart, const struct pmb_machine_info *machine)
{
    for (size_t i = 0; i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        if (cache->size <= 0 || !g_strcmp0(cache->type, "instruction"))
            continue;
        struct pmb_landmark landmark = {(double)cache->size, cleaned(pmb_name_cache(cache))};
        g_array_append_val(chart->landmarks, landmark);
    }
}

static void mark_model(struct pmb_chart *chart, const struct pmb_simulation_info *simulation)
{
    for (size_t i = 0; i < simulation->model.count; i++) {
        const struct pmb_model_info *cache = &simulation->model.items[i];
        if (cache->size <= 0 || g_str_equal(cache->name, "L1i"))
            continue;
        struct pmb_landmark landmark = {(double)cache->size, pmb_text_clean(cache->name)};
        g_array_append_val(chart->landmarks, landmark);
    }
}

static struct pmb_chart *add_sweep_chart(const struct picker *picker, const GPtrArray *figures,
                                         guint swept)
{
    const struct pmb_dimension *dimension = pmb_cube_dimension(picker->cube, swept);
    struct pmb_chart *chart = add_chart(picker, PMB_CHART_CURVES, figures);
    if (!chart)
        return NULL;
    name_chart(chart, figures);
    chart->sweep_name = pmb_text_clean(dimension->name);
    chart->bytes = dimension->bytes;
    /* Machines differ in their caches, and three sets of lines would hide the curves. */
    if (!g_str_equal(dimension->name, "size") || pmb_figures_vary(figures, PMB_BY_SIDE))
        return chart;
    const struct pmb_figure *figure = figures->pdata[0];
    if (pmb_figure_is_simulated(figure))
        mark_model(chart, figure->simulation);
    else
        mark_caches(chart, figure->machine);
    return chart;
}

static void add_curves(const struct picker *picker, const GPtrArray *figures, guint swept)
{
    g_autoptr(GArray) by = pmb_cube_cases(picker->cube, figures);
    pmb_dimensions_remove(by, swept);
    if (pmb_figures_vary(figures, PMB_BY_SIDE))
        pmb_dimensions_add(by, PMB_BY_SIDE);
    pmb_dimensions_add(by, PMB_BY_MODE);
    g_autoptr(GArray) along = pmb_dimensions_new((int)swept, -1);
    g_autoptr(GPtrArray) curves = pmb_figures_split(figures, by);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < curves->len; i++) {
        if (i % PMB_SERIES_LIMIT == 0)
            chart = add_sweep_chart(picker, figures, swept);
        g_autofree char *name = pmb_cube_describe(picker->cube, pmb_group_first(curves, i), by);
        g_autoptr(GPtrArray) points = pmb_figures_split(curves->pdata[i], along);
        for (guint k = 0; chart && k < points->len; k++) {
            const struct pmb_figure *figure = pmb_group_first(points, k);
            const struct pmb_row *row = figure->row;
            add_point(chart, name, i % PMB_SERIES_LIMIT,
                      (struct pmb_chart_point){pmb_figure_level(figure, swept)->number, row->value,
                                               row->low, row->high, NULL});
        }
    }
}

static gboolean is_numeric(const GPtrArray *figures, guint dimension)
{
    for (guint i = 0; i < figures->len; i++) {
        const struct pmb_level *level = pmb_figure_level(figures->pdata[i], dimension);
        if (!level || isnan(level->number))
            return FALSE;
    }
    return TRUE;
}

/* The numeric parameter with the most values, or 0 if none has enough. */
static guint find_swept(const struct pmb_cube *cube, const GPtrArray *figures)
{
    guint swept = 0;
    guint most = LEAST_SWEPT - 1;
    for (guint i = PMB_BY_PARAM; i < cube->dimensions->len; i++) {
        guint levels = is_numeric(figures, i) ? pmb_figures_count_levels(figures, i) : 0;
        if (levels > most) {
            swept = i;
            most = levels;
        }
    }
    return swept;
}

static gboolean is_total(const struct pmb_figure *figure)
{
    return figure->key->thread == PMB_NONE;
}

static void add_family(const struct picker *picker, const GPtrArray *family, gboolean zeros)
{
    g_autoptr(GPtrArray) wanted = pmb_figures_without_warm_up(family);
    g_autoptr(GPtrArray) valued = pmb_figures_where(wanted, pmb_figure_has_value);
    g_autoptr(GArray) by = pmb_dimensions_new(PMB_BY_EVENT, -1);
    g_autoptr(GPtrArray) events = pmb_figures_split(valued, by);
    for (guint i = 0; i < events->len; i++) {
        g_autoptr(GPtrArray) telling = pmb_figures_where(events->pdata[i], pmb_figure_is_not_zero);
        g_autoptr(GPtrArray) totals = pmb_figures_where(events->pdata[i], is_total);
        guint swept = find_swept(picker->cube, totals);
        if (!telling->len && !zeros)
            continue;
        if (swept)
            add_curves(picker, totals, swept);
        else
            add_bars(picker, events->pdata[i]);
    }
}

struct pmb_charts *pmb_charts_of_results(const struct pmb_result *const *results, size_t count,
                                         const char *const *sides)
{
    g_autoptr(PmbCube) cube = pmb_cube_of_results(results, count, sides);
    struct picker picker = {.charts = charts_new(), .cube = cube};
    for (size_t i = 0; i < count; i++) {
        picker.partial |= results[i]->header.partial;
        picker.emulated |= results[i]->header.machine.emulated;
    }
    /* An event that is 0 throughout gets a chart only if there is no other. */
    g_autoptr(GPtrArray) families = pmb_cube_families(cube);
    for (int zeros = FALSE; zeros <= TRUE && !picker.charts->charts->len; zeros++)
        for (guint i = 0; i < families->len; i++)
            add_family(&picker, families->pdata[i], zeros);
    return picker.charts;
}

static void add_tree(struct pmb_chart *chart, const struct pmb_cube *cube, const GArray *by,
                     const struct pmb_figure *figure)
{
    const struct pmb_change *change = figure->change;
    const char *verdict = pmb_verdict_names[change->verdict];
    g_autofree char *event = pmb_name_event(figure->key);
    g_autofree char *place = pmb_cube_describe(cube, figure, by);
    g_autofree char *percent = pmb_change_format(change);
    add_point(chart, verdict, change->verdict,
              (struct pmb_chart_point){chart->labels->len, 100 * (change->ratio - 1),
                                       100 * (change->low - 1), 100 * (change->high - 1),
                                       g_strjoin(" ", percent, verdict, NULL)});
    g_ptr_array_add(chart->labels, cleaned(g_strjoin(", ", event, *place ? place : NULL, NULL)));
}

static gboolean is_telling(const struct pmb_figure *figure)
{
    const struct pmb_change *change = figure->change;
    return change->old != 0 || change->new != 0 || change->verdict != PMB_UNCHANGED;
}

struct pmb_charts *pmb_charts_of_comparison(const struct pmb_comparison *comparison)
{
    g_autoptr(PmbCube) cube = pmb_cube_of_comparison(comparison);
    const struct picker picker = {charts_new(), cube, comparison->header.partial,
                                  comparison->header.machine.emulated ||
                                      comparison->old_machine.emulated};
    g_autoptr(GPtrArray) telling = pmb_figures_where(cube->figures, is_telling);
    g_autoptr(GPtrArray) sorted = pmb_changes_by_verdict(telling->len ? telling : cube->figures);
    g_autoptr(GArray) by = pmb_cube_cases(cube, sorted);
    struct pmb_chart *chart = NULL;
    for (guint i = 0; i < sorted->len; i++) {
        if (i % LABEL_LIMIT == 0 && (chart = add_chart(&picker, PMB_CHART_FOREST, sorted))) {
            chart->title = cleaned(pmb_changes_title(comparison, sorted));
            chart->threshold = comparison->threshold > 0 ? 100 * comparison->threshold : 0;
            chart->value_name = g_strdup_printf("percent change; threshold %g%%", chart->threshold);
        }
        if (chart)
            add_tree(chart, cube, by, sorted->pdata[i]);
    }
    return picker.charts;
}
