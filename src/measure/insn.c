/* Measures the latency and the throughput of instructions. */
#include "event/resolve.h"
#include "measure/measure.h"
#include "source/insn/code.h"
#include "source/insn/source.h"
#include "source/setup.h"

#define BODY_LIMIT 1000
#define LENGTH_LIMIT 1000 /* instructions */
#define TEXT_LIMIT (64 << 10)

static gboolean check_body(const struct pmb_body *body, GError **error)
{
    const char *text = body->scan->text;
    if (!body->scan->length)
        return pmb_fail(error, PMB_ERROR_INPUT, "the body '%s' has no instruction", text);
    if (MAX(body->scan->length, body->init->length) > LENGTH_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "a body or --init has over %d instructions; give longer code to pmubench "
                        "run, as a file",
                        LENGTH_LIMIT);
    if (!body->scan->isa->x86 && !(body->loop & (body->loop - 1)))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "'%s' leaves the loop no registers; leave two of x0 to x28 unused", text);
    return TRUE;
}

static gboolean add_bodies(GPtrArray *bodies, char **texts, GStrv inits, GError **error)
{
    g_autofree char *init = inits ? g_strjoinv("\n", inits) : g_strdup("");
    if (g_strv_length(texts) > BODY_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "too many bodies: the limit is %d", BODY_LIMIT);
    for (; *texts; texts++) {
        if (MAX(strlen(*texts), strlen(init)) > TEXT_LIMIT)
            return pmb_fail(error, PMB_ERROR_INPUT, "a body or --init is longer than %d KiB",
                            TEXT_LIMIT >> 10);
        struct pmb_body *body = pmb_body_new(PMB_ISA_NATIVE, *texts, init);
        g_ptr_array_add(bodies, body);
        if (!check_body(body, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean build_bodies(struct pmb_request *request, const GPtrArray *bodies,
                             const struct pmb_experiment *experiment, GError **error)
{
    for (guint i = 0; i < bodies->len; i++) {
        struct pmb_kernel *kernel = pmb_code_build(bodies->pdata[i], error);
        if (!kernel)
            return FALSE;
        g_ptr_array_add(request->kernels, kernel);
        g_autofree char *warnings = g_strconcat(kernel->warnings, "\n", NULL);
        if (warnings && experiment->observer.warn)
            experiment->observer.warn(warnings);
    }
    return pmb_request_name(request, experiment->job, error) &&
           pmb_request_check_names(request, error);
}

struct pmb_result *pmb_measure_instructions(const struct pmb_job *asked, char **texts,
                                            const struct pmb_observer *observer, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, PMB_EST_CYCLES);
    if (asked->selection.events)
        g_strv_builder_addv(builder, (const char **)asked->selection.events);
    g_auto(GStrv) events = g_strv_builder_end(builder);
    struct pmb_job job = *asked;
    job.selection.events = events;

    g_auto(PmbExperiment) experiment = pmb_experiment_begin(&job, observer);
    g_auto(PmbSetup) setup = {0};
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_body_free);
    g_autoptr(PmbRequest) request = pmb_request_new(&job);
    g_autoptr(PmbMeasurands) measurands = NULL;
    g_autoptr(PmbSource) source = NULL;
    if (!add_bodies(bodies, texts, job.inits, error) ||
        !pmb_setup_open(&setup, &job, NULL, error) ||
        !build_bodies(request, bodies, &experiment, error))
        return NULL;
    /* Without an estimate, a run fails only if that was all that it was for. */
    pmb_events *chosen = &setup.selection->events;
    pmb_events_find(chosen, PMB_EST_CYCLES)->named = chosen->count == 1;
    if (!(measurands = pmb_measurands_new(setup.selection, setup.machine, NULL, error)) ||
        !(source = pmb_insn_source_open(&job, bodies, request, measurands, setup.machine, error)))
        return NULL;
    pmb_experiment_run(&experiment, source);
    return pmb_experiment_result(&experiment, error);
}
