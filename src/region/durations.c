/* Adds up the threads' histograms of a region, and reads percentiles from them. */
#include "region/durations.h"

#include <math.h>

static const struct pmb_reason unrecorded = {
    "old-library", "the program's libpmubench does not time single calls; link it with this one"};
static const struct pmb_reason no_room = {
    "no-histogram", "there is room for the histograms of about 7,000 regions, counting each "
                    "thread's apart; use fewer names, or keep threads in a pool"};
static const struct pmb_reason out_of_range = {
    "no-histogram", "a histogram holds times up to 72 minutes, and 2^32 like calls of one thread"};
static const struct pmb_reason too_few = {
    "too-few-calls", "a percentile needs a call beyond it: p50 takes 2 calls in a run, p90 10, p99 "
                     "100 and p99.9 1,000"};
static const struct pmb_reason no_calls = {"no-calls", "no call of it has ended"};

void pmb_histogram_add(struct pmb_histogram *histogram, const struct pmb_durations *durations,
                       uint64_t calls)
{
    if (calls == 0)
        return;
    histogram->calls += calls;
    histogram->unrecorded |= !durations;
    if (!durations)
        return;
    if (durations->slowest > histogram->slowest)
        histogram->slowest = durations->slowest;
    histogram->no_room |= durations->last_bucket != PMB_BUCKETS - 1;
    for (size_t i = 0; !histogram->no_room && i < PMB_BUCKETS; i++)
        histogram->counts[i] += durations->counts[i];
}

static double middle_of(size_t bucket)
{
    size_t shift = bucket >> PMB_BUCKET_BITS ? (bucket >> PMB_BUCKET_BITS) - 1 : 0;
    uint64_t first = (uint64_t)(bucket - (shift << PMB_BUCKET_BITS)) << shift;
    return (double)first + (double)(((uint64_t)1 << shift) - 1) / 2;
}

/* By nearest rank: the shortest time that at least that share of the calls kept to. */
static const struct pmb_reason *percentile(const struct pmb_histogram *histogram, unsigned one_in,
                                           double *ns)
{
    if (histogram->calls < one_in)
        return &too_few;
    if (histogram->no_room)
        return &no_room;
    /* A thread that is still running, or was killed, may have a call in only one of the two. */
    uint64_t counted = 0;
    for (size_t i = 0; i < PMB_BUCKETS; i++)
        counted += histogram->counts[i];
    if (counted == 0 || histogram->calls > counted + UINT32_MAX / 2)
        return &out_of_range;
    size_t bucket = 0;
    for (uint64_t below = 0; (below += histogram->counts[bucket]) < counted - counted / one_in;)
        bucket++;
    if (bucket == PMB_BUCKETS - 1)
        return &out_of_range;
    *ns = fmin(middle_of(bucket), (double)histogram->slowest);
    return NULL;
}

double pmb_histogram_figure(const struct pmb_histogram *histogram,
                            const struct pmb_call_figure *figure, const struct pmb_reason **reason)
{
    double ns = (double)histogram->slowest;
    *reason = histogram->unrecorded   ? &unrecorded
              : histogram->calls == 0 ? &no_calls
              : figure->one_in        ? percentile(histogram, figure->one_in, &ns)
                                      : NULL;
    return *reason ? NAN : ns;
}
