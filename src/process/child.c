/* Starts commands, waits for them, and kills any processes that they leave behind. */
#include "process/child.h"

#include "base/clock.h"
#include "process/reset_maxrss.h"
#include "util/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LAST_WORDS 600 /* bytes of standard error that a failure quotes */
#define POLL_MS 250
/* What the child may still touch, or Linux has yet to add up, at its exec. */
#define EXEC_KIB 128
#define LEAST_TICKS 50    /* that a split of CPU time may rest on */
#define LARGEST_BIAS 0.05 /* of the CPU time */
/* Before Linux 6.2, software and hardware events keep separate times, which drift a little. */
#define LEAST_COVER 0.95
#define COVER_SLACK_NS 200e3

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
    gboolean reaped;
    int pidfd, gate, errors;
    struct handover *handover;
    struct pmb_group *clock; /* of all that it runs, beside hardware events */
};

static const struct pmb_event task_clock = {
    .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}};
const struct pmb_counter pmb_task_clock = {&task_clock, PMB_MODE_ALL};

static int live_children;

static double nanoseconds_since(const struct timespec *start)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - start->tv_sec) * 1e9 + (double)(now.tv_nsec - start->tv_nsec);
}

static char *find_program(const char *name, GError **error)
{
    gboolean is_path = strchr(name, '/') != NULL;
    char *path = is_path ? g_strdup(name) : g_find_program_in_path(name);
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
G_NORETURN static void become_command(const struct pmb_child *child, const char *path, int input,
                                      int gate)
{
    const struct pmb_launch *launch = &child->launch;
    struct handover *handover = child->handover;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    int output = launch->show_output ? STDERR_FILENO : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        (!launch->show_output && dup2(child->errors, STDERR_FILENO) < 0))
        give_up(handover, "redirect");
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

static gboolean fail_to_start(const struct pmb_child *child, GError **error)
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

static gboolean fail_system(const struct pmb_child *child, GError **error)
{
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot start '%s': %s", child->label, g_strerror(errno));
    return FALSE;
}

static gboolean fork_held(struct pmb_child *child, const char *path, int input, GError **error)
{
    int ends[2];
    void *shared = mmap(NULL, sizeof(struct handover), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (shared == MAP_FAILED)
        return fail_system(child, error);
    child->handover = shared;
    child->errors = memfd_create("stderr", MFD_CLOEXEC);
    if (child->errors < 0 || fcntl(child->errors, F_SETFL, O_APPEND) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_system(child, error);
    child->gate = ends[0];

    /* Orphans come to us, so that even those that left the session can be found and ended. An
     * inherited SIG_IGN would have the OS discard exit statuses. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    child->pid = fork();
    if (child->pid == 0)
        become_command(child, path, input, ends[1]);
    close(ends[1]);
    if (child->pid < 0)
        return fail_system(child, error);
    live_children++;
    child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    if (child->pidfd < 0)
        return fail_system(child, error);

    char byte;
    if (TEMP_FAILURE_RETRY(read(child->gate, &byte, 1)) == 1)
        return TRUE;
    return pmb_child_wait(child, NULL, error) && fail_system(child, error);
}

struct pmb_child *pmb_child_hold(const struct pmb_launch *launch, GError **error)
{
    g_autofree char *path = find_program(launch->argv[0], error);
    if (!path)
        return NULL;
    const char *input_path = launch->input ? launch->input : "/dev/null";
    int input = open(input_path, O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        pmb_fail(error, PMB_ERROR_INPUT, "cannot read %s: %s", input_path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(PmbChild) child = g_new(struct pmb_child, 1);
    *child = (struct pmb_child){.launch = *launch, .pidfd = -1, .gate = -1, .errors = -1};
    child->label = g_strdup(launch->label ? launch->label : launch->argv[0]);
    child->privilege = privilege_of(path);
    gboolean held = fork_held(child, path, input, error);
    close(input);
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
    if (hardware)
        child->clock =
            pmb_group_open(&pmb_task_clock, 1, &(struct pmb_group_options){.pid = child->pid});
    return !hardware || child->clock || fail_system(child, error);
}

gboolean pmb_child_covered(const struct pmb_child *child, uint64_t running)
{
    if (!child->clock)
        return TRUE;
    g_autofree struct pmb_reading *snapshot = g_malloc0(sizeof *snapshot + sizeof(uint64_t));
    pmb_group_end(child->clock, snapshot);
    return (double)running >= (double)snapshot->values[0] * LEAST_COVER - COVER_SLACK_NS;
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
        return fail_system(child, error);
    if (!child->launch.stop_at_exec || await_trap(child))
        return TRUE;
    return child->handover->failed_step ? fail_to_start(child, error) : fail_system(child, error);
}

gboolean pmb_child_step(struct pmb_child *child)
{
    return ptrace(PTRACE_SINGLESTEP, child->pid, NULL, NULL) == 0 && await_trap(child);
}

gboolean pmb_child_resume(struct pmb_child *child, GError **error)
{
    clock_gettime(CLOCK_MONOTONIC, &child->handover->start);
    return ptrace(PTRACE_DETACH, child->pid, NULL, NULL) == 0 || fail_system(child, error);
}

/* Kills what is left of the command's process group, and says whether anything was. */
static gboolean end_group(pid_t group)
{
    while (waitpid(-group, NULL, WNOHANG) > 0)
        continue;
    if (kill(-group, SIGKILL) < 0)
        return FALSE;
    while (TEMP_FAILURE_RETRY(waitpid(-group, NULL, 0)) > 0)
        continue;
    return TRUE;
}

/* Kills every child that we have, and theirs as they are reparented to us. */
static void end_orphans(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    for (gboolean killed = TRUE; killed;) {
        g_autofree char *list = NULL;
        if (!g_file_get_contents(path, &list, NULL, NULL))
            return;
        killed = FALSE;
        char *rest = list;
        for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
            if (kill(pid, SIGKILL) == 0 && TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0)) == pid)
                killed = TRUE;
    }
}

/* Gives back the memory of all but the end of its standard error, and says where that begins. */
static off_t trim_errors(const struct pmb_child *child)
{
    off_t start = lseek(child->errors, 0, SEEK_END) - LAST_WORDS;
    if (start <= 0)
        return 0;
    fallocate(child->errors, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
    return start;
}

static char *last_words(const struct pmb_child *child)
{
    char bytes[LAST_WORDS + 1] = "";
    off_t start = trim_errors(child);
    if (pread(child->errors, bytes, LAST_WORDS, start) <= 0)
        return g_strdup("");
    const char *line_end = strchr(g_strchomp(bytes), '\n');
    g_autofree char *text = g_utf8_make_valid(start && line_end ? line_end + 1 : bytes, -1);
    GString *quoted = g_string_new(*text ? "; it said:\n    " : "");
    for (const char *c = text; *c; c++)
        if (*c == '\n')
            g_string_append(quoted, "\n    ");
        else
            g_string_append_c(quoted, g_ascii_iscntrl(*c) ? ' ' : *c);
    return g_string_free(quoted, FALSE);
}

static gboolean await_end(const struct pmb_child *child, GError **error)
{
    struct pollfd end = {.fd = child->pidfd, .events = POLLIN};
    double timeout = child->launch.timeout;
    while (!pmb_interrupted()) {
        double left = timeout * 1e3 - nanoseconds_since(&child->handover->start) / 1e6;
        if (poll(&end, 1, timeout ? (int)CLAMP(left + 1, 0, POLL_MS) : POLL_MS) > 0)
            return TRUE;
        if (timeout && left <= 0)
            return pmb_fail(error, PMB_ERROR_MEASURE,
                            "'%s' was still running after %g s, and was killed; see --timeout",
                            child->label, timeout);
        trim_errors(child);
    }
    return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
}

static gboolean check_status(const struct pmb_child *child, int status, GError **error)
{
    if (child->handover->failed_step)
        return fail_to_start(child, error);
    if (WIFEXITED(status) && (WEXITSTATUS(status) == 0 || child->launch.may_fail))
        return TRUE;
    g_autofree char *words = last_words(child);
    if (WIFEXITED(status))
        return pmb_fail(error, PMB_ERROR_MEASURE, "'%s' failed with exit status %d%s", child->label,
                        WEXITSTATUS(status), words);
    return pmb_fail(error, PMB_ERROR_MEASURE, "'%s' was killed by signal %d (%s)%s", child->label,
                    WTERMSIG(status), g_strsignal(WTERMSIG(status)), words);
}

static void subtract_usage(struct rusage *usage, const struct rusage *before)
{
    timersub(&usage->ru_utime, &before->ru_utime, &usage->ru_utime);
    timersub(&usage->ru_stime, &before->ru_stime, &usage->ru_stime);
    usage->ru_minflt -= before->ru_minflt;
    usage->ru_majflt -= before->ru_majflt;
    usage->ru_nvcsw -= before->ru_nvcsw;
    usage->ru_nivcsw -= before->ru_nivcsw;
    if (usage->ru_maxrss <= before->ru_maxrss + EXEC_KIB)
        usage->ru_maxrss = 0;
}

static double nanoseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

/* Without its children's. It can be read until the process is reaped. */
static double own_cpu_time(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? (double)pmb_clock_ns(clock) : 0;
}

/* Linux splits a process's CPU time by the modes that its timer ticks fell in, and counts one that
 * met no tick as all user time. So each child may put a tick's worth on the wrong side; there are
 * no more children than voluntary switches, since an exit is one. */
static void split_cpu_time(struct pmb_child_exit *outcome, double own)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    double tick = (double)resolution.tv_nsec, kernel = nanoseconds(outcome->usage.ru_stime);
    double all = outcome->cpu_time = nanoseconds(outcome->usage.ru_utime) + kernel;
    double bias = MIN(all - own, (double)outcome->usage.ru_nvcsw * tick);
    outcome->kernel_time = all >= LEAST_TICKS * tick && bias <= LARGEST_BIAS * all ? kernel : NAN;
}

gboolean pmb_child_wait(struct pmb_child *child, struct pmb_child_exit *outcome, GError **error)
{
    if (!await_end(child, error))
        return FALSE;
    struct pmb_child_exit end = {.elapsed = nanoseconds_since(&child->handover->start)};
    double own = own_cpu_time(child->pid);
    int status;
    if (TEMP_FAILURE_RETRY(wait4(child->pid, &status, 0, &end.usage)) < 0)
        return fail_system(child, error);
    child->reaped = TRUE;
    end.lingered = !child->launch.may_linger && end_group(child->pid);
    end.exit_status = WEXITSTATUS(status);
    subtract_usage(&end.usage, &child->handover->usage);
    split_cpu_time(&end, own);
    if (outcome)
        *outcome = end;
    return check_status(child, status, error);
}

void pmb_child_free(struct pmb_child *child)
{
    if (!child)
        return;
    if (child->pid > 0) {
        if (!child->reaped) {
            kill(child->pid, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
            end_group(child->pid);
        }
        if (--live_children == 0 && (pmb_interrupted() || !child->reaped))
            end_orphans();
    }
    const int fds[] = {child->pidfd, child->gate, child->errors};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (child->handover)
        munmap(child->handover, sizeof *child->handover);
    pmb_group_close(child->clock);
    g_free(child->label);
    g_free(child);
}

gboolean pmb_child_run(const struct pmb_launch *launch, struct pmb_child_exit *outcome,
                       GError **error)
{
    g_autoptr(PmbChild) child = pmb_child_hold(launch, error);
    return child && pmb_child_release(child, error) && pmb_child_wait(child, outcome, error);
}
