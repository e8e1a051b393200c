/* Names the functions in which a recording's samples fell. */
#pragma once

#include "elf/kallsyms.h"
#include "source/kernel/profile/recording.h"

/* It reads each file when the first sample falls in it, and keeps it. */
struct pmb_namer {
    struct pmb_kallsyms *kallsyms; /* NULL until then */
    gboolean clears_inline;
    GHashTable *binaries; /* by path; NULL for a file that cannot be read */
    GPtrArray *loops;     /* the harness's, as built-in kernels */
    GStringChunk *strings;
};

void pmb_namer_init(struct pmb_namer *namer);
void pmb_namer_clear(struct pmb_namer *namer);

/* With no samples yet. Equal texts are one pointer, and last as long as the namer. */
struct pmb_profile_function pmb_namer_find(struct pmb_namer *namer,
                                           const struct pmb_recording *recording,
                                           const struct pmb_recorded_sample *sample);
/* Marks what is known of one of Linux's functions. */
void pmb_namer_explain(const struct pmb_namer *namer, struct pmb_profile_function *function);
