/* Gathers the ledgers of a program's runs, and turns each region into rows. */
#pragma once

#include "region/shm.h"

/* A region's tallies in one run, added up. */
struct pmb_sum {
    uint32_t flags, unit;
    bool left_open;
    double calls, work;
    double totals[PMB_TALLY_LIMIT], overheads[PMB_TALLY_LIMIT];
};

void pmb_sum_add(struct pmb_sum *sum, const struct pmb_tally *tally, size_t counter_count);
/* The column's total and the markers' part in it; a NULL column stands for elapsed time. NaN if the
 * column was not counted the whole time. CPU time is that of both modes. */
double pmb_sum_figure(const struct pmb_sum *sum, const struct pmb_column *column, double *overhead);

struct pmb_book;

/* Borrows the schedule. All that follow return NULL or false only when out of memory. */
struct pmb_book *pmb_book_new(const struct pmb_schedule *schedule);
void pmb_book_free(struct pmb_book *book);

/* Takes in one run, whose ledger pmb_ledger_init set up for `pass`. */
bool pmb_book_add(struct pmb_book *book, const struct pmb_ledger *ledger, size_t round,
                  size_t pass);

/* A cell is a region's total, or one numbered thread's part in it. They are in order of first use.
 */
size_t pmb_book_cells(const struct pmb_book *book);
const char *pmb_book_name(const struct pmb_book *book, size_t cell);
/* Appends the cell's rows, with a sample for each of the first `rounds` rounds, and its notes. */
bool pmb_book_add_rows(const struct pmb_book *book, size_t cell, size_t rounds,
                       struct pmb_result *result);
/* Appends what went wrong outside any one region. */
bool pmb_book_describe(const struct pmb_book *book, struct pmb_result *result);
