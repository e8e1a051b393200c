/* Programs as a source whose rounds also run them under Valgrind. */
#pragma once

#include "experiment/loop.h"
#include "source/program/program.h"

/* `real` is the source of `programs`, whose selection has simulated events. The arguments outlive
 * this source, whose results are those of `real`. */
struct pmb_source *pmb_valgrind_source_open(const struct pmb_job *job, struct pmb_source *real,
                                            const GPtrArray *programs, GError **error);
