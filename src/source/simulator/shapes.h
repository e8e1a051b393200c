/* The sizes of the model's caches and TLBs. */
#pragma once

#include "source/simulator/cache_model.h"
#include "util/failure.h"

/* `text` is NULL for the default model, "host", or the sizes of L1d, L2 and L3. */
gboolean pmb_shapes_parse(const char *text, const struct pmb_machine_info *host,
                          struct pmb_shape shapes[PMB_MODEL_PARTS], GError **error);

/* Fills in the line size, and the first `parts` of the caches and TLBs. */
void pmb_shapes_describe(const struct pmb_shape shapes[PMB_MODEL_PARTS], int parts,
                         struct pmb_simulation_info *info);
