/* The part of `ab` that compares two kernels. */
#pragma once

#include "source/kernel/request.h"
#include "cli/verdict.h"

struct pmb_ab_sides {
    char *cflags[2]; /* for one side alone, by enum pmb_side; may be NULL */
};
typedef struct pmb_ab_sides PmbAbSides;

static inline void pmb_ab_sides_clear(struct pmb_ab_sides *sides)
{
    g_free(sides->cflags[PMB_OLD]);
    g_free(sides->cflags[PMB_NEW]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbAbSides, pmb_ab_sides_clear)

/* Returns the exit status. */
int pmb_ab_kernels_run(const struct pmb_ab_sides *sides, const struct pmb_lab_options *lab,
                       struct pmb_options *options, const struct pmb_rules *rules, GError **error);
