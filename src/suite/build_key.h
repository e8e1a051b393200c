/* What a build depends on besides its sources. */
#pragma once

#include "suite/suite.h"

/* A text that is equal where the suite's build would make the same of the same sources: the
 * command, its folder, the compilers, the CPU, and the variables that builds commonly read. */
char *pmb_build_key(const struct pmb_suite *suite);
