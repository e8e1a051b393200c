/* What the user sees on standard error: messages, and the progress of an experiment. */
#include "cli/cli.h"
#include "report/rows/text.h"

#include <unistd.h>

enum {
    BAR_CELLS = 30,
    REDRAW_MICROSECONDS = 100000
};

static char *step; /* of a suite; it goes before the bar */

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
    g_autoptr(GString) line = g_string_new("\r");
    g_string_append_printf(line, "%s%s[", step ? step : "", step ? " " : "");
    for (int i = 0; i < BAR_CELLS; i++)
        g_string_append_c(line, i < (int)(done * BAR_CELLS) ? '#' : '.');
    g_string_append_printf(line, "] %2d%%", (int)(done * 100));
    if (done > 0.02)
        g_string_append_printf(line, ", about %.0f s left",
                               (double)(now - started) / G_USEC_PER_SEC * (1 - done) / done + 0.5);
    fprintf(stderr, "%s\033[K", line->str);
}

void pmb_cli_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (const char *rest = text; *rest;) {
        size_t length = strcspn(rest, "\n\t"), blanks = strspn(rest + length, "\n\t");
        g_autofree char *part = g_strndup(rest, length), *clean = pmb_text_clean(part);
        g_string_append(shown, clean);
        g_string_append_len(shown, rest + length, (gssize)blanks);
        rest += length + blanks;
    }
    fputs(shown->str, stderr);
}

static void show_warning(const char *text)
{
    pmb_cli_say("%s", text);
}

/* The bar, or whatever comes next, takes its place. */
static void show_step(const char *text)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    fputs("\r\033[K", stderr);
    g_free(step);
    step = text ? pmb_text_clean(text) : NULL;
    if (step)
        fputs(step, stderr);
}

const struct pmb_observer pmb_cli_observer = {show_progress, show_warning, show_step};
