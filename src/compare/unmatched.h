/* Says which part of their identity kept the rows of two stored sides from matching. */
#pragma once

#include "util/failure.h"

/* Adds the cause to each row that one side is missing, and a note for each cause. Each side holds
 * one struct pmb_result per run. */
void pmb_explain_unmatched(struct pmb_comparison *comparison, const GPtrArray *old,
                           const GPtrArray *new);
