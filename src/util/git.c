/* Runs git, to list files and to write out a revision. */
#include "util/git.h"

#include "util/failure.h"
#include "util/shadow.h"
#include "util/subprocess.h"

/* Returns the lines that it prints, each ended by a newline. */
static GStrv run_git(const char *folder, GStrv environment, const char *const *arguments,
                     GError **error)
{
    /* A sparse or split index would leave files out or write to the repository, and so may a hook.
     */
    static const char *const start[] = {"git",
                                        "-c",
                                        "core.sparseCheckout=false",
                                        "-c",
                                        "core.splitIndex=false",
                                        "-c",
                                        "core.fsmonitor=",
                                        "-c",
                                        "core.hooksPath=/dev/null",
                                        NULL};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *const *word = environment ? start : (const char *[]){"git", NULL}; *word;
         word++)
        g_strv_builder_add(words, *word);
    for (; *arguments; arguments++)
        g_strv_builder_add(words, *arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    g_auto(PmbSubprocess) git = {.folder = folder, .environment = environment};
    if (pmb_subprocess_run(&git, (const char *const *)argv)) {
        if (g_str_has_suffix(git.out, "\n"))
            git.out[strlen(git.out) - 1] = '\0';
        return g_strsplit(git.out, "\n", -1);
    }
    if (git.start_error)
        pmb_fail(error, PMB_ERROR_INPUT, "%s", git.start_error->message);
    else
        pmb_fail(error, PMB_ERROR_INPUT, "git says: %.*s", (int)strcspn(git.err, "\n"), git.err);
    return NULL;
}

char *pmb_git_line(const char *const *arguments, GError **error)
{
    g_auto(GStrv) lines = run_git(NULL, NULL, arguments, error);
    return lines ? g_strjoinv("\n", lines) : NULL;
}

GStrv pmb_git_environment(void)
{
    static const char *const names[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
                                        "GIT_COMMON_DIR"};
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        environment = g_environ_unsetenv(environment, names[i]);
    return environment;
}

GStrv pmb_git_lines(const char *folder, const char *const *arguments, GError **error)
{
    g_auto(GStrv) environment =
        g_environ_setenv(pmb_git_environment(), "GIT_OPTIONAL_LOCKS", "0", TRUE);
    return run_git(folder, environment, arguments, error);
}

char *pmb_git_unquote(const char *listed)
{
    if (listed[0] != '"' || !listed[1])
        return g_strdup(listed);
    g_autofree char *inner = g_strndup(listed + 1, strlen(listed) - 2);
    return g_strcompress(inner);
}

static char *path_in(const char *folder, const char *listed)
{
    g_autofree char *name = pmb_git_unquote(listed);
    return g_build_filename(folder, name, NULL);
}

/* One that has left the work tree may still be in modules/. */
void pmb_git_export_submodule(const struct pmb_git_export *export, const char *git_dir,
                              const char *top, const char *entry, const char *folder)
{
    const char *id = entry + strlen(PMB_GIT_SUBMODULE), *listed = strchr(entry, '\t') + 1;
    g_autofree char *commit = g_strndup(id, strcspn(id, " "));
    g_autofree char *own_top = path_in(top, listed), *own_folder = path_in(folder, listed);
    g_autofree char *modules = g_build_filename(git_dir, "modules", NULL);
    g_autofree char *own_git_dir = g_build_filename(own_top, ".git", NULL);
    g_autofree char *kept = path_in(modules, listed);

    if (!pmb_git_export(export, own_git_dir, own_top, commit, own_folder, NULL) &&
        !pmb_git_export(export, kept, own_top, commit, own_folder, NULL))
        g_ptr_array_add(export->submodules, g_steal_pointer(&own_folder));
}

gboolean pmb_git_export(const struct pmb_git_export *export, const char *git_dir, const char *top,
                        const char *tree, const char *folder, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(pmb_git_environment(), "GIT_DIR", git_dir, TRUE);
    environment = g_environ_setenv(environment, "GIT_WORK_TREE", folder, TRUE);
    environment = g_environ_setenv(environment, "GIT_INDEX_FILE", export->index, TRUE);
    const char *const steps[][5] = {{"read-tree", "--no-recurse-submodules", tree},
                                    {"-c", PMB_GIT_KEEP_LF, "checkout-index", "--all"},
                                    {"ls-files", "--stage"}};
    g_auto(GStrv) entries = NULL;

    if (!pmb_make_folder(folder, error))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_strfreev(entries);
        if (!(entries = run_git(folder, environment, steps[i], error)))
            return FALSE;
    }

    /* It fails if it finds nothing. */
    g_auto(GStrv) found =
        run_git(folder, environment,
                (const char *[]){"grep", "--no-color", "--no-recurse-submodules", "-lIE",
                                 "inc(lude|bin)[[:blank:]]*\\\\?[\"<]/", NULL},
                NULL);
    for (char **name = found; name && *name; name++)
        g_ptr_array_add(export->with_paths, path_in(folder, *name));
    for (char **entry = entries; *entry; entry++)
        if (g_str_has_prefix(*entry, PMB_GIT_SUBMODULE))
            pmb_git_export_submodule(export, git_dir, top, *entry, folder);
    return TRUE;
}

GHashTable *pmb_git_tracked(const char *top)
{
    GHashTable *tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) names =
        run_git(top, NULL, (const char *[]){"ls-files", "--recurse-submodules", NULL}, NULL);
    for (char **name = names; name && *name; name++)
        g_hash_table_add(tracked, path_in(top, *name));
    return tracked;
}
