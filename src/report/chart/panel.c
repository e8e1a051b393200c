/* Writes the gnuplot commands for one chart. Margins are set explicitly, so that in a terminal each
 * bar gets exactly one line. */
#include "report/chart/panel.h"

#include "report/chart/history_chart.h"
#include "report/rows/text.h"

#include <math.h>

#define MAX_LABEL_WIDTH 70
#define BAR_AREA_WIDTH 42 /* characters kept for the bars and their values */
#define VERDICT_WIDTH 13  /* further characters, in a forest plot */
#define ARROWHEAD 8       /* pixels */

/* Indexed by a series' style. */
static const int symbols[PMB_SERIES_LIMIT] = {7, 5, 9, 13, 11, 6, 4, 8};
static const char curve_chars[PMB_SERIES_LIMIT + 1] = "*o+x#@%=";
static const char bar_chars[] = "#=#";
static const guint verdict_colours[] = {
    [PMB_IMPROVED] = 0, [PMB_REGRESSED] = 1, [PMB_INCONCLUSIVE] = 7, [PMB_UNCHANGED] = 6};

static const struct pmb_series *series_at(const struct pmb_chart *chart, guint index)
{
    return &g_array_index(chart->series, struct pmb_series, index);
}

static const struct pmb_chart_point *point_at(const struct pmb_series *series, guint index)
{
    return &g_array_index(series->points, struct pmb_chart_point, index);
}

static gboolean has_legend(const struct pmb_chart *chart)
{
    if (chart->kind == PMB_CHART_BARS)
        return chart->series->len > 1 || series_at(chart, 0)->style != PMB_MODE_ALL;
    return chart->kind == PMB_CHART_CURVES && *series_at(chart, 0)->name;
}

/* As many names to a line as fit the narrowest usual panel. */
static guint legend_columns(const struct pmb_chart *chart)
{
    int widest = 0;
    for (guint i = 0; i < chart->series->len; i++)
        widest = MAX(widest, pmb_text_width(series_at(chart, i)->name));
    return (guint)CLAMP(62 / (widest + 5), 1, 4);
}

/* Of the legend, and the cache marks' names below it. */
static int legend_height(const struct pmb_chart *chart, const struct pmb_spacing *spacing)
{
    guint columns = legend_columns(chart);
    guint lines = has_legend(chart) ? (chart->series->len + columns - 1) / columns : 0;
    return (int)(lines + (chart->cache_marks->len > 0)) * spacing->line;
}

/* The height that one label's bars take. */
static int pitch(const struct pmb_chart *chart, const struct pmb_spacing *spacing)
{
    return (chart->kind == PMB_CHART_BARS ? (int)chart->series->len : 1) * spacing->bar +
           spacing->gap;
}

static int plot_height(const struct pmb_chart *chart, const struct pmb_spacing *spacing)
{
    if (chart->kind == PMB_CHART_CURVES)
        return spacing->curves;
    return (int)chart->labels->len * pitch(chart, spacing) +
           (spacing == pmb_spacing_of(PMB_PICTURE_TEXT));
}

static int label_width(const struct pmb_chart *chart)
{
    int widest = 0;
    for (guint i = 0; i < chart->labels->len; i++)
        widest = MAX(widest, pmb_text_width(chart->labels->pdata[i]));
    return MIN(widest, MAX_LABEL_WIDTH);
}

int pmb_panel_min_width(const struct pmb_chart *chart)
{
    int verdicts = chart->kind == PMB_CHART_FOREST ? VERDICT_WIDTH : 0;
    return (int)((label_width(chart) + BAR_AREA_WIDTH + verdicts) *
                 pmb_spacing_of(PMB_PICTURE_SVG)->char_width);
}

int pmb_panel_height(const struct pmb_chart *chart, enum pmb_picture_type type)
{
    const struct pmb_spacing *spacing = pmb_spacing_of(type);
    if (chart->kind == PMB_CHART_HISTORY)
        return pmb_history_panel_height(chart, spacing);
    return spacing->above + legend_height(chart, spacing) + plot_height(chart, spacing) +
           spacing->below;
}

static const char *colour_of(const struct pmb_canvas *canvas, const struct pmb_series *series)
{
    return canvas->palette
        ->series[canvas->chart->kind == PMB_CHART_FOREST ? verdict_colours[series->style]
                                                         : series->style];
}

static char char_of(const struct pmb_canvas *canvas, const struct pmb_series *series)
{
    return canvas->chart->kind == PMB_CHART_BARS ? bar_chars[series->style]
                                                 : curve_chars[series->style];
}

static void put_legend(const struct pmb_canvas *canvas, double indent, double top)
{
    const struct pmb_chart *chart = canvas->chart;
    const struct pmb_spacing *spacing = canvas->spacing;
    guint columns = legend_columns(chart);
    double x = indent;
    for (guint i = 0; has_legend(chart) && i < chart->series->len; i++) {
        const struct pmb_series *series = series_at(chart, i);
        guint row = i / columns;
        x = i % columns ? x : indent;
        double y = pmb_canvas_y(canvas, top + row * spacing->line);
        if (canvas->is_text) {
            g_autofree char *entry =
                g_strdup_printf("%c %s", char_of(canvas, series), series->name);
            pmb_canvas_label(canvas, entry, NULL, "screen %f, screen %f", pmb_canvas_x(canvas, x),
                             y);
        } else {
            /* Apart, since in SVG a label that has a point sits above it. */
            pmb_canvas_label(
                canvas, "", canvas->palette->foreground,
                "screen %f, screen %f point pointtype %d pointsize 0.9 linecolor rgb '%s'",
                pmb_canvas_x(canvas, x + 5), y,
                chart->kind == PMB_CHART_BARS ? 5 : symbols[series->style],
                colour_of(canvas, series));
            pmb_canvas_label(canvas, series->name, canvas->palette->foreground,
                             "screen %f, screen %f", pmb_canvas_x(canvas, x + 15), y);
        }
        x += (pmb_text_width(series->name) + 5) * spacing->char_width;
    }
}

/* Draws the titles and the legend, and leaves `left` and `right` beside the plot. */
static void put_frame(const struct pmb_canvas *canvas, double left, double right, const char *below)
{
    const struct pmb_chart *chart = canvas->chart;
    const struct pmb_spacing *spacing = canvas->spacing;
    double indent = canvas->is_text ? 0 : 12;
    double first = canvas->is_text ? 0 : 18;
    int top = spacing->above + legend_height(chart, spacing) - canvas->is_text;
    int bottom = top + plot_height(chart, spacing);
    pmb_canvas_label(canvas, chart->title, canvas->palette->foreground, "screen %f, screen %f%s",
                     pmb_canvas_x(canvas, indent), pmb_canvas_y(canvas, first),
                     canvas->is_text ? "" : " font title_font");
    g_autoptr(GString) subtitle = g_string_new(chart->subtitle);
    if (chart->kind == PMB_CHART_CURVES)
        pmb_text_join(subtitle, "; ", "%s", chart->value_name);
    pmb_canvas_label(canvas, subtitle->str, canvas->palette->muted, "screen %f, screen %f",
                     pmb_canvas_x(canvas, indent), pmb_canvas_y(canvas, first + spacing->line));
    put_legend(canvas, indent, first + 2 * spacing->line + (canvas->is_text ? 0 : 2));
    pmb_canvas_label(canvas, below, canvas->palette->muted, "screen %f, screen %f center",
                     pmb_canvas_x(canvas, (left + canvas->frame->width - right) / 2),
                     pmb_canvas_y(canvas, bottom + 2 * spacing->line));
    PMB_EMIT(canvas, "set margins at screen %f, at screen %f, at screen %f, at screen %f\n",
             pmb_canvas_x(canvas, left), pmb_canvas_x(canvas, canvas->frame->width - right),
             pmb_canvas_y(canvas, bottom), pmb_canvas_y(canvas, top));
}

static double or_else(double number, double otherwise)
{
    return isfinite(number) ? number : otherwise;
}

/* A line up the plot at `x`. In a terminal it is a column of characters, since gnuplot rounds the
 * positions of arrows and points differently there. */
static void put_vertical_line(struct pmb_canvas *canvas, double x, const struct pmb_chart_axis *up,
                              int dashes)
{
    if (!canvas->is_text) {
        /* At the border's width, gnuplot's SVG would add it to the border's path, undashed. */
        PMB_EMIT(
            canvas,
            "set arrow from %.17g, graph 0 to %.17g, graph 1 nohead back dashtype %d linewidth 0.9 "
            "linecolor rgb '%s'\n",
            x, x, dashes, canvas->palette->muted);
        return;
    }
    int lines = plot_height(canvas->chart, canvas->spacing);
    pmb_canvas_begin_data(canvas);
    for (int i = 0; i < lines; i++) {
        double share = (i + 0.5) / lines;
        PMB_EMIT(canvas, "%.17g %.17g\n", x,
                 up->logarithmic ? up->min * pow(up->max / up->min, share)
                                 : up->min + (up->max - up->min) * share);
    }
    PMB_EMIT(canvas, "END\n");
    pmb_canvas_plot(canvas, NULL, "with points pointtype ':'");
}

static void put_curve(struct pmb_canvas *canvas, const struct pmb_series *series,
                      const struct pmb_chart_axis *values)
{
    pmb_canvas_begin_data(canvas);
    for (guint i = 0; i < series->points->len; i++) {
        const struct pmb_chart_point *point = point_at(series, i);
        PMB_EMIT(canvas, "%.17g %.17g %.17g %.17g\n", point->at, point->value,
                 fmax(or_else(point->low, point->value), values->min),
                 fmin(or_else(point->high, point->value), values->max));
    }
    PMB_EMIT(canvas, "END\n");
    const char *colour = colour_of(canvas, series);
    if (canvas->is_text) {
        pmb_canvas_plot(canvas, colour, "using 1:2 with points pointtype '%c'",
                        char_of(canvas, series));
        return;
    }
    pmb_canvas_plot(canvas, colour,
                    "using 1:3:4 with filledcurves fillstyle transparent solid 0.2 noborder");
    pmb_canvas_plot(canvas, colour,
                    "using 1:2 with linespoints linewidth 2 pointtype %d pointsize %g",
                    symbols[series->style], series->points->len > 40 ? 0.3 : 0.55);
}

static void put_curves(struct pmb_canvas *canvas)
{
    const struct pmb_chart *chart = canvas->chart;
    struct pmb_chart_axis swept = pmb_axis_of_sweep(chart);
    struct pmb_chart_axis values = pmb_axis_of_values(chart);
    double char_width = canvas->spacing->char_width;
    put_frame(canvas, (pmb_axis_label_width(&values) + 3) * char_width, 5 * char_width,
              chart->sweep_name);
    pmb_axis_thin(&swept, (int)(canvas->frame->width / char_width) - pmb_axis_label_width(&values));
    pmb_canvas_axis(canvas, 'x', &swept);
    pmb_canvas_axis(canvas, 'y', &values);
    for (guint i = 0; i < chart->cache_marks->len; i++) {
        const struct pmb_cache_mark *cache =
            &g_array_index(chart->cache_marks, struct pmb_cache_mark, i);
        if (cache->at < swept.min || cache->at > swept.max)
            continue;
        put_vertical_line(canvas, cache->at, &values, 2);
        pmb_canvas_label(canvas, cache->name, canvas->palette->muted,
                         "%.17g, graph 1 center offset 0,%g", cache->at, canvas->is_text ? 1 : 0.6);
    }
    for (guint i = 0; i < chart->series->len; i++)
        put_curve(canvas, series_at(chart, i), &values);
}

/* The labels run down the left. The y axis counts pixels or lines from the plot's top. */
static void put_labelled_frame(const struct pmb_canvas *canvas, struct pmb_chart_axis *axis)
{
    const struct pmb_chart *chart = canvas->chart;
    const struct pmb_spacing *spacing = canvas->spacing;
    int longest = CLAMP((int)(canvas->frame->width / spacing->char_width) - BAR_AREA_WIDTH, 16,
                        MAX_LABEL_WIDTH);
    int left = MIN(label_width(chart), longest);
    int right = 0;

    for (guint i = 0; i < chart->series->len; i++)
        for (guint k = 0; k < series_at(chart, i)->points->len; k++)
            right = MAX(right, pmb_text_width(point_at(series_at(chart, i), k)->text));
    put_frame(canvas, (left + (canvas->is_text ? 1 : 3)) * spacing->char_width,
              (right + 4) * spacing->char_width, chart->value_name);
    pmb_axis_thin(axis, (int)(canvas->frame->width / spacing->char_width) - left - right - 4);
    pmb_canvas_axis(canvas, 'x', axis);
    PMB_EMIT(canvas, "unset ytics\nset yrange [%d:0]\n", plot_height(chart, spacing));
    for (guint i = 0; i < chart->labels->len; i++) {
        PMB_EMIT(canvas, "set label ");
        pmb_script_quote(canvas->script, chart->labels->pdata[i], longest);
        if (canvas->is_text)
            PMB_EMIT(canvas, " at screen 0, first %g left noenhanced\n",
                     i * pitch(chart, spacing) + 0.75);
        else
            PMB_EMIT(canvas,
                     " at graph 0, first %g right offset -0.8,0 textcolor rgb '%s' noenhanced\n",
                     (i + 0.5) * pitch(chart, spacing), canvas->palette->foreground);
    }
}

/* The middle of the point's line, for the series that is `index` lines down within its label. */
static double line_of(const struct pmb_canvas *canvas, const struct pmb_chart_point *point,
                      guint index)
{
    const struct pmb_spacing *spacing = canvas->spacing;
    return point->at * pitch(canvas->chart, spacing) + spacing->gap / 2.0 +
           (index + (canvas->is_text ? 0.75 : 0.5)) * spacing->bar;
}

/* A terminal has no filled boxes, so there a bar is a run of characters. */
static void put_char_run(const struct pmb_canvas *canvas, const struct pmb_chart_axis *axis,
                         double from, double to, double y)
{
    double share = fmin(fabs(to - from) / (axis->max - axis->min), 1);
    int steps = (int)ceil(share * canvas->frame->width);
    for (int i = 1; i <= steps; i++)
        PMB_EMIT(canvas, "%.17g %g\n", from + (to - from) * i / steps, y);
}

/* Arrowheads say that an interval goes on past the axis. */
static void put_overflow(const struct pmb_canvas *canvas, const struct pmb_chart_axis *axis,
                         const struct pmb_chart_point *point, double y, const char *colour)
{
    const gboolean cut[] = {point->low<axis->min, point->high> axis->max};
    for (int side = 0; side < 2 && !canvas->is_text; side++)
        if (cut[side])
            PMB_EMIT(canvas,
                     "set arrow from graph 0.%s, first %g to graph %d, first %g front head filled "
                     "size screen %f, 25 fixed linecolor rgb '%s'\n",
                     side ? "99" : "01", y, side, y,
                     pmb_canvas_x(canvas, ARROWHEAD) - pmb_canvas_x(canvas, 0), colour);
}

static void put_bars(struct pmb_canvas *canvas, const struct pmb_chart_axis *axis, guint index)
{
    const struct pmb_series *series = series_at(canvas->chart, index);
    pmb_canvas_begin_data(canvas);
    for (guint i = 0; i < series->points->len; i++) {
        const struct pmb_chart_point *point = point_at(series, i);
        double y = line_of(canvas, point, index);
        if (canvas->is_text)
            put_char_run(canvas, axis, 0, point->value, y);
        else
            PMB_EMIT(canvas, "%.17g %g %.17g %.17g\n", point->value, y,
                     fmax(or_else(point->low, point->value), axis->min),
                     fmin(or_else(point->high, point->value), axis->max));
    }
    PMB_EMIT(canvas, "END\n");
    for (guint i = 0; i < series->points->len; i++) {
        const struct pmb_chart_point *point = point_at(series, i);
        double end = canvas->is_text ? point->value : fmax(point->value, point->high);
        pmb_canvas_label(canvas, point->text, canvas->palette->foreground,
                         "%.17g, %g left offset %g,0", CLAMP(end, 0, axis->max),
                         line_of(canvas, point, index), canvas->is_text ? 2 : 0.6);
        put_overflow(canvas, axis, point, line_of(canvas, point, index),
                     canvas->palette->foreground);
    }
    if (canvas->is_text) {
        pmb_canvas_plot(canvas, NULL, "with points pointtype '%c'", char_of(canvas, series));
        return;
    }
    pmb_canvas_plot(canvas, colour_of(canvas, series),
                    "using ($1/2):2:(abs($1)/2):(%g) with boxxyerror fillstyle solid noborder",
                    canvas->spacing->bar / 2.0 - 1);
    pmb_canvas_plot(canvas, canvas->palette->foreground,
                    "using 3:2:($4-$3):(0) with vectors nohead linewidth 1.3");
}

/* An interval that is unbounded, or runs off the axis, goes to the edge. */
static void put_changes(struct pmb_canvas *canvas, const struct pmb_chart_axis *axis, guint index)
{
    const struct pmb_series *series = series_at(canvas->chart, index);
    const char *colour = colour_of(canvas, series);
    for (guint i = 0; i < series->points->len; i++) {
        const struct pmb_chart_point *point = point_at(series, i);
        double y = line_of(canvas, point, 0);
        double low = fmax(point->low, axis->min);
        double high = fmin(point->high, axis->max);
        pmb_canvas_label(canvas, point->text,
                         series->style == PMB_INCONCLUSIVE ? canvas->palette->muted : colour,
                         "graph 1, first %g left offset 2,0", y);
        if (!isfinite(point->value))
            continue;
        put_overflow(canvas, axis, point, y, colour);
        pmb_canvas_begin_data(canvas);
        if (canvas->is_text)
            put_char_run(canvas, axis, low, high, y);
        PMB_EMIT(canvas, "%.17g %g\n%.17g %g\nEND\n", low, y, high, y);
        pmb_canvas_plot(canvas, colour,
                        canvas->is_text ? "with points pointtype '-'" : "with lines linewidth 2.5");
        pmb_canvas_begin_data(canvas);
        PMB_EMIT(canvas, "%.17g %g\nEND\n", point->value, y);
        pmb_canvas_plot(canvas, colour,
                        canvas->is_text ? "with points pointtype 'O'"
                                        : "with points pointtype 7 pointsize 0.75");
    }
}

static void put_threshold(struct pmb_canvas *canvas)
{
    double threshold = canvas->chart->threshold;
    put_vertical_line(
        canvas, 0, &(struct pmb_chart_axis){.max = plot_height(canvas->chart, canvas->spacing)}, 1);
    if (!canvas->is_text)
        PMB_EMIT(
            canvas,
            "set object rectangle from %.17g, graph 0 to %.17g, graph 1 behind fillcolor rgb '%s' "
            "fillstyle solid noborder\n",
            -threshold, threshold, canvas->palette->grid);
}

void pmb_panel_write(GString *script, const struct pmb_chart *chart, const struct pmb_frame *frame)
{
    g_autoptr(GString) plots = g_string_new(NULL);
    enum pmb_picture_type type = frame->picture->type;
    struct pmb_canvas canvas = {script,
                                chart,
                                frame,
                                pmb_spacing_of(type),
                                &pmb_palettes[frame->picture->theme],
                                type == PMB_PICTURE_TEXT,
                                plots,
                                0};
    PMB_EMIT(&canvas, "unset key\nset tics nomirror scale 0 noenhanced\nset border 1 back");
    if (!canvas.is_text)
        PMB_EMIT(&canvas, " linecolor rgb '%s'\nset tics textcolor rgb '%s'", canvas.palette->muted,
                 canvas.palette->muted);
    PMB_EMIT(&canvas, "\n");
    if (chart->kind == PMB_CHART_CURVES) {
        put_curves(&canvas);
    } else if (chart->kind == PMB_CHART_HISTORY) {
        pmb_history_panel_write(&canvas);
    } else {
        struct pmb_chart_axis axis = pmb_axis_of_values(chart);
        put_labelled_frame(&canvas, &axis);
        if (chart->kind == PMB_CHART_FOREST)
            put_threshold(&canvas);
        for (guint i = 0; i < chart->series->len; i++)
            (chart->kind == PMB_CHART_BARS ? put_bars : put_changes)(&canvas, &axis, i);
    }
    /* The NaN lets a chart with no point to plot still draw its labels. */
    PMB_EMIT(&canvas, "plot NaN%s%s\nreset\n", plots->len ? ", " : "", plots->str);
}
