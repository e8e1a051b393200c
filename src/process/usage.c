/* Turns getrusage's figures into a command's, and checks them against perf's task-clock. */
#include "process/usage.h"

#include "base/clock.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What the child may still touch, or Linux has yet to add up, at its exec. */
#define EXEC_KIB 128
#define LEAST_TICKS 50    /* that a split of CPU time may rest on */
#define LARGEST_BIAS 0.05 /* of the CPU time */
/* The two clocks stop at different points of a context switch. */
#define CLOCKS_DIFFER 0.02
#define SWITCH_NS 2000
/* How far ticks can put user time above the true CPU time. */
#define TICK_ERROR 0.25
#define TICK_SLACK 3
/* task-clock lacks part of each sleep and wake-up, which ticks may put down to user mode. In a VM,
 * that part can be 10 us. */
#define WAKE_UP_NS 20e3
/* Perf events may end before an exit has freed the process's memory and files. These are generous
 * bounds on that work: for each process, for each of its pages, and against the counted time. */
#define EXIT_NS 1e6
#define EXIT_PAGE_NS 1000
#define EXIT_LEAST_SHARE 0.5
#define EXIT_MOST_SHARE 2
#define EXIT_SLACK_NS 10e6

void pmb_rusage_add(struct rusage *sum, const struct rusage *more, int sign)
{
    sum->ru_utime.tv_sec += sign * more->ru_utime.tv_sec;
    sum->ru_utime.tv_usec += sign * more->ru_utime.tv_usec;
    sum->ru_stime.tv_sec += sign * more->ru_stime.tv_sec;
    sum->ru_stime.tv_usec += sign * more->ru_stime.tv_usec;
    sum->ru_minflt += sign * more->ru_minflt;
    sum->ru_majflt += sign * more->ru_majflt;
    sum->ru_nvcsw += sign * more->ru_nvcsw;
    sum->ru_nivcsw += sign * more->ru_nivcsw;
    sum->ru_maxrss = MAX(sum->ru_maxrss, more->ru_maxrss);
}

static double nanoseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

gboolean pmb_ignores_signal(pid_t pid, int number)
{
    static const char key[] = "\nSigIgn:";
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
    const char *line = g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, key) : NULL;
    guint64 ignored = line ? g_ascii_strtoull(line + strlen(key), NULL, 16) : 0;
    return (ignored >> (number - 1) & 1) != 0;
}

struct pmb_usage_clues pmb_usage_inspect(pid_t pid)
{
    clockid_t clock;
    return (struct pmb_usage_clues){
        .own_time = clock_getcpuclockid(pid, &clock) == 0 ? (double)pmb_clock_ns(clock) : 0,
        .ignores_children = pmb_ignores_signal(pid, SIGCHLD)};
}

/* See proc_stat(5): irq, softirq and steal are the sixth to eighth numbers. */
double pmb_stolen_time(void)
{
    char line[256] = "";
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file) ? line + strlen("cpu") : line;
    fclose(file);
    guint64 ticks = 0;
    for (int column = 1; column <= 8; column++) {
        guint64 value = g_ascii_strtoull(rest, &rest, 10);
        ticks += column >= 6 ? value : 0;
    }
    return (double)ticks * 1e9 / (double)sysconf(_SC_CLK_TCK);
}

static double unreaped_time(const struct pmb_usage *usage, const struct pmb_usage_clues *clues)
{
    if (isnan(clues->task_clock))
        return clues->ignores_children ? INFINITY : 0;
    double switches = (double)(usage->rusage.ru_nvcsw + usage->rusage.ru_nivcsw);
    double explained = usage->cpu_time * (1 + CLOCKS_DIFFER) + switches * SWITCH_NS;
    return fmax(clues->task_clock - explained - (clues->ignores_children ? 0 : clues->stolen), 0);
}

/* The most CPU time that task-clock can lack although it followed every process. */
static double exit_time(const struct rusage *total, double task_clock)
{
    double pages = (double)total->ru_maxrss * 1024 / (double)sysconf(_SC_PAGESIZE);
    double exits = (double)total->ru_nvcsw * (EXIT_NS + pages * EXIT_PAGE_NS);
    return CLAMP(exits, task_clock * EXIT_LEAST_SHARE, task_clock * EXIT_MOST_SHARE) +
           EXIT_SLACK_NS;
}

/* Linux splits a process's CPU time by the modes that its timer ticks fell in, and counts one that
 * met no tick as all user time. So each child may put a tick's worth on the wrong side; there are
 * no more children than voluntary switches, since an exit is one. */
struct pmb_usage pmb_usage_new(const struct rusage *total, const struct rusage *launcher,
                               const struct pmb_usage_clues *clues)
{
    struct pmb_usage usage = {.rusage = *total};
    pmb_rusage_add(&usage.rusage, launcher, -1);
    if (total->ru_maxrss <= launcher->ru_maxrss + EXEC_KIB)
        usage.rusage.ru_maxrss = 0;

    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    double tick = (double)resolution.tv_nsec;
    double user = nanoseconds(usage.rusage.ru_utime), kernel = nanoseconds(usage.rusage.ru_stime);
    double all = usage.cpu_time = user + kernel;
    double bias = CLAMP(all - clues->own_time, 0, (double)usage.rusage.ru_nvcsw * tick);
    usage.kernel_time = all >= LEAST_TICKS * tick && bias <= LARGEST_BIAS * all ? kernel : NAN;
    usage.unreaped = unreaped_time(&usage, clues);
    double slack = TICK_SLACK * tick + (double)usage.rusage.ru_nvcsw * WAKE_UP_NS;
    usage.escaped_counters = user - bias - slack > clues->task_clock * (1 + TICK_ERROR) ||
                             all > clues->task_clock + exit_time(total, clues->task_clock);
    return usage;
}
