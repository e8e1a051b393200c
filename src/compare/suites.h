/* What stored results of suites need beyond others. */
#pragma once

#include "util/failure.h"

/* Refuses runs in which one benchmark had different simulators or models. */
gboolean pmb_check_suites(const GPtrArray *const sides[2], GError **error);
