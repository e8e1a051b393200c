/* The samples of one binary or two over all rounds, by module, function, section and address. */
#pragma once

#include "compare/match.h"
#include "elf/binary.h"
#include "source/profile/sampler.h"

/* Samples in one function or section. */
struct pmb_hits {
    GArray *rounds; /* of double; those past its end are 0 */
    double total, cold;
};

void pmb_hits_add(struct pmb_hits *hits, guint round, double samples, bool cold);
double pmb_hits_in(const struct pmb_hits *hits, guint round);
void pmb_hits_clear(struct pmb_hits *hits);

/* One round's samples at an address in a function. */
struct pmb_samples {
    uint64_t address;
    double count;
    guint round;
};

/* A module in the old or the new build. */
struct pmb_module_side {
    char *path;                /* NULL if this side never loaded it */
    struct pmb_binary *binary; /* NULL also if it has no samples, or is no ELF file */
    GHashTable *functions;     /* struct pmb_hits by function; under NULL, unnamed code */
    GHashTable *sections;      /* struct pmb_hits by name */
    GHashTable *addresses;     /* samples by address */
    GArray *samples;           /* of struct pmb_samples; only with two binaries */
};

/* The binary itself, a library, or the kernel. */
struct pmb_module {
    char *name; /* NULL for the binary itself */
    struct pmb_module_side sides[2];
};

/* With one binary there is only the new side. */
struct pmb_profiles {
    enum pmb_side first_side;
    GPtrArray *modules;             /* the binary itself first */
    struct pmb_kernel_hits *kernel; /* NULL until a sample falls in kernel mode */
    struct pmb_sampler sampler;
    guint rounds; /* finished; 0 without sampling */
    int64_t seed;
    struct pmb_hits totals[2];
    uint64_t lost[2], counted[2];
    bool throttled;
};
typedef struct pmb_profiles PmbProfiles;

/* `old` is NULL for one binary. A bare name that is no file here is looked for in $PATH. */
struct pmb_profiles *pmb_profiles_new(const char *old, const char *new, GError **error);
void pmb_profiles_free(struct pmb_profiles *profiles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbProfiles, pmb_profiles_free)

/* Adds one run of a side to the round under way. The caller ends a round by raising `rounds`. */
void pmb_profiles_add(struct pmb_profiles *profiles, enum pmb_side side,
                      const struct pmb_profile *profile);

/* Whether the rounds so far show a change in the whole run, but one that noise could well give. */
bool pmb_profiles_in_doubt(const struct pmb_profiles *profiles);

#define PMB_MODULE(profiles, index) ((struct pmb_module *)(profiles)->modules->pdata[index])
