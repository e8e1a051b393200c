/* Names the functions in which a simulated count changed. */
#pragma once

#include "compare/match.h"

/* Gives the comparison's last row, which is that of `match`, its functions, and adds a finding if
 * the row has moved. */
void pmb_functions_explain(struct pmb_comparison *comparison, const struct pmb_match *match);
