/* Finds where a figure moved, in a series of estimates with intervals. docs/history.md explains the
 * method. */
#pragma once

#include "stats/interval.h"

#include <glib.h>
#include <stdint.h>

enum pmb_step_kind {
    PMB_STEP,  /* one commit moved it, and it stayed */
    PMB_SPIKE, /* the next commit that was measured moved it back */
    PMB_CREEP, /* it moved over many commits, none of which stands out */
};

struct pmb_step {
    enum pmb_step_kind kind;
    int64_t first, last; /* the indices of the commits that may have done it */
    double before, after;
    double low, high; /* the interval of `after`, given `before` */
};

struct pmb_step_rules {
    double threshold;  /* a fraction of the level before */
    double negligible; /* a change up to this counts as none; or NaN */
    size_t series;     /* how many are searched, which share the chance of a false step */
};

/* The steps, in order, as an array of struct pmb_step. A point that lacks an estimate or a bound
 * says nothing. `levels` gets each point's fitted level, or NaN for one that says nothing. */
GArray *pmb_steps_find(const struct pmb_interval *points, size_t count,
                       const struct pmb_step_rules *rules, double *levels);
