/* Writes the gnuplot commands for a figure over commits. Its largest steps are numbered on the plot
 * and named above it. */
#include "report/chart/history_chart.h"

#include "report/rows/text.h"

#include <math.h>

#define TICK_DIGITS 7
#define TICK_WIDTH (TICK_DIGITS + 2)
#define MANY 80 /* commits, from which the points shrink */

enum {
    BETTER_COLOUR = 2,
    WORSE_COLOUR = 1,
    POINT_COLOUR = 0,
};

static const struct pmb_step_mark *mark_at(const struct pmb_chart *chart, guint index)
{
    return &g_array_index(chart->step_marks, struct pmb_step_mark, index);
}

/* Of the named steps' lines, and of their numbers over the plot. */
static int legend_height(const struct pmb_chart *chart, const struct pmb_spacing *spacing)
{
    int named = 0;
    for (guint i = 0; i < chart->step_marks->len; i++)
        named += mark_at(chart, i)->text != NULL;
    return (named + (named > 0)) * spacing->line;
}

static int plot_height(const struct pmb_spacing *spacing)
{
    return spacing->curves * 4 / 5;
}

int pmb_history_panel_height(const struct pmb_chart *chart, const struct pmb_spacing *spacing)
{
    return spacing->above + legend_height(chart, spacing) + plot_height(spacing) + spacing->below;
}

static const GArray *points_of(const struct pmb_chart *chart, enum pmb_history_series style)
{
    for (guint i = 0; i < chart->series->len; i++)
        if (g_array_index(chart->series, struct pmb_series, i).style == style)
            return g_array_index(chart->series, struct pmb_series, i).points;
    return NULL;
}

static const struct pmb_chart_point *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, struct pmb_chart_point, index);
}

static void put_line(const struct pmb_canvas *canvas, int line, const char *text,
                     const char *colour, const char *font)
{
    double first = canvas->is_text ? 0 : 18;
    pmb_canvas_label(canvas, text, colour, "screen %f, screen %f%s",
                     pmb_canvas_x(canvas, canvas->is_text ? 0 : 12),
                     pmb_canvas_y(canvas, first + line * canvas->spacing->line),
                     canvas->is_text ? "" : font);
}

static void put_commit_axis(const struct pmb_canvas *canvas, double room)
{
    const GPtrArray *labels = canvas->chart->labels;
    guint fit = (guint)MAX(room / canvas->spacing->char_width / TICK_WIDTH, 2);
    guint ticks = MIN(fit, labels->len), last = labels->len - 1;
    /* Few commits get an even stride from the newest back, since rounding would crowd some. */
    guint stride = labels->len > 4 * fit ? 0 : (labels->len + fit - 1) / fit;
    double spare = fmax(0.5, 0.015 * last);
    PMB_EMIT(canvas, "set xrange [%g:%g]\nset xtics (", -spare, last + spare);
    for (guint i = 0; i < ticks && i * stride <= last; i++) {
        guint index = last - (stride ? i * stride : i * last / MAX(ticks - 1, 1));
        const char *label = labels->pdata[index];
        /* A tick's label is a format. */
        g_autofree char *plain = g_strcanon(g_strndup(label, TICK_DIGITS), "0123456789abcdef", ' ');
        PMB_EMIT(canvas, "%s'%s' %u", i ? ", " : "", plain, index);
    }
    PMB_EMIT(canvas, ")\n%s", canvas->is_text ? "" : "set xtics scale 0.5\n");
}

static void put_frame(const struct pmb_canvas *canvas, struct pmb_chart_axis *values,
                      gboolean has_gaps)
{
    const struct pmb_chart *chart = canvas->chart;
    const struct pmb_spacing *spacing = canvas->spacing;
    double left = (pmb_axis_label_width(values) + 3) * spacing->char_width;
    double right = canvas->frame->width - 5 * spacing->char_width;
    int top = spacing->above + legend_height(chart, spacing) - canvas->is_text;
    int bottom = top + plot_height(spacing);
    put_line(canvas, 0, chart->title, canvas->palette->foreground, " font title_font");
    put_line(canvas, 1, chart->subtitle, canvas->palette->muted, "");
    g_autofree char *below = g_strdup_printf("%u commit%s, oldest first%s", chart->labels->len,
                                             chart->labels->len == 1 ? "" : "s",
                                             !has_gaps         ? ""
                                             : canvas->is_text ? "; x has no figure"
                                                               : "; × has no figure");
    pmb_canvas_label(canvas, below, canvas->palette->muted, "screen %f, screen %f center",
                     pmb_canvas_x(canvas, (left + right) / 2),
                     pmb_canvas_y(canvas, bottom + 2 * spacing->line));
    PMB_EMIT(canvas, "set margins at screen %f, at screen %f, at screen %f, at screen %f\n",
             pmb_canvas_x(canvas, left), pmb_canvas_x(canvas, right), pmb_canvas_y(canvas, bottom),
             pmb_canvas_y(canvas, top));
    put_commit_axis(canvas, right - left);
    pmb_canvas_axis(canvas, 'y', values);
}

/* A band covers the commits that may have made each step. */
static void put_marks(const struct pmb_canvas *canvas)
{
    const struct pmb_chart *chart = canvas->chart;
    double width = chart->labels->len, half = fmax(0.5, width / 400), free_from = -INFINITY;
    double digit = 2 * canvas->spacing->char_width * width / canvas->frame->width;
    for (guint i = 0, number = 0; i < chart->step_marks->len; i++) {
        const struct pmb_step_mark *mark = mark_at(chart, i);
        const char *colour = canvas->palette->series[mark->worse ? WORSE_COLOUR : BETTER_COLOUR];
        if (!canvas->is_text)
            PMB_EMIT(canvas,
                     "set object rectangle from %g, graph 0 to %g, graph 1 back fillcolor rgb '%s' "
                     "fillstyle transparent solid %g noborder\n",
                     mark->first - half, mark->last + half, colour,
                     mark->last - mark->first + 1 > width / 100 ? 0.17 : 0.4);
        if (!mark->text)
            continue;
        g_autofree char *digits = g_strdup_printf("%u", ++number);
        g_autofree char *line = g_strdup_printf("%u: %s", number, mark->text);
        double at = fmax((mark->first + mark->last) / 2, free_from);
        free_from = at + digit;
        put_line(canvas, 1 + (int)number, line, colour, "");
        pmb_canvas_label(canvas, digits, colour, "%g, graph 1 center offset 0,%g", at,
                         canvas->is_text ? 1 : 0.6);
    }
}

/* An end that is unbounded, or off the axis, goes to the edge. */
static void put_points(struct pmb_canvas *canvas, const GArray *points,
                       const struct pmb_chart_axis *axis)
{
    pmb_canvas_begin_data(canvas);
    for (guint i = 0; i < points->len; i++) {
        const struct pmb_chart_point *point = point_at(points, i);
        if (isfinite(point->value))
            PMB_EMIT(canvas, "%g %.17g %.17g %.17g\n", point->at, point->value,
                     fmax(point->low, axis->min), fmin(point->high, axis->max));
    }
    PMB_EMIT(canvas, "END\n");
    const char *colour = canvas->palette->series[POINT_COLOUR];
    gboolean many = canvas->chart->labels->len > MANY;
    if (canvas->is_text) {
        pmb_canvas_plot(canvas, NULL, "using 1:2 with points pointtype 'o'");
        return;
    }
    g_autofree char *faint = g_strconcat(many ? "#c0" : "#80", colour + 1, NULL);
    pmb_canvas_plot(canvas, faint, "using 1:3:(0):($4-$3) with vectors nohead linewidth %g",
                    many ? 0.8 : 1.5);
    pmb_canvas_plot(canvas, colour, "using 1:2 with points pointtype 7 pointsize %g",
                    many ? 0.2 : 0.5);
}

static void put_levels(struct pmb_canvas *canvas, const GArray *levels)
{
    pmb_canvas_begin_data(canvas);
    for (guint i = 0; i < levels->len; i++) {
        const struct pmb_chart_point *point = point_at(levels, i);
        PMB_EMIT(canvas, "%g %.17g\n", point->at, point->value);
    }
    PMB_EMIT(canvas, "END\n");
    pmb_canvas_plot(canvas, canvas->palette->foreground, "with lines linewidth 1.2");
}

static gboolean has_gaps(const GArray *points)
{
    for (guint i = 0; points && i < points->len; i++)
        if (!isfinite(point_at(points, i)->value))
            return TRUE;
    return FALSE;
}

static void put_gaps(struct pmb_canvas *canvas, const GArray *points,
                     const struct pmb_chart_axis *axis)
{
    pmb_canvas_begin_data(canvas);
    for (guint i = 0; i < points->len; i++)
        if (!isfinite(point_at(points, i)->value))
            PMB_EMIT(canvas, "%g %.17g\n", point_at(points, i)->at,
                     axis->min + (axis->max - axis->min) * 0.02);
    PMB_EMIT(canvas, "END\n");
    pmb_canvas_plot(canvas, canvas->palette->muted,
                    canvas->is_text ? "with points pointtype 'x'"
                                    : "with points pointtype 2 pointsize 0.5");
}

void pmb_history_panel_write(struct pmb_canvas *canvas)
{
    const GArray *points = points_of(canvas->chart, PMB_HISTORY_POINTS);
    const GArray *levels = points_of(canvas->chart, PMB_HISTORY_LEVELS);
    struct pmb_chart_axis values = pmb_axis_of_values(canvas->chart);
    put_frame(canvas, &values, has_gaps(points));
    put_marks(canvas);
    if (has_gaps(points))
        put_gaps(canvas, points, &values);
    if (points)
        put_points(canvas, points, &values);
    if (levels && !canvas->is_text)
        put_levels(canvas, levels);
}
