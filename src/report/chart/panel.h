/* Writes the gnuplot commands for one chart. */
#pragma once

#include "report/chart/canvas.h"

/* In pixels, for the labels to stay whole. */
int pmb_panel_min_width(const struct pmb_chart *chart);
int pmb_panel_height(const struct pmb_chart *chart, enum pmb_picture_type type);
void pmb_panel_write(GString *script, const struct pmb_chart *chart, const struct pmb_frame *frame);
