/* Runs the built-in kernels that describe a machine. */
#include "event/cpus.h"
#include "measure/measure.h"
#include "measure/survey/describe.h"
#include "source/kernel/plan.h"
#include "util/units.h"

#define KIB ((int64_t)1 << 10)
#define MIB (KIB * KIB)
#define LEAST_MEMORY (16 * MIB)
#define OUTER (4 * MIB)  /* where the sweep of the outer caches starts */
#define MOST_PAGES 16384 /* four times the largest TLBs */
#define PROBE_PAGES 384  /* more than a first TLB holds, in fewer lines than a first cache does */
#define FAULTS 512
#define BRANCHES (256 * KIB) /* more than a predictor learns */

struct survey {
    const struct pmb_job *job;
    const struct pmb_observer *observer;
    struct pmb_result *runs[PMB_SURVEY_RUNS];
};

struct run {
    enum pmb_survey_run which; /* several may be parts of one */
    const char *kernel, *title;
    double seconds; /* a limit, unless the job fixes the number of rounds; 0 for none */
    GArray *sizes;
    enum pmb_pages pages;
    enum pmb_variant variant;
    int64_t stride;    /* 0 for the kernel's own */
    const char *taken; /* the axis of that parameter, or NULL */
};

static GArray *axis_of(int64_t value)
{
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof value), value);
}

/* Four to an octave up to `fine`, two up to 64 MiB, and then one: large buffers take long to set
 * up. `first` is a power of two. */
static GArray *sizes_between(int64_t first, int64_t fine, int64_t last)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t octave = first; octave <= last; octave *= 2) {
        int64_t step = octave / (octave < fine ? 4 : octave < 64 * MIB ? 2 : 1);
        for (int64_t size = octave; size < 2 * octave && size <= last; size += step)
            g_array_append_val(sizes, size);
    }
    return sizes;
}

static void append_points(struct pmb_result *into, const struct pmb_result *more)
{
    for (size_t i = 0; i < more->states.count; i++)
        pmb_need_memory(
            pmb_record_append(&pmb_state_record, &into->states, &more->states.items[i]));
    for (size_t i = 0; i < more->rows.count; i++)
        pmb_need_memory(pmb_record_append(&pmb_row_record, &into->rows, &more->rows.items[i]));
}

/* Frees the run's sizes. A result that it keeps has every point. */
static gboolean take(struct survey *survey, struct run run, GError **error)
{
    struct pmb_job job = PMB_JOB_INIT;
    job.cpu = survey->job->cpu;
    job.rounds = survey->job->rounds;
    job.max_time = job.rounds ? 0 : run.seconds;
    job.selection.events = (char *[]){PMB_EST_CYCLES, NULL};
    job.kernels.no_findings = TRUE;
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(struct pmb_kernel_spec));
    job.kernels.specs =
        g_array_append_vals(specs, &(struct pmb_kernel_spec){.operand = run.kernel}, 1);
    struct pmb_sweep *sweep = &job.kernels.sweep;
    sweep->axes[PMB_AXIS_SIZE] = run.sizes;
    sweep->axes[PMB_AXIS_PAGES] = axis_of(run.pages);
    sweep->axes[PMB_AXIS_VARIANT] = axis_of(run.variant);
    sweep->axes[PMB_AXIS_STRIDE] = run.stride ? axis_of(run.stride) : NULL;
    if (run.taken) {
        sweep->arg_names = g_ptr_array_new();
        sweep->arg_axes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        g_ptr_array_add(sweep->arg_names, "taken");
        g_ptr_array_add(sweep->arg_axes, pmb_parse_axis(run.taken, FALSE, NULL));
    }

    if (survey->observer && survey->observer->step)
        survey->observer->step(run.title);
    const struct pmb_cpus allowed = pmb_cpus_allowed();
    g_autoptr(PmbResult) result = pmb_measure_kernels(&job, survey->observer, error);
    sched_setaffinity(0, sizeof allowed.set, allowed.set); /* a run leaves its caller pinned */
    if (survey->observer && survey->observer->step)
        survey->observer->step(NULL);
    pmb_sweep_clear(sweep);
    if (!result)
        return FALSE;
    if (result->header.partial)
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted; nothing was saved");
    /* That est.cycles has no value is no failure here. Its rows say why. */
    for (size_t i = 0; i < result->header.failures.count; i++) {
        const struct pmb_message *failure = &result->header.failures.items[i];
        if (failure->benchmark || !result->states.count)
            return pmb_fail(error, PMB_ERROR_MEASURE, "%s", failure->message);
    }
    if (survey->runs[run.which])
        append_points(survey->runs[run.which], result);
    else
        survey->runs[run.which] = g_steal_pointer(&result);
    return TRUE;
}

static gboolean take_bandwidths(struct survey *survey, enum pmb_pages pages, GError **error)
{
    const struct pmb_curves curves = pmb_survey_curves(survey->runs);
    const struct pmb_levels levels = pmb_levels_find(&curves);
    for (size_t i = 0; i <= levels.cache_count; i++) {
        int64_t size = i < levels.cache_count ? levels.caches[i].typical : levels.memory.typical;
        if (size && !take(survey,
                          (struct run){PMB_SURVEY_BANDWIDTH, "load", "bandwidth",
                                       i < levels.cache_count ? 0 : 3, axis_of(size), pages,
                                       .variant = PMB_WARM},
                          error))
            return FALSE;
    }
    return TRUE;
}

static int64_t largest_buffer(const struct pmb_machine_info *machine, int64_t memory)
{
    int64_t size = 256 * MIB;
    for (size_t i = 0; i < machine->caches.count; i++)
        while (size < 4 * machine->caches.items[i].size && size < KIB * MIB)
            size *= 2;
    return MIN(size, memory / 2);
}

static gboolean take_all(struct survey *survey, const struct pmb_machine_info *machine,
                         GError **error)
{
    int64_t memory = pmb_memory_available(), page = machine->page_size;
    int64_t top = largest_buffer(machine, memory);
    if (top < MAX(LEAST_MEMORY / 2, FAULTS * page)) {
        g_autofree char *needed = pmb_format_size((double)MAX(LEAST_MEMORY, 2 * page * FAULTS));
        return pmb_fail(error, PMB_ERROR_MEASURE, "a survey needs %s of free memory", needed);
    }
    /* With 64 KiB pages a huge one is 512 MiB, which takes too long to clear for every point. */
    enum pmb_pages huge =
        machine->huge_page_size <= MIN(top, 32 * MIB) ? PMB_PAGES_THP : PMB_PAGES_SMALL;
    const struct run runs[] = {
        /* In two parts, so that slow rounds of large buffers leave the small ones all of theirs. */
        {PMB_SURVEY_LINES, "chase", "inner caches", 0, sizes_between(4 * KIB, OUTER, OUTER - 1),
         huge, .variant = PMB_WARM},
        {PMB_SURVEY_LINES, "chase", "outer caches", 5, sizes_between(OUTER, OUTER, top), huge,
         .variant = PMB_WARM},
        {PMB_SURVEY_PAGES, "tlb", "TLBs", 0,
         sizes_between(4 * page, MOST_PAGES / 4 * page, MIN(MOST_PAGES * page, top)),
         .variant = PMB_WARM},
        {PMB_SURVEY_HUGE, "tlb", "huge pages", 0, axis_of(PROBE_PAGES * page), huge,
         .variant = PMB_WARM},
        {PMB_SURVEY_FAULT, "store_line", "page faults", 0, axis_of(FAULTS * page),
         .variant = PMB_NO_INIT, .stride = page},
        {PMB_SURVEY_BRANCH, "branch", "branches", 0, axis_of(BRANCHES), .variant = PMB_WARM,
         .stride = 1, .taken = "0,50,100"},
    };
    gboolean taken = TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        if (taken)
            taken = take(survey, runs[i], error);
        else
            g_array_unref(runs[i].sizes);
    }
    return taken && take_bandwidths(survey, huge, error);
}

struct pmb_result *pmb_measure_survey(const struct pmb_job *asked,
                                      const struct pmb_observer *observer, GError **error)
{
    g_autoptr(PmbMachine) machine = pmb_machine_new((int)asked->cpu, error);
    if (!machine)
        return NULL;
    struct pmb_job job = *asked;
    job.cpu = machine->cpu; /* the same one for every run */
    struct survey survey = {&job, observer, {NULL}};
    struct pmb_result *result =
        take_all(&survey, &machine->info, error) ? pmb_survey_describe(survey.runs) : NULL;
    for (size_t i = 0; i < PMB_SURVEY_RUNS; i++)
        pmb_document_free(survey.runs[i]);
    return result;
}
