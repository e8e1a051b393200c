/* Every event name of one CPU: the resolver's own, vendor tables, and the built-in sets' rows. */
#pragma once

#include "select/dictionary.h"
#include "select/set.h"

struct pmb_names {
    struct pmb_catalog catalog; /* first, so that the resolver's pointer leads back here */
    struct pmb_resolver resolver;
    struct pmb_target target;
    struct pmb_models *models;
    const struct pmb_model *model; /* NULL for a CPU that the sets do not cover */
    struct pmb_dictionary *tables;
    struct pmb_dictionary *simulated;
    struct pmb_dictionary *sets; /* loaded when a name is first looked for there */
};
typedef struct pmb_names PmbNames;

/* `tables` lists the arguments of --event-table, and may be NULL. */
struct pmb_names *pmb_names_new(const struct pmb_target *target, GStrv tables, GError **error);
/* For showing encodings, which may be another CPU's. `model` is NULL for the target's own. */
struct pmb_names *pmb_names_new_for_encoding(const struct pmb_target *target, const char *model,
                                             GStrv tables, GError **error);
void pmb_names_free(struct pmb_names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbNames, pmb_names_free)

/* Appends the events of a typed list. An unknown name's error gives the nearest ones. */
gboolean pmb_names_resolve(struct pmb_names *names, pmb_events *events, const char *list,
                           GError **error);

/* The event of a set's row whose case, which may be NULL, has a code. `note` is borrowed. */
struct pmb_event pmb_names_row_event(const struct pmb_names *names, const struct pmb_set_row *row,
                                     const struct pmb_set_case *chosen, const char *note);

/* What to tell the user of a CPU that libpfm has no table for; NULL if it has one. */
char *pmb_names_advice(const struct pmb_names *names);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pmb_events, pmb_events_clear)
