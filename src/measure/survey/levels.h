/* Finds caches and TLBs in latency curves, as pure functions. */
#pragma once

#include "result/row.h"

#define PMB_CURVE_LIMIT 80 /* points */
#define PMB_CACHE_LIMIT 4
#define PMB_TLB_LEVELS 2

/* The time of a dependent load, at rising sizes of buffer. */
struct pmb_curve {
    size_t count;
    struct pmb_curve_point {
        int64_t size;
        double ns;                      /* of the quickest round, as noise only adds time */
        const struct pmb_reason *doubt; /* why `ns` may be too high, or NULL */
    } points[PMB_CURVE_LIMIT];
};

struct pmb_curves {
    struct pmb_curve lines; /* a load from every line */
    struct pmb_curve pages; /* a load from one line of every small page */
    bool huge;              /* `lines` had pages that the TLBs take for huge ones */
    int64_t line_size, page_size;
    int64_t reported[PMB_CACHE_LIMIT]; /* the data caches' sizes by level; 0 where unknown */
};

struct pmb_found_level {
    int64_t size;             /* or 0 */
    int64_t typical;          /* a size of the curve that lies well inside the level, or 0 */
    double ns;                /* the least latency from `typical` on */
    struct pmb_reason reason; /* why `size` or `typical` is missing */
};

struct pmb_levels {
    bool shared_core; /* the first cache, which no other core uses, is far below its report */
    size_t cache_count;
    struct pmb_found_level caches[PMB_CACHE_LIMIT], memory, tlbs[PMB_TLB_LEVELS];
};

/* Neither curve may be empty. */
struct pmb_levels pmb_levels_find(const struct pmb_curves *curves);
