/* Finds the processes that -p names, and says why one cannot be counted. */
#include "source/running/targets.h"

#include "process/pump.h"
#include "source/running/tasks.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REMEDY "; run pmubench with sudo, or with CAP_PERFMON"

/* The first of the real, effective and saved ids that is not `ours`; or else `ours`. */
static guint64 other_id(pid_t tid, const char *key, guint64 ours)
{
    g_autofree char *ids = pmb_task_status(tid, key);
    char *rest = ids;
    for (int i = 0; rest && i < 3; i++) {
        guint64 id = g_ascii_strtoull(rest, &rest, 10);
        if (id != ours)
            return id;
    }
    return ours;
}

/* perf_event_open makes the check of "Ptrace access mode checking" in ptrace(2). */
char *pmb_explain_denial(pid_t tid)
{
    g_autofree char *theirs = pmb_task_status(tid, "CapPrm");
    g_autofree char *ours = pmb_task_status(getpid(), "CapPrm");
    if (!theirs || !ours)
        return g_strdup("/proc hides it, as the mount option hidepid does with other users' "
                        "processes; run pmubench with sudo");
    guint64 user = other_id(tid, "Uid", getuid()), group = other_id(tid, "Gid", getgid());
    if (user != getuid())
        return g_strdup_printf("it belongs to another user (uid %" G_GUINT64_FORMAT ")" REMEDY,
                               user);
    if (group != getgid())
        return g_strdup_printf("it runs under another group (gid %" G_GUINT64_FORMAT ")" REMEDY,
                               group);
    if (g_ascii_strtoull(theirs, NULL, 16) & ~g_ascii_strtoull(ours, NULL, 16))
        return g_strdup("it has capabilities that pmubench lacks" REMEDY);
    /* Linux hands the files of such a process to root. */
    g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
    struct stat file;
    if (stat(path, &file) == 0 && file.st_uid != getuid())
        return g_strdup("it is not dumpable, as after a change of user or PR_SET_DUMPABLE" REMEDY);
    return g_strdup("a security module or a user namespace keeps it from pmubench; look in the "
                    "audit log");
}

static gboolean has_exited(int pidfd)
{
    return poll(&(struct pollfd){pidfd, POLLIN, 0}, 1, 0) > 0;
}

static gboolean refuse(pid_t pid, int number, GError **error)
{
    g_autofree char *process = pmb_task_status(pid, "Tgid");
    if (process && strtol(process, NULL, 10) != pid)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%d is a thread of process %s; -p %s counts all of its threads", pid,
                        process, process);
    if (number == ESRCH)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot count PID %d: no such process", pid);
    return pmb_fail(error, PMB_ERROR_MEASURE, "cannot watch PID %d: pidfd_open: %s", pid,
                    g_strerror(number));
}

static gboolean add_target(struct pmb_targets *targets, pid_t pid, GError **error)
{
    if (pid == getpid())
        return pmb_fail(error, PMB_ERROR_INPUT, "--pid: %d is pmubench itself", pid);
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return refuse(pid, errno, error);
    char *name = pmb_task_status(pid, "Name");
    g_array_append_val(targets->pids, pid);
    g_array_append_val(targets->pidfds, pidfd);
    g_ptr_array_add(targets->names, name);
    if (has_exited(pidfd))
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot count PID %d: it has exited%s", pid,
                        name ? ", and is a zombie that its parent has yet to reap" : "");
    g_autofree char *hidden = name ? NULL : pmb_explain_denial(pid);
    return !hidden || pmb_fail(error, PMB_ERROR_MEASURE, "cannot count PID %d: %s", pid, hidden);
}

gboolean pmb_targets_open(struct pmb_targets *targets, GStrv lists, GError **error)
{
    *targets = (struct pmb_targets){g_array_new(FALSE, FALSE, sizeof(pid_t)),
                                    g_array_new(FALSE, FALSE, sizeof(int)),
                                    g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *list = g_strjoinv(",", lists);
    g_auto(GStrv) words = pmb_split_list(list);
    if (!*words)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--pid: the list is empty; is the process running?");
    for (char **word = words; *word; word++) {
        int64_t pid;
        if (!pmb_parse_integer(*word, 1, G_MAXINT, &pid, NULL))
            return pmb_fail(
                error, PMB_ERROR_INPUT,
                "--pid: '%s' is not a process id; for a name, write -p \"$(pidof NAME)\"", *word);
        if (!pmb_targets_hold(targets, (pid_t)pid) && !add_target(targets, (pid_t)pid, error))
            return FALSE;
    }
    return TRUE;
}

void pmb_targets_clear(struct pmb_targets *targets)
{
    if (!targets->pids)
        return;
    pmb_close_all((const int *)(void *)targets->pidfds->data, targets->pidfds->len);
    g_array_unref(targets->pids);
    g_array_unref(targets->pidfds);
    g_ptr_array_unref(targets->names);
}

gboolean pmb_targets_hold(const struct pmb_targets *targets, pid_t pid)
{
    for (guint i = 0; i < targets->pids->len; i++)
        if (g_array_index(targets->pids, pid_t, i) == pid)
            return TRUE;
    return FALSE;
}

static char *describe(const struct pmb_targets *targets, gboolean only_exited)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < targets->pids->len; i++)
        if (!only_exited || has_exited(g_array_index(targets->pidfds, int, i)))
            g_string_append_printf(text, "%s%s (PID %d)", text->len ? ", " : "",
                                   (const char *)targets->names->pdata[i],
                                   g_array_index(targets->pids, pid_t, i));
    return g_string_free(text, text->len == 0);
}

char *pmb_targets_describe(const struct pmb_targets *targets)
{
    return describe(targets, FALSE);
}

char *pmb_targets_exited(const struct pmb_targets *targets, int milliseconds)
{
    g_autofree struct pollfd *polled = g_new(struct pollfd, targets->pidfds->len);
    for (guint i = 0; i < targets->pidfds->len; i++)
        polled[i] = (struct pollfd){g_array_index(targets->pidfds, int, i), POLLIN, 0};
    poll(polled, targets->pidfds->len, milliseconds);
    return describe(targets, TRUE);
}
