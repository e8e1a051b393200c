/* Writes the regions of a program that measures itself. */
#pragma once

#include "region/shm.h"

/* Replaces a regular file whole or not at all, and writes into anything else. */
bool pmb_regions_save(const struct pmb_shm *shm, const struct pmb_schedule *schedule,
                      const char *path, struct pmb_error *error);
