/* Finds out whether a command uses the system's program or library in place of the project's at any
 * depth, as a script or a wrapper may where its own words show nothing. */
#pragma once

#include "suite/tree.h"

/* Runs it once in the tree, unmeasured, unless the tree has no products, or the command is one
 * of them and there is no shared library, nor a program that $PATH would pass over. Of `launch`,
 * that takes argv, input and timeout. `prepare` may be NULL. A command that fails is no error here,
 * as measuring it will tell why. */
gboolean pmb_namesake_trial(const struct pmb_tree *tree, struct pmb_launch launch,
                            const char *prepare, GError **error);
