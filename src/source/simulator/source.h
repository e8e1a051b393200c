/* The simulator as a source: one round, which adds the simulated counts to those of real rounds. */
#pragma once

#include "source/kernel/source.h"
#include "source/simulator/simulator.h"

/* `kernels` is a kernel source that has had its rounds, so that QEMU does not disturb them. Both
 * arguments outlive this source, whose result is that of `kernels`. NULL if that has no
 * point with samples. */
struct pmb_source *pmb_simulator_source_open(const struct pmb_simulator *simulator,
                                             struct pmb_source *kernels);
