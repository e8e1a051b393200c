/* The processes that -p names. A pidfd for each tells of its exit, whoever gets its id next. */
#pragma once

#include "util/failure.h"

#include <sys/types.h>

struct pmb_targets {
    GArray *pids;     /* of pid_t, each once */
    GArray *pidfds;   /* of int */
    GPtrArray *names; /* as ps shows them */
};
typedef struct pmb_targets PmbTargets;

/* `lists` are as typed. Fails with the cause for a process that is not there, or is hidden. */
gboolean pmb_targets_open(struct pmb_targets *targets, GStrv lists, GError **error);
void pmb_targets_clear(struct pmb_targets *targets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbTargets, pmb_targets_clear)

gboolean pmb_targets_hold(const struct pmb_targets *targets, pid_t pid);
/* "nginx (PID 12), nginx (PID 15)" */
char *pmb_targets_describe(const struct pmb_targets *targets);
/* The same for those that have exited, after waiting that long for one to; NULL if none has. */
char *pmb_targets_exited(const struct pmb_targets *targets, int milliseconds);

/* Why Linux refuses us counters on this thread, though not on our own; and the remedy. */
char *pmb_explain_denial(pid_t tid);
