/* An ELF file as the loader sees it: sections at addresses, and its symbol tables. */
#pragma once

#include "util/failure.h"

#include <gelf.h>

/* An allocated section; in a file without section headers, a loadable segment. */
struct pmb_section {
    uint64_t address, size, offset;
    const char *name;
    const char *linked_name; /* in an object file, ".text.hot" for ".text.hot.f"; else `name` */
    const uint8_t *bytes;    /* NULL where the file holds none, as for .bss */
    bool code;
    bool constant; /* not written to once the program runs */
};

struct pmb_image {
    char *path; /* NULL if it was made from bytes */
    GBytes *contents;
    Elf *elf;
    int machine;       /* EM_X86_64, EM_AARCH64, ... */
    int type;          /* ET_REL, ET_EXEC or ET_DYN */
    GArray *sections;  /* of struct pmb_section, by address */
    GArray *addresses; /* of uint64_t, by section index; an object file's are assigned here */
};
typedef struct pmb_image PmbImage;

#define PMB_SECTION(image, index) (&g_array_index((image)->sections, struct pmb_section, index))

/* Errors do not name the file. libelf may write to `contents`, which the fuzzer gives from
 * the heap so that ASan sees any read past their end. */
struct pmb_image *pmb_image_new(GBytes *contents, GError **error);
struct pmb_image *pmb_image_open(const char *path, GError **error);
void pmb_image_free(struct pmb_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbImage, pmb_image_free)

/* x86_64, aarch64 or other. */
const char *pmb_image_architecture(const struct pmb_image *image);
/* pie, non-pie, library or object. */
const char *pmb_image_kind(const struct pmb_image *image);
const struct pmb_section *pmb_image_section_at(const struct pmb_image *image, uint64_t address);
/* The bytes from `address` to the end of their section, whose number goes to `count`; or NULL. */
const uint8_t *pmb_image_bytes(const struct pmb_image *image, uint64_t address, uint64_t *count);
/* A little-endian integer of up to 8 bytes, sign-extended. */
bool pmb_image_integer(const struct pmb_image *image, uint64_t address, unsigned size,
                       int64_t *value);
/* The address at which the code at a file offset is linked. */
bool pmb_image_code_address(const struct pmb_image *image, uint64_t offset, uint64_t *address);
/* Where a program's thread-local block starts, relative to the thread pointer. 0 in a library,
 * whose code counts from the start of its own block. */
uint64_t pmb_image_thread_block(const struct pmb_image *image);
/* The address of the section with that index; 0 if it is not allocated. */
uint64_t pmb_image_section_address(const struct pmb_image *image, size_t index);
/* The first section of a type, such as SHT_SYMTAB, or NULL. */
Elf_Scn *pmb_image_find_scn(const struct pmb_image *image, unsigned type);
/* "" for a section whose contents the file does not hold. */
const char *pmb_elf_section_name(Elf *elf, Elf_Scn *scn);
Elf_Scn *pmb_elf_section_named(Elf *elf, const char *name);

struct pmb_symbol_table {
    const struct pmb_image *image;
    Elf_Data *entries, *extended_indexes;
    size_t strings; /* the index of its string table */
};

struct pmb_symbol {
    GElf_Sym entry;
    const char *name; /* NULL in a damaged file */
    size_t section;   /* its index; SHN_UNDEF for an undefined, absolute or common symbol */
    uint64_t address;
};

/* `scn` is a section of type SHT_SYMTAB or SHT_DYNSYM. NULL gives an empty table. */
struct pmb_symbol_table pmb_image_symbols(const struct pmb_image *image, Elf_Scn *scn);
/* False past the table's end. */
bool pmb_symbol_get(const struct pmb_symbol_table *table, size_t index, struct pmb_symbol *symbol);

int64_t pmb_little_endian(const uint8_t *bytes, unsigned size);
