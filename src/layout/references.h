/* Decides whether an address in the old build and one in the new stand for the same thing. */
#pragma once

#include "layout/pairing.h"

enum pmb_likeness { /* from the best to the worst */
    PMB_ALIKE,
    PMB_UNKNOWN, /* both are unnamed, and nothing else ties them together */
    PMB_UNLIKE,
};

/* The pair of functions whose references are being compared. */
struct pmb_pair_scope {
    struct pmb_pairing *pairing;
    const struct pmb_pair *pair;
    GPtrArray *code[2]; /* for each part, its instructions */
    GHashTable *tables; /* verdicts on large constants, kept from pair to pair */
};

GHashTable *pmb_pair_scope_tables_new(void);

/* Whether both binaries are linked at fixed addresses, so that numbers may be addresses. */
bool pmb_pair_scope_is_fixed(const struct pmb_pair_scope *scope);
/* Whether the objects or labels at two addresses have a name in common. */
bool pmb_share_name(GArray *old, uint64_t old_address, GArray *new, uint64_t new_address);

/* `references` holds the old one and the new one. */
enum pmb_likeness pmb_references_compare(const struct pmb_pair_scope *scope,
                                         const struct pmb_reference *references,
                                         enum pmb_flow flow);
/* Whether two references that lead to different things still mean the same. */
bool pmb_references_equivalent(const struct pmb_pair_scope *scope,
                               const struct pmb_reference *references);
/* How they differ, for when they are not alike. */
char *pmb_references_explain(const struct pmb_pair_scope *scope,
                             const struct pmb_reference *references);
