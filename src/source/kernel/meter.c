/* One pass's instruments on one thread, and the region between their two readings. */
#include "source/kernel/meter.h"

#include "base/clock.h"
#include "kernel/kernel.h"
#include "perf/read_instructions.h"
#include "source/kernel/cputime_sampler.h"

#include <errno.h>
#include <math.h>
#include <sys/resource.h>

struct pmb_meter {
    const struct pmb_figures *figures;
    const GArray *wanted;
    struct pmb_group *group;
    struct pmb_snapshot *begin, *end;
    struct pmb_splitter splitter;
    gboolean sampling, rusage;
};

/* The readings that are taken outside those of the counters. */
struct outer {
    struct rusage before, after;
    double cpu_ns, user_share;
};

uint64_t pmb_call_make(const struct pmb_call *call)
{
    if (call->repeats == 1)
        return pmb_kernel_call(call->begin, call->end, call->stride, call->more, call->run);
    if (call->repeats > 1)
        pmb_kernel_repeat(call->begin, call->end, call->stride, call->more, call->run,
                          call->repeats);
    return 0;
}

/* Between the counter reads are the clock reads, and between those only the call. One copy of this
 * code serves the kernel and the empty region, so that their overheads are the same. */
static G_GNUC_NO_INLINE void run_region(struct pmb_meter *meter, const struct pmb_call *call,
                                        struct pmb_sample *sample)
{
    if (meter->group)
        pmb_group_begin(meter->group, meter->begin);
    int64_t start = pmb_now_ns();
    pmb_cpu_fence();
    uint64_t clobbered = pmb_call_make(call);
    pmb_cpu_drain();
    int64_t end = pmb_now_ns();
    if (meter->group)
        pmb_group_end(meter->group, meter->end);
    sample->start = start;
    sample->end = end;
    sample->clobbered = clobbered;
}

static double figure_value(const struct pmb_meter *meter, const struct pmb_column *column,
                           const struct pmb_sample *sample, const struct outer *outer)
{
    if (!column)
        return (double)(sample->end - sample->start);
    if (column->source == PMB_SOURCE_RUSAGE)
        return pmb_column_rusage(column, &outer->after) - pmb_column_rusage(column, &outer->before);
    if (column->counter.mode == PMB_MODE_ALL && column->source == PMB_SOURCE_CPU_TIME)
        return outer->cpu_ns;
    if (!sample->whole)
        return NAN;
    if (column->source == PMB_SOURCE_COUNTED) {
        g_assert(meter->group);
        return (double)(int64_t)(meter->end->values[column->slot] -
                                 meter->begin->values[column->slot]);
    }
    double user = round(outer->cpu_ns * outer->user_share);
    return column->counter.mode == PMB_MODE_USER ? user : outer->cpu_ns - user;
}

void pmb_meter_measure(struct pmb_meter *meter, const struct pmb_call *call,
                       struct pmb_sample *sample)
{
    struct outer outer = {.user_share = NAN};
    if (meter->rusage)
        getrusage(RUSAGE_THREAD, &outer.before);
    int64_t cpu_start = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (meter->sampling)
        pmb_splitter_begin(&meter->splitter);

    run_region(meter, call, sample);

    /* The CPU clock also covers the counter reads, which the elapsed time does not. */
    int64_t elapsed = sample->end - sample->start;
    int64_t on_cpu = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
    outer.cpu_ns = (double)MIN(on_cpu, elapsed);
    if (meter->rusage)
        getrusage(RUSAGE_THREAD, &outer.after);
    sample->disturbed = outer.cpu_ns < 0.9 * (double)elapsed;
    if (meter->sampling)
        sample->whole = pmb_splitter_end(&meter->splitter, outer.cpu_ns, &outer.user_share);
    else
        sample->whole = !meter->group || pmb_snapshots_whole(meter->begin, meter->end);

    for (guint i = 0; i < meter->wanted->len; i++) {
        size_t figure = g_array_index(meter->wanted, size_t, i);
        sample->figures[figure] =
            figure_value(meter, pmb_figure_column(meter->figures, figure), sample, &outer);
    }
}

static struct pmb_cause open_instruments(struct pmb_meter *meter, size_t index)
{
    const struct pmb_figures *figures = meter->figures;
    if (meter->sampling)
        return pmb_splitter_open(&meter->splitter);
    if (index >= figures->schedule->pass_count)
        return (struct pmb_cause){0};

    const struct pmb_pass *pass = &figures->schedule->passes[index];
    meter->begin = pmb_snapshot_new(pass->count);
    meter->end = pmb_snapshot_new(pass->count);
    pmb_need_memory(meter->begin && meter->end);
    meter->group = pmb_group_open(
        pass->counters, pass->count,
        &(struct pmb_group_options){.backend = figures->backend, .path = pass->path});
    if (!meter->group)
        return pmb_cause_explain(pass->counters, errno, figures->backend);
    return (struct pmb_cause){0};
}

struct pmb_meter *pmb_meter_open(const struct pmb_figures *figures, size_t pass, GError **error)
{
    struct pmb_meter *meter = g_new(struct pmb_meter, 1);
    *meter = (struct pmb_meter){.figures = figures,
                                .wanted = figures->in_pass[pass],
                                .sampling = pass == figures->sampling_pass};
    for (guint i = 0; i < meter->wanted->len; i++) {
        const struct pmb_column *column =
            pmb_figure_column(figures, g_array_index(meter->wanted, size_t, i));
        meter->rusage |= column && column->source == PMB_SOURCE_RUSAGE;
    }
    struct pmb_cause cause = open_instruments(meter, pass);
    if (cause.code) {
        pmb_meter_close(meter);
        pmb_fail(error, PMB_ERROR_MEASURE, "cannot open the counters of pass %zu: %s", pass,
                 cause.message);
        return NULL;
    }

    /* Once through, so that no page of the harness is first touched inside a region. */
    g_autofree double *unused = g_new(double, figures->count);
    pmb_meter_measure(meter, &(struct pmb_call){.run = pmb_kernel_empty, .repeats = 1},
                      &(struct pmb_sample){.figures = unused});
    return meter;
}

void pmb_meter_close(struct pmb_meter *meter)
{
    if (!meter)
        return;
    pmb_splitter_close(&meter->splitter);
    pmb_group_close(meter->group);
    g_free(meter->begin);
    g_free(meter->end);
    g_free(meter);
}
