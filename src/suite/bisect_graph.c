/* Asks git for paths, parents and merge bases. */
#include "suite/bisect_graph.h"

#include "util/interrupt.h"

static GStrv ask_git(struct pmb_git_graph *git, const char *const *arguments)
{
    GStrv lines = pmb_repository_git(git->repository, arguments, git->error ? NULL : &git->error);
    if (!lines)
        *git->stopped = TRUE;
    return lines;
}

/* It keeps to first parents where it can, since those are the states that a branch has had. */
static GPtrArray *path(void *data, const char *old, const char *new)
{
    g_autofree char *range = g_strconcat(old, "..", new, NULL);
    g_auto(GStrv) lines =
        ask_git(data, (const char *[]){"rev-list", "--ancestry-path", "--topo-order", "--reverse",
                                       "--parents", range, "--", NULL});
    g_autoptr(GHashTable) previous = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(previous, (void *)old, NULL);
    for (char **line = lines; line && *line; line++) {
        g_auto(GStrv) ids = g_strsplit(*line, " ", -1);
        for (guint i = g_strv_length(ids); i-- > 1;)
            if (g_hash_table_contains(previous, g_intern_string(ids[i])))
                g_hash_table_insert(previous, (void *)g_intern_string(ids[0]),
                                    (void *)g_intern_string(ids[i]));
    }
    GPtrArray *commits = g_ptr_array_new();
    for (const char *commit = new; commit &&commit != old;
         commit = g_hash_table_lookup(previous, commit))
        g_ptr_array_insert(commits, 0, (void *)commit);
    g_ptr_array_insert(commits, 0, (void *)old);
    return commits;
}

static GPtrArray *interned(GStrv ids)
{
    GPtrArray *commits = g_ptr_array_new();
    for (char **id = ids; id && *id; id++)
        g_ptr_array_add(commits, (void *)g_intern_string(*id));
    return commits;
}

static GPtrArray *parents(void *data, const char *commit)
{
    g_autofree char *all = g_strconcat(commit, "^@", NULL);
    g_auto(GStrv) ids = ask_git(data, (const char *[]){"rev-parse", all, NULL});
    return interned(ids);
}

/* git also fails when there is none. */
static GPtrArray *merge_bases(void *data, const char *one, const char *other)
{
    struct pmb_git_graph *git = data;
    g_auto(GStrv) ids = pmb_repository_git(
        git->repository, (const char *[]){"merge-base", "--all", one, other, NULL}, NULL);
    if (pmb_interrupted())
        *git->stopped = TRUE;
    return interned(ids);
}

struct pmb_graph pmb_git_graph(struct pmb_git_graph *git)
{
    return (struct pmb_graph){path, parents, merge_bases, git};
}

GStrv pmb_git_graph_between(struct pmb_git_graph *git, const char *old, const char *new)
{
    g_autofree char *range = g_strconcat(old, "..", new, NULL);
    return ask_git(git,
                   (const char *[]){"rev-list", "--topo-order", "--reverse", range, "--", NULL});
}
