/* The places in a file that a linker or the loader fills in with an address. */
#pragma once

#include "elf/image.h"

struct pmb_relocation {
    uint64_t address;   /* of the place */
    uint64_t value;     /* the symbol's address plus the addend; only the addend for an import */
    const char *import; /* the symbol, where it is defined in another file */
    uint32_t type;      /* of the relocation */
};

/* An array of struct pmb_relocation, by address. */
GArray *pmb_relocations_read(const struct pmb_image *image);

/* Whether an object file's relocation is relative to its own place. */
bool pmb_relocation_is_relative(const struct pmb_relocation *relocation);
