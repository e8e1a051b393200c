/* The cost of an empty region, for each measurand. */
#pragma once

#include "source/kernel/thread_pool.h"

/* What is measured of an empty kernel: one checked call, two plain calls, and many plain calls. */
enum {
    PMB_OVERHEAD_KINDS = 3
};

/* Measures each kind a few times with thread 0's present meter, which is that of `pass`, and sets
 * the medians in costs[id] for the pass's measurands. */
void pmb_overhead_measure(struct pmb_thread_pool *pool, const struct pmb_measurands *measurands,
                          size_t pass, double (*costs)[PMB_OVERHEAD_KINDS]);

/* What to subtract from one thread's sample of `repeats` calls. */
double pmb_overhead_of(const struct pmb_measurands *measurands, size_t id,
                       const double costs[PMB_OVERHEAD_KINDS], int64_t repeats);
