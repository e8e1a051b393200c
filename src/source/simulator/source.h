/* The simulated part of a run. */
#pragma once

#include "source/kernel/source.h"

/* With a struct pmb_simulator as its data. */
pmb_simulate_fn pmb_simulate;
