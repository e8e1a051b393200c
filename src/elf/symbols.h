/* Reads a binary's symbol and unwind tables. */
#pragma once

#include "elf/binary.h"

/* Fills in the parts, variables, labels and frames, and `stripped`. No part has a function yet. */
void pmb_symbols_read(struct pmb_binary *binary);
