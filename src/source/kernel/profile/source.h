/* The profile as a source. It comes after all others, so it cannot disturb their figures. */
#pragma once

#include "source/kernel/source.h"

/* Adds profiles to the result of `kernels`. `last` is the source that has just run, which may be
 * the same one, and gives the results. NULL if no point has had a round. */
struct pmb_source *pmb_kernel_profile_open(struct pmb_source *kernels, struct pmb_source *last);
