/* The tags and columns are those of git-ls-files(1). */
#include "suite/unlike_commit.h"

#include "util/git.h"

#include <sys/stat.h>
#include <unistd.h>

#define BATCH 200 /* paths to a command line */

/* Cuts "COLUMNS\tPATH" down to its columns, and returns that path. */
static char *take_path(const char *folder, char *line)
{
    char *tab = strchr(line, '\t');
    *tab = '\0';
    g_autofree char *name = pmb_git_unquote(tab + 1);
    return g_canonicalize_filename(name, folder);
}

void pmb_list_sparse(const char *folder, GHashTable *files)
{
    g_auto(GStrv) lines =
        pmb_git_lines(folder, (const char *[]){"ls-files", "-t", "--stage", NULL}, NULL);
    for (char **line = lines; line && *line; line++) {
        g_autofree char *path = **line == 'S' ? take_path(folder, *line) : NULL;
        struct stat status;
        if (path && lstat(path, &status) != 0)
            g_hash_table_replace(files, g_steal_pointer(&path), g_strdup(*line));
    }
}

gboolean pmb_write_sparse(const char *top, const GPtrArray *paths, const char *copy, GError **error)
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

void pmb_list_autocrlf(const char *folder, GHashTable *paths)
{
    g_auto(GStrv) setting =
        pmb_git_lines(folder, (const char *[]){"config", "--bool", "core.autocrlf", NULL}, NULL);
    if (!setting || g_strcmp0(*setting, "true") != 0)
        return;
    g_auto(GStrv) lines = pmb_git_lines(folder, (const char *[]){"ls-files", "--eol", NULL}, NULL);
    for (char **line = lines; line && *line; line++) {
        g_autofree char *path = take_path(folder, *line);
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
