/* Starts QEMU, waits for what it sends, and ends it. */
#include "source/simulator/qemu.h"

#include "base/clock.h"
#include "source/simulator/guest.h"
#include "source/simulator/protocol.h"
#include "util/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    TICK_MS = 100,
    LOG_TAIL = 4096,
};

#if defined(__x86_64__)
#define BOARD "microvm,acpi=off,pit=on,pic=on,rtc=on"
/* Without fast strings, Linux and libc move 8 bytes or more a step, where QEMU would take one. From
 * family 16 on, Linux clears pages with a rep, by which the plugin knows them. */
#define CPU "max,family=16,-erms,-fsrm,-la57"
/* Calibrating the APIC's timer would take two thirds of the boot, so the tick is the PIT's, which
 * Linux uses on this machine only without ACPI. */
#define LINUX_ARCH_OPTIONS                                                                         \
    "console=ttyS0 reboot=t tsc_early_khz=1000000 tsc=reliable no_timer_check nolapic_timer"
#else
#define BOARD "virt"
#define CPU "neoverse-n1"
#define LINUX_ARCH_OPTIONS "console=ttyAMA0"
#endif

/* Fixed addresses and a plain periodic tick make runs repeat. Without rodata=off, arm64 would map
 * its memory in small pages. With init_on_alloc, as Debian has it, a huge page is cleared twice.
 * Nothing here needs tracing, which is slow to set up. */
#define LINUX_OPTIONS                                                                              \
    LINUX_ARCH_OPTIONS " quiet panic=-1 oops=panic nokaslr norandmaps nohz=off highres=off "       \
                       "nowatchdog mitigations=off rodata=off init_on_alloc=0 cryptomgr.notests "  \
                       "initcall_blacklist=trace_eval_init,tracer_init_tracefs,init_blk_tracer,"   \
                       "init_kprobe_trace,ftrace_check_for_weak_functions "                        \
                       "LD_LIBRARY_PATH=/lib -- " PMB_GUEST_ARGUMENT

int pmb_memory_file(const void *bytes, size_t length, GError **error)
{
    int fd = memfd_create("pmubench", MFD_CLOEXEC);
    if (pmb_memory_file_append(fd, bytes, length, error) && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    close(fd);
    return -1;
}

gboolean pmb_memory_file_append(int fd, const void *bytes, size_t length, GError **error)
{
    if (fd >= 0)
        errno = EFBIG; /* what a short write means */
    return (fd >= 0 && write(fd, bytes, length) == (ssize_t)length) ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "cannot make a file in memory for the simulator: %s; see ulimit -a",
                    g_strerror(errno));
}

GPtrArray *pmb_qemu_command(const struct pmb_guest_machine *machine)
{
    g_autofree char *memory = g_strdup_printf("%dG", machine->gibibytes);
    /* With -icount, the guest's clock is its instruction count. Without the global state, a machine
     * that was stopped to be saved runs once it is restored. */
    /* clang-format off */
    const char *const words[] = {
        machine->simulator->qemu, "-no-user-config", "-nodefaults", "-no-reboot",
        "-display", "none",
        "-nic", "none",
        "-M", BOARD,
        "-cpu", CPU,
        "-m", memory,
        "-accel", "tcg,tb-size=128",
        "-icount", "shift=0,sleep=off",
        "-rtc", "base=2020-01-01,clock=vm",
        "-seed", "1",
        "-global", "migration.store-global-state=off",
        "-kernel", machine->simulator->kernel,
        "-append", LINUX_OPTIONS,
    };
    /* clang-format on */
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(command, g_strdup(words[i]));
    return command;
}

struct child_setup {
    pid_t parent;
    cpu_set_t cpus[8];
};

static void set_up_child(void *data)
{
    const struct child_setup *setup = data;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != setup->parent)
        _exit(1);
    sched_setaffinity(0, sizeof setup->cpus, setup->cpus); /* the parent is pinned */
}

static gboolean spawn(struct pmb_qemu *qemu, const char *const *arguments, const int *descriptors,
                      GError **error)
{
    static const int child_fds[] = {PMB_FD_CHANNEL, PMB_FD_IMAGE, PMB_FD_ORDERS};
    g_autoptr(GPtrArray) command = pmb_qemu_command(qemu->machine);
    for (; *arguments; arguments++)
        g_ptr_array_add(command, g_strdup(*arguments));
    g_ptr_array_add(command, NULL);

    struct child_setup setup = {.parent = getpid()};
    const GArray *cpus = qemu->machine->host->cpus;
    for (guint i = 0; i < cpus->len; i++)
        CPU_SET_S(g_array_index(cpus, int, i), sizeof setup.cpus, setup.cpus);
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes_and_fds(
               NULL, (const char *const *)command->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
               set_up_child, &setup, -1, qemu->log, qemu->log, descriptors, child_fds,
               G_N_ELEMENTS(child_fds), &qemu->pid, NULL, NULL, NULL, &cause) ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot start QEMU: %s", cause->message);
}

struct pmb_qemu *pmb_qemu_start(const struct pmb_guest_machine *machine,
                                const char *const *arguments, int channel_type, int image,
                                int orders, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, channel_type | SOCK_CLOEXEC, 0, ends) != 0) {
        pmb_fail(error, PMB_ERROR_MEASURE, "cannot start QEMU: %s", g_strerror(errno));
        return NULL;
    }
    g_auto(PmbFd) far_end = ends[1];
    g_autoptr(PmbQemu) qemu = g_new(struct pmb_qemu, 1);
    *qemu = (struct pmb_qemu){machine, 0, ends[0], pmb_memory_file("", 0, error)};
    if (qemu->log < 0 || !spawn(qemu, arguments, (int[]){far_end, image, orders}, error))
        return NULL;
    return g_steal_pointer(&qemu);
}

void pmb_qemu_free(struct pmb_qemu *qemu)
{
    if (qemu->pid) {
        kill(qemu->pid, SIGKILL);
        while (waitpid(qemu->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(qemu->channel);
    close(qemu->log);
    g_free(qemu);
}

/* Time during which the processes were suspended does not count. */
ssize_t pmb_qemu_read(const struct pmb_qemu *qemu, int fd, void *buffer, size_t size,
                      double seconds)
{
    for (double spent = 0; spent <= seconds;) {
        int64_t before = pmb_now_ns();
        gboolean ready = poll(&(struct pollfd){fd, POLLIN, 0}, 1, TICK_MS) > 0;
        if (pmb_interrupted())
            return PMB_QEMU_INTERRUPTED;
        qemu->machine->tick(qemu->machine->tick_data);
        if (ready) {
            ssize_t length = read(fd, buffer, size);
            return MAX(length, 0);
        }
        spent += MIN((double)(pmb_now_ns() - before) / 1e9, 2e-3 * TICK_MS);
    }
    return PMB_QEMU_LATE;
}

/* After a panic, Linux's first complaint says more than its last line. */
static char *telling_line(int log)
{
    char tail[LOG_TAIL + 1] = "";
    off_t size = lseek(log, 0, SEEK_END);
    if (pread(log, tail, LOG_TAIL, MAX(size - LOG_TAIL, 0)) <= 0)
        return g_strdup("it printed nothing");
    const char *line = strstr(g_strchomp(tail), "/init: ");
    line = line ? line : strstr(tail, "Kernel panic");
    if (!line)
        line = strrchr(tail, '\n') ? strrchr(tail, '\n') + 1 : tail;
    return g_utf8_make_valid(line, (gssize)strcspn(line, "\r\n"));
}

gboolean pmb_qemu_fail(const struct pmb_qemu *qemu, ssize_t outcome, const char *what,
                       const char *remedy, GError **error)
{
    if (outcome == PMB_QEMU_INTERRUPTED)
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    g_autofree char *line = telling_line(qemu->log);
    return pmb_fail(error, PMB_ERROR_MEASURE, "QEMU %s while %s (%s); %s",
                    outcome == PMB_QEMU_LATE ? "hung" : "ended", what, line, remedy);
}
