/* Splits a thread's CPU time into user and kernel by sampling its clock. */
#include "source/kernel/cputime_sampler.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PERIOD_NS = 100000,
    RING_PAGES = 32, /* 1.6 s of 8-byte samples */
    FEWEST_SAMPLES = 10,
    SLOWDOWN = 8,
};

static const struct pmb_event cpu_clock = {
    .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}};

static int open_clock(bool kernel)
{
    struct perf_event_attr attr =
        pmb_counter_attr(&(struct pmb_counter){&cpu_clock, PMB_MODE_USER});
    attr.exclude_kernel = !kernel;
    attr.sample_period = PERIOD_NS;
    return pmb_linux_backend.open(&attr, 0, -1, -1);
}

struct pmb_cause pmb_cputime_sampler_open(struct pmb_cputime_sampler *sampler)
{
    *sampler = (struct pmb_cputime_sampler){.fd = open_clock(true), .period = PERIOD_NS};
    sampler->sees_kernel = sampler->fd >= 0;
    if (sampler->fd < 0 && (sampler->fd = open_clock(false)) < 0)
        return pmb_cause_explain(&(struct pmb_counter){&cpu_clock, PMB_MODE_USER}, errno, NULL);
    if (pmb_ring_map(&sampler->ring, sampler->fd, RING_PAGES))
        return (struct pmb_cause){0};
    close(sampler->fd);
    return (struct pmb_cause){"locked-memory", "a sample buffer cannot be mapped; raise ulimit -l "
                                               "or kernel.perf_event_mlock_kb"};
}

void pmb_cputime_sampler_close(struct pmb_cputime_sampler *sampler)
{
    if (sampler->ring.page) {
        pmb_ring_unmap(&sampler->ring);
        close(sampler->fd);
    }
}

void pmb_cputime_sampler_begin(struct pmb_cputime_sampler *sampler)
{
    pmb_ring_drain(&sampler->ring, NULL, NULL);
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

    /* The kernel reports a loss only once there is room again, so look for a full ring instead. */
    if (!counts.throttled && counts.bytes + 64 < sampler->ring.size)
        return true;
    uint64_t longer = sampler->period * SLOWDOWN;
    if (ioctl(sampler->fd, PERF_EVENT_IOC_PERIOD, &longer) == 0)
        sampler->period = longer;
    return false;
}
