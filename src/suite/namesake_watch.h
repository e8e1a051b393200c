/* Finds out whether a command used the system's program or library in place of the project's at
 * any depth, as a script or a wrapper may where its own words show nothing. */
#pragma once

#include "suite/tree.h"

struct pmb_namesake_watch;

/* Make it just before the command runs. It borrows the trees. */
struct pmb_namesake_watch *pmb_namesake_watch_new(const struct pmb_tree *const *trees, size_t count,
                                                  GError **error);
void pmb_namesake_watch_free(struct pmb_namesake_watch *watch);

/* The folder that must lead the command's $PATH, or NULL if there is no need. */
const char *pmb_namesake_watch_decoys(const struct pmb_namesake_watch *watch);

/* Once the command has run, fails with the first that it used. */
gboolean pmb_namesake_watch_check(const struct pmb_namesake_watch *watch, GError **error);
