/* A commit, or a copy of the working tree, built in the cache. */
#pragma once

#include "experiment/loop.h"
#include "suite/suite.h"
#include "util/revision.h"

struct pmb_tree {
    struct pmb_revision_info info; /* its commit, subject and date, and whether it is dirty */
    char *label;                   /* for messages: a short commit id, or "the working tree" */
    gboolean working;              /* it is the working tree */
    struct pmb_revision *place;    /* where it is; NULL if it is measured in the suite's folder */
    struct pmb_cache_entry *entry;
    GHashTable *products; /* from pmb_namesakes_list, if it has a place */
    GHashTable *tried; /* the names of the benchmarks that have passed pmb_namesake_trial in it */
    char *hint;        /* what it lacks, which may explain a failure; or NULL */
};
typedef struct pmb_tree PmbTree;

/* `commit` is a full id, or NULL for the working tree. Builds it unless the cache has it. The tree
 * is this caller's alone until it is freed, so keep one that is used again; to open a commit that
 * is open already builds it a second time. One tree may be both sides of a comparison.
 *
 * If the build command fails, it sets `*broken`, and the error ends with the build's last lines.
 * `broken` and `observer` may be NULL. From here on, Ctrl-C is a PMB_ERROR_INTERRUPTED. */
struct pmb_tree *pmb_tree_open(const struct pmb_suite *suite, const char *commit,
                               const struct pmb_observer *observer, gboolean *broken,
                               GError **error);
void pmb_tree_free(struct pmb_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbTree, pmb_tree_free)
