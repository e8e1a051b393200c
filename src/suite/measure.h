/* Measures a suite's benchmarks in one tree, or in two in pairs. */
#pragma once

#include "suite/tree.h"

/* What goes before each benchmark's own settings. Start from PMB_SUITE_SETTINGS_INIT. */
struct pmb_suite_settings {
    double threshold; /* a fraction, or NaN for each benchmark's own */
    GStrv gate;       /* borrowed; NULL for each benchmark's own */
    gboolean strict;
    double alpha;    /* the error rate that all the benchmarks share; 0 for PMB_ALPHA */
    double max_time; /* seconds for each benchmark; 0 for the default, which may stretch */
    int64_t rounds;  /* exactly so many; 0 to stop at a verdict */
    int64_t seed;    /* PMB_NONE to draw one */
    int64_t cpu;     /* -1 for each benchmark's own */
    double timeout;  /* 0 for each benchmark's own */
    const struct pmb_benchmark *only; /* one of the suite's; NULL for all that were chosen */
};
#define PMB_SUITE_SETTINGS_INIT                                                                    \
    {                                                                                              \
        .threshold = __builtin_nan(""), .seed = PMB_NONE, .cpu = -1                                \
    }

/* In both documents `header.revision` is that of the (new) tree, and `header.suite` has an entry
 * for each benchmark. One that cannot be measured is among the failures, and the rest go on. Ctrl-C
 * gives a partial document, or an error if nothing had been measured. */

struct pmb_result *pmb_suite_measure(const struct pmb_suite *suite, const struct pmb_tree *tree,
                                     const struct pmb_suite_settings *settings,
                                     const struct pmb_observer *observer, GError **error);

/* Each entry of `header.suite` has its outcome, and `passed` is the one verdict. */
struct pmb_comparison *pmb_suite_compare(const struct pmb_suite *suite, const struct pmb_tree *old,
                                         const struct pmb_tree *new,
                                         const struct pmb_suite_settings *settings,
                                         const struct pmb_observer *observer, GError **error);
