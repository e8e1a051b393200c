/* What the rest of the library needs of the markers. */
#pragma once

#include "region/shm.h"

/* Whether `pmubench stat` started this program, and so decides what is measured. */
bool pmb_markers_hosted(void);
/* The ledger that regions go into; NULL while they do nothing. */
const struct pmb_ledger *pmb_markers_ledger(void);

/* Regions go into `ledger` from now on, and the calling thread gets its counters. */
void pmb_markers_start(struct pmb_ledger *ledger);
/* Closes every thread's counters, and unmaps the ledger. */
void pmb_markers_stop(void);

/* The calling thread's tally of that name; NULL if it has none. */
const struct pmb_tally *pmb_markers_tally(const char *name);
