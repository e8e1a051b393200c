/* What /proc says of processes that are not ours. Any of them may be gone at any moment. */
#pragma once

#include <glib.h>
#include <sys/types.h>

struct pmb_task {
    pid_t pid, tid;
};

/* A struct pmb_task for each thread of these processes and of their descendants, process by
 * process, but for our own. A process whose threads cannot be listed has its first. */
GArray *pmb_tasks_list(const GArray *pids);
/* Whether this Linux can list descendants. */
gboolean pmb_tasks_can_list_children(void);

/* True of a zombie too. */
gboolean pmb_task_has_ended(pid_t tid);

/* A process's CPU time in nanoseconds, as Linux splits it by timer ticks. */
struct pmb_ticks {
    pid_t pid;
    guint64 birth; /* which tells it from a later process with its id */
    double user, kernel;
};
gboolean pmb_ticks_read(struct pmb_ticks *ticks);

/* The text after "KEY:" in its status, or NULL. */
char *pmb_task_status(pid_t tid, const char *key);
