/* Reads a binary's symbol and unwind tables. */
#pragma once

#include "elf/binary.h"

/* Fills in the parts, objects, labels and frames, and `stripped`. No part has a function yet. */
void pmb_symbols_read(struct pmb_binary *binary);

/* Reads a symbol, and the index of its section: SHN_UNDEF if it is in none. `extended` is the data
 * of SHT_SYMTAB_SHNDX, or NULL. */
bool pmb_symbol_get(Elf_Data *table, Elf_Data *extended, size_t index, GElf_Sym *symbol,
                    size_t *section);
