/* perf's task-clock on another process: the CPU time of just the threads that its counters follow.
 * Times are nanoseconds. */
#pragma once

#include "perf/group.h"

extern const struct pmb_counter pmb_task_clock;

/* NULL with errno on failure. */
struct pmb_group *pmb_task_clock_open(const struct pmb_group_options *options);
/* NaN if `clock` is NULL or gives nothing. */
double pmb_task_clock_read(struct pmb_group *clock);

/* Whether hardware events that ran for this long saw all of that CPU time. Their own time enabled
 * cannot tell: Linux may leave out what a thread missed before it ended, as on a kind of core that
 * the event's PMU does not cover. */
bool pmb_task_clock_covered(double cpu_time, uint64_t running);
