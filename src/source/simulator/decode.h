/* What the simulator must know of an instruction and QEMU does not tell it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Those that bear on an instruction's accesses are in the low byte. */
enum pmb_insn_flag {
    PMB_INSN_BRANCH = 1 << 0,
    PMB_INSN_REP = 1 << 1,             /* QEMU starts it again for each element */
    PMB_INSN_STREAMING = 1 << 2,       /* an x86 non-temporal store */
    PMB_INSN_STORE_EXCLUSIVE = 1 << 3, /* QEMU makes it a load and a store */
    PMB_INSN_STREAMING_HINT = 1 << 4,  /* Arm's ldnp and stnp, which each core treats its own way */
    PMB_INSN_READS_4 = 1 << 5,         /* its operand has so many bytes, but QEMU reads more */
    PMB_INSN_READS_8 = 1 << 6,
    PMB_INSN_READS_16 = 1 << 7,
    PMB_INSN_LOOP = 1 << 8,   /* x86's loop, which may jump to itself and still end */
    PMB_INSN_RETURN = 1 << 9, /* x86's ret, likewise */
    PMB_INSN_PREFETCH = 1 << 10,
    PMB_INSN_FLUSH = 1 << 11,
    PMB_INSN_ZERO_LINE = 1 << 12, /* dc zva, whose store QEMU does not report */
    PMB_INSN_CPUID = 1 << 13,
    PMB_INSN_READ_DCZID = 1 << 14,
    PMB_INSN_DOORBELL = 1 << 15, /* see protocol.h */
};

#define PMB_INSN_NARROW (PMB_INSN_READS_4 | PMB_INSN_READS_8 | PMB_INSN_READS_16)

static inline unsigned pmb_narrow_operand_size(uintptr_t flags)
{
    return (flags & PMB_INSN_NARROW) / PMB_INSN_READS_4 * 4;
}

/* Each gives a mask of enum pmb_insn_flag. The bytes may be only the start of an instruction. */
typedef unsigned pmb_decode_fn(const uint8_t *bytes, size_t size);
pmb_decode_fn pmb_decode_x86, pmb_decode_aarch64;
