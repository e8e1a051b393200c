/* Waits for the end of a window, and reads the counters at its intervals. */
#include "source/program/window.h"

#include "base/clock.h"
#include "process/orphans.h"
#include "source/program/program_internal.h"
#include "util/interrupt.h"

#include <math.h>
#include <poll.h>

/* Ctrl-C may go to another of our threads, and then does not end the wait. */
#define LONGEST_WAIT_NS 50000000

enum {
    COMMAND,
    ORPHANS,
    PROCESSES,
};

void pmb_window_read(const struct pmb_window *window, double *values)
{
    for (size_t i = 0; i < pmb_program_width(window->program); i++)
        values[i] = NAN;
    values[PMB_PROGRAM_TIME] = (double)(pmb_now_ns() - window->start);
    window->read(window->data, values);
}

static int64_t nanoseconds_or_never(double seconds)
{
    return seconds ? MAX(llround(seconds * 1e9), 1) : INT64_MAX;
}

/* Returns when the next is due. Intervals that we slept through become part of this one. */
static int64_t mark(const struct pmb_window *window)
{
    guint used = window->marks->len;
    size_t width = pmb_program_width(window->program);
    g_array_set_size(window->marks, used + width);
    pmb_window_read(window, &g_array_index(window->marks, double, used));
    pmb_series_show(window->program, window->marks);
    if (window->marks->len >= pmb_series_room(window->program) * width)
        return INT64_MAX;
    int64_t interval = nanoseconds_or_never(window->interval);
    return ((pmb_now_ns() - window->start) / interval + 1) * interval;
}

static enum pmb_window_end await_end(const struct pmb_window *window)
{
    size_t count = PROCESSES + window->pidfd_count;
    g_autofree struct pollfd *polled = g_new(struct pollfd, count);
    const struct pmb_child *command = window->command;
    polled[COMMAND] = (struct pollfd){command ? pmb_child_fd(command) : -1, POLLIN, 0};
    polled[ORPHANS] = (struct pollfd){command ? pmb_orphans_fd() : -1, POLLIN, 0};
    for (size_t i = 0; i < window->pidfd_count; i++)
        polled[PROCESSES + i] = (struct pollfd){window->pidfds[i], POLLIN, 0};

    int64_t duration = nanoseconds_or_never(window->duration);
    int64_t timeout = nanoseconds_or_never(window->timeout);
    int64_t due = nanoseconds_or_never(pmb_series_room(window->program) ? window->interval : 0);
    while (!pmb_interrupted()) {
        int64_t left = MIN(MIN(duration, timeout), due) - (pmb_now_ns() - window->start);
        const struct timespec wait = {.tv_nsec = CLAMP(left, 0, LONGEST_WAIT_NS)};
        if (ppoll(polled, count, &wait, NULL) < 0)
            continue;
        int64_t now = pmb_now_ns() - window->start;
        for (size_t i = PROCESSES; i < count; i++)
            if (polled[i].revents)
                return PMB_WINDOW_PROCESS_EXITED;
        if (polled[COMMAND].revents || (now >= timeout && timeout < duration))
            return PMB_WINDOW_COMMAND_DONE;
        if (now >= duration)
            return PMB_WINDOW_ELAPSED;
        if (polled[ORPHANS].revents)
            pmb_child_reap_orphans();
        if (now >= due)
            due = mark(window);
    }
    return PMB_WINDOW_INTERRUPTED;
}

enum pmb_window_end pmb_window_wait(const struct pmb_window *window)
{
    enum pmb_window_end end = await_end(window);
    if (window->marks->len && window->program->plan->show)
        window->program->plan->show(NULL);
    return end;
}
