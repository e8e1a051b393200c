/* A window: a stretch of counting that a duration, Ctrl-C or the end of a process closes. On the
 * way, the counts so far are read at every interval. */
#pragma once

#include "source/program/program.h"

enum pmb_window_end {
    PMB_WINDOW_COMMAND_DONE, /* or past its timeout; pmb_child_wait tells which */
    PMB_WINDOW_ELAPSED,
    PMB_WINDOW_PROCESS_EXITED,
    PMB_WINDOW_INTERRUPTED,
};

/* What does not apply is left zero. */
struct pmb_window {
    int64_t start;                      /* by pmb_now_ns */
    double duration, interval, timeout; /* seconds */
    const struct pmb_child *command;
    const int *pidfds; /* of processes, the first of which to exit closes it */
    size_t pidfd_count;

    /* Sets those of a round's values that it has, to the counts since the start. */
    void (*read)(void *data, double *values);
    void *data;
    const struct pmb_program *program; /* whose values and series they are */
    GArray *marks; /* of double: gets a round's values at the end of each interval but the last */
};

enum pmb_window_end pmb_window_wait(const struct pmb_window *window);

/* Fills `values` as for a mark: the time and the counts so far, and NaN elsewhere. */
void pmb_window_read(const struct pmb_window *window, double *values);
