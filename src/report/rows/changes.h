/* Sorts and formats a comparison's rows, for its tables and its chart alike. */
#pragma once

#include "report/rows/grouping.h"

/* The verdicts in the order that reports list them: what changed comes first. */
extern const enum pmb_verdict pmb_verdict_order[4];
/* A new array in that order, and then by event. */
GPtrArray *pmb_changes_by_verdict(const GPtrArray *data);

gboolean pmb_changes_have_one_baseline(const struct pmb_comparison *comparison);
/* "new against old", with their names. */
char *pmb_changes_title(const struct pmb_comparison *comparison, const GPtrArray *data);

/* "+1.02%", or "from 0". */
char *pmb_change_format(const struct pmb_change *change);
char *pmb_change_format_ratio(const struct pmb_change *change);
/* "+0.91% to +1.13%", "+5.00% or more", "exact". */
char *pmb_change_format_interval(const struct pmb_change *change);
