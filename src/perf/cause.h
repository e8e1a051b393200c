/* Says why perf_event_open refused, and what to do about it. */
#pragma once

#include "event/target.h"
#include "perf/group.h"

/* How the message of the cause "no-pmu" starts, before its remedy. */
#define PMB_NO_PMU "this machine has no PMU, so no hardware events"

/* Whether a cause's code stands for every event of a mode or more, and not for one event. */
bool pmb_cause_is_general(const char *code);

struct pmb_cause {
    const char *code; /* a row's reason code; NULL when there is nothing wrong */
    char message[400];
};

/* kernel.perf_event_paranoid, or PMB_NONE if it cannot be read. */
int64_t pmb_paranoid(void);

/* The target for CPU number `cpu`, as pmb_target_probe takes it, with `user_only` found out. */
struct pmb_target pmb_target_for_caller(const char *root, int cpu,
                                        const struct pmb_backend *backend);

/* Opens, runs and closes the one counter on the calling thread. `backend` is NULL for Linux. */
struct pmb_cause pmb_counter_try(const struct pmb_counter *counter,
                                 const struct pmb_backend *backend);

/* Explains the errno from opening `counter` alone, probing further where one errno has several
 * causes. */
struct pmb_cause pmb_cause_explain(const struct pmb_counter *counter, int number,
                                   const struct pmb_backend *backend);
