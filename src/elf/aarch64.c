/* Finds the addresses in A64 code. */
#include "elf/aarch64.h"

#include "elf/relocations.h"
#include "elf/sorted.h"

#define NOP 0xd503201fU
#define READ_THREAD_POINTER 0xd53bd040U /* MRS Xn, TPIDR_EL0 */

/* Instructions with a signed distance, in words, from bit `shift` up. */
static const struct relative {
    uint32_t mask, value;
    unsigned shift, bits;
    enum pmb_flow flow;
    enum pmb_use use;
} relatives[] = {
    {0xfc000000, 0x14000000, 0, 26, PMB_FLOW_JUMP, PMB_USE_CONTROL},   /* B */
    {0xfc000000, 0x94000000, 0, 26, PMB_FLOW_NEXT, PMB_USE_CONTROL},   /* BL */
    {0xff000000, 0x54000000, 5, 19, PMB_FLOW_BRANCH, PMB_USE_CONTROL}, /* B.cond */
    {0x7e000000, 0x34000000, 5, 19, PMB_FLOW_BRANCH, PMB_USE_CONTROL}, /* CBZ, CBNZ */
    {0x7e000000, 0x36000000, 5, 14, PMB_FLOW_BRANCH, PMB_USE_CONTROL}, /* TBZ, TBNZ */
    {0x3b000000, 0x18000000, 5, 19, PMB_FLOW_NEXT, PMB_USE_ACCESS},    /* LDR (literal) */
};

static void make_adrp(struct pmb_instruction *instruction, uint64_t target, unsigned reg)
{
    uint32_t pages = (uint32_t)(target / 4096 - instruction->address / 4096);
    set_word(instruction, 0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | reg);
    instruction->nop = false;
}

/* Linkers put an ADR in the place of an ADRP, depending on the addresses: lld wherever it reaches,
 * and ld at the end of a page, for Cortex-A53 erratum 843419. */
static void undo_relaxation(struct pmb_instruction *instruction, GArray *code)
{
    uint32_t word = word_of(instruction);
    uint64_t target = instruction->address + adr_distance(word);
    unsigned reg = word & 31;
    if (!is_adr(word))
        return;
    if (code->len > 0 && PMB_INSTRUCTION(code, code->len - 1)->nop) {
        make_adrp(PMB_INSTRUCTION(code, code->len - 1), target, reg);
        set_word(instruction, 0x91000000 | (uint32_t)(target % 4096) << 10 | reg << 5 | reg);
    } else if (target % 4096 == 0 && instruction->address % 4096 >= 4088) {
        make_adrp(instruction, target, reg);
    }
}

static void describe(struct pmb_instruction *instruction)
{
    uint32_t word = word_of(instruction);
    instruction->nop = word == NOP;
    instruction->reads_thread_pointer = (word & ~31U) == READ_THREAD_POINTER;
    if ((word & 0xfeff0000) == 0xd61f0000)
        instruction->flow = PMB_FLOW_TABLE;
    else if ((word & 0xffff0000) == 0xd65f0000 || (word & 0xffe0001f) == 0xd4200000)
        instruction->flow = PMB_FLOW_STOP;
    if (is_adr(word))
        refer(instruction, ADR_IMMEDIATE, instruction->address + adr_distance(word),
              PMB_USE_ADDRESS);
    for (size_t i = 0; i < G_N_ELEMENTS(relatives); i++) {
        const struct relative *kind = &relatives[i];
        if ((word & kind->mask) != kind->value)
            continue;
        uint32_t field = ((1U << kind->bits) - 1) << kind->shift;
        uint64_t words = sign_extend((word & field) >> kind->shift, kind->bits);
        refer(instruction, field, instruction->address + 4 * words, kind->use);
        instruction->flow = kind->flow;
    }
}

/* In an object file each step has a relocation that gives the whole address. */
static void relocate(struct pmb_instruction *instruction, const struct pmb_relocation *relocation)
{
    struct pmb_reference *reference = &instruction->references[0];
    uint32_t word = word_of(instruction);
    if (is_adrp(word))
        return;
    if (reference->use == PMB_USE_NONE)
        refer(instruction, 0, 0,
              is_offset_access(word) && relocation->type != R_AARCH64_LD64_GOT_LO12_NC
                  ? PMB_USE_ACCESS
                  : PMB_USE_ADDRESS);
    reference->address = relocation->value;
    reference->import = relocation->import;
}

void pmb_aarch64_decode(const uint8_t *bytes, uint64_t size, uint64_t address, GArray *relocations,
                        GArray *code)
{
    for (uint64_t at = 0; at < size; at += 4) {
        struct pmb_instruction instruction = {address + at, .length = (uint8_t)MIN(4, size - at)};
        memcpy(instruction.form, bytes + at, instruction.length);
        if (!relocations)
            undo_relaxation(&instruction, code);
        describe(&instruction);
        const struct pmb_relocation *relocation =
            relocations ? pmb_exactly_at(relocations, instruction.address) : NULL;
        if (relocation)
            relocate(&instruction, relocation);
        g_array_append_val(code, instruction);
    }
    pmb_aarch64_join_pages(code);
}
