/* Writes a commit or the working tree into the cache, and builds it there. */
#include "suite/tree.h"

#include "suite/build_key.h"
#include "suite/cache.h"
#include "suite/namesakes.h"
#include "suite/working_copy.h"
#include "util/interrupt.h"
#include "util/nearest.h"
#include "util/redirect.h"

#include <fcntl.h>

#define LOG_LINES 30
#define NAMES_SHOWN 5

void pmb_tree_free(struct pmb_tree *tree)
{
    pmb_record_clear(&pmb_revision_info_record, &tree->info);
    g_clear_pointer(&tree->place, pmb_revision_free);
    g_clear_pointer(&tree->entry, pmb_cache_close);
    g_clear_pointer(&tree->products, g_hash_table_unref);
    g_clear_pointer(&tree->tried, g_hash_table_unref);
    g_free(tree->label);
    g_free(tree->hint);
    g_free(tree);
}

static char *last_lines(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t length = file ? g_mapped_file_get_length(file) : 0, start = length;
    if (!length)
        return g_strdup("");
    const char *text = g_mapped_file_get_contents(file);
    for (int lines = 0; start && length - start < 8192; start--)
        if (text[start - 1] == '\n' && ++lines > LOG_LINES)
            break;
    return g_strchomp(g_utf8_make_valid(text + start, (gssize)(length - start)));
}

static gboolean refuse_broken(const struct pmb_tree *tree, const GError *cause, GError **error)
{
    g_autofree char *output = last_lines(tree->entry->log);
    g_autoptr(GString) text = g_string_new(cause->message);
    if (tree->hint)
        g_string_append_printf(text, " (%s)", tree->hint);
    if (*output)
        g_string_append_printf(text, "; its output is in %s, and ends:\n%s", tree->entry->log,
                               output);
    return pmb_fail(error, PMB_ERROR_MEASURE, "%s does not build: %s", tree->label, text->str);
}

static gboolean build(const struct pmb_tree *tree, const char *typed, gboolean *broken,
                      GError **error)
{
    struct pmb_cache_entry *entry = tree->entry;
    /* A build's ../ stays beside the copy, or both sides would build into one folder. */
    struct pmb_revision place = *tree->place;
    place.origin = NULL;
    g_autofree char *command = pmb_redirect_shell(&place, typed);
    char *const argv[] = {"/bin/sh",  "-c",    "exec /bin/sh -c \"$1\" >>\"$0\" 2>&1",
                          entry->log, command, NULL};
    const struct pmb_launch launch = {.argv = argv,
                                      .envp = place.environment,
                                      .folder = place.folder,
                                      .label = typed,
                                      .input = "/dev/null",
                                      .null_output = TRUE,
                                      .helper = TRUE};
    g_autoptr(GError) cause = NULL;
    fcntl(entry->build_lock, F_SETFD, 0);
    g_autoptr(PmbChild) child = pmb_child_hold(&launch, error);
    fcntl(entry->build_lock, F_SETFD, FD_CLOEXEC);
    entry->started = g_get_real_time();
    if (!child || !pmb_child_release(child, error))
        return FALSE;
    gboolean built = pmb_child_wait(child, NULL, &cause);
    entry->ended = g_get_real_time();
    if (built || pmb_interrupted())
        return built;
    if (broken)
        *broken = TRUE;
    return refuse_broken(tree, cause, error);
}

/* Submodules that were never fetched are missing from the working tree too. */
static gboolean write_commit(struct pmb_tree *tree, const struct pmb_repository *repository,
                             GError **error)
{
    g_autofree char *index = g_build_filename(tree->entry->path, "index", NULL);
    g_autoptr(GPtrArray) submodules = g_ptr_array_new_with_free_func(g_free);
    if (!pmb_revision_write(tree->place, repository->git_dir, tree->info.commit, index, submodules,
                            error))
        return FALSE;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (guint i = 0; i < submodules->len; i++) {
        const char *name = pmb_path_below(tree->place->copy, submodules->pdata[i]) + 1;
        g_autofree char *git = g_build_filename(repository->top, name, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return pmb_fail(
                error, PMB_ERROR_MEASURE,
                "%s needs a commit of the submodule %s that is not here; run git fetch there",
                tree->label, name);
        g_ptr_array_add(missing, (void *)name);
    }
    g_autofree char *names = pmb_list_some(missing, NAMES_SHOWN);
    if (*names)
        tree->hint =
            g_strdup_printf("it lacks the submodules %s; run git submodule update --init", names);
    return TRUE;
}

static gboolean describe_working(struct pmb_tree *tree, const struct pmb_repository *repository,
                                 const struct pmb_working_files *files, GError **error)
{
    g_autofree char *names = pmb_list_some(files->left_out, NAMES_SHOWN);
    if (*names)
        tree->hint = g_strdup_printf("its copy lacks what git ignores, and these untracked files, "
                                     "which look built: %s",
                                     names);
    if (!repository->git_dir)
        return TRUE;
    g_autofree char *head = pmb_repository_resolve(repository, "HEAD", NULL);
    g_auto(GStrv) changes =
        pmb_repository_git(repository,
                           (const char *[]){"status", "--porcelain", "--untracked-files=no",
                                            "--ignore-submodules=untracked", NULL},
                           error);
    if (!changes || (head && !pmb_repository_describe(repository, head, &tree->info, error)))
        return FALSE;
    tree->info.dirty = !head || *changes || files->has_untracked;
    return TRUE;
}

static gboolean fill(struct pmb_tree *tree, const struct pmb_suite *suite,
                     const struct pmb_working_files *files, gboolean *broken, GError **error)
{
    if (!(files ? pmb_working_files_copy(files, tree->place, error)
                : write_commit(tree, suite->repository, error)))
        return FALSE;
    g_mkdir_with_parents(tree->place->folder, 0777); /* an old revision may lack it */
    pmb_backdate_compiled(tree->place->copy);
    return (!suite->build || build(tree, suite->build, broken, error)) &&
           pmb_cache_keep(tree->entry, error);
}

static gboolean open_tree(struct pmb_tree *tree, const struct pmb_suite *suite, const char *commit,
                          gboolean *broken, GError **error)
{
    const struct pmb_repository *repository = suite->repository;
    g_autoptr(PmbWorkingFiles) files = NULL;
    if (!commit && !repository->git_dir && !suite->build)
        return TRUE;
    if (commit ? !pmb_repository_describe(repository, commit, &tree->info, error)
               : !(files = pmb_working_files_list(repository, error)) ||
                     !describe_working(tree, repository, files, error))
        return FALSE;

    g_autofree char *recipe = pmb_build_key(suite);
    g_autofree char *key = g_strjoin("\n", files ? files->digest : tree->info.commit, recipe, NULL);
    if (!(tree->entry = pmb_cache_open(key, error)))
        return FALSE;
    g_autofree char *name = g_path_get_basename(repository->top);
    g_autofree char *copy = g_build_filename(tree->entry->tree, name, NULL);
    tree->place = pmb_revision_at(repository->top, repository->folder, copy);
    if (!tree->entry->built && !fill(tree, suite, files, broken, error))
        return FALSE;
    tree->products = pmb_namesakes_list(tree->place);
    tree->tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return TRUE;
}

struct pmb_tree *pmb_tree_open(const struct pmb_suite *suite, const char *commit,
                               const struct pmb_observer *observer, gboolean *broken,
                               GError **error)
{
    g_autoptr(PmbTree) tree = g_new0(struct pmb_tree, 1);
    g_autoptr(GError) cause = NULL;
    tree->working = !commit;
    tree->label = commit ? g_strndup(commit, PMB_SHORT_ID) : g_strdup("the working tree");
    if (broken)
        *broken = FALSE;
    pmb_interrupt_catch();
    g_autofree char *step = g_strconcat("building ", tree->label, NULL);
    if (observer && observer->step)
        observer->step(step);
    gboolean opened = !pmb_interrupted() && open_tree(tree, suite, commit, broken, &cause);
    if (observer && observer->step)
        observer->step(NULL);
    if (pmb_interrupted())
        pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    else if (!opened)
        g_propagate_error(error, g_steal_pointer(&cause));
    return opened && !pmb_interrupted() ? g_steal_pointer(&tree) : NULL;
}
