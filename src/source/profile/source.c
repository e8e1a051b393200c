/* Runs the binaries under the sampler, round after round. */
#include "source/profile/source.h"

#include "stats/random.h"

#include <unistd.h>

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

static struct pmb_profile *run_side(const struct pmb_profiles *profiles, int side,
                                    const struct pmb_sampling_plan *plan, GError **error)
{
    const char *path = PMB_MODULE(profiles, 0)->sides[side].path;
    g_autofree char *program = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, program);
    for (char *const *word = plan->launch.argv; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);
    struct pmb_launch launch = plan->launch;
    launch.argv = (char *const *)words->pdata;
    g_autoptr(PmbProfile) profile = pmb_sampler_run(&plan->sampler, &launch, error);
    if (profile && profile->multiplexed) {
        pmb_fail(error, PMB_ERROR_MEASURE,
                 "%s was on a counter for only part of the run; end other users of the PMU, or on "
                 "a CPU with two kinds of core choose one with --cpu",
                 plan->sampler.counter.event->info.name);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static gboolean run_round(struct pmb_profiles *profiles, const struct pmb_sampling_plan *plan,
                          struct pmb_random *random, GError **error)
{
    int first = profiles->first_side == PMB_OLD ? (int)pmb_random_below(random, 2) : PMB_NEW;
    g_autoptr(PmbProfile) earlier = run_side(profiles, first, plan, error);
    g_autoptr(PmbProfile) later = NULL;
    if (!earlier ||
        (profiles->first_side == PMB_OLD && !(later = run_side(profiles, !first, plan, error))))
        return FALSE;
    pmb_profiles_add(profiles, first, earlier);
    if (later)
        pmb_profiles_add(profiles, !first, later);
    profiles->rounds++;
    return TRUE;
}

gboolean pmb_profiles_sample(struct pmb_profiles *profiles, const struct pmb_sampling_plan *plan,
                             GError **error)
{
    for (int side = profiles->first_side; side < 2; side++)
        if (!check_runnable(PMB_MODULE(profiles, 0)->sides[side].binary, error))
            return FALSE;
    profiles->sampler = plan->sampler;
    profiles->seed = plan->seed;
    struct pmb_random random = {plan->seed};
    g_autoptr(GError) failure = NULL;
    while (profiles->rounds < plan->rounds && run_round(profiles, plan, &random, &failure))
        plan->progress((double)profiles->rounds / (double)plan->rounds);
    profiles->interrupted = g_error_matches(failure, PMB_ERROR, PMB_ERROR_INTERRUPTED);
    if (!failure || (profiles->interrupted && profiles->rounds > 0))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}
