/* Runs a helper program, such as cc, git or gnuplot, to its end. Programs that are measured go
 * through process/child.h instead. */
#pragma once

#include <glib.h>

struct pmb_subprocess {
    const char *folder; /* to run in; NULL for ours */
    GStrv environment;  /* borrowed; NULL for ours */

    char *out, *err;     /* what it printed; NULL if it did not start */
    GError *start_error; /* why it did not start */
};
typedef struct pmb_subprocess PmbSubprocess;

/* Looks for argv[0] in $PATH, and gives it no input. Returns whether it exited with status 0. */
gboolean pmb_subprocess_run(struct pmb_subprocess *subprocess, const char *const *argv);
void pmb_subprocess_clear(struct pmb_subprocess *subprocess);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbSubprocess, pmb_subprocess_clear)
