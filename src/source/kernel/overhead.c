/* The cost of an empty region, for each measurand. */
#include "source/kernel/overhead.h"

#include "kernel/kernel.h"
#include "stats/median.h"

#include <math.h>

enum {
    TRIES = 5,
    MANY = 258
};
static const int64_t kind_repeats[PMB_OVERHEAD_KINDS] = {1, 2, MANY};

static gboolean adds_up(const struct pmb_measurand *measurand)
{
    return measurand && measurand->counter.event->known != PMB_KNOWN_NOTHING;
}

void pmb_overhead_measure(struct pmb_thread_pool *pool, const struct pmb_measurands *measurands,
                          size_t pass, double (*costs)[PMB_OVERHEAD_KINDS])
{
    const GArray *wanted = measurands->in_pass[pass];
    g_autofree double *tries = g_new(double, (size_t)TRIES * wanted->len);
    for (size_t kind = 0; kind < PMB_OVERHEAD_KINDS; kind++) {
        const struct pmb_call empty = {.run = pmb_kernel_empty, .repeats = kind_repeats[kind]};
        for (size_t attempt = 0; attempt < TRIES; attempt++) {
            const struct pmb_sample *sample = pmb_thread_pool_run(pool, &empty, 1, TRUE);
            for (size_t i = 0; i < wanted->len; i++)
                tries[i * TRIES + attempt] = sample->values[g_array_index(wanted, size_t, i)];
        }
        for (size_t i = 0; i < wanted->len; i++)
            costs[g_array_index(wanted, size_t, i)][kind] = pmb_median(&tries[i * TRIES], TRIES);
    }
}

/* Retired operations add up, so the loop of calls is taken out of those exactly. Its time and
 * cycles overlap with the kernel's, and subtracting them would make the kernel look faster than it
 * is. */
double pmb_overhead_of(const struct pmb_measurands *measurands, size_t id,
                       const double costs[PMB_OVERHEAD_KINDS], int64_t repeats)
{
    if (repeats == 1 || !adds_up(pmb_measurand_at(measurands, id)))
        return costs[0];
    double per_call = round((costs[2] - costs[1]) / (MANY - 2));
    return costs[1] + MAX(per_call, 0) * (double)(repeats - 2);
}
