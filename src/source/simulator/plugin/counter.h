/* Turns QEMU's callbacks into retired instructions and accesses to the model. */
#pragma once

#include "source/simulator/plugin/qemu_api.h"
#include "source/simulator/protocol.h"

#define PMB_BLOCK_LIMIT 512 /* QEMU's TCG_MAX_INSNS */

/* Consecutive instructions of one translation block, counted when the first starts. */
struct pmb_stretch {
    uint64_t first, last; /* the addresses of those instructions */
    uintptr_t host;       /* the first one, in QEMU's memory */
    uint16_t count, lines;
    uint16_t flags;  /* enum pmb_insn_flag: those of any of them */
    uint8_t sizes[]; /* of each */
};

struct pmb_counter_state {
    struct pmb_cache_model *model;
    struct pmb_counts counts;
    uintptr_t host_offset; /* a physical address plus this is where QEMU keeps the byte */
    bool huge_user_pages;
    bool evicting; /* an access takes its line out of the caches */
};
extern struct pmb_counter_state pmb_counting;

/* Linux has the upper half of the address space. Arm lets the byte above this bit be a tag. */
static inline bool pmb_is_kernel_address(uint64_t address)
{
    return address >> 55 & 1;
}

/* Their data is a struct pmb_stretch. In user mode, a block's last instruction must be a stretch of
 * its own: reaching it shows that the others have retired. */
qemu_execute_fn pmb_count_user_stretch, pmb_count_kernel_stretch;

/* Its data is what pmb_access_data gave for the instruction. */
qemu_access_fn pmb_count_access;
void *pmb_access_data(uint64_t address, unsigned flags);

/* To be called before stretches are freed. */
void pmb_counter_release_stretches(void);
/* To be called when the TLBs have been emptied. */
void pmb_counter_forget(void);
