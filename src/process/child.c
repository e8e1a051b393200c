/* Starts commands. child_end.c has the rest of their lives. */
#include "process/child_internal.h"
#include "process/reset_maxrss.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static GPtrArray *unreaped; /* the `orphans` of each command that is not yet reaped */

static char *find_program(const char *name, const char *folder, GError **error)
{
    gboolean is_path = strchr(name, '/') != NULL;
    char *path = !is_path                 ? g_find_program_in_path(name)
                 : folder && *name != '/' ? g_build_filename(folder, name, NULL)
                                          : g_strdup(name);
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    g_free(path);
    const char *hint = "";
    if (strpbrk(name, " |&;<>$*="))
        hint = "; no shell reads the command, so give the program and each argument as a word of "
               "its own, or add --shell";
    else if (!is_path && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        hint = "; put ./ before it to run the one in this folder";
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot run '%s': %s%s", name,
             is_path ? "no such file" : "command not found in $PATH", hint);
    return NULL;
}

/* What makes an exec of this file leave the process not dumpable; see PR_SET_DUMPABLE in prctl(2).
 * Linux then takes every perf event off it, and they read as a valid count of 0. */
static const char *privilege_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != geteuid())
        return "is set-user-ID";
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getegid())
        return "is set-group-ID";
    if (geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return access(path, R_OK) != 0 ? "is not readable" : NULL;
}

G_NORETURN static void give_up(struct handover *handover, const char *step)
{
    handover->failure = errno;
    handover->failed_step = step;
    _exit(127);
}

/* The forked side. A session of its own lets one signal reach all that it starts, and makes a
 * prompt on /dev/tty fail rather than hang. */
G_NORETURN static void become_command(const struct pmb_child *child, const char *path, int gate)
{
    const struct pmb_launch *launch = &child->launch;
    struct handover *handover = child->handover;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGQUIT, SIG_DFL); /* so that only its own background jobs ignore it */
    int output = child->output         ? pmb_drain_fd(child->output)
                 : launch->null_output ? open("/dev/null", O_WRONLY | O_CLOEXEC)
                                       : STDERR_FILENO;
    if (dup2(pmb_input_fd(child->input), STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        (child->errors && dup2(pmb_drain_fd(child->errors), STDERR_FILENO) < 0))
        give_up(handover, "redirect");
    if (launch->folder && chdir(launch->folder) < 0)
        give_up(handover, "enter the folder of");
    if (launch->pinned) {
        size_t size = CPU_ALLOC_SIZE(launch->cpu + 1);
        cpu_set_t *set = g_alloca(size);
        CPU_ZERO_S(size, set);
        CPU_SET_S(launch->cpu, size, set);
        if (sched_setaffinity(0, size, set) < 0)
            give_up(handover, "pin");
    }
    if (launch->stop_at_exec && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        give_up(handover, "trace");

    char byte = 0;
    close(child->gate);
    pmb_reset_maxrss();
    if (syscall(SYS_write, gate, &byte, 1) != 1 || syscall(SYS_read, gate, &byte, 1) != 1)
        _exit(127);
    syscall(SYS_getrusage, RUSAGE_SELF, &handover->usage);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &handover->start);
    syscall(SYS_execve, path, launch->argv, launch->envp ? launch->envp : environ);
    give_up(handover, "run");
}

gboolean pmb_child_fail_to_start(const struct pmb_child *child, GError **error)
{
    int number = child->handover->failure;
    const char *hint = "";
    if (number == ENOEXEC)
        hint = " (a script needs a #! line; a program must be built for this machine)";
    else if (number == ENOENT)
        hint = " (the interpreter or loader that it names is missing)";
    return pmb_fail(error, PMB_ERROR_MEASURE, "cannot %s '%s': %s%s", child->handover->failed_step,
                    child->label, g_strerror(number), hint);
}

gboolean pmb_child_fail_system(const struct pmb_child *child, GError **error)
{
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot start '%s': %s", child->label, g_strerror(errno));
    return FALSE;
}

static gboolean open_drains(struct pmb_child *child)
{
    const struct pmb_launch *launch = &child->launch;
    return launch->show_output ||
           ((child->errors = pmb_drain_new(FALSE)) &&
            (launch->null_output || (child->output = pmb_drain_new(launch->hash_output))));
}

/* Does all that is left before it can run. */
static gboolean attend(struct pmb_child *child)
{
    if (!child->launch.helper && !child->privilege)
        child->clock = pmb_task_clock_open(&(struct pmb_group_options){.pid = child->pid});
    child->stolen_start = pmb_stolen_time();
    return pmb_input_start(child->input) && (!child->output || pmb_drain_start(child->output)) &&
           (!child->errors || pmb_drain_start(child->errors));
}

static gboolean fork_held(struct pmb_child *child, const char *path, GError **error)
{
    int ends[2];
    void *shared = mmap(NULL, sizeof(struct handover), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (shared == MAP_FAILED)
        return pmb_child_fail_system(child, error);
    child->handover = shared;
    if (!open_drains(child) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return pmb_child_fail_system(child, error);
    child->gate = ends[0];

    if (!unreaped)
        unreaped = g_ptr_array_new();
    if (unreaped->len == 0 && !pmb_orphans_expect(!child->launch.helper)) {
        pmb_child_fail_system(child, error);
        close(ends[1]);
        return FALSE;
    }
    child->pid = fork();
    if (child->pid == 0)
        become_command(child, path, ends[1]);
    close(ends[1]);
    if (child->pid < 0)
        return pmb_child_fail_system(child, error);
    child->orphans.session = child->pid;
    g_ptr_array_add(unreaped, &child->orphans);
    child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    if (child->pidfd < 0)
        return pmb_child_fail_system(child, error);

    char byte;
    if (TEMP_FAILURE_RETRY(read(child->gate, &byte, 1)) == 1)
        return attend(child) || pmb_child_fail_system(child, error);
    return pmb_child_wait(child, NULL, error) && pmb_child_fail_system(child, error);
}

struct pmb_child *pmb_child_hold(const struct pmb_launch *launch, GError **error)
{
    g_autofree char *path = find_program(launch->argv[0], launch->folder, error);
    if (!path)
        return NULL;
    g_autoptr(PmbChild) child = g_new(struct pmb_child, 1);
    *child = (struct pmb_child){.launch = *launch, .pidfd = -1, .gate = -1};
    child->label = g_strdup(launch->label ? launch->label : launch->argv[0]);
    child->privilege = privilege_of(path);
    child->input = pmb_input_open(launch->input, error);
    gboolean held = child->input && fork_held(child, path, error);
    return held ? g_steal_pointer(&child) : NULL;
}

pid_t pmb_child_pid(const struct pmb_child *child)
{
    return child->pid;
}

gboolean pmb_child_expect_events(struct pmb_child *child, gboolean hardware, GError **error)
{
    if (child->privilege)
        return pmb_fail(
            error, PMB_ERROR_MEASURE,
            "Linux counts no events in '%s', as its program %s; measure a plain copy of it",
            child->label, child->privilege);
    child->hardware = hardware;
    return !hardware || child->clock ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot attach task-clock to '%s'; see 'ulimit -n'",
                    child->label);
}

double pmb_child_task_clock(const struct pmb_child *child)
{
    return pmb_task_clock_read(child->clock) - child->clock_start;
}

gboolean pmb_child_covered(const struct pmb_child *child, uint64_t running)
{
    return !child->hardware || pmb_task_clock_covered(pmb_task_clock_read(child->clock), running);
}

int pmb_child_fd(const struct pmb_child *child)
{
    return child->pidfd;
}

/* Waits for a traced child's next trap, and takes its usage so far as not the program's. Any other
 * outcome is left to be waited for. */
static gboolean await_trap(struct pmb_child *child)
{
    siginfo_t info = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, child->pid, &info, WEXITED | WSTOPPED | WNOWAIT));
    errno = ESRCH;
    if (info.si_code != CLD_TRAPPED || info.si_status != SIGTRAP)
        return FALSE;
    long floor = child->handover->usage.ru_maxrss;
    wait4(child->pid, NULL, 0, &child->handover->usage);
    child->handover->usage.ru_maxrss = floor;
    return TRUE;
}

gboolean pmb_child_release(struct pmb_child *child, GError **error)
{
    /* The child sets this again; until then it keeps a timeout from firing. */
    clock_gettime(CLOCK_MONOTONIC, &child->handover->start);
    if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1)
        return pmb_child_fail_system(child, error);
    child->running = !child->launch.stop_at_exec;
    if (child->running || await_trap(child))
        return TRUE;
    return child->handover->failed_step ? pmb_child_fail_to_start(child, error)
                                        : pmb_child_fail_system(child, error);
}

gboolean pmb_child_step(struct pmb_child *child)
{
    return ptrace(PTRACE_SINGLESTEP, child->pid, NULL, NULL) == 0 && await_trap(child);
}

gboolean pmb_child_resume(struct pmb_child *child, GError **error)
{
    child->clock_start = pmb_task_clock_read(child->clock);
    child->running = TRUE;
    clock_gettime(CLOCK_MONOTONIC, &child->handover->start);
    return ptrace(PTRACE_DETACH, child->pid, NULL, NULL) == 0 ||
           pmb_child_fail_system(child, error);
}

void pmb_child_reap_orphans(void)
{
    pmb_orphans_reap((struct pmb_orphans *const *)unreaped->pdata, unreaped->len);
}

struct pmb_orphans *pmb_child_take_orphans(struct pmb_child *child)
{
    g_ptr_array_remove(unreaped, &child->orphans);
    child->orphans.alone = unreaped->len == 0;
    return &child->orphans;
}

gboolean pmb_child_run(const struct pmb_launch *launch, struct pmb_child_exit *outcome,
                       GError **error)
{
    g_autoptr(PmbChild) child = pmb_child_hold(launch, error);
    return child && pmb_child_release(child, error) && pmb_child_wait(child, outcome, error);
}
