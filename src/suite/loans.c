/* Lends a tree the scripts and data that it lacks, and finds files under their earlier names. */
#include "suite/loans.h"

#include "suite/cache.h"
#include "suite/working_copy.h"
#include "util/files.h"
#include "util/git.h"
#include "util/nearest.h"
#include "util/redirect.h"

#include <sys/stat.h>

#define SCRIPT_LIMIT (64 << 10) /* bytes that are searched for further names */
#define BORROW_LIMIT 10000      /* files */
#define NAMES_SHOWN 5
/* Beside a tree: an entry for each file that it has on loan, named for the hash of its path. */
#define LOANS ".pmubench-loans"

struct lender {
    const struct pmb_suite *suite;
    const struct pmb_tree *tree, *other;
    gboolean own_program; /* the command is the tree's, so what it names is only its input */
    GStrv changes;        /* from the tree's commit to the working tree, once they are needed */
    GHashTable *seen;
    GPtrArray *borrowed;
    pmb_messages *notes;
};

gboolean pmb_tree_has(const struct pmb_tree *tree, const char *path)
{
    g_autofree char *copy = g_strconcat(tree->place->copy, path, NULL);
    struct stat status;
    return lstat(copy, &status) == 0;
}

static char *loan_mark(const struct pmb_tree *tree, const char *path)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
    return g_build_filename(tree->entry->tree, LOANS, hash, NULL);
}

static gboolean is_on_loan(const struct pmb_tree *tree, const char *path)
{
    g_autofree char *mark = loan_mark(tree, path);
    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

static gboolean tree_owns(const struct pmb_tree *tree, const char *path)
{
    return pmb_tree_has(tree, path) && !is_on_loan(tree, path);
}

/* Lines of "STATUS\tPATH", or "RSCORE\tOLD\tNEW". */
static GStrv changes(struct lender *lender)
{
    if (!lender->changes && !lender->tree->working)
        lender->changes =
            pmb_git_lines(lender->suite->repository->top,
                          (const char *[]){"diff-index", "-M", "--name-status", "--diff-filter=DR",
                                           lender->tree->info.commit, "--", NULL},
                          NULL);
    if (!lender->changes)
        lender->changes = g_new0(char *, 1);
    return lender->changes;
}

/* What the tree calls that file, if git takes it for renamed. With `deleted`, a file of the same
 * folder and ending that has gone since, as after a plain mv. */
static char *earlier_name(struct lender *lender, const char *path, gboolean deleted)
{
    g_autofree char *folder = g_path_get_dirname(path + 1), *ending = pmb_path_ending(path);
    for (char **line = changes(lender); *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        if (g_strv_length(fields) != (deleted ? 2 : 3))
            continue;
        g_autofree char *old = pmb_git_unquote(fields[1]),
                        *new = pmb_git_unquote(fields[deleted ? 1 : 2]);
        g_autofree char *old_folder = g_path_get_dirname(old), *old_ending = pmb_path_ending(old);
        if (deleted ? g_str_equal(folder, old_folder) && g_str_equal(ending, old_ending)
                    : g_str_equal(new, path + 1))
            return g_steal_pointer(&old);
    }
    return NULL;
}

static gboolean use_earlier_name(struct lender *lender, const char *path)
{
    const struct pmb_tree *tree = lender->tree;
    g_autofree char *copy = g_strconcat(tree->place->copy, path, NULL);
    gboolean linked = pmb_tree_has(tree, path);
    if (linked && !g_file_test(copy, G_FILE_TEST_IS_SYMLINK))
        return FALSE;
    g_autofree char *old = earlier_name(lender, path, FALSE), *folder = g_path_get_dirname(copy);
    g_autofree char *target = old ? g_build_filename(tree->place->copy, old, NULL) : NULL;
    if (!old ||
        (!linked && (g_mkdir_with_parents(folder, 0777) != 0 || symlink(target, copy) != 0)))
        return FALSE;
    pmb_say(lender->notes, "renamed", NULL, "%s is %s in %s", path + 1, old, tree->label);
    return TRUE;
}

static gboolean git_lists(const struct lender *lender, const char *const *arguments)
{
    g_auto(GStrv) lines = pmb_git_lines(lender->suite->repository->top, arguments, NULL);
    return lines && *lines;
}

/* A program that git ignores was built, and so was any ignored file that the other side has. */
static gboolean may_borrow(struct lender *lender, const char *path, const char *original)
{
    const char *top = lender->suite->repository->top;
    if (pmb_is_source(path) || pmb_is_compiled(original))
        return FALSE;
    gboolean runs = access(original, X_OK) == 0;
    if ((runs || (lender->other && tree_owns(lender->other, path))) &&
        git_lists(lender, (const char *[]){"check-ignore", "--", path + 1, NULL}))
        return FALSE;
    if (runs && pmb_is_built(top, original) &&
        !git_lists(lender,
                   (const char *[]){"--literal-pathspecs", "ls-files", "--", path + 1, NULL}))
        return FALSE;
    g_autofree char *gone = lender->own_program ? NULL : earlier_name(lender, path, TRUE);
    if (gone)
        pmb_say(lender->notes, "not-borrowed", NULL,
                "%s lacks %s, which may be its %s under a new name, and so the code under test; if "
                "so, use git mv",
                lender->tree->label, path + 1, gone);
    return !gone;
}

static gboolean lend(struct lender *lender, const char *path, gboolean whole_folder,
                     GError **error);

/* A script may read further files. */
static gboolean lend_mentioned(struct lender *lender, const char *path, const char *copy,
                               GError **error)
{
    const struct pmb_revision *place = lender->tree->place;
    g_autofree char *text = NULL, *home = g_path_get_dirname(path);
    struct stat status;
    if (stat(copy, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SCRIPT_LIMIT ||
        !g_file_get_contents(copy, &text, NULL, NULL))
        return TRUE;
    const char *here = pmb_path_below(place->copy, place->folder);
    const char *const folders[] = {*here ? here : "/", home};
    g_auto(GStrv) names = g_strsplit_set(text, PMB_PATH_SEPARATORS, -1);
    for (char **name = names; *name; name++) {
        for (size_t i = 0; **name != '/' && strpbrk(*name, "./") && i < G_N_ELEMENTS(folders);
             i++) {
            g_autofree char *mentioned = g_canonicalize_filename(*name, folders[i]);
            if (!lend(lender, mentioned, FALSE, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean lend_folder(struct lender *lender, const char *path, const char *original,
                            GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(original, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (!lend(lender, inner, TRUE, error))
            return FALSE;
    }
    return TRUE;
}

static void mark_loan(const struct pmb_tree *tree, const char *path)
{
    g_autofree char *mark = loan_mark(tree, path);
    g_mkdir_with_parents(mark, 0700);
}

/* A copy, since a link would let a program write to the checkout, or import from it. */
static gboolean lend(struct lender *lender, const char *path, gboolean whole_folder, GError **error)
{
    const struct pmb_tree *tree = lender->tree;
    g_autofree char *original = g_strconcat(tree->place->top, path, NULL);
    g_autofree char *copy = g_strconcat(tree->place->copy, path, NULL);
    if (g_hash_table_contains(lender->seen, path) || !g_file_test(original, G_FILE_TEST_EXISTS) ||
        g_str_has_suffix(path, "/.git") || pmb_path_below(pmb_cache_folder(NULL), original))
        return TRUE;
    gboolean owned = use_earlier_name(lender, path) || tree_owns(tree, path);
    gboolean folder = g_file_test(original, G_FILE_TEST_IS_DIR), lent = is_on_loan(tree, path);
    if (folder && (owned || !whole_folder))
        return TRUE;
    g_hash_table_add(lender->seen, g_strdup(path));
    if (g_hash_table_size(lender->seen) > BORROW_LIMIT)
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "the benchmark names over %d files, such as %s; keep such data outside the repository",
            BORROW_LIMIT, path + 1);
    if (folder) {
        mark_loan(tree, path);
        return lend_folder(lender, path, original, error);
    }
    if (!owned && !lent &&
        (!g_file_test(original, G_FILE_TEST_IS_REGULAR) || !may_borrow(lender, path, original)))
        return TRUE;
    if (!owned && !lent && !pmb_copy_file(original, copy, error))
        return FALSE;
    if (!owned) {
        mark_loan(tree, path);
        g_ptr_array_add(lender->borrowed, g_strdup(path + 1));
    }
    return pmb_is_source(path) || pmb_is_compiled(copy) ||
           lend_mentioned(lender, path, copy, error);
}

static void note_borrowed(const struct lender *lender)
{
    g_autofree char *names = pmb_list_some(lender->borrowed, NAMES_SHOWN);
    if (*names)
        pmb_say(lender->notes, "borrowed", NULL, "%s borrows %s from the checkout",
                lender->tree->working ? "the copy of the working tree" : lender->tree->label,
                names);
}

gboolean pmb_tree_borrow(const struct pmb_suite *suite, const struct pmb_tree *tree,
                         const struct pmb_loan_request *request, pmb_messages *notes,
                         GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) borrowed = g_ptr_array_new_with_free_func(g_free);
    struct lender lender = {suite,          tree,
                            request->other, request->program && tree_owns(tree, request->program),
                            .seen = seen,   .borrowed = borrowed,
                            .notes = notes};
    gboolean lent = TRUE;
    for (guint i = 0; lent && i < request->paths->len; i++)
        lent = lend(&lender, request->paths->pdata[i], TRUE, error);
    note_borrowed(&lender);
    g_strfreev(lender.changes);
    return lent;
}
