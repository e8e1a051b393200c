/* Makes system calls in a child that is stopped at its exec, and leaves its registers as they were.
 */
#pragma once

#include "process/child.h"

struct pmb_tracee {
    struct pmb_child *child;
    int memory;    /* its address space, for pread and pwrite */
    uint64_t trap; /* the address of a system call instruction */
};
typedef struct pmb_tracee PmbTracee;

/* Borrows an instruction from the code at `address`, which must stay mapped: the vDSO does. These
 * two fail with errno. */
gboolean pmb_tracee_init(struct pmb_tracee *tracee, struct pmb_child *child, uint64_t address,
                         size_t size);
gboolean pmb_tracee_call(const struct pmb_tracee *tracee, long number, const uint64_t arguments[6]);

void pmb_tracee_clear(struct pmb_tracee *tracee);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbTracee, pmb_tracee_clear)
