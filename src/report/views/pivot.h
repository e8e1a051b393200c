/* Lays out one family of benchmarks as a table. */
#pragma once

#include "report/views/cells.h"

void pmb_pivot(struct pmb_block *block, const struct pmb_dataset *dataset, const GPtrArray *data,
               gboolean details);
