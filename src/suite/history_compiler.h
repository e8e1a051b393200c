/* What compiles a history's commits. */
#pragma once

#include "suite/suite.h"

/* The compilers' versions and flags on one line, or NULL if the suite compiles nothing. Unlike a
 * build's key, it stays the same from one checkout, PATH or CI runner to the next. */
char *pmb_history_compiler(const struct pmb_suite *suite);
