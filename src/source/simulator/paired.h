/* Two kernels as a source whose first round also simulates both. */
#pragma once

#include "source/simulator/simulator.h"

struct pmb_source;

/* `pairs` is a paired source of kernels. Both arguments outlive this source. */
struct pmb_source *pmb_simulated_pairs_open(const struct pmb_simulator *simulator,
                                            struct pmb_source *pairs);
