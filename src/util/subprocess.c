/* Runs a helper program and collects what it prints. */
#include "util/subprocess.h"

gboolean pmb_subprocess_run(struct pmb_subprocess *subprocess, const char *const *argv)
{
    int status = 0;
    return g_spawn_sync(subprocess->folder, (char **)argv, subprocess->environment,
                        G_SPAWN_SEARCH_PATH, NULL, NULL, &subprocess->out, &subprocess->err,
                        &status, &subprocess->start_error) &&
           status == 0;
}

void pmb_subprocess_clear(struct pmb_subprocess *subprocess)
{
    g_free(subprocess->out);
    g_free(subprocess->err);
    g_clear_error(&subprocess->start_error);
}
