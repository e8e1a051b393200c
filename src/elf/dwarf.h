/* Finds in DWARF the source file that each range of code was compiled from. */
#pragma once

#include "elf/binary.h"

/* Gives each part that DWARF covers its source, and sets `has_dwarf`. */
void pmb_dwarf_read_sources(struct pmb_binary *binary);
