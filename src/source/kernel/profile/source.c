/* The profile as a source: a round records one point, and adds a profile for each of its phases. */
#include "source/kernel/profile/source.h"

#include "source/kernel/cputime_sampler.h"
#include "source/kernel/profile/namer.h"
#include "util/demangle.h"

#include <math.h>

#define FAILED "profile-failed"
#define MOST_FUNCTIONS 20

struct profiler {
    struct pmb_source source;
    struct pmb_kernel_source *kernels;
    struct pmb_source *last;
    struct pmb_namer namer;
    gboolean sees_kernel;
    size_t few; /* phases with too few samples */
};

static const struct pmb_reason lost = {
    "lost-samples", "Linux dropped samples, as the phase took far longer than in the rounds or "
                    "kernel.perf_event_max_sample_rate fell; run it again"};
static const struct pmb_reason too_short = {
    "too-short", "no sample fell inside the phase; use a larger --size, or --variant Warm"};

static int most_first(const void *left, const void *right)
{
    const struct pmb_profile_function *a = left, *b = right;
    return a->samples != b->samples ? (a->samples < b->samples ? 1 : -1) : strcmp(a->name, b->name);
}

static GArray *tally(struct pmb_namer *namer, const struct pmb_recording *recording,
                     const struct pmb_recorded_phase *phase)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct pmb_profile_function));
    for (size_t i = 0; i < phase->count; i++) {
        struct pmb_profile_function function = pmb_namer_find(namer, recording, &phase->samples[i]);
        const struct pmb_profile_function *known = (void *)functions->data;
        guint k = 0;
        while (k < functions->len &&
               (known[k].name != function.name || known[k].library != function.library))
            k++;
        if (k == functions->len)
            g_array_append_val(functions, function);
        g_array_index(functions, struct pmb_profile_function, k).samples++;
    }
    /* Without this, a loop that spends a tenth of its time in user mode would seem to be all. */
    int64_t unseen = llround(phase->cpu_ns / (double)recording->period) - (int64_t)phase->count;
    struct pmb_profile_function rest = {PMB_UNNAMED, PMB_LINUX, PMB_MODE_KERNEL, unseen,
                                        .estimated = true};
    if (!recording->sees_kernel && unseen > 0)
        g_array_append_val(functions, rest);
    g_array_sort(functions, most_first);
    return functions;
}

static void add_profile(struct profiler *self, const struct pmb_recording *recording,
                        enum pmb_phase phase)
{
    const struct pmb_point *point = &recording->store->plan->points[recording->index];
    const struct pmb_recorded_phase *recorded = &recording->phases[phase];
    struct pmb_phase_profile profile = {
        .key = {point->kernel->name, point->params, pmb_variant_names[point->variant],
                pmb_phase_names[phase], PMB_NONE, "cpu-clock",
                recording->sees_kernel ? PMB_MODE_ALL : PMB_MODE_USER},
        .source = "sampled",
        .period = (int64_t)recording->period,
        .runs = recorded->runs,
        .kernel_share = NAN};
    g_autoptr(GArray) functions = tally(&self->namer, recording, recorded);
    struct pmb_profile_function *items = (void *)functions->data;
    int64_t in_kernel = 0;
    for (guint i = 0; i < functions->len; i++) {
        profile.samples += items[i].samples;
        in_kernel += items[i].mode == PMB_MODE_KERNEL ? items[i].samples : 0;
    }
    if (recorded->lost || profile.samples == 0) {
        profile.reason = recorded->lost ? lost : too_short;
    } else {
        profile.kernel_share = (double)in_kernel / (double)profile.samples;
        profile.functions.items = items;
        profile.functions.count = MIN(functions->len, MOST_FUNCTIONS);
    }
    for (size_t i = 0; i < profile.functions.count; i++) {
        items[i].share = (double)items[i].samples / (double)profile.samples;
        pmb_namer_explain(&self->namer, &items[i]);
    }
    self->few += profile.samples < PMB_FEW_SAMPLES;
    pmb_need_memory(
        pmb_record_append(&pmb_phase_profile_record, &self->kernels->result->profiles, &profile));
}

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    struct profiler *self = (struct profiler *)source;
    struct pmb_cputime_sampler trial;
    struct pmb_cause cause = pmb_cputime_sampler_open_places(&trial, pmb_cputime_period_now());
    self->sees_kernel = trial.sees_kernel;
    pmb_cputime_sampler_close(&trial);
    if (cause.code)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot profile: %s", cause.message);
    if (!self->sees_kernel)
        pmb_say_because(&self->kernels->result->header.notes, "user-only",
                        "the profile cannot say what Linux was doing",
                        pmb_cputime_explain_user_only().message);
    return TRUE;
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    struct profiler *self = (struct profiler *)source;
    const struct pmb_sample_store *store = self->kernels->store;
    if (!store->stats[source->rounds].failure) {
        g_autoptr(PmbRecording) recording = pmb_recording_new(
            store, source->rounds, self->kernels->source.rounds, self->sees_kernel);
        if (!pmb_recording_take(recording, error))
            return FALSE;
        for (enum pmb_phase phase = PMB_PHASE_INIT; phase < PMB_PHASES; phase++)
            if (pmb_recording_has_phase(recording, phase))
                add_profile(self, recording, phase);
    }
    pmb_experiment_tick(experiment, (double)++source->rounds);
    return TRUE;
}

static gboolean drop_failed(struct pmb_source *source, const GError *cause)
{
    const struct profiler *self = (struct profiler *)source;
    const struct pmb_plan *plan = self->kernels->store->plan;
    const struct pmb_point *point = &plan->points[source->rounds++];
    g_autofree char *where = pmb_point_describe(point, plan);
    pmb_say(&self->kernels->result->header.failures, FAILED, point->kernel->name,
            "cannot profile %s (%s): %s", point->kernel->name, where, cause->message);
    return TRUE;
}

static void demangle(struct pmb_result *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < result->profiles.count; i++)
        for (size_t k = 0; k < result->profiles.items[i].functions.count; k++)
            g_ptr_array_add(names, (void *)&result->profiles.items[i].functions.items[k].name);
    pmb_demangle(names, &result->header.notes);
}

static GPtrArray *results(struct pmb_source *source, GError **error)
{
    struct profiler *self = (struct profiler *)source;
    struct pmb_result *result = self->kernels->result;
    if (self->namer.kallsyms && self->namer.kallsyms->problem)
        pmb_say(&result->header.notes, "no-kernel-symbols", NULL,
                "Linux's functions have no names: %s", self->namer.kallsyms->problem);
    if (self->few)
        pmb_say(&result->header.notes, "few-samples", NULL,
                "%zu of the profiles %s under %d samples, too few to trust; use a larger --size",
                self->few, self->few == 1 ? "has" : "have", PMB_FEW_SAMPLES);
    demangle(result);
    return self->last->ops->results(self->last, error);
}

static void close_source(struct pmb_source *source)
{
    pmb_namer_clear(&((struct profiler *)source)->namer);
}

static const struct pmb_source_ops ops = {.failure_code = FAILED,
                                          .rounds_name = "points of the profile",
                                          .warm_up = warm_up,
                                          .take_rounds = take_round,
                                          .drop_failed = drop_failed,
                                          .results = results,
                                          .close = close_source};

struct pmb_source *pmb_kernel_profile_open(struct pmb_source *kernels, struct pmb_source *last)
{
    struct pmb_kernel_source *measured = (struct pmb_kernel_source *)kernels;
    if (!kernels->rounds || !measured->alive)
        return NULL;
    size_t points = measured->store->plan->count;
    struct profiler *self = g_new(struct profiler, 1);
    *self = (struct profiler){{&ops, PMB_DESIGN_UNPAIRED, .limit = points}, measured, .last = last};
    pmb_namer_init(&self->namer);
    return &self->source;
}
