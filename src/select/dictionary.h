/* Events by name, in any letter case, in the order in which they were added. */
#pragma once

#include "event/resolve.h"
#include "util/failure.h"

struct pmb_definition {
    struct pmb_event event;
    char *description; /* may be NULL */
};

struct pmb_dictionary {
    GPtrArray *entries; /* struct pmb_definition */
    GHashTable *index;
};
typedef struct pmb_dictionary PmbDictionary;

struct pmb_dictionary *pmb_dictionary_new(void);
void pmb_dictionary_free(struct pmb_dictionary *dictionary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbDictionary, pmb_dictionary_free)

/* Adds a copy unless the name is taken. Returns the event that now has that name. */
const struct pmb_event *pmb_dictionary_add(struct pmb_dictionary *dictionary,
                                           const struct pmb_event *event, const char *description);
const struct pmb_event *pmb_dictionary_find(const struct pmb_dictionary *dictionary,
                                            const char *name);
void pmb_dictionary_each(const struct pmb_dictionary *dictionary, const char *origin,
                         pmb_name_fn *visit, void *data);
