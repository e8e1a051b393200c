/* The simulator as a source: one round, which adds the simulated counts to those of real rounds. */
#pragma once

#include "source/kernel/source.h"
#include "source/simulator/simulator.h"

/* `kernels` is a kernel source that has had its rounds, so that QEMU does not disturb them. Both
 * arguments outlive this source, whose result is that of `kernels`. NULL if that has no
 * point with samples. */
struct pmb_source *pmb_simulator_source_open(const struct pmb_simulator *simulator,
                                             struct pmb_source *kernels);

/* For `ab`: simulates the `main` phase of both sides into their store, and stops at a failure.
 * `result` gets the model and the notes. */
gboolean pmb_simulate_sides(const struct pmb_simulator *simulator,
                            const struct pmb_sample_store *store, struct pmb_result *result,
                            struct pmb_experiment *experiment, GError **error);
