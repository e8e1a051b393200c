/* Stands a revision in for the work tree. A compiler that runs in the copy finds the revision's
 * files by any relative path; absolute paths are redirected; and what it read is checked. */
#include "util/revision.h"

#include "util/failure.h"
#include "util/files.h"
#include "util/git.h"
#include "util/redirect.h"
#include "util/regex.h"
#include "util/shadow.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* After so many links, an untracked folder is linked whole, which `..` leads out of. */
#define LINK_LIMIT 20000

gboolean pmb_names_revision(const char *text)
{
    return text[0] != '-' && strchr(text, ':') && !g_file_test(text, G_FILE_TEST_EXISTS);
}

static void redirect_environment(struct pmb_revision *revision)
{
    static const char *const names[] = {"CPATH",        "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                        "LIBRARY_PATH", "LD_RUN_PATH",    "LD_LIBRARY_PATH"};
    revision->environment = g_environ_setenv(g_get_environ(), "PWD", revision->folder, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_getenv(names[i])) {
            g_autofree char *value = pmb_revision_redirect(revision, g_getenv(names[i]));
            revision->environment = g_environ_setenv(revision->environment, names[i], value, TRUE);
        }
    }
}

/* Shows one entry of the work tree in the copy, unless git has or had it. A folder goes on `queue`.
 */
static gboolean link_entry(const struct pmb_revision *revision, const char *path, GQueue *queue,
                           size_t *links, GError **error)
{
    g_autofree char *copy = g_strconcat(revision->copy, pmb_path_below(revision->top, path), NULL);
    struct stat now, then;
    gboolean had = lstat(copy, &then) == 0;

    if (lstat(path, &now) != 0 || (had && !(S_ISDIR(then.st_mode) && S_ISDIR(now.st_mode))) ||
        (!had && g_hash_table_contains(revision->tracked, path)))
        return TRUE;
    if (S_ISDIR(now.st_mode) &&
        (had || *links < LINK_LIMIT || pmb_path_below(copy, revision->folder))) {
        g_queue_push_tail(queue, g_strdup(path));
        return pmb_make_folder(copy, error);
    }
    ++*links;
    return S_ISLNK(now.st_mode) ? pmb_redirect_link(revision, path, copy, error)
                                : pmb_make_link(path, copy, error);
}

static gboolean link_untracked(const struct pmb_revision *revision, GError **error)
{
    g_autofree char *scratch = realpath(pmb_scratch_dir(NULL), NULL);
    GQueue queue = G_QUEUE_INIT;
    size_t links = 0;
    gboolean linked = TRUE;

    g_queue_push_tail(&queue, g_strdup(revision->top));
    while (queue.length) {
        g_autofree char *folder = g_queue_pop_head(&queue);
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        for (const char *name; linked && entries && (name = g_dir_read_name(entries));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            if (!g_str_equal(name, ".git") && g_strcmp0(path, scratch) != 0)
                linked = link_entry(revision, path, &queue, &links, error);
        }
    }
    return linked;
}

gboolean pmb_revision_write(const struct pmb_revision *revision, const char *git_dir,
                            const char *tree, const char *index, GPtrArray *submodules,
                            GError **error)
{
    g_autoptr(GPtrArray) with_paths = g_ptr_array_new_with_free_func(g_free);
    if (!pmb_git_export(&(struct pmb_git_export){index, submodules, with_paths}, git_dir,
                        revision->top, tree, revision->copy, error) ||
        !pmb_redirect_links(revision, revision->copy, error))
        return FALSE;
    for (guint i = 0; i < with_paths->len; i++)
        if (!pmb_redirect_includes(revision, with_paths->pdata[i], error))
            return FALSE;
    return TRUE;
}

/* A submodule whose commit is not here is the work tree's, which fails only a build that reads it.
 */
static gboolean write_tree(const struct pmb_revision *revision, const char *git_dir,
                           const char *tree, const char *root, GError **error)
{
    g_autofree char *index = g_strconcat(root, ".index", NULL);
    g_autoptr(GPtrArray) submodules = g_ptr_array_new_with_free_func(g_free);
    if (!pmb_revision_write(revision, git_dir, tree, index, submodules, error))
        return FALSE;
    for (guint i = 0; i < submodules->len; i++) {
        const char *copy = submodules->pdata[i];
        g_autofree char *original =
            g_strconcat(revision->top, pmb_path_below(revision->copy, copy), NULL);
        rmdir(copy);
        if (!pmb_make_link(original, copy, error))
            return FALSE;
    }
    return TRUE;
}

/* As in git, no revision stands for the index. */
static char *find_tree(const char *name, GError **error)
{
    if (!*name || g_str_equal(name, ":0"))
        return pmb_git_line((const char *[]){"write-tree", NULL}, error);
    g_autofree char *top = g_strconcat(name, ":", NULL);
    g_autofree char *type = pmb_git_line((const char *[]){"cat-file", "-t", top, NULL}, error);
    return type ? pmb_git_line((const char *[]){"rev-parse", top, NULL}, error) : NULL;
}

static gboolean find_file(struct pmb_revision *revision, const char *path, GError **error)
{
    gboolean relative = g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../");
    g_autofree char *redirected = pmb_revision_redirect(revision, path);

    revision->file = g_build_filename(revision->copy, path, NULL);
    if (relative || !g_file_test(revision->file, G_FILE_TEST_EXISTS)) {
        g_free(revision->file);
        revision->file = pmb_revision_locate(revision, redirected);
    }
    g_autofree char *plain = g_canonicalize_filename(revision->file, NULL);
    struct stat status;
    return (pmb_path_below(revision->copy, plain) && lstat(revision->file, &status) == 0) ||
           pmb_fail(error, PMB_ERROR_INPUT, "that revision has no file %s", path);
}

/* NULL for a bare repository. A linked work tree's hook has $GIT_DIR alone, with which git takes
 * the current folder for the top. */
static char *find_top(const char *git_dir)
{
    g_auto(GStrv) around = pmb_git_lines(
        NULL, (const char *[]){"rev-parse", "--absolute-git-dir", "--show-toplevel", NULL}, NULL);
    if (!g_getenv("GIT_WORK_TREE") && around && !g_strcmp0(*around, git_dir))
        return g_strdup(around[1]);
    return pmb_git_line((const char *[]){"rev-parse", "--show-toplevel", NULL}, NULL);
}

static gboolean open_revision(struct pmb_revision *revision, const char *text, GError **error)
{
    static unsigned revisions;
    const char *path = strrchr(text, ':') + 1, *scratch = pmb_scratch_dir(error);
    g_autofree char *name = g_strndup(text, (size_t)(path - 1 - text));
    g_autofree char *git_dir =
        scratch ? pmb_git_line((const char *[]){"rev-parse", "--absolute-git-dir", NULL}, error)
                : NULL;
    g_autofree char *tree = git_dir ? find_tree(name, error) : NULL;
    if (!tree)
        return FALSE;

    g_autofree char *top = find_top(git_dir);
    g_autofree char *root = g_strdup_printf("%s/revision-%u", scratch, ++revisions);
    g_autofree char *here = realpath(".", NULL);
    if (g_strcmp0(top, "/") == 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "the work tree is /; clone it into a folder");
    revision->top = g_strdup(top ? top : git_dir);
    revision->tracked = pmb_git_tracked(revision->top);
    if (!(revision->copy = pmb_shadow_make(root, revision->top, error)))
        return FALSE;
    revision->folder = g_strconcat(revision->copy, pmb_path_below(revision->top, here), NULL);
    redirect_environment(revision);
    return write_tree(revision, git_dir, tree, root, error) &&
           pmb_make_folder(revision->folder, error) && find_file(revision, path, error) &&
           (!top || link_untracked(revision, error));
}

struct pmb_revision *pmb_revision_new(const char *text, GError **error)
{
    g_autoptr(PmbRevision) revision = g_new0(struct pmb_revision, 1);
    g_autoptr(GError) cause = NULL;
    if (open_revision(revision, text, &cause))
        return g_steal_pointer(&revision);
    if (g_error_matches(cause, PMB_ERROR, PMB_ERROR_INPUT))
        pmb_fail(error, PMB_ERROR_INPUT, "'%s' is no file, and not a REV:path either: %s", text,
                 cause->message);
    else
        pmb_fail(error, PMB_ERROR_MEASURE, "%s: %s", text, cause->message);
    return NULL;
}

/* These name tools and folders that are today's, wherever they lie. */
static gboolean stays(const char *variable)
{
    return g_regex_match_simple(
        "^(CC|CXX|HOME|TMPDIR|XDG_\\w+|CCACHE_\\w+|PMUBENCH_\\w+)=", variable, PMB_REGEX_BYTES, 0);
}

struct pmb_revision *pmb_revision_at(const char *top, const char *here, const char *copy)
{
    struct pmb_revision *revision = g_new(struct pmb_revision, 1);
    *revision = (struct pmb_revision){.top = g_strdup(top),
                                      .copy = g_strdup(copy),
                                      .folder = g_strconcat(copy, pmb_path_below(top, here), NULL),
                                      .tracked = g_hash_table_new(g_str_hash, g_str_equal)};
    GStrv environment = pmb_git_environment();
    for (char **variable = environment; *variable; variable++) {
        g_autofree char *original = *variable;
        *variable = stays(original) ? g_strdup(original) : pmb_redirect_shell(revision, original);
    }
    /* So that a build's git finds no repository that the copy happens to lie in. */
    g_autofree char *above = g_path_get_dirname(copy);
    environment = g_environ_setenv(environment, "GIT_CEILING_DIRECTORIES", above, TRUE);
    revision->environment = g_environ_setenv(environment, "PWD", revision->folder, TRUE);
    revision->origin = g_strdup(here);
    return revision;
}

void pmb_revision_free(struct pmb_revision *revision)
{
    g_clear_pointer(&revision->tracked, g_hash_table_unref);
    g_strfreev(revision->environment);
    g_free(revision->file);
    g_free(revision->origin);
    g_free(revision->folder);
    g_free(revision->copy);
    g_free(revision->top);
    g_free(revision);
}

const char *pmb_revision_file(const struct pmb_revision *revision)
{
    return revision->file;
}

struct pmb_subprocess pmb_revision_subprocess(const struct pmb_revision *revision)
{
    if (!revision)
        return (struct pmb_subprocess){0};
    return (struct pmb_subprocess){.folder = revision->folder,
                                   .environment = revision->environment};
}

char *pmb_revision_locate(const struct pmb_revision *revision, const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *here = revision ? NULL : realpath(".", NULL);
    return g_build_filename(revision ? revision->folder : here ? here : ".", path, NULL);
}

gboolean pmb_same_contents(const char *one, const char *other)
{
    g_autofree char *a = NULL, *b = NULL;
    gsize a_length, b_length;
    return g_file_get_contents(one, &a, &a_length, NULL) &&
           g_file_get_contents(other, &b, &b_length, NULL) && a_length == b_length &&
           memcmp(a, b, a_length) == 0;
}

gboolean pmb_revision_check(const struct pmb_revision *revision, const GPtrArray *inputs,
                            gboolean own_flags, GString *untracked, GError **error)
{
    g_autofree char *scratch = realpath(pmb_scratch_dir(NULL), NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < inputs->len; i++) {
        g_autofree char *real = realpath(inputs->pdata[i], NULL);
        const char *rest = pmb_path_below(revision->top, real);
        if (!rest || !*rest || pmb_path_below(scratch, real) ||
            pmb_path_below(revision->copy, real) || !g_hash_table_add(seen, g_strdup(real)))
            continue;
        g_autofree char *copy = g_strconcat(revision->copy, rest, NULL);
        gboolean linked = pmb_same_file(real, copy);
        gboolean is_untracked = linked && !g_hash_table_contains(revision->tracked, real);
        if (is_untracked && !own_flags &&
            g_regex_match_simple("\\.(a|o|so[.0-9]*)$", real, PMB_REGEX_BYTES, 0))
            return pmb_fail(
                error, PMB_ERROR_INPUT,
                "it would use %s as it is built now, and so miss any change in it; name "
                "each side's build of it in --old-libs and --new-libs, even if that is the "
                "same",
                rest + 1);
        if (is_untracked)
            g_string_append_printf(untracked, "%s%s", untracked->len ? ", " : "", rest + 1);
        else if (linked)
            return pmb_fail(
                error, PMB_ERROR_INPUT,
                "it needs %s, in a submodule whose commit of that time is not here; run "
                "git fetch in the submodule",
                rest + 1);
        else if (!pmb_same_contents(real, copy))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "it would take %s from the work tree, by way of %s, and that file has "
                            "changed; reach it by a path within the repository",
                            rest + 1, (char *)inputs->pdata[i]);
    }
    return TRUE;
}
