/* The commits of a history: a line of first parents. */
#pragma once

#include "suite/repository.h"

/* The full ids, oldest first, of the first parents from `new` back to the first that `old` has too.
 * That one is included, and is `old` itself if `old` is on the line. Both are as typed. */
GPtrArray *pmb_history_range(const struct pmb_repository *repository, const char *old,
                             const char *new, GError **error);

/* How many first parents lead from the commit `to` back to `from`; negative if they lead the other
 * way. False if neither way does within the limit of a history. */
gboolean pmb_history_distance(const struct pmb_repository *repository, const char *from,
                              const char *to, int64_t *distance);
