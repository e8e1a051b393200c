/* Costs that can be compared between two builds that inline differently. */
#pragma once

#include "layout/pairing.h"
#include "source/profile/profiles.h"

/* What is booked to one pair of functions. */
struct pmb_account {
    struct pmb_hits hits[2];
    guint leader; /* the pair whose account holds this one's samples too; mostly itself */
    bool grouped; /* it leads others, or is led */
    bool gave;    /* some samples in its code went to functions that were inlined there */
    bool took;    /* some samples in other functions' code came to it */
    /* If it is in a group for lack of inline records, and gained: its own new samples, and as the
     * old ones its own and all that can have moved into it. */
    struct pmb_hits alone[2];
};

struct pmb_inlining {
    GArray *accounts;   /* of struct pmb_account, by the index of the pair */
    bool unrecorded[2]; /* functions were grouped for lack of this side's inline records */
    char *problems[2];  /* why these could not be read, or NULL */
};
typedef struct pmb_inlining PmbInlining;

/* NULL if no function with samples differs between the builds. */
struct pmb_inlining *pmb_inlining_new(const struct pmb_profiles *profiles,
                                      const struct pmb_module *module,
                                      const struct pmb_pairing *pairing);
void pmb_inlining_free(struct pmb_inlining *inlining);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbInlining, pmb_inlining_free)
