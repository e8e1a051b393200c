/* Two kernels as a source, measured in short pairs of random order. Each round is a fresh worker,
 * and gives each side one sample of every measurand: its half of the pair with the median ratio. */
#pragma once

#include "source/kernel/measurands.h"
#include "source/kernel/sample_store.h"

/* Gives a request's two kernels the same variants where their defaults differ, and refuses defaults
 * that would make them do different work. Call it before pmb_plan_new. */
gboolean pmb_paired_align(struct pmb_request *request, const struct pmb_machine *machine,
                          GError **error);

/* The plan and the measurands outlive it. Only the `main` phase gets values. */
struct pmb_source *pmb_paired_source_open(const struct pmb_job *job, const struct pmb_plan *plan,
                                          const struct pmb_measurands *measurands, GError **error);
const struct pmb_sample_store *pmb_paired_store(const struct pmb_source *source);
