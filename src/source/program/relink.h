/* Takes the luck of code placement out of a comparison of two commands, by rebuilding both under
 * many layouts. docs/layout-luck.md gives the method. */
#pragma once

#include "source/program/source.h"

struct pmb_luck_plan {
    int64_t layouts;
    const char *builds[2];   /* shell commands, by enum pmb_side */
    const char *binaries[2]; /* what they make */
    gboolean show_output;
};

/* Measures `contest->pairs` pairs under each layout. A build that fails, or that does not move the
 * code, is an error. */
struct pmb_comparison *pmb_luck_compare(const struct pmb_luck_plan *plan,
                                        struct pmb_contest *contest, GError **error);
