/* Splits a thread's CPU time into user and kernel by sampling its clock. A counting clock ignores
 * the mode, and getrusage, which goes by scheduler ticks, is far off over milliseconds. */
#pragma once

#include "perf/cause.h"
#include "perf/ring.h"

#include <time.h>

#define PMB_CPUTIME_RING_BYTES (128 << 10) /* 1.6 s of 8-byte samples */

struct pmb_cputime_sampler {
    int fd;
    struct pmb_ring ring;
    uint64_t period; /* ns */
    bool sees_kernel, keeps_tick;
    timer_t tick_keeper;
};

/* The period, in ns, that Linux does not throttle, given kernel.perf_event_max_sample_rate (or
 * PMB_NONE) and the length of a timer tick. */
uint64_t pmb_cputime_period(int64_t max_rate, int64_t tick_ns);
/* The same for this machine. */
uint64_t pmb_cputime_period_now(void);
/* Whether that rate, at this kernel's tick, makes a sampler take fewer samples. */
bool pmb_cputime_is_slowed(int64_t max_rate);
/* The shortest phase that a sampler can split, in ns, and whether that rate makes it longer. */
double pmb_cputime_sampler_shortest(const struct pmb_cputime_sampler *sampler, bool *limited);

/* For the calling thread. The cause has a code if it could not be opened. */
struct pmb_cause pmb_cputime_sampler_open(struct pmb_cputime_sampler *sampler);
/* The same, but each sample holds its address, and then its time by CLOCK_MONOTONIC. */
struct pmb_cause pmb_cputime_sampler_open_places(struct pmb_cputime_sampler *sampler,
                                                 uint64_t period);
/* Why a sampler does not see the kernel. */
struct pmb_cause pmb_cputime_explain_user_only(void);
void pmb_cputime_sampler_close(struct pmb_cputime_sampler *sampler);

void pmb_cputime_sampler_begin(struct pmb_cputime_sampler *sampler);
/* Whether samples were dropped, if the ring held so many bytes. */
bool pmb_cputime_sampler_filled(const struct pmb_cputime_sampler *sampler, size_t bytes);
/* The share of the `cpu_ns` since the beginning that was in user mode; NaN if that was too short to
 * say. False if samples were dropped: it then samples more slowly, so a second try may succeed. */
bool pmb_cputime_sampler_end(struct pmb_cputime_sampler *sampler, double cpu_ns,
                             double *user_share);
