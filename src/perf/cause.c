/* Says why perf_event_open refused, and what to do about it. */
#include "perf/cause.h"

#include "base/macros.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define LOWER_PARANOID "run: sudo sysctl kernel.perf_event_paranoid=1"

int64_t pmb_paranoid(void)
{
    char text[32];
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    bool found = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return found ? strtoll(text, NULL, 10) : PMB_NONE;
}

__attribute__((format(printf, 2, 3))) static struct pmb_cause because(const char *code,
                                                                      const char *format, ...)
{
    struct pmb_cause cause = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(cause.message, sizeof cause.message, format, args);
    va_end(args);
    return cause;
}

bool pmb_cause_is_general(const char *code)
{
    static const char *const codes[] = {"no-pmu", "forbidden", "seccomp", "no-perf-event",
                                        "kernel-forbidden"};
    for (size_t i = 0; i < PMB_COUNT(codes); i++)
        if (strcmp(code, codes[i]) == 0)
            return true;
    return false;
}

static int try_in_user_mode(const struct pmb_event *event, const struct pmb_backend *backend)
{
    return pmb_group_try(&(struct pmb_counter){event, PMB_MODE_USER}, 1, backend);
}

static int try_generic(int64_t type, uint64_t config, const struct pmb_backend *backend)
{
    return try_in_user_mode(&(struct pmb_event){.info = {.type = type, .config = config}}, backend);
}

static bool is_refusal(int number)
{
    return number == EACCES || number == EPERM || number == ENOSYS;
}

/* The answer matters only where there is a PMU, and a process's first event is slow to open. */
struct pmb_target pmb_target_for_caller(const char *root, int cpu,
                                        const struct pmb_backend *backend)
{
    static const struct pmb_event faults = {
        .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS}};
    struct pmb_target target = pmb_target_probe(root, cpu);
    target.user_only =
        target.pmu[0] &&
        is_refusal(pmb_group_try(&(struct pmb_counter){&faults, PMB_MODE_KERNEL}, 1, backend));
    return target;
}

/* x86 answers EINVAL for a generic event that its table marks as meaningless on this CPU. */
static bool is_absence(const struct pmb_event *event, int number)
{
    bool generic = event->info.type == PERF_TYPE_HARDWARE || event->info.type == PERF_TYPE_HW_CACHE;
    return number == ENOENT || (number == EINVAL && generic);
}

/* Not even a software event in user mode opens. The paranoid setting answers EACCES; container
 * profiles answer EPERM or ENOSYS. */
static struct pmb_cause explain_ban(int number)
{
    int64_t paranoid = pmb_paranoid();
    if (number == EACCES && paranoid > 2)
        return because("forbidden",
                       "kernel.perf_event_paranoid is %" PRId64
                       ", which forbids perf_event altogether; " LOWER_PARANOID,
                       paranoid);
    if (number == ENOSYS && paranoid == PMB_NONE && prctl(PR_GET_SECCOMP) <= 0)
        return because("no-perf-event", "this kernel was built without CONFIG_PERF_EVENTS");
    if (number == EACCES && prctl(PR_GET_SECCOMP) <= 0)
        return because("forbidden", "a security module such as SELinux forbids perf_event_open; "
                                    "look in the audit log");
    return because("seccomp",
                   "a seccomp filter refuses perf_event_open, as a container's default profile "
                   "does; start the container with --cap-add PERFMON (before Docker 23, "
                   "SYS_ADMIN), or with a profile that allows the call");
}

static struct pmb_cause explain_absence(const struct pmb_counter *counter,
                                        const struct pmb_backend *backend)
{
    if (counter->event->kind == PMB_EVENT_HARDWARE &&
        try_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, backend) == ENOENT &&
        try_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, backend) == ENOENT)
        return because("no-pmu", PMB_NO_PMU "; use bare metal or a VM with a virtual PMU");
    return because("unsupported", "this machine's PMU has no such event; see pmubench list events");
}

static struct pmb_cause explain_refusal(const struct pmb_counter *counter, int number,
                                        const struct pmb_backend *backend)
{
    int harmless = try_generic(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, backend);
    if (is_refusal(harmless))
        return explain_ban(harmless);
    if (number == ENOSYS)
        return because("unsupported", "the PMU's driver does not implement this event");

    /* Permission is checked before existence, so ask again before advising a sysctl. */
    int64_t paranoid = pmb_paranoid();
    int in_user_mode = try_in_user_mode(counter->event, backend);
    if (is_absence(counter->event, in_user_mode))
        return explain_absence(counter, backend);
    if (counter->mode != PMB_MODE_USER && paranoid > 1)
        return because("kernel-forbidden",
                       "kernel.perf_event_paranoid is %" PRId64
                       ", which permits user-mode counts only; " LOWER_PARANOID,
                       paranoid);
    if (counter->mode != PMB_MODE_USER && in_user_mode == 0)
        return because("kernel-forbidden", "a security policy permits user-mode counts only; "
                                           "look in the audit log");
    return because("not-permitted", "the event needs CAP_PERFMON, or: sudo sysctl "
                                    "kernel.perf_event_paranoid=0");
}

struct pmb_cause pmb_cause_explain(const struct pmb_counter *counter, int number,
                                   const struct pmb_backend *backend)
{
    static const struct {
        int number;
        const char *code, *message;
    } causes[] = {
        {EINVAL, "invalid",
         "the kernel rejects this encoding for a single thread; check it with pmubench encode"},
        {EOPNOTSUPP, "unsupported", "the PMU lacks a feature that the event needs"},
        {ENODEV, "unsupported", "the CPU lacks a feature that the event needs"},
        {ENXIO, "unsupported",
         "the event needs a further register, such as offcore response, which the hypervisor "
         "hides"},
        {ENOSPC, "no-slot", "every breakpoint register is taken; detach the debugger or profiler"},
        {EBUSY, "busy", "another user holds the PMU exclusively; stop that profiler"},
        {EMFILE, "descriptor-limit", "the limit on open files is reached; raise it with ulimit -n"},
        {ENFILE, "descriptor-limit", "the system's limit on open files (fs.file-max) is reached"},
        {E2BIG, "old-kernel", "the kernel is too old for a setting that the event uses"},
        {ESRCH, "no-process", "the process ended before it could be counted"},
    };
    if (is_refusal(number))
        return explain_refusal(counter, number, backend);
    if (is_absence(counter->event, number))
        return explain_absence(counter, backend);
    for (size_t i = 0; i < PMB_COUNT(causes); i++)
        if (causes[i].number == number)
            return because(causes[i].code, "%s", causes[i].message);
    return because("open-failed", "perf_event_open failed: %s", strerror(number));
}

struct pmb_cause pmb_counter_try(const struct pmb_counter *counter,
                                 const struct pmb_backend *backend)
{
    const struct pmb_reason *unavailable = &counter->event->unavailable;
    if (unavailable->code)
        return because(unavailable->code, "%s", unavailable->message);
    if (counter->event->kind == PMB_EVENT_ESTIMATED)
        return because("kernels-only",
                       "it is estimated only for kernels, in pmubench run, ab and insn, "
                       "where the core's clock can be measured beside each sample; "
                       "use cycles or cpu-time");

    const struct pmb_event slots = pmb_event_slots(counter->event);
    const struct pmb_counter led[] = {{&slots, counter->mode}, *counter};
    int status = counter->event->needs_slots ? pmb_group_try(led, 2, backend)
                                             : pmb_group_try(counter, 1, backend);
    if (status > 0)
        return pmb_cause_explain(counter, status, backend);
    if (status < 0)
        return because("not-counted",
                       "the event opens but gets no counter, as another user holds them; stop "
                       "other profilers, or run: sudo sysctl kernel.nmi_watchdog=0");
    return (struct pmb_cause){0};
}
