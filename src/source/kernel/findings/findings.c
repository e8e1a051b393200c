/* Looks for every kind of finding in a run, starting with whether it was disturbed. */
#include "source/kernel/findings/findings.h"

#include <inttypes.h>

static void find_disturbance(const struct pmb_findings *run)
{
    int64_t samples = 0, disturbed = 0;
    guint spoilt = 0; /* points whose median is a disturbed sample */
    for (guint i = 0; i < run->measured_points->len; i++) {
        const struct pmb_point_stats *stats =
            g_array_index(run->measured_points, struct pmb_point_rows, i).stats;
        samples += stats->samples;
        disturbed += stats->disturbed;
        spoilt += stats->disturbed * 2 > stats->samples;
    }
    if (disturbed * 4 > samples)
        pmb_findings_put(
            run, "disturbed", NULL,
            "The run was disturbed: in %" PRId64 " of %" PRId64
            " samples something else had CPU %d for over a tenth of the time, so times "
            "are too high and caches colder than they should be. Choose an idle CPU with -C.",
            disturbed, samples, run->plan->machine->cpu);
    else if (spoilt)
        pmb_findings_put(
            run, "disturbed", NULL,
            "%u of the %u points %s disturbed: in most samples something else had CPU %d for over "
            "a tenth of the time, so times there are too high. Choose an idle CPU with -C.",
            spoilt, run->measured_points->len, spoilt == 1 ? "was" : "were",
            run->plan->machine->cpu);
}

void pmb_findings_add(const struct pmb_plan *plan, const GArray *measured_points,
                      struct pmb_result *result)
{
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(g_free);
    const struct pmb_findings run = {plan, measured_points, result, drafts};
    find_disturbance(&run);
    pmb_find_page_effects(&run);
    pmb_find_sweep_effects(&run);
    pmb_findings_publish(&run);
}
