/* Compares the code of paired functions. */
#pragma once

#include "layout/pairing.h"

#define PMB_CODE_LINE 64 /* bytes that the front end fetches and caches together */

/* Gives each pair that has both functions its status and detail. */
void pmb_pairing_compare(struct pmb_pairing *pairing);

/* One loop in the two builds. */
struct pmb_loop_pair {
    struct pmb_span sides[2];
};

/* The innermost loops of a pair that is the same or moved, as struct pmb_loop_pair. */
GArray *pmb_pair_loops(const struct pmb_pairing *pairing, const struct pmb_pair *pair);

/* The number of aligned blocks of `block` bytes that a span touches. */
int64_t pmb_span_blocks(struct pmb_span span, uint64_t block);
/* "now crosses a 64-byte boundary" or the like; NULL if it touches as many blocks as it did. */
char *pmb_loop_crossing(const struct pmb_loop_pair *loop, uint64_t block);
