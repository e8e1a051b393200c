/* Turns a store's samples into a result's rows and states. */
#pragma once

#include "source/kernel/sample_store.h"

/* A point, with its part of the result. */
struct pmb_point_rows {
    const struct pmb_point *point;
    const struct pmb_point_stats *stats;
    size_t first_row, end_row;
};

/* A result that has no rows yet, but the machine, the passes and the events. */
struct pmb_result *pmb_rows_begin(const struct pmb_sample_store *store);

/* Uses the first `rounds` rounds. A point that failed gets rows without values, whose reason is its
 * failure in `result`. Returns the struct pmb_point_rows of each of the others. */
GArray *pmb_rows_add(const struct pmb_sample_store *store, size_t rounds,
                     struct pmb_result *result);

/* The bytes of cache that the point's lines take; 0 where its size says nothing of that. */
double pmb_point_footprint(const struct pmb_point_rows *measured, int64_t line_size);

/* The total of a phase's event, if that has a value; else NULL. */
const struct pmb_row *pmb_point_row(const struct pmb_point_rows *measured,
                                    const struct pmb_result *result, enum pmb_phase phase,
                                    const char *event, enum pmb_mode mode);
