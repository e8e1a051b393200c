/* Binaries under the sampler, as a source. */
#include "source/profile/source.h"

#include <unistd.h>

#define MOST_ROUNDS (4 * (size_t)PMB_DEFAULT_ROUNDS)

struct profile_source {
    struct pmb_source source;
    struct pmb_profiles *profiles;
    struct pmb_launch launch; /* `argv` holds only the arguments */
    bool confirms;            /* it takes more rounds while a change is in doubt */
};

static gboolean check_runnable(const struct pmb_binary *binary, GError **error)
{
    const char *kind = pmb_image_kind(binary->image);
    if (strcmp(kind, "object") == 0 || strcmp(kind, "library") == 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is %s, which cannot be run; name a program that uses it, whose "
                        "libraries are sampled too",
                        binary->path, *kind == 'o' ? "an object file" : "a shared library");
    if (access(binary->path, X_OK) != 0)
        return pmb_fail(error, PMB_ERROR_INPUT, "%s is not executable; run 'chmod +x' on it",
                        binary->path);
    return TRUE;
}

static struct pmb_profile *run_side(const struct profile_source *self, int side, GError **error)
{
    const struct pmb_profiles *profiles = self->profiles;
    const char *path = PMB_MODULE(profiles, 0)->sides[side].path;
    g_autofree char *program = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, program);
    for (char *const *word = self->launch.argv; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);
    struct pmb_launch launch = self->launch;
    launch.argv = (char *const *)words->pdata;
    g_autoptr(PmbProfile) profile = pmb_sampler_run(&profiles->sampler, &launch, error);
    if (profile && profile->multiplexed) {
        pmb_fail(error, PMB_ERROR_MEASURE,
                 "%s was on a counter for only part of the run; end other users of the PMU, or on "
                 "a CPU with two kinds of core choose one with --cpu",
                 profiles->sampler.counter.event->info.name);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    const struct profile_source *self = (struct profile_source *)source;
    struct pmb_profiles *profiles = self->profiles;
    gboolean both = profiles->first_side == PMB_OLD;
    int first = both ? (int)pmb_random_below(&experiment->random, 2) : PMB_NEW;
    g_autoptr(PmbProfile) earlier = run_side(self, first, error);
    g_autoptr(PmbProfile) later = NULL;
    if (!earlier || (both && !(later = run_side(self, !first, error))))
        return FALSE;
    pmb_profiles_add(profiles, first, earlier);
    if (later)
        pmb_profiles_add(profiles, !first, later);
    profiles->rounds = (guint)++source->rounds;
    if (self->confirms && source->rounds == source->limit && source->limit < MOST_ROUNDS &&
        pmb_profiles_in_doubt(profiles))
        source->limit += PMB_DEFAULT_ROUNDS;
    return TRUE;
}

static const struct pmb_source_ops ops = {.failure_code = "command-failed",
                                          .take_rounds = take_round};

struct pmb_source *pmb_profile_source_open(const struct pmb_job *job, const struct pmb_setup *setup,
                                           struct pmb_profiles *profiles, char *const *arguments,
                                           GError **error)
{
    if (!pmb_sampler_init(&profiles->sampler, setup->selection->events.items,
                          setup->machine->target.vendor, (uint64_t)job->programs.period, error))
        return NULL;
    for (int side = profiles->first_side; side < 2; side++)
        if (!check_runnable(PMB_MODULE(profiles, 0)->sides[side].binary, error))
            return NULL;
    struct profile_source *self = g_new(struct profile_source, 1);
    *self = (struct profile_source){{&ops, PMB_DESIGN_FIXED_PAIRS, .limit = pmb_job_rounds(job)},
                                    profiles,
                                    pmb_job_launch(job, setup->machine),
                                    profiles->first_side == PMB_OLD && !job->rounds};
    self->launch.argv = arguments;
    return &self->source;
}
