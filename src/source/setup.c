/* Finds the machine and the events, and checks each PMU before every measurement. */
#include "source/setup.h"

#include "event/hybrid.h"
#include "perf/self_check.h"
#include "select/metric.h"
#include "source/hybrid_selection.h"

static gboolean uses_pmu(const pmb_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].kind == PMB_EVENT_HARDWARE && !events->items[i].unavailable.code)
            return TRUE;
    return FALSE;
}

static void check_pmu(struct pmb_setup *setup, const struct pmb_target *target, size_t pmu)
{
    const struct pmb_self_check check = {target, pmu, .machine = &setup->machine->info};
    pmb_need_memory(pmb_self_check(&setup->selection->events, &check));
}

gboolean pmb_setup_open(struct pmb_setup *setup, const struct pmb_job *job, const char *default_set,
                        GError **error)
{
    struct pmb_selection_request request = job->selection;
    request.default_set = default_set;
    if (!(setup->machine = pmb_machine_new((int)job->cpu, error)) ||
        !(setup->selection = pmb_selection_new(&request, setup->machine, error)))
        return FALSE;
    check_pmu(setup, &setup->machine->target, 0);
    return TRUE;
}

gboolean pmb_setup_open_for_programs(struct pmb_setup *setup, const struct pmb_job *job,
                                     const char *default_set, GError **error)
{
    if (!pmb_setup_open(setup, job, default_set, error))
        return FALSE;
    if (pmb_job_launch(job, setup->machine).pinned || !uses_pmu(&setup->selection->events))
        return TRUE;
    struct pmb_selection_request request = job->selection;
    request.default_set = default_set;
    const struct pmb_cpus allowed = pmb_cpus_allowed();
    const struct pmb_target *home = &setup->machine->target;
    if (!pmb_selection_cover_pmus(setup->selection, &request, home, &allowed, NULL, error))
        return FALSE;
    struct pmb_target others[PMB_CORE_PMU_LIMIT];
    for (size_t i = 0, count = pmb_hybrid_targets(home, &allowed, others); i < count; i++)
        check_pmu(setup, &others[i], i + 1);
    return TRUE;
}

gboolean pmb_setup_check_gate(const struct pmb_setup *setup, const struct pmb_rules *rules,
                              const char *const *other_rows, GError **error)
{
    const struct pmb_selection *selection = setup->selection;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)other_rows);
    for (size_t i = 0; i < selection->events.count; i++)
        g_strv_builder_add(builder, selection->events.items[i].info.name);
    for (guint i = 0; i < selection->metrics->len; i++)
        g_strv_builder_add(builder, ((struct pmb_metric *)selection->metrics->pdata[i])->info.name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return pmb_rules_check_gate(rules, (const char *const *)names, error);
}

void pmb_setup_clear(struct pmb_setup *setup)
{
    g_clear_pointer(&setup->selection, pmb_selection_free);
    g_clear_pointer(&setup->machine, pmb_machine_free);
}
