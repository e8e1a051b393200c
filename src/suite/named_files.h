/* The files that a benchmark names, as each tree has them. */
#pragma once

#include "suite/tree.h"

/* Gives the tree those that it lacks, as pmb_tree_borrow does. Fails where the benchmark would
 * measure something that lies outside the tree in place of what was built. */
gboolean pmb_named_files_supply(const struct pmb_suite *suite,
                                const struct pmb_benchmark *benchmark, const struct pmb_tree *tree,
                                const struct pmb_tree *other, pmb_messages *notes, GError **error);

/* Notes scripts and data that differ between the trees, and a benchmark that names no file in them.
 */
void pmb_named_files_compare(const struct pmb_benchmark *benchmark, const struct pmb_tree *old,
                             const struct pmb_tree *new, pmb_messages *notes);
