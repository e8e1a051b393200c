/* Event sets: the files of events/, and users' files like them. docs/events.md has the format. */
#pragma once

#include "select/cpu_model.h"

#define PMB_SET_FORMAT "pmubench-events"
#define PMB_SET_VERSION 1

/* What a row is on some CPUs. */
struct pmb_set_case {
    pmb_texts cpus; /* empty for all */
    const char *event;
    uint64_t config, config1; /* with no config, `event` is resolved as -e would */
    const char *formula;
    bool approximate, overcounts;
    pmb_texts errata;
    const char *note;
};

struct pmb_set_row {
    const char *name; /* NULL for an entry that is only a list of events, which is in `otherwise` */
    const char *summary, *unit;
    enum pmb_better better;
    enum pmb_known known;
    bool optional; /* has no row at all on a CPU with no case */
    PMB_LIST(struct pmb_set_case) on;
    struct pmb_set_case otherwise;
};

struct pmb_set {
    const char *name, *summary;
    PMB_LIST(struct pmb_set_row) events;
    PMB_LIST(struct pmb_set_row) metrics;
};
typedef struct pmb_set PmbSet;

/* The built-in sets' names, sorted. */
GStrv pmb_set_names(void);
/* `what` is a built-in set's name, or a file. */
struct pmb_set *pmb_set_load(const char *what, const struct pmb_models *models, GError **error);
void pmb_set_free(struct pmb_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSet, pmb_set_free)

/* The first case that covers `model`, which may be NULL; NULL if there is none. */
const struct pmb_set_case *pmb_set_row_case(const struct pmb_set_row *row,
                                            const struct pmb_model *model);
/* The case's note and errata as one text; NULL if it has neither. */
char *pmb_set_case_note(const struct pmb_set_case *chosen, gboolean errata_only);
