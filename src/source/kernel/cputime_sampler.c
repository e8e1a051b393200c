/* Splits a thread's CPU time into user and kernel by sampling its clock. */
#include "source/kernel/cputime_sampler.h"

#include "event/sysfs.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PERIOD_NS = 100000,
    FEWEST_SAMPLES = 10,
    FULL_SLOWDOWN = 8,
    THROTTLED_SLOWDOWN = 2,
};

static const struct pmb_event cpu_clock = {
    .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}};

/* Linux throttles an event at its Nth sample between two ticks, where N is a tick's share of the
 * rate. A tick that comes late must not let one more in. */
uint64_t pmb_cputime_period(int64_t max_rate, int64_t tick_ns)
{
    if (max_rate <= 0)
        return PERIOD_NS;
    double allowed = fmax(round((double)max_rate * (double)tick_ns / 1e9) - 1, 1);
    return (uint64_t)fmax(PERIOD_NS, 1.1 * (double)tick_ns / allowed);
}

static uint64_t period_here(int64_t max_rate)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return pmb_cputime_period(max_rate, tick.tv_nsec);
}

bool pmb_cputime_is_slowed(int64_t max_rate)
{
    return period_here(max_rate) > PERIOD_NS;
}

/* Linux lowers the rate by itself whenever a PMU's interrupts are slow, and never raises it. */
uint64_t pmb_cputime_period_now(void)
{
    return period_here(pmb_sysfs_number("/proc/sys/kernel/perf_event_max_sample_rate"));
}

double pmb_cputime_sampler_shortest(const struct pmb_cputime_sampler *sampler, bool *limited)
{
    *limited = sampler->period > PERIOD_NS;
    return (double)sampler->period * FEWEST_SAMPLES;
}

static int open_clock(uint64_t period, bool places, bool kernel)
{
    struct perf_event_attr attr =
        pmb_counter_attr(&(struct pmb_counter){&cpu_clock, PMB_MODE_USER});
    attr.exclude_kernel = !kernel;
    attr.sample_period = period;
    if (places) {
        attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
        attr.use_clockid = 1;
        attr.clockid = CLOCK_MONOTONIC;
    }
    return pmb_linux_backend.open(&attr, 0, -1, -1);
}

/* A nohz_full CPU stops its tick, so there the Nth sample comes at any period. The tick goes on for
 * a thread with a timer on its CPU clock. This one never expires; SIGEV_NONE would not arm it. */
static void keep_tick(struct pmb_cputime_sampler *sampler)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    sampler->keeps_tick = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sampler->tick_keeper) == 0;
    if (sampler->keeps_tick)
        timer_settime(sampler->tick_keeper, 0, &(struct itimerspec){.it_value.tv_sec = INT32_MAX},
                      NULL);
}

static struct pmb_cause open_sampler(struct pmb_cputime_sampler *sampler, uint64_t period,
                                     bool places)
{
    *sampler =
        (struct pmb_cputime_sampler){.fd = open_clock(period, places, true), .period = period};
    sampler->sees_kernel = sampler->fd >= 0;
    if (sampler->fd < 0 && (sampler->fd = open_clock(period, places, false)) < 0)
        return pmb_cause_explain(&(struct pmb_counter){&cpu_clock, PMB_MODE_USER}, errno, NULL);
    if (pmb_ring_map(&sampler->ring, sampler->fd, PMB_CPUTIME_RING_BYTES)) {
        keep_tick(sampler);
        return (struct pmb_cause){0};
    }
    close(sampler->fd);
    return (struct pmb_cause){"locked-memory", "a sample buffer cannot be mapped; raise ulimit -l "
                                               "or kernel.perf_event_mlock_kb"};
}

struct pmb_cause pmb_cputime_sampler_open(struct pmb_cputime_sampler *sampler)
{
    return open_sampler(sampler, pmb_cputime_period_now(), false);
}

struct pmb_cause pmb_cputime_sampler_open_places(struct pmb_cputime_sampler *sampler,
                                                 uint64_t period)
{
    return open_sampler(sampler, period, true);
}

struct pmb_cause pmb_cputime_explain_user_only(void)
{
    return pmb_cause_explain(&(struct pmb_counter){&cpu_clock, PMB_MODE_KERNEL}, EACCES, NULL);
}

void pmb_cputime_sampler_close(struct pmb_cputime_sampler *sampler)
{
    if (sampler->keeps_tick)
        timer_delete(sampler->tick_keeper);
    if (sampler->ring.page) {
        pmb_ring_unmap(&sampler->ring);
        close(sampler->fd);
    }
}

void pmb_cputime_sampler_begin(struct pmb_cputime_sampler *sampler)
{
    pmb_ring_drain(&sampler->ring, NULL, NULL);
}

/* The kernel reports a loss only once there is room again, so look for a full ring instead. */
bool pmb_cputime_sampler_filled(const struct pmb_cputime_sampler *sampler, size_t bytes)
{
    return bytes + 64 >= sampler->ring.size;
}

struct counts {
    double user, all;
    size_t bytes;
    bool throttled;
};

static void add_record(const struct perf_event_header *record, void *data)
{
    struct counts *counts = data;
    counts->bytes += record->size;
    counts->throttled |= record->type == PERF_RECORD_THROTTLE;
    if (record->type == PERF_RECORD_SAMPLE) {
        counts->all++;
        counts->user += (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    }
}

bool pmb_cputime_sampler_end(struct pmb_cputime_sampler *sampler, double cpu_ns, double *user_share)
{
    struct counts counts = {0};
    pmb_ring_drain(&sampler->ring, add_record, &counts);
    /* Without the privilege, a tick that left no sample fell in the kernel. */
    if (!sampler->sees_kernel)
        counts.all = fmax(counts.user, floor(cpu_ns / (double)sampler->period));
    *user_share = counts.all >= FEWEST_SAMPLES ? counts.user / counts.all : NAN;

    if (!counts.throttled && !pmb_cputime_sampler_filled(sampler, counts.bytes))
        return true;
    uint64_t longer = sampler->period * (counts.throttled ? THROTTLED_SLOWDOWN : FULL_SLOWDOWN);
    if (ioctl(sampler->fd, PERF_EVENT_IOC_PERIOD, &longer) == 0)
        sampler->period = longer;
    return false;
}
