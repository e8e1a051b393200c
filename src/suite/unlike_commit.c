/* The tags and columns are those of git-ls-files(1). */
#include "suite/unlike_commit.h"

#include "util/files.h"
#include "util/git.h"

#include <sys/stat.h>
#include <unistd.h>

#define BATCH 200 /* paths to a command line */

/* Of a line "COLUMNS\tPATH". */
static char *path_of(const char *folder, const char *line)
{
    g_autofree char *name = pmb_git_unquote(strchr(line, '\t') + 1);
    return g_canonicalize_filename(name, folder);
}

void pmb_list_absent(const char *folder, GHashTable *files)
{
    g_auto(GStrv) lines =
        pmb_git_lines(folder, (const char *[]){"ls-files", "-t", "--stage", NULL}, NULL);
    for (char **line = lines; line && *line; line++) {
        const char *entry = *line + strlen("S ");
        gboolean submodule = g_str_has_prefix(entry, PMB_GIT_SUBMODULE);
        if (!submodule && **line != 'S')
            continue;
        g_autofree char *path = path_of(folder, entry);
        g_autofree char *sign = g_build_filename(path, submodule ? ".git" : NULL, NULL);
        struct stat status;
        if (lstat(sign, &status) != 0 && !g_hash_table_contains(files, path))
            g_hash_table_insert(files, g_steal_pointer(&path), g_strdup(entry));
    }
}

static gboolean write_files(const char *top, const GPtrArray *paths, const char *copy,
                            GError **error)
{
    g_autofree char *prefix = g_strconcat("--prefix=", copy, "/", NULL);
    for (guint first = 0; first < paths->len; first += BATCH) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_addv(words, (const char *[]){"-c", PMB_GIT_KEEP_LF, "checkout-index", prefix,
                                                    "--ignore-skip-worktree-bits", "--", NULL});
        for (guint i = first; i < MIN(first + BATCH, paths->len); i++)
            g_strv_builder_add(words, paths->pdata[i]);
        g_auto(GStrv) arguments = g_strv_builder_end(words);
        g_auto(GStrv) lines = pmb_git_lines(top, (const char *const *)arguments, error);
        if (!lines) {
            g_prefix_error(error, "cannot complete this sparse checkout, which takes git 2.36: ");
            return FALSE;
        }
    }
    return TRUE;
}

/* A submodule whose commit is not here stays empty, as it does in a revision. */
gboolean pmb_write_absent(const struct pmb_repository *repository, const GPtrArray *entries,
                          const char *copy, GError **error)
{
    g_autofree char *index = g_build_filename(pmb_scratch_dir(NULL), "submodule.index", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) unused = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (g_str_has_prefix(entry, PMB_GIT_SUBMODULE))
            pmb_git_export_submodule(&(struct pmb_git_export){index, unused, unused},
                                     repository->git_dir, repository->top, entry, copy);
        else
            g_ptr_array_add(paths, pmb_git_unquote(strchr(entry, '\t') + 1));
    }
    return write_files(repository->top, paths, copy, error);
}

void pmb_list_autocrlf(const char *folder, GHashTable *paths)
{
    g_auto(GStrv) setting = pmb_git_lines(
        folder, (const char *[]){"config", "--type=bool-or-str", "core.autocrlf", NULL}, NULL);
    if (!setting || !g_strcmp0(*setting, "false"))
        return;
    g_auto(GStrv) lines = pmb_git_lines(folder, (const char *[]){"ls-files", "--eol", NULL}, NULL);
    for (char **line = lines; line && *line; line++) {
        g_autofree char *path = path_of(folder, *line);
        *strchr(*line, '\t') = '\0';
        if (g_str_has_prefix(*line, "i/lf ") && strstr(*line, " w/crlf ") &&
            !strstr(*line, "eol=crlf") && !strstr(*line, "attr/-text"))
            g_hash_table_add(paths, g_steal_pointer(&path));
    }
}

gboolean pmb_undo_autocrlf(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length, kept = 0;
    if (!g_file_get_contents(path, &text, &length, error))
        return FALSE;
    for (gsize i = 0; i < length; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            text[kept++] = text[i];
    struct stat status = {0};
    stat(path, &status);
    unlink(path);
    return g_file_set_contents_full(path, text, (gssize)kept, G_FILE_SET_CONTENTS_NONE,
                                    (int)status.st_mode & 0777, error);
}
