/* Keeps a benchmark from measuring the system's program or library in place of the project's, which
 * would be the same code on both sides. */
#pragma once

#include "suite/tree.h"

/* The tree's programs and libraries: from each base name and soname to its shortest path. */
GHashTable *pmb_namesakes_list(const struct pmb_revision *place);

/* The $PATH of its commands, or what execvp takes for it. */
const char *pmb_namesakes_path(const struct pmb_revision *place);
/* The program that this gives for a name, if that lies outside the tree; or NULL. */
char *pmb_namesakes_in_path(const struct pmb_tree *tree, const char *name);

/* Fails, saying that a name of the project's would run the program at `path`. */
gboolean pmb_namesakes_refuse_program(const struct pmb_tree *tree, const char *name,
                                      const char *path, GError **error);
/* Refuses a name of the project's for which $PATH gives the system's program. */
gboolean pmb_namesakes_check_name(const struct pmb_tree *tree, const char *name, GError **error);

/* Fails, saying that `asker` would load the library at `path` in place of that at `own`. */
gboolean pmb_namesakes_refuse_library(const struct pmb_tree *tree, const char *asker,
                                      const char *path, const char *own, GError **error);
/* The same for a file that the command reaches by its full path. */
gboolean pmb_namesakes_refuse_path(const struct pmb_tree *tree, const char *path, const char *own,
                                   GError **error);

/* What to run for the first word of a command. `tree` has a place. */
char *pmb_namesakes_find_program(const struct pmb_tree *tree, const char *word, GError **error);

/* Refuses -lNAME if the tree has such a library, and no folder of -L has one. */
gboolean pmb_namesakes_check_links(const struct pmb_tree *tree, const struct pmb_kernel_job *job,
                                   GError **error);
