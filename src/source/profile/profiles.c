/* Opens the binaries, runs them round after round, and books each sample to its function. */
#include "source/profile/profiles.h"

#include "layout/function_diff.h"
#include "stats/random.h"

#include <sys/stat.h>
#include <unistd.h>

static void tally_clear(struct pmb_hits *tally)
{
    g_clear_pointer(&tally->rounds, g_array_unref);
}

static void tally_free(void *tally)
{
    tally_clear(tally);
    g_free(tally);
}

static void tally_add(struct pmb_hits *tally, guint round, double samples, bool cold)
{
    if (!tally->rounds)
        tally->rounds = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(tally->rounds, round + 1);
    g_array_index(tally->rounds, double, round) += samples;
    tally->total += samples;
    tally->cold += cold ? samples : 0;
}

static struct pmb_hits *tally_of(GHashTable *tallies, const void *key)
{
    struct pmb_hits *tally = g_hash_table_lookup(tallies, key);
    if (!tally) {
        tally = g_new0(struct pmb_hits, 1);
        g_hash_table_insert(tallies, (void *)key, tally);
    }
    return tally;
}

static void module_free(void *data)
{
    struct pmb_module *module = data;
    pmb_pairing_free(module->pairing);
    if (module->sides[PMB_OLD].binary != module->sides[PMB_NEW].binary)
        pmb_binary_free(module->sides[PMB_OLD].binary);
    pmb_binary_free(module->sides[PMB_NEW].binary);
    for (int side = 0; side < 2; side++) {
        g_free(module->sides[side].path);
        g_hash_table_unref(module->sides[side].functions);
        g_hash_table_unref(module->sides[side].sections);
        g_hash_table_unref(module->sides[side].addresses);
    }
    g_free(module->name);
    g_free(module);
}

static struct pmb_module *add_module(struct pmb_study *study, const char *name)
{
    struct pmb_module *module = g_new0(struct pmb_module, 1);
    module->name = g_strdup(name);
    for (int side = 0; side < 2; side++) {
        module->sides[side].functions = g_hash_table_new_full(NULL, NULL, NULL, tally_free);
        module->sides[side].sections =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tally_free);
        module->sides[side].addresses = g_hash_table_new(NULL, NULL);
    }
    g_ptr_array_add(study->modules, module);
    return module;
}

static gboolean open_side(struct pmb_module_side *side, const char *path, GError **error)
{
    if (!strchr(path, '/') && !g_file_test(path, G_FILE_TEST_EXISTS))
        side->path = g_find_program_in_path(path);
    if (!side->path)
        side->path = g_strdup(path);
    side->binary = pmb_binary_open(side->path, error);
    return side->binary != NULL;
}

static gboolean check_comparable(const struct pmb_binary *old, const struct pmb_binary *new,
                                 GError **error)
{
    const char *old_arch = pmb_image_architecture(old->image);
    const char *new_arch = pmb_image_architecture(new->image);
    if (strcmp(old_arch, "other") == 0 || strcmp(new_arch, "other") == 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s: only x86-64 and aarch64 code can be compared; name it alone for its "
                        "sections and sizes",
                        strcmp(old_arch, "other") == 0 ? old->path : new->path);
    if (strcmp(old_arch, new_arch) != 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is for %s and %s is for %s; compare two builds for one architecture",
                        old->path, old_arch, new->path, new_arch);
    return TRUE;
}

struct pmb_study *pmb_study_new(const char *old, const char *new, GError **error)
{
    g_autoptr(PmbStudy) study = g_new0(struct pmb_study, 1);
    study->first_side = old ? PMB_OLD : PMB_NEW;
    study->modules = g_ptr_array_new_with_free_func(module_free);
    struct pmb_module_side *sides = add_module(study, NULL)->sides;
    if ((old && !open_side(&sides[PMB_OLD], old, error)) || !open_side(&sides[PMB_NEW], new, error))
        return NULL;
    if (old && !check_comparable(sides[PMB_OLD].binary, sides[PMB_NEW].binary, error))
        return NULL;
    return g_steal_pointer(&study);
}

void pmb_study_free(struct pmb_study *study)
{
    g_ptr_array_unref(study->modules);
    for (int side = 0; side < 2; side++)
        tally_clear(&study->totals[side]);
    g_free(study);
}

static bool same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

/* libz.so.1.2 and libz.so.1.3 are one library. */
static bool same_library(const char *a, const char *b)
{
    const char *version = strstr(a, ".so.");
    return version ? strncmp(a, b, (size_t)(version - a) + 3) == 0 : strcmp(a, b) == 0;
}

/* The two sides' libraries share a module if they share a name, wherever each was loaded from. */
static struct pmb_module *find_module(struct pmb_study *study, int side, const char *path)
{
    for (guint i = 0; i < study->modules->len; i++)
        if (same_file(PMB_MODULE(study, i)->sides[side].path, path))
            return PMB_MODULE(study, i);
    g_autofree char *name = g_path_get_basename(path);
    struct pmb_module *module = NULL;
    for (guint i = 1; !module && i < study->modules->len; i++)
        if (!PMB_MODULE(study, i)->sides[side].path &&
            same_library(PMB_MODULE(study, i)->name, name))
            module = PMB_MODULE(study, i);
    if (!module)
        module = add_module(study, name);
    module->sides[side].path = g_strdup(path);
    return module;
}

/* A library is read only once a sample falls in it, and then for both sides. */
static void open_library(struct pmb_module *module)
{
    for (int side = 0; side < 2; side++) {
        struct pmb_module_side *own = &module->sides[side];
        const struct pmb_module_side *other = &module->sides[!side];
        if (own->binary || !own->path || *own->path != '/')
            continue;
        own->binary = other->binary && same_file(other->path, own->path)
                          ? other->binary
                          : pmb_binary_open(own->path, NULL);
    }
}

static void book(struct pmb_study *study, int side, struct pmb_module_side *module, uint64_t offset,
                 gsize samples)
{
    const struct pmb_binary *binary = module->binary;
    uint64_t address = offset;
    const struct pmb_region *region = NULL;
    const struct pmb_part *part = NULL;
    if (binary && pmb_image_code_address(binary->image, offset, &address)) {
        region = pmb_image_region(binary->image, address);
        part = pmb_binary_part(binary, address);
    }
    bool cold = part && part->cold;
    guint round = study->rounds;
    tally_add(&study->totals[side], round, (double)samples, cold);
    tally_add(tally_of(module->functions, part ? part->function : NULL), round, (double)samples,
              cold);
    tally_add(tally_of(module->sections, region ? region->name : ""), round, (double)samples, cold);
    void *key = GSIZE_TO_POINTER(address);
    samples += GPOINTER_TO_SIZE(g_hash_table_lookup(module->addresses, key));
    g_hash_table_insert(module->addresses, key, GSIZE_TO_POINTER(samples));
}

static void book_profile(struct pmb_study *study, int side, const struct pmb_profile *profile)
{
    study->lost[side] += profile->lost;
    study->counted[side] += profile->counted;
    study->throttled |= profile->throttled;
    GHashTableIter files;
    void *path = NULL;
    void *table = NULL;
    g_hash_table_iter_init(&files, profile->files);
    while (g_hash_table_iter_next(&files, &path, &table)) {
        struct pmb_module *module = find_module(study, side, path);
        if (g_hash_table_size(table) > 0)
            open_library(module);
        GHashTableIter offsets;
        void *offset = NULL;
        void *samples = NULL;
        g_hash_table_iter_init(&offsets, table);
        while (g_hash_table_iter_next(&offsets, &offset, &samples))
            book(study, side, &module->sides[side], GPOINTER_TO_SIZE(offset),
                 GPOINTER_TO_SIZE(samples));
    }
}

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

static struct pmb_profile *run_side(const struct pmb_study *study, int side,
                                    const struct pmb_sampling_plan *plan, GError **error)
{
    const char *path = PMB_MODULE(study, 0)->sides[side].path;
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

static gboolean run_round(struct pmb_study *study, const struct pmb_sampling_plan *plan,
                          struct pmb_random *random, GError **error)
{
    int first = study->first_side == PMB_OLD ? (int)pmb_random_below(random, 2) : PMB_NEW;
    g_autoptr(PmbProfile) earlier = run_side(study, first, plan, error);
    g_autoptr(PmbProfile) later = NULL;
    if (!earlier ||
        (study->first_side == PMB_OLD && !(later = run_side(study, !first, plan, error))))
        return FALSE;
    book_profile(study, first, earlier);
    if (later)
        book_profile(study, !first, later);
    study->rounds++;
    return TRUE;
}

gboolean pmb_study_sample(struct pmb_study *study, const struct pmb_sampling_plan *plan,
                          GError **error)
{
    for (int side = study->first_side; side < 2; side++)
        if (!check_runnable(PMB_MODULE(study, 0)->sides[side].binary, error))
            return FALSE;
    study->sampler = plan->sampler;
    study->seed = plan->seed;
    struct pmb_random random = {plan->seed};
    g_autoptr(GError) failure = NULL;
    while (study->rounds < plan->rounds && run_round(study, plan, &random, &failure))
        plan->progress((double)study->rounds / (double)plan->rounds);
    study->interrupted = g_error_matches(failure, PMB_ERROR, PMB_ERROR_INTERRUPTED);
    if (!failure || (study->interrupted && study->rounds > 0))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

void pmb_study_compare(struct pmb_study *study)
{
    for (guint i = 0; i < study->modules->len; i++) {
        struct pmb_module *module = PMB_MODULE(study, i);
        if (module->sides[PMB_OLD].binary || module->sides[PMB_NEW].binary)
            open_library(module);
        if (module->sides[PMB_OLD].binary && module->sides[PMB_NEW].binary) {
            module->pairing =
                pmb_pairing_new(module->sides[PMB_OLD].binary, module->sides[PMB_NEW].binary);
            pmb_pairing_judge(module->pairing);
        }
    }
}
