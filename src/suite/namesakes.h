/* Keeps a benchmark from measuring the system's program or library in place of the project's, which
 * would be the same code on both sides. */
#pragma once

#include "suite/tree.h"

/* The tree's compiled programs and libraries: from each base name to a GPtrArray of its paths in
 * the tree, of which the first is the shortest. */
GHashTable *pmb_namesakes_list(const struct pmb_revision *place);

/* Refuses a name of the project's for which $PATH gives the system's program. */
gboolean pmb_namesakes_check_name(const struct pmb_tree *tree, const char *name, GError **error);

/* Refuses a program of the tree that would load the system's library for one of the project's, as
 * it does if it was linked with -L and no run path. `excused` is a set of library names, or NULL.
 */
gboolean pmb_namesakes_check_loads(const struct pmb_tree *tree, const char *word,
                                   GHashTable *excused, GError **error);

/* What to run for the first word of a command. `tree` has a place. */
char *pmb_namesakes_find_program(const struct pmb_tree *tree, const char *word, GError **error);

/* Refuses a word -lNAME, which without -L is the system's, if the tree has such a library. */
gboolean pmb_namesakes_check_link(const struct pmb_tree *tree, const char *word, GError **error);
