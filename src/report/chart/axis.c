/* Chooses the range and the ticks of a chart's axes. */
#include "report/chart/axis.h"

#include "report/rows/text.h"
#include "util/units.h"

#include <math.h>

#define WIDE_SPAN 20 /* the ratio of largest to smallest from which an axis may be logarithmic */
#define MAX_MAGNITUDE 1e100 /* keeps the arithmetic on a range, ours and gnuplot's, finite */

static void include(struct pmb_chart_axis *axis, double value)
{
    if (isfinite(value)) {
        axis->min = fmin(axis->min, CLAMP(value, -MAX_MAGNITUDE, MAX_MAGNITUDE));
        axis->max = fmax(axis->max, CLAMP(value, -MAX_MAGNITUDE, MAX_MAGNITUDE));
    }
}

static void add_tick(struct pmb_chart_axis *axis, double value)
{
    if (value >= axis->min && value <= axis->max && axis->count < PMB_TICK_LIMIT)
        axis->ticks[axis->count++] = value;
}

/* Steps of 1, 2 or 5 times a power of ten; for sizes and offsets, of a power of two. */
static void tick_evenly(struct pmb_chart_axis *axis, gboolean binary)
{
    if (axis->max - axis->min <= 1e-9 * fabs(axis->max) + 1 / MAX_MAGNITUDE)
        axis->max = axis->min + fmax(fabs(axis->min), 1);
    double rough = (axis->max - axis->min) / 7.5;
    double power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    if (binary)
        step = exp2(fmax(0, round(log2(rough))));
    double first = ceil(axis->min / step);
    for (int i = 0; i < PMB_TICK_LIMIT; i++)
        add_tick(axis, (first + i) * step + 0.0);
}

static void tick_doublings(struct pmb_chart_axis *axis)
{
    int first = (int)ceil(log2(axis->min));
    int step = (int)ceil(log2(axis->max / axis->min) / 8);
    for (int i = 0; i < PMB_TICK_LIMIT; i++)
        add_tick(axis, exp2(first + i * step));
}

static void tick_decades(struct pmb_chart_axis *axis)
{
    double decades = log10(axis->max / axis->min);
    int first = (int)floor(log10(axis->min));
    int step = (int)ceil(decades / 8);
    for (int i = 0; i < PMB_TICK_LIMIT; i++) {
        double power = pow(10, first + i * step);
        add_tick(axis, power);
        if (decades < 3) {
            add_tick(axis, 2 * power);
            add_tick(axis, 5 * power);
        }
    }
}

static gboolean spans_widely(const struct pmb_chart_axis *axis)
{
    return axis->min > 1 / MAX_MAGNITUDE && axis->max >= WIDE_SPAN * axis->min;
}

struct pmb_chart_axis pmb_axis_of_values(const struct pmb_chart *chart)
{
    struct pmb_chart_axis axis = {.min = INFINITY, .max = -INFINITY, .unit = chart->unit};
    gboolean changes = chart->kind == PMB_CHART_FOREST || chart->kind == PMB_CHART_HISTORY;
    for (guint i = 0; i < chart->series->len; i++) {
        const struct pmb_series *series = &g_array_index(chart->series, struct pmb_series, i);
        for (guint k = 0; k < series->points->len; k++) {
            const struct pmb_chart_point *point =
                &g_array_index(series->points, struct pmb_chart_point, k);
            include(&axis, point->value);
            if (!changes && isnan(point->low) && isnan(point->high))
                continue;
            /* One wild interval must not squeeze all else into a corner. */
            double reach =
                changes ? fabs(point->value) + 3 * chart->threshold : fabs(point->value) / 3;
            include(&axis, fmin(point->high, point->value + reach));
            include(&axis, fmax(point->low, point->value - reach));
        }
    }
    if (chart->kind == PMB_CHART_CURVES && spans_widely(&axis)) {
        axis = (struct pmb_chart_axis){axis.min / 1.15, axis.max * 1.15, .logarithmic = TRUE,
                                       .unit = chart->unit};
        tick_decades(&axis);
        return axis;
    }
    include(&axis, 1.3 * chart->threshold);
    include(&axis, -1.3 * chart->threshold);
    double spare = (axis.max - axis.min) * 0.04;
    axis.max += spare;
    axis.min -= changes ? spare : 0;
    tick_evenly(&axis, !g_strcmp0(chart->unit, "bytes"));
    return axis;
}

struct pmb_chart_axis pmb_axis_of_sweep(const struct pmb_chart *chart)
{
    struct pmb_chart_axis axis = {.min = INFINITY, .max = -INFINITY, .bytes = chart->bytes};
    const GArray *longest = g_array_index(chart->series, struct pmb_series, 0).points;
    gboolean whole = TRUE;
    for (guint i = 0; i < chart->series->len; i++) {
        const GArray *points = g_array_index(chart->series, struct pmb_series, i).points;
        longest = points->len > longest->len ? points : longest;
        for (guint k = 0; k < points->len; k++) {
            double at = g_array_index(points, struct pmb_chart_point, k).at;
            include(&axis, at);
            whole &= at == floor(at);
        }
    }
    double middle = g_array_index(longest, struct pmb_chart_point, (longest->len - 1) / 2).at;
    axis.logarithmic = axis.min > 1 / MAX_MAGNITUDE && axis.max >= 4 * axis.min &&
                       middle - axis.min <= 0.35 * (axis.max - axis.min);
    if (axis.logarithmic)
        tick_doublings(&axis);
    else
        tick_evenly(&axis, whole && (chart->bytes || axis.max <= 256));
    return axis;
}

char *pmb_axis_label(const struct pmb_chart_axis *axis, guint tick)
{
    double value = axis->ticks[tick];
    if (axis->bytes && value > 0)
        return pmb_format_size(value);
    if (!g_strcmp0(axis->unit, PMB_PERCENT)) /* doubled, since gnuplot takes it for a format */
        return value == 0 ? g_strdup("0") : g_strdup_printf("%+g%%%%", value);
    if (axis->unit && value != 0)
        return pmb_format_quantity(value, axis->unit);
    if (fabs(value) >= 1000 || fabs(value) < 1e-4)
        return pmb_format_number(value);
    return g_strdup_printf("%g", value);
}

int pmb_axis_label_width(const struct pmb_chart_axis *axis)
{
    int widest = 0;
    for (guint i = 0; i < axis->count; i++) {
        g_autofree char *label = pmb_axis_label(axis, i);
        widest = MAX(widest, pmb_text_width(label));
    }
    return widest;
}

void pmb_axis_thin(struct pmb_chart_axis *axis, int room)
{
    while (axis->count > 2 && (int)axis->count * (pmb_axis_label_width(axis) + 1) > room) {
        guint first = 0;
        for (guint i = 0; i < axis->count; i++)
            first = axis->ticks[i] == 0 ? i % 2 : first;
        guint kept = 0;
        for (guint i = first; i < axis->count; i += 2)
            axis->ticks[kept++] = axis->ticks[i];
        axis->count = kept;
    }
}
