/* Opens the binaries and their libraries, and attributes each sample to its function. */
#include "source/profile/profiles.h"

#include "source/profile/kernel_hits.h"
#include "stats/interval.h"

#include <sys/stat.h>

#define BEYOND_DOUBT 0.001 /* the chance that noise alone gives such a change */

void pmb_hits_clear(struct pmb_hits *hits)
{
    g_clear_pointer(&hits->rounds, g_array_unref);
}

static void hits_free(void *hits)
{
    pmb_hits_clear(hits);
    g_free(hits);
}

void pmb_hits_add(struct pmb_hits *hits, guint round, double samples, bool cold)
{
    if (!hits->rounds)
        hits->rounds = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(hits->rounds, MAX(hits->rounds->len, round + 1));
    g_array_index(hits->rounds, double, round) += samples;
    hits->total += samples;
    hits->cold += cold ? samples : 0;
}

double pmb_hits_in(const struct pmb_hits *hits, guint round)
{
    return hits->rounds && round < hits->rounds->len ? g_array_index(hits->rounds, double, round)
                                                     : 0;
}

static struct pmb_hits *hits_of(GHashTable *table, const void *key)
{
    struct pmb_hits *hits = g_hash_table_lookup(table, key);
    if (!hits) {
        hits = g_new0(struct pmb_hits, 1);
        g_hash_table_insert(table, (void *)key, hits);
    }
    return hits;
}

static void module_free(void *data)
{
    struct pmb_module *module = data;
    if (module->sides[PMB_OLD].binary != module->sides[PMB_NEW].binary)
        pmb_binary_free(module->sides[PMB_OLD].binary);
    pmb_binary_free(module->sides[PMB_NEW].binary);
    for (int side = 0; side < 2; side++) {
        g_free(module->sides[side].path);
        g_hash_table_unref(module->sides[side].functions);
        g_hash_table_unref(module->sides[side].sections);
        g_hash_table_unref(module->sides[side].addresses);
        g_array_unref(module->sides[side].samples);
    }
    g_free(module->name);
    g_free(module);
}

static struct pmb_module *add_module(struct pmb_profiles *profiles, const char *name)
{
    struct pmb_module *module = g_new0(struct pmb_module, 1);
    module->name = g_strdup(name);
    for (int side = 0; side < 2; side++) {
        module->sides[side].functions = g_hash_table_new_full(NULL, NULL, NULL, hits_free);
        module->sides[side].sections =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, hits_free);
        module->sides[side].addresses = g_hash_table_new(NULL, NULL);
        module->sides[side].samples = g_array_new(FALSE, FALSE, sizeof(struct pmb_samples));
    }
    g_ptr_array_add(profiles->modules, module);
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

struct pmb_profiles *pmb_profiles_new(const char *old, const char *new, GError **error)
{
    g_autoptr(PmbProfiles) profiles = g_new0(struct pmb_profiles, 1);
    profiles->first_side = old ? PMB_OLD : PMB_NEW;
    profiles->modules = g_ptr_array_new_with_free_func(module_free);
    struct pmb_module_side *sides = add_module(profiles, NULL)->sides;
    if ((old && !open_side(&sides[PMB_OLD], old, error)) || !open_side(&sides[PMB_NEW], new, error))
        return NULL;
    if (old && !check_comparable(sides[PMB_OLD].binary, sides[PMB_NEW].binary, error))
        return NULL;
    return g_steal_pointer(&profiles);
}

void pmb_profiles_free(struct pmb_profiles *profiles)
{
    g_ptr_array_unref(profiles->modules);
    for (int side = 0; side < 2; side++)
        pmb_hits_clear(&profiles->totals[side]);
    pmb_kernel_hits_free(profiles->kernel);
    g_free(profiles);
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
static struct pmb_module *find_module(struct pmb_profiles *profiles, int side, const char *path)
{
    for (guint i = 0; i < profiles->modules->len; i++)
        if (same_file(PMB_MODULE(profiles, i)->sides[side].path, path))
            return PMB_MODULE(profiles, i);
    g_autofree char *name = g_path_get_basename(path);
    struct pmb_module *module = NULL;
    for (guint i = 1; !module && i < profiles->modules->len; i++)
        if (!PMB_MODULE(profiles, i)->sides[side].path &&
            same_library(PMB_MODULE(profiles, i)->name, name))
            module = PMB_MODULE(profiles, i);
    if (!module)
        module = add_module(profiles, name);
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

static void add_samples(struct pmb_profiles *profiles, int side, struct pmb_module_side *module,
                        uint64_t offset, gsize samples)
{
    const struct pmb_binary *binary = module->binary;
    uint64_t address = offset;
    const struct pmb_section *section = NULL;
    const struct pmb_part *part = NULL;
    if (binary && pmb_image_code_address(binary->image, offset, &address)) {
        section = pmb_image_section_at(binary->image, address);
        part = pmb_binary_part(binary, address);
    }
    bool cold = part && part->cold;
    guint round = profiles->rounds;
    pmb_hits_add(&profiles->totals[side], round, (double)samples, cold);
    struct pmb_hits *in_linux = strcmp(module->path, PMB_KERNEL_FILE) == 0
                                    ? pmb_kernel_hits_at(profiles, side, address)
                                    : NULL;
    pmb_hits_add(in_linux ? in_linux : hits_of(module->functions, part ? part->function : NULL),
                 round, (double)samples, cold);
    pmb_hits_add(hits_of(module->sections, section ? section->name : ""), round, (double)samples,
                 cold);
    if (part && profiles->first_side == PMB_OLD)
        g_array_append_vals(module->samples, &(struct pmb_samples){address, (double)samples, round},
                            1);
    void *key = GSIZE_TO_POINTER(address);
    samples += GPOINTER_TO_SIZE(g_hash_table_lookup(module->addresses, key));
    g_hash_table_insert(module->addresses, key, GSIZE_TO_POINTER(samples));
}

void pmb_profiles_add(struct pmb_profiles *profiles, enum pmb_side side,
                      const struct pmb_profile *profile)
{
    profiles->lost[side] += profile->lost;
    profiles->counted[side] += profile->counted;
    profiles->throttled |= profile->throttled;
    GHashTableIter files;
    void *path = NULL;
    void *table = NULL;
    g_hash_table_iter_init(&files, profile->files);
    while (g_hash_table_iter_next(&files, &path, &table)) {
        struct pmb_module *module = find_module(profiles, side, path);
        if (g_hash_table_size(table) > 0 || module->sides[!side].binary)
            open_library(module);
        GHashTableIter offsets;
        void *offset = NULL;
        void *samples = NULL;
        g_hash_table_iter_init(&offsets, table);
        while (g_hash_table_iter_next(&offsets, &offset, &samples))
            add_samples(profiles, side, &module->sides[side], GPOINTER_TO_SIZE(offset),
                        GPOINTER_TO_SIZE(samples));
    }
}

bool pmb_profiles_in_doubt(const struct pmb_profiles *profiles)
{
    g_autofree double *changes = g_new(double, profiles->rounds);
    for (guint i = 0; i < profiles->rounds; i++)
        changes[i] =
            pmb_hits_in(&profiles->totals[PMB_NEW], i) - pmb_hits_in(&profiles->totals[PMB_OLD], i);
    struct pmb_interval usual = pmb_mean_interval(changes, profiles->rounds, PMB_ALPHA);
    struct pmb_interval strict = pmb_mean_interval(changes, profiles->rounds, BEYOND_DOUBT);
    return (usual.low > 0 && strict.low <= 0) || (usual.high < 0 && strict.high >= 0);
}
