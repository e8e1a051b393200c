/* The CPU models that event sets tell apart, from events/cpu/models.json. */
#pragma once

#include "event/target.h"
#include "util/failure.h"

struct pmb_model {
    const char *name, *summary;
    pmb_texts groups;      /* further names under which sets may mention it */
    pmb_texts ids;         /* regular expressions for the start of a cpu_id */
    const char *example;   /* one such id */
    const char *pmu;       /* the core PMU that it must have; NULL for any */
    int64_t last_revision; /* the latest that it covers; PMB_NONE for all */
    const char *libpfm;    /* its table there, in a release that has one */
};

struct pmb_models {
    PMB_LIST(struct pmb_model) models;
};
typedef struct pmb_models PmbModels;

struct pmb_models *pmb_models_load(GError **error);
void pmb_models_free(struct pmb_models *models);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbModels, pmb_models_free)

/* The first that fits; NULL if none does. */
const struct pmb_model *pmb_models_match(const struct pmb_models *models,
                                         const struct pmb_target *target);
/* Refuses a name that is neither a model's nor a group's. */
gboolean pmb_models_check_name(const struct pmb_models *models, const char *name, GError **error);
/* Whether `name` is the model's own or one of its groups'. */
gboolean pmb_model_is(const struct pmb_model *model, const char *name);

/* A CPU of the named model, on no machine: for encoding, never for opening. `models` must outlive
 * it. */
gboolean pmb_models_target(const struct pmb_models *models, const char *name,
                           struct pmb_target *target, GError **error);

/* Whether a pattern of a vendor's mapfile.csv covers `cpu_id`, whose stepping it may leave out. */
gboolean pmb_cpu_id_matches(const char *pattern, const char *cpu_id);
