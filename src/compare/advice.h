/* What would decide rows that paired sampling left inconclusive. */
#pragma once

#include "result/comparison.h"

#include <glib.h>

/* The rows' reason, which they share, with the remedies that suit them. `rows` holds struct
 * pmb_change. */
char *pmb_advise(const struct pmb_comparison *comparison, const GPtrArray *rows, gboolean in_suite);
