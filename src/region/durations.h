/* How long the single calls of a region took: the slowest exactly, and the rest in a histogram
 * whose buckets widen with the time, 64 to each power of two. */
#pragma once

#include "result/calls.h"

#define PMB_BUCKET_BITS 6
#define PMB_BUCKETS 2368 /* the last takes all from 2^42 ns, or 73 minutes, less a bucket */
/* How far the middle of a bucket is from its ends, at most. */
#define PMB_BUCKET_RESOLUTION (0.5 / (1 << PMB_BUCKET_BITS))

/* Of one region in one thread, which alone writes to it. */
struct pmb_durations {
    uint64_t works; /* calls of pmb_region_work, for which the slot has no room */
    uint64_t began; /* when the call under way did; 0 if there is none */
    uint64_t slowest;
    uint64_t last_bucket; /* 0 if there was no room for a histogram */
    uint32_t counts[];
};

static inline size_t pmb_durations_size(size_t buckets)
{
    return sizeof(struct pmb_durations) + buckets * sizeof(uint32_t);
}

/* The same instructions for every time, so that a region around the call counts the same. */
static inline void pmb_durations_add(struct pmb_durations *durations, uint64_t ns)
{
    unsigned shift = 63 - PMB_BUCKET_BITS - (unsigned)__builtin_clzll(ns | 1 << PMB_BUCKET_BITS);
    uint64_t bucket = ((uint64_t)shift << PMB_BUCKET_BITS) + (ns >> shift);
    durations->counts[bucket < durations->last_bucket ? bucket : durations->last_bucket]++;
    durations->slowest ^= (durations->slowest ^ ns) & -(uint64_t)(ns > durations->slowest);
}

/* Those of several threads together. It starts as zeros. */
struct pmb_histogram {
    uint64_t calls, slowest;
    bool unrecorded, no_room;
    uint64_t counts[PMB_BUCKETS];
};

/* `durations` is NULL if the thread's library kept none. */
void pmb_histogram_add(struct pmb_histogram *histogram, const struct pmb_durations *durations,
                       uint64_t calls);
/* In nanoseconds; or NaN, and `reason` says why. */
double pmb_histogram_figure(const struct pmb_histogram *histogram,
                            const struct pmb_call_figure *figure, const struct pmb_reason **reason);
