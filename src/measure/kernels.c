/* Measures kernels, or compares two. */
#include "kernel/distance.h"
#include "measure/measure.h"
#include "select/simulating.h"
#include "source/kernel/paired.h"
#include "source/kernel/profile/source.h"
#include "source/setup.h"
#include "source/simulator/paired.h"
#include "source/simulator/source.h"
#include "util/revision.h"

/* Where the stores miss is the question for loops over a buffer, and not for functions. */
static const char *default_set(const struct pmb_job *job, const char *for_calls)
{
    const GArray *specs = job->kernels.specs;
    for (guint i = 0; i < specs->len; i++)
        if (g_array_index(specs, struct pmb_kernel_spec, i).call)
            return for_calls;
    return "stores";
}

static gboolean add_kernels(struct pmb_request *request, const struct pmb_experiment *experiment,
                            gboolean simulated, GError **error)
{
    static const struct pmb_kernel_spec usual = {.operand = "store_line"};
    const GArray *specs = experiment->job->kernels.specs;
    for (guint i = 0; i < MAX(specs->len, 1); i++)
        if (!pmb_request_add(request, experiment,
                             specs->len ? &g_array_index(specs, struct pmb_kernel_spec, i) : &usual,
                             NULL, simulated, error))
            return FALSE;
    /* Not in `ab`, whose sides must get new addresses in every round. */
    pmb_kernels_keep_distance(request->kernels);
    return pmb_request_check_unused(request, experiment->job, error) &&
           pmb_request_name(request, experiment->job, error) &&
           pmb_request_check_names(request, error);
}

struct pmb_result *pmb_measure_kernels(const struct pmb_job *asked,
                                       const struct pmb_observer *observer, GError **error)
{
    struct pmb_job job = *asked;
    const struct pmb_kernel_job *own = &job.kernels;
    job.selection.simulating = pmb_job_simulating(&job);
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(&job, observer);
    g_auto(PmbSetup) setup = {0};
    g_autoptr(PmbRequest) request = pmb_request_new(&job);
    g_autoptr(PmbPlan) plan = NULL;
    g_autoptr(PmbSimulator) simulator = NULL;
    g_autoptr(PmbMeasurands) measurands = NULL;
    g_autoptr(PmbSource) kernels = NULL, simulation = NULL, profile = NULL;
    if (!pmb_setup_open(&setup, &job, default_set(&job, "function"), error))
        return NULL;
    gboolean simulated = pmb_selection_simulated(setup.selection) != NULL;
    if (!add_kernels(request, &experiment, simulated, error) ||
        !(plan = pmb_plan_new(request, setup.machine, error)) ||
        (simulated && !(simulator = pmb_simulator_new(own->sim_kernel, own->sim_caches,
                                                      setup.machine, error))) ||
        !(measurands = pmb_measurands_new(setup.selection, setup.machine, NULL, error)) ||
        !(kernels = pmb_kernel_source_open(&job, plan, measurands, error)))
        return NULL;

    pmb_experiment_run(&experiment, kernels);
    if (simulated && (simulation = pmb_simulator_source_open(simulator, kernels)))
        pmb_experiment_run(&experiment, simulation);
    if (own->profile && (profile = pmb_kernel_profile_open(kernels, experiment.source)))
        pmb_experiment_run(&experiment, profile);
    return pmb_experiment_result(&experiment, error);
}

/* An operand may also be REV:path. */
static gboolean add_side(struct pmb_request *request, const struct pmb_experiment *experiment,
                         enum pmb_side side, gboolean simulated, GError **error)
{
    const struct pmb_kernel_spec *spec = pmb_job_spec(experiment->job, side);
    g_auto(GStrv) cflags = pmb_side_cflags(experiment->job, side);
    const char *typed = spec->operand;
    if (typed && g_str_has_suffix(typed, ".json"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is not a kernel; for stored results, use pmubench compare", typed);
    if (typed && pmb_names_revision(typed))
        return pmb_request_add_revision(request, experiment, typed, cflags, error);
    return pmb_request_add(request, experiment, spec, cflags, simulated, error);
}

static gboolean open_for_pairs(struct pmb_setup *setup, const struct pmb_job *job, GError **error)
{
    return pmb_setup_open(setup, job, default_set(job, "basic"), error) &&
           pmb_setup_check_gate(setup, &job->rules, (const char *[]){"bandwidth", "time", NULL},
                                error);
}

gboolean pmb_check_kernel_events(const struct pmb_job *asked, GError **error)
{
    struct pmb_job job = *asked;
    job.selection.simulating = pmb_job_simulating(&job);
    g_auto(PmbSetup) setup = {0};
    return open_for_pairs(&setup, &job, error);
}

struct pmb_comparison *pmb_compare_kernels(const struct pmb_job *asked,
                                           const struct pmb_observer *observer, GError **error)
{
    struct pmb_job copy = *asked, *job = &copy;
    job->selection.simulating = pmb_job_simulating(job);
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(job, observer);
    g_auto(PmbSetup) setup = {0};
    g_autoptr(PmbRequest) request = pmb_request_new(job);
    g_autoptr(PmbPlan) plan = NULL;
    g_autoptr(PmbMeasurands) measurands = NULL;
    g_autoptr(PmbSimulator) simulator = NULL;
    g_autoptr(PmbSource) pairs = NULL;
    if (!open_for_pairs(&setup, job, error))
        return NULL;
    gboolean simulated = pmb_selection_simulated(setup.selection) != NULL;
    if (!add_side(request, &experiment, PMB_OLD, simulated, error) ||
        !add_side(request, &experiment, PMB_NEW, simulated, error) ||
        !pmb_request_check_unused(request, job, error) || !pmb_request_name(request, job, error) ||
        !pmb_paired_align(request, setup.machine, error) ||
        !(plan = pmb_plan_new(request, setup.machine, error)) ||
        (simulated &&
         !(simulator = pmb_simulator_new(job->kernels.sim_kernel, job->kernels.sim_caches,
                                         setup.machine, error))) ||
        !(measurands = pmb_measurands_new(setup.selection, setup.machine, NULL, error)) ||
        !(pairs = pmb_paired_source_open(job, plan, measurands, error)))
        return NULL;
    g_auto(GStrv) gate = simulated ? pmb_simulated_gate(&setup.selection->events) : NULL;
    if (!job->rules.gate)
        job->rules.gate = gate;
    g_autoptr(PmbSource) simulation = simulated ? pmb_simulated_pairs_open(simulator, pairs) : NULL;
    pmb_experiment_run(&experiment, simulation ? simulation : pairs);
    return pmb_experiment_comparison(&experiment, error);
}
