/* Lays a family of a result's figures out as a table. */
#pragma once

#include "report/views/cells.h"

void pmb_pivot(struct pmb_block *block, const struct pmb_cube *cube, const GPtrArray *figures,
               gboolean details);
