/* Where the caches fill up, on a chart of a sweep over the size. */
#pragma once

#include "report/chart/chart.h"
#include "report/rows/dataset.h"

/* `largest` holds the last datum of each of the chart's curves. Curves that fill a cache at
 * different sizes, or different caches, get no marks. */
void pmb_chart_mark_caches(struct pmb_chart *chart, const GPtrArray *largest);
