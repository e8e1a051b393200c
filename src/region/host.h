/* The library's side of the hand-over from `pmubench stat`. */
#pragma once

#include "region/shm.h"

/* Tells the tool, if there is one, that this program has regions, and sets `hosted`. Returns its
 * shm if this run is to measure them. */
struct pmb_shm *pmb_host_attach(bool *hosted);
