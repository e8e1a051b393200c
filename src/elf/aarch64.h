/* The A64 encodings (Arm ARM, chapter C4) that the decoder's two files share. */
#pragma once

#include "elf/code.h"

#define ADR_IMMEDIATE 0x60ffffe0U
#define LOW_12 0x003ffc00U

static inline uint32_t word_of(const struct pmb_instruction *instruction)
{
    uint32_t word = 0;
    memcpy(&word, instruction->form, sizeof word);
    return GUINT32_FROM_LE(word);
}

static inline void set_word(struct pmb_instruction *instruction, uint32_t word)
{
    word = GUINT32_TO_LE(word);
    memcpy(instruction->form, &word, sizeof word);
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (value ^ sign) - sign;
}

static inline void refer(struct pmb_instruction *instruction, uint32_t field, uint64_t address,
                         enum pmb_use use)
{
    set_word(instruction, word_of(instruction) & ~field);
    instruction->references[0] = (struct pmb_reference){address, .use = use, .width = 16};
}

static inline bool is_adr(uint32_t word)
{
    return (word & 0x9f000000) == 0x10000000;
}

static inline bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static inline bool is_add(uint32_t word)
{
    return (word & 0xffc00000) == 0x91000000;
}

static inline bool is_offset_access(uint32_t word)
{
    return (word & 0x3b000000) == 0x39000000;
}

static inline bool is_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfeff0000) == 0xd63f0000;
}

static inline uint64_t adr_distance(uint32_t word)
{
    return sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
}

/* Most addresses are made in two steps: ADRP gives a page, and a later ADD, load or store adds the
 * low 12 bits. Gives each such instruction its whole address. */
void pmb_aarch64_join_pages(GArray *code);
