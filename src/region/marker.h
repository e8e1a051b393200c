/* What the rest of the library needs of the markers. */
#pragma once

#include "region/shm.h"

/* Whether `pmubench stat` started this program, and so decides what is measured. */
bool pmb_markers_hosted(void);
/* The shm that regions go into; NULL while they do nothing. */
const struct pmb_shm *pmb_markers_shm(void);

/* Regions go into `shm` from now on, and the calling thread gets its counters. */
void pmb_markers_start(struct pmb_shm *shm);
/* Closes every thread's counters, and unmaps the shm. */
void pmb_markers_stop(void);

/* The calling thread's slot of that name; NULL if it has none. */
const struct pmb_slot *pmb_markers_slot(const char *name);
