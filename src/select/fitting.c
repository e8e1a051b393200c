/* Fits a selection to the machine: what it lacks, what to warn of, and what shares a pass. */
#include "select/selection.h"

#include "perf/arm_events.h"
#include "perf/cause.h"
#include "select/metric.h"

#define BUNDLE_LIMIT 32 /* counters; more than any PMU has */

static void mark_unavailable(struct pmb_event *event, const char *code, const char *message)
{
    pmb_need_memory(pmb_record_set_text(&event->unavailable.code, code) &&
                    pmb_record_set_text(&event->unavailable.message, message));
}

static void append_name(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

static void note_about(struct pmb_selection *selection, const char *code, const GString *names,
                       const char *message)
{
    if (names->len)
        pmb_say(&selection->notes, code, NULL, "%s: %s", names->str, message);
}

/* One that the user named is counted all the same, with a warning. */
static void check_arm_events(struct pmb_selection *selection, const struct pmb_target *target,
                             const struct pmb_backend *backend)
{
    uint64_t listed = pmb_arm_listed(target);
    g_autoptr(GString) named = g_string_new(NULL);
    for (size_t i = 0; i < selection->events.count; i++) {
        struct pmb_event *event = &selection->events.items[i];
        if (!pmb_arm_lacks(target, listed, event, backend))
            continue;
        if (event->named)
            append_name(named, event->info.name);
        else
            mark_unavailable(event, "unsupported", PMB_ARM_LACKS);
    }
    note_about(selection, "not-implemented", named,
               "not among the events that this Arm core implements, so a count of 0 means nothing");
}

static void note_errata(struct pmb_selection *selection)
{
    g_autoptr(GString) errata = g_string_new(NULL);
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct pmb_event *event = &selection->events.items[i];
        const char *ids = event->info.note ? strstr(event->info.note, "errata ") : NULL;
        if (ids && !event->unavailable.code) {
            append_name(errata, event->info.name);
            g_string_append_printf(errata, " (%s)", ids + strlen("errata "));
        }
    }
    note_about(selection, "errata", errata, "the vendor lists errata, so these may miscount");
}

static void note_undefined_metrics(struct pmb_selection *selection)
{
    g_autoptr(GString) undefined = g_string_new(NULL);
    for (guint i = 0; i < selection->metrics->len; i++) {
        const struct pmb_metric *metric = selection->metrics->pdata[i];
        if (!metric->formula)
            append_name(undefined, metric->info.name);
    }
    note_about(selection, "no-equivalent", undefined, "this CPU lacks the events to derive it");
}

static gboolean is_input(const struct pmb_metric *metric, const struct pmb_event *event)
{
    for (guint i = 0; metric->formula && i < metric->formula->inputs->len; i++)
        if (g_str_equal(metric->inputs[i].event, event->info.name))
            return TRUE;
    return FALSE;
}

/* The metric's inputs, with all that earlier metrics have tied to them. NULL if braces hold one. */
static GPtrArray *tied_events(const pmb_events *events, const struct pmb_metric *metric)
{
    g_autoptr(GPtrArray) tied = g_ptr_array_new();
    g_autoptr(GHashTable) bundles = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].bundle > 0 && is_input(metric, &events->items[i]))
            g_hash_table_add(bundles, &events->items[i].bundle);
    for (size_t i = 0; i < events->count; i++) {
        struct pmb_event *event = &events->items[i];
        if (!is_input(metric, event) && !g_hash_table_contains(bundles, &event->bundle))
            continue;
        if (event->must_bundle)
            return NULL;
        g_ptr_array_add(tied, event);
    }
    return g_steal_pointer(&tied);
}

/* Their counters of the modes from `first` to `last`. */
static gboolean fit_together(const GPtrArray *tied, int first, int last,
                             const struct pmb_backend *backend)
{
    struct pmb_counter counters[BUNDLE_LIMIT];
    size_t count = 0;
    for (guint i = 0; i < tied->len; i++)
        for (int mode = first; mode <= last; mode++) {
            const struct pmb_counter counter = {tied->pdata[i], (enum pmb_mode)mode};
            if (!counter.event->modes[mode] || counter.event->kind != PMB_EVENT_HARDWARE ||
                counter.event->needs_slots || pmb_counter_try(&counter, backend).code)
                continue;
            if (count == BUNDLE_LIMIT)
                return FALSE;
            counters[count++] = counter;
        }
    return count == 0 || pmb_group_try(counters, count, backend) == 0;
}

/* A metric of mode `all` draws on both modes at once. */
static gboolean mixes_modes(const struct pmb_selection *selection, const GPtrArray *tied)
{
    for (guint i = 0; i < selection->metrics->len; i++) {
        const struct pmb_metric *metric = selection->metrics->pdata[i];
        for (guint j = 0; metric->modes[PMB_MODE_ALL] && j < tied->len; j++)
            if (is_input(metric, tied->pdata[j]))
                return TRUE;
    }
    return FALSE;
}

/* In one pass or, failing that, in a pass for each mode. */
static gboolean can_bundle(const struct pmb_selection *selection, const GPtrArray *tied,
                           const struct pmb_backend *backend)
{
    return fit_together(tied, PMB_MODE_USER, PMB_MODE_ALL, backend) ||
           (!mixes_modes(selection, tied) &&
            fit_together(tied, PMB_MODE_USER, PMB_MODE_USER, backend) &&
            fit_together(tied, PMB_MODE_KERNEL, PMB_MODE_KERNEL, backend));
}

/* An event is in one bundle only, so a metric whose inputs cannot join those of earlier ones
 * leaves them as they are. The user's own metrics come last in the list, and first here. */
static void bundle_inputs(struct pmb_selection *selection, int64_t last_bundle,
                          const struct pmb_backend *backend)
{
    for (int typed = 1; typed >= 0; typed--)
        for (guint i = 0; i < selection->metrics->len; i++) {
            const struct pmb_metric *metric = selection->metrics->pdata[i];
            g_autoptr(GPtrArray) tied =
                metric->typed == typed ? tied_events(&selection->events, metric) : NULL;
            if (!tied || tied->len < 2 || !can_bundle(selection, tied, backend))
                continue;
            last_bundle++;
            for (guint j = 0; j < tied->len; j++)
                ((struct pmb_event *)tied->pdata[j])->bundle = last_bundle;
        }
}

static gboolean wants_hardware(const pmb_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].kind == PMB_EVENT_HARDWARE)
            return TRUE;
    return FALSE;
}

static const char *advise_simulating(const struct pmb_selection *selection,
                                     const struct pmb_event *event)
{
    if (event->named)
        return PMB_NO_PMU "; -e 'sim.*' gives simulated ones, and bare metal or a VM with a "
                          "virtual PMU real ones";
    if (pmb_selection_simulated(selection))
        return PMB_NO_PMU;
    if (selection->hint == PMB_HINT_SUITE_FILE)
        return PMB_NO_PMU "; add --simulate in the suite file for simulated ones";
    return PMB_NO_PMU "; add --simulate for simulated ones";
}

/* Where nothing at all can be counted, that is the one reason worth giving for every event. */
static gboolean share_lack_of_pmu(struct pmb_selection *selection, const struct pmb_target *target,
                                  const struct pmb_backend *backend)
{
    pmb_events *events = &selection->events;
    struct pmb_event cycles = pmb_target_event(target, PERF_TYPE_HARDWARE, 0, 0);
    if (target->hybrid)
        cycles.info.config = (uint64_t)target->type << 32;
    struct pmb_cause cause =
        pmb_counter_try(&(struct pmb_counter){&cycles, PMB_MODE_USER}, backend);
    if (!cause.code || !pmb_cause_is_general(cause.code))
        return FALSE;
    gboolean advise = g_str_equal(cause.code, "no-pmu") && selection->hint != PMB_HINT_NONE;
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].kind == PMB_EVENT_HARDWARE)
            mark_unavailable(&events->items[i], cause.code,
                             advise ? advise_simulating(selection, &events->items[i])
                                    : cause.message);
    return TRUE;
}

void pmb_selection_fit(struct pmb_selection *selection, const struct pmb_names *names,
                       const struct pmb_backend *backend)
{
    const struct pmb_target *target = &names->target;
    if (wants_hardware(&selection->events) && !share_lack_of_pmu(selection, target, backend)) {
        check_arm_events(selection, target, backend);
        note_errata(selection);
        g_autofree char *advice = pmb_names_advice(names);
        if (advice)
            pmb_say(&selection->notes, "unknown-cpu", NULL, "%s", advice);
    }
    note_undefined_metrics(selection);
    bundle_inputs(selection, names->resolver.bundles, backend);
}

struct pmb_selection *pmb_selection_new(const struct pmb_selection_request *request,
                                        const struct pmb_machine *machine, GError **error)
{
    g_autoptr(PmbAffinityGuard) guard = pmb_affinity_guard_new(machine->cpu, error);
    g_autoptr(PmbNames) names =
        guard ? pmb_names_new(&machine->target, request->tables, error) : NULL;
    struct pmb_selection *selection = names ? pmb_selection_gather(request, names, error) : NULL;
    if (selection)
        pmb_selection_fit(selection, names, NULL);
    return selection;
}
