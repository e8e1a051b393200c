/* Runs the binaries under the sampler, round after round. */
#pragma once

#include "source/profile/profiles.h"

struct pmb_sampling_plan {
    struct pmb_sampler sampler;
    struct pmb_launch launch; /* `argv` holds only the arguments */
    int64_t rounds;
    uint64_t seed;
    void (*progress)(double done);
};

/* Each round runs each side once, in random order. An interrupt keeps the finished rounds. */
gboolean pmb_profiles_sample(struct pmb_profiles *profiles, const struct pmb_sampling_plan *plan,
                             GError **error);
