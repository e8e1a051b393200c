/* The shell scripts through which a namesake trial watches a command. They share a folder, which
 * stands first in the command's $PATH. */
#pragma once

#include <glib.h>

#define PMB_TRIAL_LOGGED ".logged" /* runs its arguments with the loader's log on */
#define PMB_TRIAL_LOG ".log"       /* the loader adds a dot and the process id */
#define PMB_TRIAL_RAN ".ran"       /* a decoy leaves its own path with this ending */

gboolean pmb_trial_add_logged(const char *folder, GError **error);
/* Stands before the system's `program` of that name, and runs it. */
gboolean pmb_trial_add_decoy(const char *folder, const char *name, const char *program,
                             GError **error);
/* Stands before the system's env, at `program`, and keeps the log on whatever that clears or sets.
 */
gboolean pmb_trial_add_env(const char *folder, const char *program, GError **error);
