/* Which functions were inlined at given addresses, by DWARF's inline records. */
#pragma once

#include "elf/binary.h"

/* A function as DWARF knows it. */
struct pmb_frame {
    const struct pmb_frame *host; /* that it was inlined into; NULL for the one with the symbol */
    const char *name;             /* its symbol, or the name and line of a C++ one that has none */
    const char *source;           /* the path of its compilation unit, or NULL */
    bool external;
};

struct pmb_inline_site {
    uint64_t address;
    bool recorded;                 /* in a unit whose entries could be read */
    const struct pmb_frame *frame; /* the innermost, or NULL */
};

struct pmb_inlines {
    GArray *sites; /* of struct pmb_inline_site, by address */
    char *problem; /* why some could not be read, or NULL */
    GPtrArray *frames;
    GStringChunk *strings;
};

/* Reads only the units that hold one of `addresses`, an array of uint64_t. */
struct pmb_inlines *pmb_inlines_read(const struct pmb_binary *binary, GArray *addresses);
void pmb_inlines_free(struct pmb_inlines *inlines);
