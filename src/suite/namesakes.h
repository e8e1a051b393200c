/* Keeps a benchmark from measuring the system's program or library in place of the project's, which
 * would be the same code on both sides. */
#pragma once

#include "suite/tree.h"

/* The tree's compiled programs and libraries: from each base name to one path in the tree. */
GHashTable *pmb_namesakes_list(const struct pmb_revision *place);

/* What to run for the first word of a command. `tree` has a place. */
char *pmb_namesakes_find_program(const struct pmb_tree *tree, const char *word, GError **error);

/* Refuses a word -lNAME, which without -L is the system's, if the tree has such a library. */
gboolean pmb_namesakes_check_link(const struct pmb_tree *tree, const char *word, GError **error);
