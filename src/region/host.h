/* The library's side of the hand-over from `pmubench stat`. */
#pragma once

#include "region/shm.h"

/* Tells the tool, if there is one, that this program has regions, and sets `hosted`. Returns its
 * ledger if this run is to measure them. */
struct pmb_ledger *pmb_host_attach(bool *hosted);
