/* Pairs each function of one build with the same function of another. */
#pragma once

#include "compare/match.h"
#include "layout/referents.h"
#include "result/layout.h"

/* Every function of either binary is in exactly one pair, alone if it has no partner. */
struct pmb_pair {
    const struct pmb_function *functions[2];
    enum pmb_status status; /* none where both are there, until pmb_pairing_compare */
    const char *matched_by;
    const char *detail;
};

struct pmb_pairing {
    struct pmb_referents sides[2];
    GArray *pairs;   /* in the new binary's order, and then those that only the old one has */
    guint *index[2]; /* of each function's pair */
    GStringChunk *strings;
};
typedef struct pmb_pairing PmbPairing;

/* The binaries outlive the pairing. */
struct pmb_pairing *pmb_pairing_new(const struct pmb_binary *old, const struct pmb_binary *new);
void pmb_pairing_free(struct pmb_pairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbPairing, pmb_pairing_free)

struct pmb_pair *pmb_pairing_find(const struct pmb_pairing *pairing, enum pmb_side side,
                                  const struct pmb_function *function);

static inline bool pmb_pair_is_unchanged(const struct pmb_pair *pair)
{
    return pair->status == PMB_STATUS_SAME || pair->status == PMB_STATUS_MOVED;
}
