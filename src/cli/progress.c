/* What the user sees of an experiment under way. */
#include "cli/cli.h"

#include <unistd.h>

enum {
    BAR_CELLS = 30,
    REDRAW_MICROSECONDS = 100000
};

/* Shows a bar, if standard error is a terminal and the work has lasted a second. */
static void show_progress(double done)
{
    static gint64 started, drawn;
    gint64 now = g_get_monotonic_time();
    if (done >= 1) {
        if (drawn)
            fputs("\r\033[K", stderr);
        started = drawn = 0;
        return;
    }
    if (!started)
        started = now;
    if (now - started < G_USEC_PER_SEC || now - drawn < REDRAW_MICROSECONDS ||
        !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;

    drawn = now;
    g_autoptr(GString) line = g_string_new("\r[");
    for (int i = 0; i < BAR_CELLS; i++)
        g_string_append_c(line, i < (int)(done * BAR_CELLS) ? '#' : '.');
    g_string_append_printf(line, "] %2d%%", (int)(done * 100));
    if (done > 0.02)
        g_string_append_printf(line, ", about %.0f s left",
                               (double)(now - started) / G_USEC_PER_SEC * (1 - done) / done + 0.5);
    fprintf(stderr, "%s\033[K", line->str);
}

static void show_warning(const char *text)
{
    fputs(text, stderr);
}

const struct pmb_observer pmb_cli_observer = {show_progress, show_warning};
