/* The table of how long regions' single calls took. */
#pragma once

#include "report/rows/dataset.h"
#include "report/views/view.h"

/* Adds nothing if no region was called twice. */
void pmb_view_add_calls(struct pmb_view *view, const struct pmb_dataset *dataset);
