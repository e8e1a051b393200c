/* What totals.c adds up, and rows.c turns into rows. */
#pragma once

#include "region/totals.h"

struct run_sum {
    size_t round, pass;
    struct pmb_sum sum;
    bool cut;             /* it was read while the program ran */
    bool slowest_is_open; /* then, its slowest call had yet to end */
    size_t threads;
    uint64_t works; /* calls of pmb_region_work */
    double call_figures[PMB_CALL_FIGURES];
    const struct pmb_reason *call_reasons[PMB_CALL_FIGURES]; /* for those that are NaN */
};

struct region_cell {
    const char *name;
    int64_t thread;
    struct run_sum *runs;
    size_t run_count;
    const struct pmb_slot **slots; /* those of the run that is being added */
    size_t slot_count;
};

struct pmb_totals {
    const struct pmb_schedule *schedule;
    json_t *places; /* from a thread and a name to the cell's index */
    struct region_cell *cells;
    size_t cell_count;
    uint32_t trouble;
    int open_errno;
};
