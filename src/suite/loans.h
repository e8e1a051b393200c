/* Gives a tree the files that a benchmark needs and it lacks. A path here starts with a slash, and
 * leads from the top of the repository. */
#pragma once

#include "suite/tree.h"

/* What may stand next to a file's name in a command or a script. */
#define PMB_PATH_SEPARATORS " \t\r\n\"'`,;:=<>|&()[]{}@"

struct pmb_loan_request {
    const GPtrArray *paths; /* any of which may be no file */
    const char
        *program; /* the path of what reads them, if that is in the project; "" for a kernel */
    const struct pmb_tree *other; /* the tree that it is compared with, or NULL */
};

/* A file that has been renamed since is the tree's own. Any other is copied from the checkout,
 * unless it is a source or was built. Says in `notes` what it did. The cache takes loans back. */
gboolean pmb_tree_borrow(const struct pmb_suite *suite, const struct pmb_tree *tree,
                         const struct pmb_loan_request *request, pmb_messages *notes,
                         GError **error);

gboolean pmb_tree_has(const struct pmb_tree *tree, const char *path);
