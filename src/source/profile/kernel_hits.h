/* The samples in each of Linux's functions. Both sides run on one Linux, so they share them. */
#pragma once

#include "elf/kallsyms.h"
#include "source/profile/profiles.h"

struct pmb_kernel_function {
    const struct pmb_kernel_symbol *symbol; /* the first of its name and library that was hit */
    struct pmb_hits hits[2];
};

struct pmb_kernel_hits {
    struct pmb_kallsyms *kallsyms;
    GHashTable *functions; /* by library and name */
};

/* Where a sample in kernel mode is to be added; NULL if its address has no name. The first call
 * makes `profiles->kernel`. */
struct pmb_hits *pmb_kernel_hits_at(struct pmb_profiles *profiles, int side, uint64_t address);
void pmb_kernel_hits_free(struct pmb_kernel_hits *kernel);
