/* Asks git for the commits of a history. A merge is one commit, which brings its whole branch. */
#include "suite/history_range.h"

#include "suite/history.h"

/* Oldest first. It is empty if `old` has `new`, and longer than the limit if it was cut short. */
static GPtrArray *list_line(const struct pmb_repository *repository, const char *old,
                            const char *new, GError **error)
{
    g_autofree char *range = g_strconcat(old, "..", new, NULL);
    const char *most = "--max-count=" G_STRINGIFY(PMB_HISTORY_LIMIT);
    g_auto(GStrv) lines = pmb_repository_git(
        repository,
        (const char *[]){"rev-list", "--first-parent", "--parents", most, range, "--", NULL},
        error);
    if (!lines)
        return NULL;
    GPtrArray *commits = g_ptr_array_new_with_free_func(g_free);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        g_auto(GStrv) ids = g_strsplit(lines[i], " ", 3);
        if (ids[0] && ids[1] && !commits->len)
            g_ptr_array_add(commits, g_strdup(ids[1]));
        if (ids[0])
            g_ptr_array_add(commits, g_strdup(ids[0]));
    }
    return commits;
}

GPtrArray *pmb_history_range(const struct pmb_repository *repository, const char *old,
                             const char *new, GError **error)
{
    g_autofree char *from = pmb_repository_resolve(repository, old, error);
    g_autofree char *to = from ? pmb_repository_resolve(repository, new, error) : NULL;
    g_autoptr(GPtrArray) commits = to ? list_line(repository, from, to, error) : NULL;
    if (!commits)
        return NULL;
    if (g_str_equal(from, to))
        g_ptr_array_add(commits, g_strdup(to));
    if (!commits->len)
        pmb_fail(error, PMB_ERROR_INPUT, "%s comes after %s; put the older one first: %s..%s", old,
                 new, new, old);
    else if (commits->len > PMB_HISTORY_LIMIT)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "%s..%s has more commits than the limit of %d; choose a shorter range", old, new,
                 PMB_HISTORY_LIMIT);
    else
        return g_steal_pointer(&commits);
    return NULL;
}

/* 0 if `new` does not descend from `old` by first parents. */
static int64_t steps_down(const struct pmb_repository *repository, const char *old, const char *new)
{
    g_autoptr(GPtrArray) commits = list_line(repository, old, new, NULL);
    return commits && commits->len && g_str_equal(commits->pdata[0], old) ? commits->len - 1 : 0;
}

static gboolean is_id(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef")];
}

gboolean pmb_history_distance(const struct pmb_repository *repository, const char *from,
                              const char *to, int64_t *distance)
{
    if (!is_id(from)) /* it comes from a file, and git must not take it for an option */
        return FALSE;
    *distance = steps_down(repository, from, to);
    if (!*distance)
        *distance = -steps_down(repository, to, from);
    return *distance || g_str_equal(from, to);
}
