/* Follows each row through the comparisons of a history. */
#pragma once

#include "suite/history.h"

/* A table of the rows so far, by identity. */
GHashTable *pmb_tracks_new(void);
void pmb_tracks_add(GHashTable *tracks, const struct pmb_comparison *entry);
/* Gives the history its rows and their steps. Its first commit is at the position `first`.
 * `threshold` is NaN for each benchmark's own. */
void pmb_tracks_finish(GHashTable *tracks, struct pmb_history *history, int64_t first,
                       double threshold);
