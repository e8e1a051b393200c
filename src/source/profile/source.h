/* Binaries under the sampler, as a source. Each round runs each side once, in random order. */
#pragma once

#include "experiment/loop.h"
#include "source/profile/profiles.h"
#include "source/setup.h"

/* Samples the setup's first event. It has no `results`: the samples go into `profiles`. */
struct pmb_source *pmb_profile_source_open(const struct pmb_job *job, const struct pmb_setup *setup,
                                           struct pmb_profiles *profiles, char *const *arguments,
                                           GError **error);
