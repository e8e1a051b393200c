/* The chart of one figure over commits. */
#pragma once

#include "report/chart/canvas.h"

/* Such a chart has a label for each commit, and series of these styles. */
enum pmb_history_series {
    PMB_HISTORY_POINTS,
    PMB_HISTORY_LEVELS,
};

/* Those of the figures that stepped come first. */
struct pmb_charts *pmb_charts_of_history(const struct pmb_history *history);

int pmb_history_panel_height(const struct pmb_chart *chart, const struct pmb_spacing *spacing);
void pmb_history_panel_write(struct pmb_canvas *canvas);
