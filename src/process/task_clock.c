/* perf's task-clock on another process. */
#include "process/task_clock.h"

#include <glib.h>
#include <math.h>

/* Before Linux 6.2, software and hardware events keep separate times, which drift a little. */
#define LEAST_COVER 0.95
#define COVER_SLACK_NS 200e3

static const struct pmb_event event = {
    .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}};
const struct pmb_counter pmb_task_clock = {&event, PMB_MODE_ALL};

struct pmb_group *pmb_task_clock_open(const struct pmb_group_options *options)
{
    return pmb_group_open(&pmb_task_clock, 1, options);
}

double pmb_task_clock_read(struct pmb_group *clock)
{
    if (!clock)
        return NAN;
    g_autofree struct pmb_reading *snapshot = g_malloc0(sizeof *snapshot + sizeof(uint64_t));
    pmb_group_end(clock, snapshot);
    return snapshot->failures ? NAN : (double)snapshot->values[0];
}

bool pmb_task_clock_covered(double cpu_time, uint64_t running)
{
    return (double)running >= cpu_time * LEAST_COVER - COVER_SLACK_NS;
}
