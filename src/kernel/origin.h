/* Where a kernel's code comes from. Private to this folder. */
#pragma once

#include "kernel/kernel.h"

/* Code offsets are positions within a block of this many bytes. */
#define PMB_CODE_BLOCK 64

struct pmb_kernel_origin {
    /* A built-in kernel: its code as linked into the program, which works at any address. */
    struct pmb_entry linked;
    size_t code_size;
    char *version; /* the name that selects it on any CPU */

    /* A user's kernel: the path of a shared object for each code offset that was asked for. */
    char *libraries[PMB_CODE_BLOCK];

    struct pmb_entry loaded[PMB_CODE_BLOCK];
};
