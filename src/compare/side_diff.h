/* The values that each side has for named things, to say in words how two sides differ. */
#pragma once

#include "compare/match.h"

struct pmb_side_diff;
typedef struct pmb_side_diff PmbSideDiff;

struct pmb_side_diff *pmb_side_diff_new(void);
void pmb_side_diff_free(struct pmb_side_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSideDiff, pmb_side_diff_free)

/* Records that `side` has `value` for `name`. A NULL value is unknown, and is not recorded. */
void pmb_side_diff_add(struct pmb_side_diff *diff, enum pmb_side side, const char *name,
                       const char *value);
gboolean pmb_side_diff_has(const struct pmb_side_diff *diff, enum pmb_side side, const char *name,
                           const char *value);

/* The names for which both sides have values, and not the same single one; in the order added. */
GPtrArray *pmb_side_diff_differing(const struct pmb_side_diff *diff);

/* "old has 16 KiB, 32 KiB; new has 64 KiB", with the values that only one side has first. */
char *pmb_side_diff_contrast(const struct pmb_side_diff *diff, const char *name);
