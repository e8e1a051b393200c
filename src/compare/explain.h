/* A comparison's findings: which counters moved with the time, and why rows are inconclusive. */
#pragma once

#include "compare/rules.h"

/* The reason code of a row that clearly moved, but has no better direction. */
#define PMB_NO_DIRECTION "no-direction"

void pmb_explain_times(struct pmb_comparison *comparison);
void pmb_explain_inconclusive(struct pmb_comparison *comparison, const struct pmb_rules *rules);
/* Adds a failure for each reason that gated rows have for being undecided. */
void pmb_explain_undecided(struct pmb_comparison *comparison, const struct pmb_rules *rules);
