/* Valgrind names its files by process id, so after an exec it would overwrite those of the program
 * before. It follows an exec by running $VALGRIND_LAUNCHER, which is pmubench: that moves the files
 * into a folder of their own, and goes on to Valgrind. */
#include "source/valgrind/launcher.h"

#include <stdio.h>
#include <unistd.h>

#define LOG_OPTION "--log-file="

static char *find_folder(char **argv)
{
    while (*argv && !g_str_has_prefix(*argv, LOG_OPTION))
        argv++;
    g_autoptr(GString) path = g_string_new(*argv ? *argv + strlen(LOG_OPTION) : "");
    g_string_replace(path, "%%", "%", 0);
    return g_path_get_dirname(path->str);
}

static gboolean set_files_aside(const char *folder)
{
    g_autofree char *prefix = g_strdup_printf("%d.", getpid());
    g_autofree char *aside = g_build_filename(folder, "before-exec-XXXXXX", NULL);
    g_autoptr(GDir) files = g_mkdtemp(aside) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *from = g_build_filename(folder, name, NULL);
        g_autofree char *to = g_build_filename(aside, name, NULL);
        if (g_str_has_prefix(name, prefix) && rename(from, to) != 0)
            return FALSE;
    }
    return files != NULL;
}

/* It stays empty if Valgrind does not start. */
static gboolean start_log(const char *folder)
{
    g_autofree char *path = g_strdup_printf("%s/%d.log", folder, getpid());
    return g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void pmb_valgrind_launcher_main(char **argv)
{
    if (!*argv || !g_str_has_suffix(*argv, PMB_VALGRIND_LAUNCHER))
        return;
    g_autofree char *folder = find_folder(argv), *above = g_path_get_dirname(folder);
    g_autofree char *launcher = g_build_filename(above, PMB_VALGRIND_LAUNCHER, NULL);
    g_autofree char *valgrind = g_build_filename(above, PMB_VALGRIND_LINK, NULL);
    /* Valgrind appends a value of its own, and heeds the first. */
    if (set_files_aside(folder) && start_log(folder) &&
        g_setenv("VALGRIND_LAUNCHER", launcher, TRUE))
        execv(valgrind, argv);
    _exit(127);
}
