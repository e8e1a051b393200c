/* Compares stored results, which were measured at different times and perhaps in different ways. */
#pragma once

#include "compare/compare.h"

/* Each side holds one struct pmb_result per run, and at least one. Notes say where machines or
 * settings differ, and why rows did not match. Having no row in common is bad input. */
struct pmb_comparison *pmb_compare_stored(const GPtrArray *old, const GPtrArray *new,
                                          const struct pmb_rules *rules, GError **error);
