/* One binary or two, the libraries that their runs were seen in, and what each function cost. */
#pragma once

#include "layout/pairing.h"
#include "source/profile/sampler.h"

/* Samples in one function or section. */
struct pmb_hits {
    GArray *rounds; /* of double; those past its end are 0 */
    double total, cold;
};

/* A module as one side has it. */
struct pmb_module_side {
    char *path;                /* NULL if this side never loaded it */
    struct pmb_binary *binary; /* NULL also if it has no samples, or is no ELF file */
    GHashTable *functions;     /* tallies by function; under NULL, that of unnamed code */
    GHashTable *sections;      /* tallies by name */
    GHashTable *addresses;     /* samples by address */
};

/* The binary itself, a library, or the kernel. */
struct pmb_module {
    char *name; /* NULL for the binary itself */
    struct pmb_module_side sides[2];
    struct pmb_pairing *pairing; /* where both sides have a binary */
};

/* With one binary there is only the new side. */
struct pmb_study {
    enum pmb_side first_side;
    GPtrArray *modules; /* the binary itself first */
    struct pmb_sampler sampler;
    guint rounds; /* finished; 0 without sampling */
    uint64_t seed;
    struct pmb_hits totals[2];
    uint64_t lost[2], counted[2];
    bool throttled, interrupted;
};
typedef struct pmb_study PmbStudy;

/* `old` is NULL for one binary. A bare name that is no file here is looked for in $PATH. */
struct pmb_study *pmb_study_new(const char *old, const char *new, GError **error);
void pmb_study_free(struct pmb_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbStudy, pmb_study_free)

struct pmb_sampling_plan {
    struct pmb_sampler sampler;
    struct pmb_launch launch; /* `argv` holds only the arguments */
    int64_t rounds;
    uint64_t seed;
    void (*progress)(double done);
};

/* Each round runs each side once, in random order. An interrupt keeps the finished rounds. */
gboolean pmb_study_sample(struct pmb_study *study, const struct pmb_sampling_plan *plan,
                          GError **error);

/* Matches and judges the functions of every module. Comes after any sampling. */
void pmb_study_compare(struct pmb_study *study);

#define PMB_MODULE(study, index) ((struct pmb_module *)(study)->modules->pdata[index])
