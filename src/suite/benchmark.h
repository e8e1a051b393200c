/* Measures one benchmark in one tree, or one of its parts in two. */
#pragma once

#include "suite/measure.h"

/* Its kernels, or its one command. */
guint pmb_benchmark_parts(const struct pmb_benchmark *benchmark);
/* The benchmark of a part's rows. */
char *pmb_benchmark_part_name(const struct pmb_benchmark *benchmark, guint part);

/* Its threshold and gate, after the settings. */
struct pmb_rules pmb_benchmark_rules(const struct pmb_benchmark *benchmark,
                                     const struct pmb_suite_settings *settings);

#define PMB_ALL_PARTS G_MAXUINT

struct pmb_result *pmb_benchmark_measure(const struct pmb_suite *suite,
                                         const struct pmb_benchmark *benchmark, guint part,
                                         const struct pmb_tree *tree,
                                         const struct pmb_suite_settings *settings,
                                         const struct pmb_observer *observer, GError **error);

/* `settings->alpha` is this part's alone. */
struct pmb_comparison *pmb_benchmark_compare(const struct pmb_suite *suite,
                                             const struct pmb_benchmark *benchmark, guint part,
                                             const struct pmb_tree *const trees[2],
                                             const struct pmb_suite_settings *settings,
                                             const struct pmb_observer *observer, GError **error);

/* The code of a failure that has none of its own. */
#define PMB_BENCHMARK_FAILED "benchmark-failed"

/* The message of a failure in that tree, without the tree's long path and with a likely cause. */
char *pmb_tree_explain(const struct pmb_suite *suite, const struct pmb_tree *tree,
                       const char *message);

/* Tells the observer which benchmark comes next; NULL after the last. */
void pmb_suite_step(const struct pmb_suite *suite, const struct pmb_benchmark *benchmark,
                    const struct pmb_observer *observer);
