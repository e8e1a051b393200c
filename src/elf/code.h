/* Decoded instructions, with the addresses that they hold separated from their other bits. */
#pragma once

#include "elf/image.h"

enum pmb_flow {
    PMB_FLOW_NEXT,   /* goes on to the next instruction, as a call does too */
    PMB_FLOW_BRANCH, /* to its first reference, or on */
    PMB_FLOW_JUMP,   /* to its first reference */
    PMB_FLOW_TABLE,  /* to a computed address */
    PMB_FLOW_STOP,   /* a return or a trap */
};

enum pmb_use {
    PMB_USE_NONE,
    PMB_USE_CONTROL, /* jumps to or calls it */
    PMB_USE_ACCESS,  /* reads or writes it */
    PMB_USE_ADDRESS, /* takes its address */
    PMB_USE_NUMBER,  /* a constant, which may be a non-PIE address or a thread-local offset */
};

struct pmb_reference {
    uint64_t address;   /* or the offset from `import` */
    const char *import; /* the symbol, where it is defined in another file */
    enum pmb_use use;
    uint8_t width;    /* an access covers at most this many bytes */
    bool exact;       /* and no fewer */
    bool indirect;    /* an offset from another reference */
    bool only_a_base; /* nothing but such offsets use it */
};

struct pmb_instruction {
    uint64_t address;
    uint8_t form[16]; /* its bits with the references blanked, the same for short and long jumps */
    struct pmb_reference references[2];
    enum pmb_flow flow;
    uint8_t length;
    bool nop;
    bool reads_thread_pointer;
};

/* The instructions in a range, as an array of struct pmb_instruction. What cannot be decoded is
 * kept as bits. `relocations` is used for an object file, and may be NULL. */
GArray *pmb_code_decode(const struct pmb_image *image, GArray *relocations, uint64_t address,
                        uint64_t size);
/* The size of a range without the padding at its end. */
uint64_t pmb_code_trim(const struct pmb_image *image, uint64_t address, uint64_t size);

/* The index of the instruction that the one at `index` jumps or branches to; -1 if that is not in
 * `code`, or if it does neither. */
int pmb_code_jump_target(GArray *code, guint index);
/* For each instruction, and one past the last, whether a jump or a branch leads to it. */
guint8 *pmb_code_jump_targets(GArray *code);
bool pmb_code_reads_thread_pointer(GArray *code);
/* Takes out the no-ops that only align a jump's target. Returns their size. */
uint64_t pmb_code_drop_alignment(GArray *code);

/* A loop, from the instruction at its head to the branch back there. */
struct pmb_loop {
    guint first, last;
};

/* The loops that hold no other, as an array of struct pmb_loop. */
GArray *pmb_code_inner_loops(GArray *code);

/* One decoder per architecture, for pmb_code_decode. */
void pmb_x86_decode(const uint8_t *bytes, uint64_t size, uint64_t address, GArray *relocations,
                    GArray *code);
void pmb_aarch64_decode(const uint8_t *bytes, uint64_t size, uint64_t address, GArray *relocations,
                        GArray *code);

#define PMB_INSTRUCTION(code, index) (&g_array_index(code, struct pmb_instruction, index))
