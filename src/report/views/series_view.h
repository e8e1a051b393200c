/* The table of a series over time. */
#pragma once

#include "report/rows/dataset.h"
#include "report/views/view.h"

/* Adds a table for each set of these data that was cut into the same intervals. */
void pmb_view_add_series(struct pmb_view *view, const GPtrArray *data, gboolean name_machines);
