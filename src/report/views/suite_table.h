/* What sets a suite's comparison apart: a line for each benchmark, and a verdict on them all. */
#pragma once

#include "report/rows/grouping.h"
#include "report/views/view.h"

/* Appends "1 regressed, 19 unchanged". */
void pmb_suite_append_counts(GString *text, const struct pmb_comparison *comparison);
/* Whether any benchmark came out so. */
gboolean pmb_suite_has(const struct pmb_comparison *comparison, enum pmb_suite_outcome outcome);

/* The worst benchmarks come first, each with the gated row that decided it. */
void pmb_view_add_suite_table(struct pmb_view *view, const struct pmb_comparison *comparison,
                              const struct pmb_dataset *dataset);
