/* Classifies instructions by their encodings: Intel SDM volume 2, appendix A; Arm ARM, chapter C4.
 */
#include "source/simulator/decode.h"

#include "base/macros.h"
#include "source/simulator/protocol.h"

#include <stdbool.h>
#include <string.h>

#define LONGEST 15

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0xf0, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

/* What the prefixes, or the fields of VEX, say of a vector instruction. */
struct vector_form {
    enum {
        NO_PREFIX,
        PREFIX_66,
        PREFIX_F3,
        PREFIX_F2
    } prefix;
    bool ymm;
};

/* The narrow operands here and in fused_multiply_add are all that QEMU 7.2 and 10.0 were found to
 * read beyond, by running every opcode's memory form against the end of a page. */
static unsigned vector_opcode(uint8_t opcode, struct vector_form form)
{
    switch (opcode) {
    case 0x2b: /* movntps and its kin */
    case 0xe7: /* movntq, movntdq */
    case 0xf7: /* the masked moves */
        return PMB_INSN_STREAMING;
    case 0x60 ... 0x62: /* MMX's punpckl */
        return form.prefix == NO_PREFIX ? PMB_INSN_READS_4 : 0;
    case 0xd1 ... 0xd3: /* shifts by a count */
    case 0xe1 ... 0xe2:
    case 0xf1 ... 0xf3:
        return form.ymm ? PMB_INSN_READS_16 : 0;
    case 0xe6: /* cvtdq2pd */
        return form.prefix != PREFIX_F3 ? 0 : form.ymm ? PMB_INSN_READS_16 : PMB_INSN_READS_8;
    default:
        return 0;
    }
}

/* In the map 0F38, the scalar ones are the odd opcodes from 99 to 9F, A9 to AF and B9 to BF. */
static unsigned fused_multiply_add(uint8_t opcode, bool doubles)
{
    bool scalar = opcode >= 0x99 && opcode <= 0xbf && (opcode & 9) == 9;
    return !scalar ? 0 : doubles ? PMB_INSN_READS_8 : PMB_INSN_READS_4;
}

/* `code` is the last byte of the VEX prefix. */
static unsigned vex_opcode(const uint8_t *code, unsigned map)
{
    if (map == 2)
        return fused_multiply_add(code[1], code[0] >> 7);
    return map == 1 ? vector_opcode(code[1], (struct vector_form){code[0] & 3, code[0] >> 2 & 1})
                    : 0;
}

/* `code` follows the 0F. */
static unsigned two_byte_opcode(const uint8_t *code, struct vector_form form)
{
    unsigned reg = code[1] >> 3 & 7;
    bool memory = code[1] < 0xc0;
    switch (code[0]) {
    case 0x80 ... 0x8f:
        return PMB_INSN_BRANCH;
    case 0x0d:
    case 0x18:
        return memory ? PMB_INSN_PREFETCH : 0;
    case 0x1c: /* cldemote */
        return memory && reg == 0 ? PMB_INSN_FLUSH : 0;
    case 0xae: /* clflush, clflushopt, clwb */
        return memory && (reg == 7 || (reg == 6 && form.prefix == PREFIX_66)) ? PMB_INSN_FLUSH : 0;
    case 0xa2:
        return PMB_INSN_CPUID;
    case 0xc3: /* movnti */
        return PMB_INSN_STREAMING;
    default:
        return vector_opcode(code[0], form);
    }
}

unsigned pmb_decode_x86(const uint8_t *bytes, size_t size)
{
    static const uint8_t bell[] = {PMB_DOORBELL_X86};
    if (size == sizeof bell && memcmp(bytes, bell, size) == 0)
        return PMB_INSN_DOORBELL;

    uint8_t padded[LONGEST + 4] = {0}, *code = padded;
    memcpy(padded, bytes, size < LONGEST ? size : LONGEST);
    struct vector_form form = {NO_PREFIX, false};
    for (; is_prefix(*code); code++) {
        if (*code == 0xf2 || *code == 0xf3)
            form.prefix = *code == 0xf2 ? PREFIX_F2 : PREFIX_F3;
        else if (*code == 0x66 && form.prefix == NO_PREFIX)
            form.prefix = PREFIX_66;
    }
    unsigned reg = code[1] >> 3 & 7;
    switch (code[0]) {
    case 0x70 ... 0x7f:
    case 0xca ... 0xcb:
    case 0xe3:
    case 0xe8 ... 0xe9:
    case 0xeb:
        return PMB_INSN_BRANCH;
    case 0xe0 ... 0xe2:
        return PMB_INSN_BRANCH | (code + 2 == padded + size ? PMB_INSN_LOOP : 0);
    case 0xc2 ... 0xc3:
        return PMB_INSN_BRANCH | PMB_INSN_RETURN;
    case 0xff:
        return reg >= 2 && reg <= 5 ? PMB_INSN_BRANCH : 0;
    case 0xa4 ... 0xa7:
    case 0xaa ... 0xaf:
        return form.prefix >= PREFIX_F3 ? PMB_INSN_REP : 0;
    case 0x0f:
        return two_byte_opcode(code + 1, form);
    case 0xc5:
        return vex_opcode(code + 1, 1);
    case 0xc4:
        return vex_opcode(code + 2, code[1] & 0x1f);
    default:
        return 0;
    }
}

unsigned pmb_decode_aarch64(const uint8_t *bytes, size_t size)
{
    static const struct {
        uint32_t mask, bits;
        unsigned flags;
    } classes[] = {
        {0xffffffff, PMB_DOORBELL_AARCH64, PMB_INSN_DOORBELL},
        {0x7c000000, 0x14000000, PMB_INSN_BRANCH},          /* b, bl */
        {0xff000000, 0x54000000, PMB_INSN_BRANCH},          /* b.cond */
        {0x7c000000, 0x34000000, PMB_INSN_BRANCH},          /* cbz, cbnz, tbz, tbnz */
        {0xfe000000, 0xd6000000, PMB_INSN_BRANCH},          /* br, blr, ret */
        {0x3fe00000, 0x08000000, PMB_INSN_STORE_EXCLUSIVE}, /* stxr, stlxr */
        {0xbfe00000, 0x88200000, PMB_INSN_STORE_EXCLUSIVE}, /* stxp, stlxp */
        {0xffc00000, 0xf9800000, PMB_INSN_PREFETCH},        /* prfm, with an offset */
        {0xffe00c00, 0xf8a00800, PMB_INSN_PREFETCH},        /* ... with a register */
        {0xff000000, 0xd8000000, PMB_INSN_PREFETCH},        /* ... with a label */
        {0xffe00c00, 0xf8800000, PMB_INSN_PREFETCH},        /* prfum */
        {0x3b800000, 0x28000000, PMB_INSN_STREAMING_HINT},
        {0xffffffe0, 0xd50b7e20, PMB_INSN_FLUSH}, /* dc civac */
        {0xffffffe0, 0xd50b7420, PMB_INSN_ZERO_LINE},
        {0xffffffe0, 0xd53b00e0, PMB_INSN_READ_DCZID},
    };
    uint32_t word = 0;
    memcpy(&word, bytes, size < sizeof word ? size : sizeof word);
    for (size_t i = 0; i < PMB_COUNT(classes); i++)
        if ((word & classes[i].mask) == classes[i].bits)
            return classes[i].flags;
    return 0;
}
