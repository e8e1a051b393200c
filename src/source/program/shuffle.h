/* Compiler and linker flags that put the same code in another place. */
#pragma once

#include "stats/random.h"
#include "util/failure.h"

/* Our environment, with the flags of layout `index` of `count` in $PMUBENCH_CFLAGS and
 * $PMUBENCH_LDFLAGS, and the index in $PMUBENCH_LAYOUT. */
GStrv pmb_shuffle_environment(size_t index, size_t count, struct pmb_random *random,
                              GError **error);
