/* Two programs as a source whose round is a code layout: both are rebuilt, and run in a few pairs.
 * That averages the effect of code placement out of their comparison. docs/layout-luck.md gives the
 * method. */
#pragma once

#include "experiment/loop.h"

/* `programs` is a program source that runs the two `commands`, and outlives this one. A build that
 * fails, or that does not move the code, is an error. */
struct pmb_source *pmb_relink_source_open(const struct pmb_job *job, struct pmb_source *programs,
                                          char *const *commands);
