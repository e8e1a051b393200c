/* Running processes as a source: a round is a window for each pass. */
#pragma once

#include "experiment/loop.h"
#include "source/program/program.h"
#include "source/running/targets.h"

/* Fails if perf_event is forbidden. getrusage knows nothing of another's process, so what it would
 * stand in for is marked as not measured. */
gboolean pmb_running_fit_schedule(struct pmb_schedule *schedule, GError **error);

/* `program` gets the samples, and its command, if it has one, is the load generator. Both it and
 * `targets` outlive the source. */
struct pmb_source *pmb_running_source_open(const struct pmb_job *job, struct pmb_program *program,
                                           const struct pmb_targets *targets);
