/* The worker's part of a paired run: one round of pairs at every point, in every pass. */
#pragma once

#include "source/kernel/sample_store.h"
#include "stats/random.h"

#define PMB_PAIRS_PER_ROUND 15 /* at most, for one point and pass */

/* The plan's first half is the old side, and its second half the new, in the same order. */
struct pmb_paired_round {
    struct pmb_sample_store *store; /* its step is the point under way */
    struct pmb_sample_store
        *scratch; /* its "rounds" are this round's pairs; its repeats, each side's own */
    size_t index;
    struct pmb_random random;
    gboolean splits_cpu_time;
};

gboolean pmb_paired_round_work(struct pmb_worker *worker, struct pmb_paired_round *round,
                               GError **error);
