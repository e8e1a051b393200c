/* What starting a command and ending it share. */
#pragma once

#include "process/child.h"
#include "process/input.h"
#include "process/orphans.h"
#include "process/task_clock.h"

/* What the child leaves for us, in shared memory, before its exec. */
struct handover {
    struct timespec start;
    struct rusage usage;
    const char *failed_step;
    int failure;
};

struct pmb_child {
    struct pmb_launch launch; /* only its flags and numbers outlast pmb_child_hold */
    char *label;
    const char *privilege; /* that keeps its program from being counted, or NULL */
    pid_t pid;
    gboolean running, reaped; /* it is running from when nothing of ours holds it */
    int pidfd, gate;
    struct pmb_orphans orphans;
    struct pmb_input *input;
    struct pmb_drain *output, *errors; /* NULL where that stream goes elsewhere */
    struct handover *handover;
    struct pmb_group *clock; /* of all that it runs; NULL without perf_event */
    double clock_start, stolen_start;
    gboolean hardware; /* events are attached */
};

/* Both return FALSE: for the step that the child could not take, and for errno. */
gboolean pmb_child_fail_to_start(const struct pmb_child *child, GError **error);
gboolean pmb_child_fail_system(const struct pmb_child *child, GError **error);

/* From now on what it left is for this child alone to reap. */
struct pmb_orphans *pmb_child_take_orphans(struct pmb_child *child);
