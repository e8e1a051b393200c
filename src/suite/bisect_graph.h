/* The graph of a repository's commits, as git gives it. */
#pragma once

#include "suite/bisect_search.h"
#include "suite/repository.h"

struct pmb_git_graph {
    const struct pmb_repository *repository;
    gboolean *stopped; /* is set when git fails */
    GError *error;     /* the first such failure; the caller frees it */
};

struct pmb_graph pmb_git_graph(struct pmb_git_graph *git);

/* The ids of the commits that `new` has and `old` lacks, parents first. NULL if git fails. */
GStrv pmb_git_graph_between(struct pmb_git_graph *git, const char *old, const char *new);
