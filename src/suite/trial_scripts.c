/* Writes a trial's scripts. Every path in them is quoted. */
#include "suite/trial_scripts.h"

#include "suite/loader_log.h"
#include "util/failure.h"

#include <errno.h>

G_GNUC_PRINTF(4, 5)
static gboolean add_script(const char *folder, const char *name, GError **error, const char *format,
                           ...)
{
    g_autoptr(GString) script = g_string_new("#!/bin/sh\n");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(script, format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, script->str, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL) ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot write %s: %s", path, g_strerror(errno));
}

gboolean pmb_trial_add_logged(const char *folder, GError **error)
{
    g_autofree char *quoted = g_shell_quote(folder);
    return add_script(folder, PMB_TRIAL_LOGGED, error,
                      "export LD_DEBUG=files,libs LD_DEBUG_OUTPUT=%s/" PMB_TRIAL_LOG "\n"
                      "export LD_LIBRARY_PATH='" PMB_LOADER_NOWHERE "'"
                      "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n"
                      "exec \"$@\"\n",
                      quoted);
}

gboolean pmb_trial_add_decoy(const char *folder, const char *name, const char *program,
                             GError **error)
{
    g_autofree char *quoted = g_shell_quote(program);
    return add_script(folder, name, error, ": >\"$0" PMB_TRIAL_RAN "\"\nexec %s \"$@\"\n", quoted);
}

/* The command is the first word that is no option, option's value or assignment. With -S it lies
 * within a word, and the arguments stay as they are. sh comes first since env would take a path
 * with '=' for an assignment. */
gboolean pmb_trial_add_env(const char *folder, const char *program, GError **error)
{
    g_autofree char *quoted_folder = g_shell_quote(folder), *quoted = g_shell_quote(program);
    return add_script(
        folder, "env", error,
        "at=options\n"
        "for word do\n"
        "    shift\n"
        "    case $at:$word in\n"
        "    value:*) at=options ;;\n"
        "    options:-S* | options:-iS* | options:--s*) at=command ;;\n"
        "    options:-[auC] | options:-[iv][auC] | options:-[iv][iv][auC]) at=value ;;\n"
        "    options:--argv0 | options:--unset | options:--chdir) at=value ;;\n"
        "    options:-* | options:*=*) ;;\n"
        "    options:*) at=command; set -- \"$@\" /bin/sh %s/" PMB_TRIAL_LOGGED " ;;\n"
        "    esac\n"
        "    set -- \"$@\" \"$word\"\n"
        "done\n"
        "exec %s \"$@\"\n",
        quoted_folder, quoted);
}
