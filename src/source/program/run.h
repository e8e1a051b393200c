/* One start of a program. program.c starts it, and run.c sees it to its end. */
#pragma once

#include "perf/group_set.h"
#include "source/program/program_internal.h"
#include "source/program/window.h"

enum pmb_purpose {
    PMB_WARM_UP,
    PMB_HASH_OUTPUT, /* a warm-up too */
    PMB_COUNT_WHOLE,
    PMB_COUNT_REGIONS,
};

struct pmb_run {
    struct pmb_program *program;
    enum pmb_purpose purpose;
    size_t pass;
    int shm_fd;
    struct pmb_shm *shm; /* only for PMB_COUNT_REGIONS */
    struct pmb_child *child;
    struct pmb_child_exit outcome;
    struct pmb_group_set *group;
    struct pmb_reading *begin, *end;
    struct pmb_window window;
    double *totals;       /* a round's values, as read at its end */
    gboolean cut;         /* we ended it */
    gboolean interrupted; /* we did so for Ctrl-C, and it is to be recorded all the same */
};

/* Whether it needs counters. A warm-up may be all that Ctrl-C leaves. */
static inline gboolean pmb_run_counts(const struct pmb_run *run)
{
    return run->purpose == PMB_COUNT_WHOLE ||
           (run->purpose == PMB_WARM_UP && run->program->plan->alone);
}

/* Waits until it ends, or ends it when the plan's duration is over. */
gboolean pmb_run_wait(struct pmb_run *run, GError **error);
/* Adds what it showed to its program's round. */
void pmb_run_record(const struct pmb_run *run);
