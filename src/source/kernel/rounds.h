/* The worker's part of a run: each round takes every point through every pass. */
#pragma once

#include "source/kernel/sample_store.h"

/* Goes on from the store's step, and leaves out the points that have failed. */
gboolean pmb_rounds_work(struct pmb_worker *worker, const struct pmb_sample_store *store,
                         GError **error);

/* Measures the empty region in every pass that counts, as that round's costs. */
gboolean pmb_rounds_measure_overhead(const struct pmb_sample_store *store,
                                     struct pmb_thread_pool *pool, size_t round, GError **error);
