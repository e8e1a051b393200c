/* Adds up the shared memory of a program's runs, and turns each region into rows. */
#pragma once

#include "region/shm.h"

/* A region's slots in one run, added up. */
struct pmb_sum {
    uint32_t flags, unit;
    bool left_open, software_partial;
    double calls, work;
    double totals[PMB_SLOT_LIMIT], overheads[PMB_SLOT_LIMIT];
};

void pmb_sum_add(struct pmb_sum *sum, const struct pmb_slot *slot, size_t counter_count);
/* The measurand's total and the markers' part in it; a NULL measurand stands for elapsed time. NaN
 * if the measurand was not counted the whole time. CPU time is that of both modes. */
double pmb_sum_value(const struct pmb_sum *sum, const struct pmb_measurand *measurand,
                     double *overhead);

/* Why that was NaN. */
extern const struct pmb_reason pmb_region_not_counted;

/* GB/s over the threads' times added up. NaN unless its work is in bytes, and took some time. */
double pmb_sum_bandwidth(const struct pmb_sum *sum);

struct pmb_totals;

/* Borrows the schedule. All that follow return NULL or false only when out of memory. */
struct pmb_totals *pmb_totals_new(const struct pmb_schedule *schedule);
void pmb_totals_free(struct pmb_totals *totals);

/* Takes in one run, whose shm pmb_shm_init set up for `pass`. */
bool pmb_totals_add(struct pmb_totals *totals, const struct pmb_shm *shm, size_t round,
                    size_t pass);
/* The same for a program that is still running: its calls that have ended so far. */
bool pmb_totals_add_so_far(struct pmb_totals *totals, const struct pmb_shm *shm, size_t round,
                           size_t pass);

/* A cell is a region's total, or one numbered thread's part in it. They are in order of first use.
 */
size_t pmb_totals_cells(const struct pmb_totals *totals);
const char *pmb_totals_name(const struct pmb_totals *totals, size_t cell);
/* Appends the cell's rows, with a sample for each of the first `rounds` rounds, and its notes. */
bool pmb_totals_add_rows(const struct pmb_totals *totals, size_t cell, size_t rounds,
                         struct pmb_result *result);
/* Appends what went wrong outside any one region. */
bool pmb_totals_describe(const struct pmb_totals *totals, struct pmb_result *result);
