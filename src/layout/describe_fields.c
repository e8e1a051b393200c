/* Fills in the texts, lists, costs and changes that all parts of a layout have. */
#include "layout/describe.h"

#include "stats/interval.h"

#include <math.h>

void pmb_describe_text(const char **field, const char *text)
{
    pmb_need_memory(pmb_record_set_text(field, text));
}

void *pmb_describe_append(const struct pmb_record *record, void *list)
{
    g_autofree void *empty = g_malloc(record->size);
    pmb_record_init(record, empty);
    pmb_need_memory(pmb_record_append(record, list, empty));
    PMB_LIST(char) bytes;
    memcpy(&bytes, list, sizeof bytes);
    return bytes.items + (bytes.count - 1) * record->size;
}

void pmb_describe_cost(const struct pmb_profiles *profiles, int side, const struct pmb_hits *hits,
                       struct pmb_layout_cost *cost)
{
    if (profiles->rounds == 0)
        return;
    cost->cost = cost->share = 0;
    if (!hits || hits->total == 0)
        return;
    double period = (double)profiles->sampler.period;
    cost->cost = hits->total * period / profiles->rounds;
    cost->share = hits->total / profiles->totals[side].total;
    cost->cold_share = hits->cold / hits->total;
    cost->samples = (pmb_numbers){calloc(profiles->rounds, sizeof(double)), profiles->rounds};
    pmb_need_memory(cost->samples.items);
    for (guint i = 0; i < hits->rounds->len; i++)
        cost->samples.items[i] = g_array_index(hits->rounds, double, i) * period;
}

struct pmb_layout_change pmb_describe_change(const struct pmb_layout_cost *old,
                                             const struct pmb_layout_cost *new, uint64_t period,
                                             double alpha)
{
    size_t rounds = MAX(old->samples.count, new->samples.count);
    if (rounds == 0)
        return (struct pmb_layout_change){NAN, NAN, NAN};
    g_autofree double *differences = g_new(double, rounds);
    for (size_t i = 0; i < rounds; i++)
        differences[i] = (new->samples.count ? new->samples.items[i] : 0) -
                         (old->samples.count ? old->samples.items[i] : 0);
    struct pmb_interval interval = pmb_mean_interval(differences, rounds, alpha);
    /* Rounds with few samples can agree by chance, so the interval spans at least a period each
     * way. */
    double margin = (double)(period - 1);
    if (interval.high - interval.estimate < margin)
        return (struct pmb_layout_change){interval.estimate, interval.estimate - margin,
                                          interval.estimate + margin};
    return (struct pmb_layout_change){interval.estimate, interval.low, interval.high};
}

struct pmb_layout_change pmb_describe_hits_change(const struct pmb_profiles *profiles,
                                                  const struct pmb_hits hits[2], double alpha)
{
    struct pmb_layout_cost costs[2] = {0};
    for (int side = 0; side < 2; side++)
        pmb_describe_cost(profiles, side, &hits[side], &costs[side]);
    struct pmb_layout_change change =
        pmb_describe_change(&costs[PMB_OLD], &costs[PMB_NEW], profiles->sampler.period, alpha);
    for (int side = 0; side < 2; side++)
        free(costs[side].samples.items);
    return change;
}
