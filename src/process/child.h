/* A command that is started, held just before its exec so that counters or a sampler can be
 * attached, then released and waited for. No shell is involved, and nothing that it prints reaches
 * our standard output. Call pmb_interrupt_catch first, so that Ctrl-C takes it down with us. */
#pragma once

#include "perf/group.h"
#include "process/drain.h"
#include "process/usage.h"
#include "util/failure.h"

/* All but `argv` may be left zero. */
struct pmb_launch {
    char *const *argv;    /* argv[0] is looked up in $PATH unless it has a slash */
    char *const *envp;    /* NULL for our own environment */
    const char *folder;   /* to run in; NULL for ours */
    const char *label;    /* what errors call it; argv[0] if NULL */
    const char *input;    /* the file on its standard input; NULL for ours, see input.h */
    gboolean show_output; /* on our standard error; otherwise only a failure quotes the end of it */
    gboolean null_output; /* its standard output is /dev/null, and not a pipe */
    gboolean hash_output; /* all of it, at a cost to the command */
    gboolean pinned;      /* to `cpu` */
    int cpu;
    double timeout;        /* seconds; 0 for none */
    gboolean may_fail;     /* an exit status other than 0 is no error, though a signal still is */
    gboolean may_linger;   /* processes that outlive it are ended at once, and are no error */
    gboolean helper;       /* it is not measured, and processes that outlive it are left alone */
    gboolean stop_at_exec; /* pmb_child_release leaves it in a ptrace stop, for pmb_child_resume */
};

struct pmb_child_exit {
    int exit_status;
    double elapsed; /* nanoseconds from exec to the exit of its last process */
    struct pmb_usage usage;
    struct pmb_digest output; /* all zeros unless that went to our pipe */
    gboolean lingered;        /* it left processes running, which were ended */
    gboolean awaited_input;   /* its time may include that of whatever writes our standard input */
};

struct pmb_child;
typedef struct pmb_child PmbChild;

/* Forks, and holds the child. A program that is not there is a PMB_ERROR_MEASURE. */
struct pmb_child *pmb_child_hold(const struct pmb_launch *launch, GError **error);
pid_t pmb_child_pid(const struct pmb_child *child);

/* For a caller that attaches perf events. Fails if they would not outlast the exec, as with a
 * set-user-ID program. */
gboolean pmb_child_expect_events(struct pmb_child *child, gboolean hardware, GError **error);
/* After its end: whether hardware events that ran for this many nanoseconds saw all of it. */
gboolean pmb_child_covered(const struct pmb_child *child, uint64_t running);
/* The CPU time so far of all that it runs, in nanoseconds; NaN without perf_event. */
double pmb_child_task_clock(const struct pmb_child *child);

/* Lets it exec. An exec that fails is reported by pmb_child_wait, or here with `stop_at_exec`. */
gboolean pmb_child_release(struct pmb_child *child, GError **error);
/* After `stop_at_exec`: runs one instruction. Fails with errno. */
gboolean pmb_child_step(struct pmb_child *child);
/* After `stop_at_exec`: lets it run untraced, and starts its clock and its usage afresh. */
gboolean pmb_child_resume(struct pmb_child *child, GError **error);

/* Polls as readable once it has ended, for a caller that has other work until then. Such a caller
 * goes on to pmb_child_wait as soon as that happens or pmb_interrupted() is true, and calls
 * pmb_child_reap_orphans whenever it wakes. */
int pmb_child_fd(const struct pmb_child *child);
void pmb_child_reap_orphans(void);

/* Waits for its end. An exit status other than 0, a signal, a timeout and an interrupt are errors
 * that name the command. Without an `outcome` to tell of them, so are processes left running. */
gboolean pmb_child_wait(struct pmb_child *child, struct pmb_child_exit *outcome, GError **error);

/* In place of that, or after an interrupt of it: sends all of its processes SIGTERM, and later
 * SIGKILL. How they end is no error. The usage includes their ending, but the time does not. */
void pmb_child_stop(struct pmb_child *child, struct pmb_child_exit *outcome);

/* What to tell the user of a command that left processes running. */
char *pmb_child_explain_lingering(const char *label);

/* Ends it, and all that it started, if it has not been waited for. */
void pmb_child_free(struct pmb_child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbChild, pmb_child_free)

/* Hold, release, wait and free in one. */
gboolean pmb_child_run(const struct pmb_launch *launch, struct pmb_child_exit *outcome,
                       GError **error);
