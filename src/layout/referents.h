/* Says what an address in one binary stands for, in terms that hold in another build too. */
#pragma once

#include "elf/binary.h"
#include "elf/code.h"

enum pmb_referent_kind {
    PMB_REFERENT_NOWHERE,
    PMB_REFERENT_IMPORT,
    PMB_REFERENT_FUNCTION,
    PMB_REFERENT_VARIABLE,
    PMB_REFERENT_CONSTANT, /* a literal or a jump table: known only by what it holds */
    PMB_REFERENT_UNNAMED_CODE,
    PMB_REFERENT_UNNAMED_DATA,
};

struct pmb_referent {
    enum pmb_referent_kind kind;
    uint64_t address; /* past any PLT stub and GOT slot */
    uint64_t offset;  /* in the import, part or object; or else in the section */
    const char *name; /* of the import, function, object or section */
    const struct pmb_part *part;
    const struct pmb_variable *variable;
    const struct pmb_section *section;
};

struct pmb_referents {
    const struct pmb_binary *binary;
    GArray *relocations;
    uint64_t thread_block;
    GArray *constant_starts; /* of uint64_t: where constants start; found when first needed */
    GHashTable *code_hashes; /* of unnamed functions, by address */
    GStringChunk *strings;
};

void pmb_referents_init(struct pmb_referents *referents, const struct pmb_binary *binary);
void pmb_referents_clear(struct pmb_referents *referents);

/* A part's instructions, less the padding that aligns them, whose size is added to `padding`. */
GArray *pmb_referents_decode(const struct pmb_referents *referents, const struct pmb_part *part,
                             uint64_t *padding);

struct pmb_referent pmb_referents_resolve(const struct pmb_referents *referents,
                                          const struct pmb_reference *reference);
/* Whether a number could be the offset of a thread-local variable, and of which. */
bool pmb_referents_thread_local(const struct pmb_referents *referents, uint64_t number,
                                struct pmb_referent *referent);
/* The 8 bytes at `address`: a pointer if a relocation says so, and otherwise a number. */
struct pmb_reference pmb_referents_word(const struct pmb_referents *referents, uint64_t address);
/* Where an entry leads in a table of 32-bit distances from the table's start. */
bool pmb_referents_entry(const struct pmb_referents *referents, uint64_t table, uint64_t index,
                         struct pmb_reference *entry);
/* The string at `address`, if it is printable text that ends in a null; else NULL. */
const char *pmb_referents_text(const struct pmb_referents *referents, uint64_t address);
/* The most that a constant can hold: the bytes up to the next thing that anything refers to. */
uint64_t pmb_referents_extent(struct pmb_referents *referents, uint64_t address);

/* A hash of the instructions of the unnamed function at `address`; 0 if there is none. */
uint64_t pmb_referents_code_hash(struct pmb_referents *referents, uint64_t address);
/* A hash of a function's instructions and of the names and strings that they refer to. */
uint64_t pmb_referents_fingerprint(const struct pmb_referents *referents,
                                   const struct pmb_function *function);
