/* Fits a selection to the machine: what it lacks, what to warn of, and what shares a pass. */
#pragma once

#include "perf/backend.h"
#include "select/event_names.h"
#include "select/selection.h"

/* `backend` is NULL for Linux itself. */
void pmb_selection_fit(struct pmb_selection *selection, const struct pmb_names *names,
                       const struct pmb_backend *backend);
