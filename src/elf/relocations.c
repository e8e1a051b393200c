/* Reads relocations: an object file's, or the dynamic ones of a linked file. */
#include "elf/relocations.h"

#include "elf/sorted.h"

#define PACKED_RELOCATIONS 19 /* SHT_RELR, which elf.h has only since glibc 2.36 */

static void read_rela(const struct pmb_symbol_table *symbols, Elf_Scn *section,
                      const GElf_Shdr *header, GArray *relocations)
{
    const struct pmb_image *image = symbols->image;
    uint64_t base = image->type == ET_REL ? pmb_image_section_address(image, header->sh_info) : 0;
    if (image->type == ET_REL ? base == 0 : !(header->sh_flags & SHF_ALLOC))
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela rela;
    for (int i = 0; gelf_getrela(data, i, &rela); i++) {
        struct pmb_relocation relocation = {.address = base + rela.r_offset,
                                            .value = (uint64_t)rela.r_addend,
                                            .type = (uint32_t)GELF_R_TYPE(rela.r_info)};
        struct pmb_symbol symbol;
        if (GELF_R_SYM(rela.r_info) != 0 &&
            pmb_symbol_get(symbols, GELF_R_SYM(rela.r_info), &symbol)) {
            if (symbol.section == SHN_UNDEF || GELF_ST_TYPE(symbol.entry.st_info) == STT_TLS)
                relocation.import = symbol.name;
            else
                relocation.value += symbol.address;
        }
        g_array_append_val(relocations, relocation);
    }
}

static void add_stored(const struct pmb_image *image, uint64_t address, GArray *relocations)
{
    int64_t stored = 0;
    if (pmb_image_integer(image, address, 8, &stored)) {
        struct pmb_relocation relocation = {.address = address, .value = (uint64_t)stored};
        g_array_append_val(relocations, relocation);
    }
}

/* An even entry is a pointer's address; an odd one is a bitmap of the 63 words that follow. */
static void read_packed(const struct pmb_image *image, const GElf_Shdr *header, GArray *relocations)
{
    uint64_t next = 0;
    int64_t word = 0;
    for (uint64_t at = 0;
         at < header->sh_size && pmb_image_integer(image, header->sh_addr + at, 8, &word);
         at += 8) {
        uint64_t entry = (uint64_t)word;
        if (!(entry & 1)) {
            add_stored(image, entry, relocations);
            next = entry + 8;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next += 8)
            if (entry >> bit & 1)
                add_stored(image, next, relocations);
    }
}

GArray *pmb_relocations_read(const struct pmb_image *image)
{
    GArray *relocations = g_array_new(FALSE, FALSE, sizeof(struct pmb_relocation));
    /* An object file's relocations use its symbol table, and the loader's the dynamic one. */
    struct pmb_symbol_table symbols = pmb_image_symbols(
        image, pmb_image_find_scn(image, image->type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_RELA)
            read_rela(&symbols, section, &header, relocations);
        else if (header.sh_type == PACKED_RELOCATIONS)
            read_packed(image, &header, relocations);
    }
    pmb_sort_by_address(relocations);
    return relocations;
}

/* The two architectures' relocation numbers do not overlap. */
bool pmb_relocation_is_relative(const struct pmb_relocation *relocation)
{
    switch (relocation->type) {
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_AARCH64_PREL32:
        return true;
    default:
        return false;
    }
}
