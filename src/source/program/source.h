/* Programs as a source: a round runs each of them, in random order if there are several. */
#pragma once

#include "experiment/loop.h"
#include "source/program/program.h"

/* Who asks for 5 s, or for a series, means one round unless they say otherwise. */
size_t pmb_program_rounds(const struct pmb_job *job);

/* `programs` holds the old side and then the candidates, or one program alone. It outlives the
 * source. */
struct pmb_source *pmb_program_source_open(const struct pmb_job *job, const GPtrArray *programs);
