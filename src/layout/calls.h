/* Which functions call which in two builds, and where a call of one build may be inlined in the
 * other. A function is known by the index of its pair. */
#pragma once

#include "layout/pairing.h"

typedef struct pmb_calls PmbCalls;

struct pmb_calls *pmb_calls_new(const struct pmb_pairing *pairing);
void pmb_calls_free(struct pmb_calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbCalls, pmb_calls_free)

/* Whether `caller` calls `callee`, jumps to it or takes its address, on that side. */
bool pmb_calls_has(struct pmb_calls *calls, enum pmb_side side, guint caller, guint callee);

/* On `side`, `caller` reaches `callee` by a call that the other side lacks. */
struct pmb_lost_call {
    guint caller, callee;
    enum pmb_side side;
};

/* Appends those that one caller's code shows, as struct pmb_lost_call. */
void pmb_calls_find_lost(struct pmb_calls *calls, guint caller, GArray *lost);
