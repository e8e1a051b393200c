/* Says which counts the simulator cannot give, and why. */
#pragma once

#include "source/kernel/sample_store.h"
#include "source/simulator/protocol.h"

/* Why a point is not simulated at all; NULL if it is. */
const struct pmb_reason *pmb_point_beyond_model(const struct pmb_point *point);
/* The guest's memory for a point that is, in GiB. */
int pmb_point_guest_memory(const struct pmb_point *point);

/* Why a count of a phase with these caveats would be wrong; NULL if it would not. */
const struct pmb_reason *pmb_count_beyond_model(uint32_t caveats, enum pmb_mode mode,
                                                enum pmb_sim_event event);
