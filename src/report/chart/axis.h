/* Chooses the range and the ticks of a chart's axes. */
#pragma once

#include "report/chart/chart.h"

#define PMB_TICK_LIMIT 12

struct pmb_chart_axis {
    double min, max; /* finite, and never equal */
    gboolean logarithmic, bytes;
    const char *unit; /* that each label carries, or NULL */
    guint count;
    double ticks[PMB_TICK_LIMIT];
};

/* From 0, unless the values of a sweep span so much that a logarithmic axis shows them better. */
struct pmb_chart_axis pmb_axis_of_values(const struct pmb_chart *chart);
/* Logarithmic where the swept values grow by a factor rather than a step. */
struct pmb_chart_axis pmb_axis_of_sweep(const struct pmb_chart *chart);

/* Drops ticks, but not 0, until their labels fit in `room` characters. */
void pmb_axis_thin(struct pmb_chart_axis *axis, int room);

char *pmb_axis_label(const struct pmb_chart_axis *axis, guint tick);
int pmb_axis_label_width(const struct pmb_chart_axis *axis);
