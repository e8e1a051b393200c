/* Measures what the markers themselves read. */
#pragma once

#include "region/thread.h"

/* Puts their cost into the blank slot of the calling thread, which has no region yet. */
void pmb_calibrate_markers(struct pmb_thread *thread);
