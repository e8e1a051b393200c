/* The caches and TLBs of the simulated machine. Each is set-associative with true LRU. A miss fills
 * every level that it passed, and an eviction from one level leaves the others as they are. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PMB_LINE_BITS 6
#define PMB_PAGE_BITS 12

enum pmb_cache_model_part {
    PMB_L1D,
    PMB_L1I,
    PMB_L2,
    PMB_L3,
    PMB_DTLB,
    PMB_ITLB,
    PMB_STLB,
    PMB_MODEL_PARTS,
};

/* `ways` divides `entries`. */
struct pmb_shape {
    uint32_t entries, ways;
};

struct pmb_cache_model;

/* Starts empty. NULL when out of memory. */
struct pmb_cache_model *pmb_cache_model_new(const struct pmb_shape shapes[PMB_MODEL_PARTS]);
void pmb_cache_model_free(struct pmb_cache_model *model);

/* Looks `tag` up from `part` outwards: from an L1 to L2 and L3, or from a TLB to the STLB. A
 * cache's tag is a physical line number. The tag modulo the number of sets picks the set. Returns
 * how many levels missed. */
unsigned pmb_cache_model_access(struct pmb_cache_model *model, enum pmb_cache_model_part part,
                                uint64_t tag);
/* Takes a line out of the data caches. */
void pmb_cache_model_evict(struct pmb_cache_model *model, uint64_t line);
void pmb_cache_model_empty_tlbs(struct pmb_cache_model *model);
