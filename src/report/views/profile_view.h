/* The tables of `run --profile`. */
#pragma once

#include "report/rows/dataset.h"
#include "report/views/view.h"

/* Adds a block for each profile of the results, from which `dataset` was made. */
void pmb_view_add_profiles(struct pmb_view *view, const struct pmb_results *results,
                           const struct pmb_dataset *dataset, gboolean labelled);
