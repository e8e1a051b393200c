/* The one row that a bisection follows, and its figures as losses. */
#pragma once

#include "result/bisection.h"
#include "suite/bisect_evidence.h"

/* The gated rows that regressed, the one to follow first. If none did, the inconclusive one that is
 * most likely to have, if more pairs could tell. It borrows from the comparison. */
GPtrArray *pmb_bisect_candidates(const struct pmb_comparison *ends);

/* The comparison's row that has the identity of `followed`, or NULL. */
const struct pmb_change *pmb_bisect_find_row(const struct pmb_comparison *comparison,
                                             const struct pmb_change *followed);

/* Puts the pairs of `row` into a contrast. `followed` is the same row between the ends. */
void pmb_bisect_add_row(struct pmb_contrast *contrast, const struct pmb_change *row,
                        const struct pmb_change *followed);

/* A threshold as a loss. */
double pmb_bisect_threshold(const struct pmb_change *followed, double threshold);
/* A contrast as ratios. */
struct pmb_commit_change pmb_bisect_change(const struct pmb_contrast *contrast,
                                           const struct pmb_change *followed);
