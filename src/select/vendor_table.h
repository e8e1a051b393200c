/* Vendors' event files as published: Intel's perfmon and Linux's pmu-events. */
#pragma once

#include "select/dictionary.h"

/* Adds the core events of a file, or of a folder's files. A folder with a mapfile.csv gives those
 * that it lists for the target. Names that `into` already has are left as they are. */
gboolean pmb_vendor_table_load(struct pmb_dictionary *into, const char *path,
                               const struct pmb_target *target, GError **error);

/* Adds the core events of one document. `standard` holds what its ArchStdEvent entries refer to,
 * and may be NULL. Refuses a name that `into` has with another code. */
gboolean pmb_vendor_table_read(struct pmb_dictionary *into, const json_t *document,
                               const struct pmb_dictionary *standard,
                               const struct pmb_target *target, GError **error);
