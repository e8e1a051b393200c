/* Fetches a source and its includes from git. */
#include "util/revision.h"

#include "util/failure.h"
#include "util/files.h"
#include "util/subprocess.h"

#include <errno.h>
#include <glib/gstdio.h>

struct checkout {
    const char *revision;
    char *root;        /* the scratch copy of the repository's top folder */
    GHashTable *tried; /* paths under it that were fetched, or could not be */
    GRegex *include;
};
typedef struct checkout Checkout;

static void checkout_clear(struct checkout *checkout)
{
    g_free(checkout->root);
    g_hash_table_unref(checkout->tried);
    g_regex_unref(checkout->include);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkout, checkout_clear)

gboolean pmb_names_revision(const char *text)
{
    return text[0] != '-' && strchr(text, ':') && !g_file_test(text, G_FILE_TEST_EXISTS);
}

/* Returns what the command prints. An error is the first line of git's. */
static char *run_git(const char *const *argv, GError **error)
{
    g_auto(PmbSubprocess) git = {0};
    if (pmb_subprocess_run(&git, argv))
        return g_steal_pointer(&git.out);
    if (git.start_error)
        pmb_fail(error, PMB_ERROR_INPUT, "%s", git.start_error->message);
    else
        pmb_fail(error, PMB_ERROR_INPUT, "git says: %.*s", (int)strcspn(git.err, "\n"), git.err);
    return NULL;
}

/* A shell writes the file: a .so holds null bytes, which would end the captured output. */
static gboolean copy_blob(const char *object, const char *copy, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(copy);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot make %s: %s", folder, g_strerror(errno));
    g_autofree char *said =
        run_git((const char *[]){"sh", "-c", "exec git cat-file blob \"$1\" >\"$2\"", "sh", object,
                                 copy, NULL},
                error);
    if (!said)
        g_unlink(copy);
    return said != NULL;
}

/* `path` is canonical, with / for the top of the repository. */
static gboolean fetch(struct checkout *checkout, const char *path, GError **error)
{
    g_autofree char *object = g_strconcat(checkout->revision, ":", path + 1, NULL);
    g_autofree char *copy = g_strconcat(checkout->root, path, NULL);
    g_autofree char *source = NULL;
    g_hash_table_add(checkout->tried, g_strdup(path));
    if (!copy_blob(object, copy, error) || !g_file_get_contents(copy, &source, NULL, error))
        return FALSE;

    /* A name that the revision lacks is left to the compiler's search path. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMatchInfo) found = NULL;
    g_regex_match(checkout->include, source, 0, &found);
    for (; g_match_info_matches(found); g_match_info_next(found, NULL)) {
        g_autofree char *name = g_match_info_fetch(found, 1);
        g_autofree char *included = g_canonicalize_filename(name, folder);
        if (!g_hash_table_contains(checkout->tried, included))
            fetch(checkout, included, NULL);
    }
    return TRUE;
}

static char *fetch_named(const char *text, GError **error)
{
    const char *path = strrchr(text, ':') + 1, *scratch = pmb_scratch_dir(error);
    g_autofree char *prefix =
        scratch ? run_git((const char *[]){"git", "rev-parse", "--show-prefix", NULL}, error)
                : NULL;
    if (!prefix)
        return NULL;
    static unsigned checkouts;
    g_autofree char *revision = g_strndup(text, (size_t)(path - 1 - text));
    g_auto(Checkout) checkout = {
        .revision = revision,
        .root = g_strdup_printf("%s/revision-%u", scratch, ++checkouts),
        .tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .include = g_regex_new("[#.][ \\t]*(?:include|incbin)[ \\t]*\"([^\"/\\n][^\"\\n]*)\"",
                               G_REGEX_RAW, 0, NULL),
    };
    g_autofree char *here = g_strconcat("/", g_strchomp(prefix), NULL);
    g_autofree char *from_top = g_canonicalize_filename(path, "/");
    g_autofree char *from_here = g_canonicalize_filename(path, here);
    gboolean relative = g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../");
    if (!relative && fetch(&checkout, from_top, NULL))
        return g_strconcat(checkout.root, from_top, NULL);
    return fetch(&checkout, from_here, error) ? g_strconcat(checkout.root, from_here, NULL) : NULL;
}

char *pmb_revision_fetch(const char *text, GError **error)
{
    char *copy = fetch_named(text, error);
    if (!copy)
        g_prefix_error(error, "'%s' is no file, and not a REV:path either: ", text);
    return copy;
}
