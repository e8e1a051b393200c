/* Whether CPU time shows that counters missed part of a command. */
#include "process/usage.h"
#include "test.h"

static gboolean escaped(long user_seconds, long sleeps, double task_clock)
{
    const struct rusage total = {.ru_utime.tv_sec = user_seconds, .ru_nvcsw = sleeps};
    const struct pmb_usage_clues clues = {.own_time = (double)user_seconds * 1e9,
                                          .task_clock = task_clock};
    return pmb_usage_new(&total, &(struct rusage){0}, &clues).escaped_counters;
}

TEST(wake_ups_explain_a_short_task_clock)
{
    assert_false(escaped(2, 100000, 1.2e9));
}

TEST(time_that_they_cannot_explain_has_escaped)
{
    assert_true(escaped(2, 5, 1.2e9));
    assert_true(escaped(2, 100000, 0.1e9));
}
