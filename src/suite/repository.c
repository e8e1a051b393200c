/* Asks git about the repository that holds a suite file. */
#include "suite/repository.h"

#include "util/git.h"
#include "util/redirect.h"

#include <stdlib.h>

#define SHALLOW_HINT                                                                               \
    "; this clone is shallow, so run git fetch --unshallow, or in GitHub Actions check out with "  \
    "fetch-depth: 0"

static char *git_line(const char *folder, const char *const *arguments, GError **error)
{
    g_auto(GStrv) lines = pmb_git_lines(folder, arguments, error);
    return lines ? g_strjoinv("\n", lines) : NULL;
}

struct pmb_repository *pmb_repository_new(const char *folder)
{
    struct pmb_repository *self = g_new0(struct pmb_repository, 1);
    g_autoptr(GError) cause = NULL;
    g_autofree char *real = realpath(folder, NULL);
    self->folder = g_canonicalize_filename(real ? real : folder, NULL);
    self->top = git_line(folder, (const char *[]){"rev-parse", "--show-toplevel", NULL}, &cause);
    if (self->top && pmb_path_below(self->top, self->folder))
        self->git_dir =
            git_line(folder, (const char *[]){"rev-parse", "--absolute-git-dir", NULL}, &cause);
    if (!self->git_dir) {
        g_free(self->top);
        self->top = g_strdup(self->folder);
        self->refusal = g_strdup(cause ? cause->message : "its work tree is elsewhere");
    }
    return self;
}

void pmb_repository_free(struct pmb_repository *repository)
{
    g_free(repository->folder);
    g_free(repository->top);
    g_free(repository->git_dir);
    g_free(repository->refusal);
    g_free(repository);
}

GStrv pmb_repository_git(const struct pmb_repository *repository, const char *const *arguments,
                         GError **error)
{
    if (repository->git_dir)
        return pmb_git_lines(repository->folder, arguments, error);
    pmb_fail(error, PMB_ERROR_INPUT, "revisions need a git repository, and %s is in none: %s",
             repository->folder, repository->refusal);
    return NULL;
}

/* The first line. */
static char *ask(const struct pmb_repository *repository, const char *const *arguments)
{
    g_auto(GStrv) lines = pmb_repository_git(repository, arguments, NULL);
    return lines ? g_strdup(*lines) : NULL;
}

static gboolean is_shallow(const struct pmb_repository *repository)
{
    g_autofree char *answer =
        ask(repository, (const char *[]){"rev-parse", "--is-shallow-repository", NULL});
    return g_strcmp0(answer, "true") == 0;
}

/* In two steps, since a suffix would become a part of :/TEXT. */
static char *find_commit(const struct pmb_repository *repository, const char *name)
{
    g_autofree char *id =
        strchr("-^", *name)
            ? NULL
            : ask(repository, (const char *[]){"rev-parse", "--verify", "--quiet", name, NULL});
    g_autofree char *peeled = id ? g_strconcat(id, "^{commit}", NULL) : NULL;
    return id ? ask(repository, (const char *[]){"rev-parse", "--verify", "--quiet", peeled, NULL})
              : NULL;
}

static char *resolve_one(const struct pmb_repository *repository, const char *name, GError **error)
{
    char *commit = find_commit(repository, name);
    if (commit)
        return commit;
    g_autofree char *remote = g_strconcat("origin/", name, NULL);
    g_autofree char *there = find_commit(repository, remote),
                    *head = find_commit(repository, "HEAD");
    if (there)
        pmb_fail(error, PMB_ERROR_INPUT, "'%s' is no commit; did you mean %s?", name, remote);
    else
        pmb_fail(error, PMB_ERROR_INPUT, "'%s' is no commit of %s%s", name, repository->top,
                 !head                    ? ", where nothing has been committed yet"
                 : strstr(name, "..")     ? "; give one revision, or A...B for a merge base"
                 : is_shallow(repository) ? SHALLOW_HINT
                                          : "");
    return NULL;
}

char *pmb_repository_resolve(const struct pmb_repository *repository, const char *typed,
                             GError **error)
{
    if (!repository->git_dir) {
        pmb_repository_git(repository, NULL, error);
        return NULL;
    }
    g_autofree char *name = g_strstrip(g_strdup(typed));
    g_auto(GStrv) sides = g_strsplit(name, "...", 2);
    if (g_strv_length(sides) < 2)
        return resolve_one(repository, name, error);
    g_autofree char *one = resolve_one(repository, *sides[0] ? sides[0] : "HEAD", error);
    g_autofree char *other =
        one ? resolve_one(repository, *sides[1] ? sides[1] : "HEAD", error) : NULL;
    char *base = other ? ask(repository, (const char *[]){"merge-base", one, other, NULL}) : NULL;
    if (other && !base)
        pmb_fail(error, PMB_ERROR_INPUT, "'%s' has no merge base%s", name,
                 is_shallow(repository) ? SHALLOW_HINT : "");
    return base;
}

gboolean pmb_repository_describe(const struct pmb_repository *repository, const char *commit,
                                 struct pmb_revision_info *info, GError **error)
{
    g_auto(GStrv) lines =
        pmb_repository_git(repository,
                           (const char *[]){"rev-list", "-1", "--encoding=UTF-8",
                                            "--format=%H%n%ct%n%s", commit, "--", NULL},
                           error);
    if (!lines)
        return FALSE;
    if (g_strv_length(lines) < 3)
        return pmb_fail(error, PMB_ERROR_INPUT, "%s is no commit", commit);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(g_ascii_strtoll(lines[2], NULL, 10));
    g_autofree char *date = time ? g_date_time_format(time, "%Y-%m-%dT%H:%M:%SZ") : NULL;
    pmb_need_memory(pmb_record_copy(
        &pmb_revision_info_record, info,
        &(struct pmb_revision_info){lines[1], lines[3] ? lines[3] : "", date, FALSE}));
    return TRUE;
}

char *pmb_repository_read(const struct pmb_repository *repository, const char *commit,
                          const char *name)
{
    g_autofree char *object = g_strconcat(commit, ":./", name, NULL);
    g_auto(GStrv) lines =
        pmb_repository_git(repository, (const char *[]){"cat-file", "blob", object, NULL}, NULL);
    return lines ? g_strjoinv("\n", lines) : NULL;
}
