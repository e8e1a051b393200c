/* A plan goes in; a result comes out. */
#pragma once

#include "source/kernel/sample_store.h"

/* Fills in the simulated counts of the points that have not failed, and adds to the result what it
 * has to say of them. It calls `tick` with `run` a few times a second. */
typedef void pmb_simulate_fn(const void *simulator, const struct pmb_sample_store *store,
                             struct pmb_result *result, void (*tick)(void *run), void *run);

struct pmb_run_options {
    size_t rounds;
    gboolean explain;              /* add findings */
    void (*progress)(double done); /* may be NULL */
    pmb_simulate_fn *simulate;     /* needed if a figure is simulated */
    const void *simulator;
};

/* A kernel that fails is one of the result's failures, and an interrupt makes the result partial.
 * It has no rows if no point finished a round. */
struct pmb_result *pmb_run(const struct pmb_plan *plan, const struct pmb_measurands *measurands,
                           const struct pmb_run_options *options, GError **error);
