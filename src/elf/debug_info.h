/* A binary's DWARF, open for libdw, however it is stored. */
#pragma once

#include "elf/binary.h"

#include <elfutils/libdw.h>

struct pmb_debug_info {
    Dwarf *dwarf;
    Elf *elf;
    int fd;
    char *copy;                    /* what `elf` points into, if it has no file */
    struct pmb_debug_info *shared; /* what dwz moved to a file of its own, or NULL */
};
typedef struct pmb_debug_info PmbDebugInfo;

/* NULL if there is no DWARF, or if it cannot be read; then `problem` says why. */
struct pmb_debug_info *pmb_debug_info_open(const struct pmb_binary *binary, char **problem);
void pmb_debug_info_free(struct pmb_debug_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbDebugInfo, pmb_debug_info_free)

/* The unit that holds the entries of `unit`: itself, or with -gsplit-dwarf the one in its .dwo or
 * .dwp file. If that cannot be had, sets `problem` unless it is set already. */
bool pmb_debug_info_entries(const struct pmb_binary *binary, Dwarf_Die *unit, Dwarf_Die *entries,
                            char **problem);

/* The path of the source that a unit was compiled from, in `strings`. NULL if it has none, like
 * the units that gcc's LTO and dwz make. */
const char *pmb_dwarf_unit_path(Dwarf_Die *unit, GStringChunk *strings);
/* The entry that declares the function of which `die` is a copy. */
Dwarf_Die pmb_dwarf_origin(Dwarf_Die *die);
/* As dwarf_ranges, without the ranges of code that the linker discarded. `at` starts at 0. */
struct pmb_dwarf_range {
    ptrdiff_t at;
    Dwarf_Addr base, start, end;
};
bool pmb_dwarf_next_range(const struct pmb_image *image, Dwarf_Die *die,
                          struct pmb_dwarf_range *range);
