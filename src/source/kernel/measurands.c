/* What is measured around a kernel, and in which pass. */
#include "source/kernel/measurands.h"

#include "source/kernel/cputime_sampler.h"
#include "source/kernel/cycles.h"

static void set_reason(struct pmb_measurand *measurand, struct pmb_reason reason)
{
    pmb_record_clear(&pmb_reason_record, &measurand->reason);
    pmb_need_memory(pmb_record_copy(&pmb_reason_record, &measurand->reason, &reason));
}

/* Without sampling, the user half of cpu-time takes the whole, and a half alone is unavailable. */
static void unsplit_cpu_time(struct pmb_measurands *measurands, struct pmb_measurand *measurand,
                             const struct pmb_cause *cause)
{
    const bool *modes = measurand->counter.event->modes;
    if (modes[PMB_MODE_USER] && modes[PMB_MODE_KERNEL]) {
        measurand->counter.mode = PMB_MODE_ALL;
        measurand[1].instrument = PMB_BY_NOTHING;
        g_free(measurands->unsplit);
        measurands->unsplit = g_strdup(cause->message);
    } else {
        measurand->instrument = PMB_BY_NOTHING;
        set_reason(measurand, (struct pmb_reason){cause->code, cause->message});
    }
}

static gboolean is_sampled(const struct pmb_measurand *measurand)
{
    return measurand->instrument == PMB_BY_CPU_CLOCK && measurand->counter.mode != PMB_MODE_ALL;
}

static char *explain_too_short(const struct pmb_cputime_sampler *sampler)
{
    bool limited;
    double ms = pmb_cputime_sampler_shortest(sampler, &limited) / 1e6;
    return g_strdup_printf("a phase must last about %.0f ms to be sampled%s", ms,
                           limited ? ", as Linux limits the rate of samples; run: sudo sysctl "
                                     "kernel.perf_event_max_sample_rate=100000"
                                   : "; use a larger --size or --variant Warm");
}

static void add_cpu_parts(struct pmb_measurands *measurands, const struct pmb_event *cpu_time)
{
    static const enum pmb_mode modes[] = {[PMB_CPU_WHOLE] = PMB_MODE_ALL,
                                          [PMB_CPU_SAMPLED_USER] = PMB_MODE_USER,
                                          [PMB_CPU_SAMPLED_KERNEL] = PMB_MODE_KERNEL};
    for (size_t i = 0; i < PMB_CPU_PARTS; i++)
        measurands->cpu_parts[i] =
            (struct pmb_measurand){.counter = {cpu_time, modes[i]}, .instrument = PMB_BY_CPU_CLOCK};
    measurands->count += PMB_CPU_PARTS;
}

static void plan_cpu_time(struct pmb_measurands *measurands)
{
    struct pmb_schedule *schedule = measurands->schedule;
    for (size_t i = 0; i < schedule->measurand_count && measurands->sampling_pass == PMB_NO_PASS;
         i++) {
        if (!is_sampled(&schedule->measurands[i]))
            continue;
        struct pmb_cputime_sampler sampler;
        struct pmb_cause cause = pmb_cputime_sampler_open(&sampler);
        if (cause.code) {
            unsplit_cpu_time(measurands, &schedule->measurands[i], &cause);
        } else {
            measurands->sampling_pass = measurands->passes++;
            measurands->too_short = explain_too_short(&sampler);
            add_cpu_parts(measurands, schedule->measurands[i].counter.event);
        }
        pmb_cputime_sampler_close(&sampler);
    }
}

static void plan_estimate(struct pmb_measurands *measurands, const struct pmb_machine *machine)
{
    for (size_t i = 0; i < measurands->schedule->measurand_count; i++) {
        struct pmb_measurand *measurand = &measurands->schedule->measurands[i];
        if (measurand->counter.event->kind != PMB_EVENT_ESTIMATED)
            continue;
        set_reason(measurand,
                   pmb_cycles_calibrate(&measurands->ruler, NULL, machine->info.emulated));
        if (!measurand->reason.code) {
            measurand->instrument = PMB_BY_RULER;
            measurands->cycles_id = 1 + i;
        }
    }
}

static gboolean is_named_cycles(const struct pmb_event *event)
{
    return event->named &&
           g_strv_contains((const char *[]){"cycles", "cpu-cycles", NULL}, event->info.name);
}

/* The usual advice is to simulate, but the simulator has no cycles. */
static void advise_estimate(struct pmb_schedule *schedule)
{
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        struct pmb_measurand *measurand = &schedule->measurands[i];
        if (is_named_cycles(measurand->counter.event) &&
            !g_strcmp0(measurand->reason.code, "no-pmu"))
            set_reason(measurand,
                       (struct pmb_reason){"no-pmu", PMB_NO_PMU "; -e " PMB_EST_CYCLES
                                                                " estimates cycles from time"});
    }
}

struct pmb_measurands *pmb_measurands_new(const struct pmb_selection *selection,
                                          const struct pmb_machine *machine,
                                          const struct pmb_backend *backend, GError **error)
{
    if (!pmb_pin(machine->cpu, error))
        return NULL;
    struct pmb_measurands *measurands = g_new(struct pmb_measurands, 1);
    *measurands = (struct pmb_measurands){.selection = selection,
                                          .backend = backend,
                                          .schedule = pmb_schedule_new(&selection->events, backend),
                                          .sampling_pass = PMB_NO_PASS};
    pmb_need_memory(measurands->schedule);
    measurands->passes = MAX(measurands->schedule->pass_count, 1);
    measurands->count = 1 + measurands->schedule->measurand_count;
    plan_cpu_time(measurands);
    plan_estimate(measurands, machine);
    if (!machine->info.emulated)
        advise_estimate(measurands->schedule);

    measurands->in_pass = g_new0(GArray *, measurands->passes);
    for (size_t pass = 0; pass < measurands->passes; pass++)
        measurands->in_pass[pass] = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t id = 0; id < measurands->count; id++) {
        size_t pass = pmb_measurand_pass_at(measurands, id);
        if (pass != PMB_NO_PASS)
            g_array_append_val(measurands->in_pass[pass], id);
    }
    return measurands;
}

void pmb_measurands_free(struct pmb_measurands *measurands)
{
    for (size_t pass = 0; pass < measurands->passes; pass++)
        g_array_unref(measurands->in_pass[pass]);
    g_free(measurands->in_pass);
    g_free(measurands->unsplit);
    g_free(measurands->too_short);
    pmb_schedule_free(measurands->schedule);
    g_free(measurands);
}

const struct pmb_measurand *pmb_measurand_at(const struct pmb_measurands *measurands, size_t id)
{
    size_t first_part = pmb_cpu_part_id(measurands, PMB_CPU_WHOLE);
    if (id >= first_part)
        return &measurands->cpu_parts[id - first_part];
    return id == PMB_TIME_ID ? NULL : &measurands->schedule->measurands[id - 1];
}

size_t pmb_cpu_part_id(const struct pmb_measurands *measurands, enum pmb_cpu_part part)
{
    return 1 + measurands->schedule->measurand_count + part;
}

size_t pmb_measurand_pass_at(const struct pmb_measurands *measurands, size_t id)
{
    const struct pmb_measurand *measurand = pmb_measurand_at(measurands, id);
    if (!measurand)
        return 0;
    if (measurand->instrument == PMB_BY_NOTHING || measurand->instrument == PMB_BY_SIMULATOR)
        return PMB_NO_PASS;
    if (measurand->instrument == PMB_BY_COUNTER)
        return measurand->pass;
    return is_sampled(measurand) ? measurands->sampling_pass : 0;
}

static void add_pass(struct pmb_result *result, const char *read_path)
{
    pmb_need_memory(pmb_record_append(&pmb_pass_info_record, &result->passes,
                                      &(struct pmb_pass_info){read_path}));
}

void pmb_measurands_describe(const struct pmb_measurands *measurands, struct pmb_result *result)
{
    pmb_need_memory(pmb_record_append(&pmb_event_info_record, &result->events,
                                      &(struct pmb_event_info){.name = "time", .type = PMB_NONE}));
    size_t first = result->events.count;
    pmb_need_memory(pmb_schedule_describe(measurands->schedule, result));
    if (measurands->schedule->pass_count == 0)
        add_pass(result, "none");
    if (measurands->sampling_pass != PMB_NO_PASS)
        add_pass(result, "sampling");

    /* The schedule knows the passes of counted events only. It lists events in measurand order. */
    const struct pmb_event *events = measurands->selection->events.items;
    for (size_t id = 1; id < measurands->count; id++) {
        const struct pmb_event *event = pmb_measurand_at(measurands, id)->counter.event;
        struct pmb_event_info *info = &result->events.items[first + (size_t)(event - events)];
        size_t pass = pmb_measurand_pass_at(measurands, id);
        if (info->pass == PMB_NONE && pass != PMB_NO_PASS)
            info->pass = (int64_t)pass;
    }
    if (measurands->unsplit)
        pmb_say_because(&result->header.notes, "cpu-time-unsplit",
                        "cpu-time has no user and kernel split", measurands->unsplit);
    pmb_selection_describe(measurands->selection, result);
}
