/* The table of a survey. */
#pragma once

#include "report/rows/dataset.h"
#include "report/views/view.h"

/* Adds a table for each survey that has figures among the data. Says whether there was one. */
gboolean pmb_view_add_surveys(struct pmb_view *view, const struct pmb_dataset *dataset);
