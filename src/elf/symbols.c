/* Reads a binary's symbol and unwind tables. */
#include "elf/binary.h"

#include "elf/code.h"
#include "elf/sorted.h"
#include "elf/symbol_names.h"

#include <dwarf.h>

/* The symbol table lists each file's local symbols after an STT_FILE symbol. */
struct file_symbol {
    const char *file;
    guint unit;
};

static void add_part(struct pmb_binary *binary, const struct pmb_symbol *symbol,
                     const struct pmb_section *section, struct file_symbol from)
{
    bool local = GELF_ST_BIND(symbol->entry.st_info) == STB_LOCAL;
    struct pmb_part part = {
        .address = symbol->address,
        .size = MIN(symbol->entry.st_size, section->address + section->size - symbol->address),
        .symbol = symbol->name,
        .section = section->linked_name,
        .cold = pmb_symbol_name_parse(symbol->name).cold || pmb_section_is_cold(section->name),
        .global = !local,
    };
    if (from.file && (local || (binary->image->type == ET_REL && from.unit == 1))) {
        part.file = from.file;
        part.unit = from.unit;
    }
    g_array_append_val(binary->parts, part);
}

static void add_symbol(struct pmb_binary *binary, const struct pmb_symbol *symbol,
                       struct file_symbol from)
{
    const struct pmb_section *section = pmb_image_section_at(binary->image, symbol->address);
    int type = GELF_ST_TYPE(symbol->entry.st_info);
    bool generated = pmb_symbol_name_is_generated(symbol->name);
    bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
    /* Assembly often leaves out .type, and so does clang for a function's cold part. */
    bool untyped_code =
        type == STT_NOTYPE && !generated &&
        (symbol->entry.st_size > 0 || GELF_ST_BIND(symbol->entry.st_info) != STB_LOCAL);
    if (section && section->code && *symbol->name && (function || untyped_code)) {
        add_part(binary, symbol, section, from);
        return;
    }
    if (type != STT_OBJECT && type != STT_NOTYPE && type != STT_TLS)
        return;
    struct pmb_variable variable = {symbol->address, symbol->entry.st_size, NULL};
    if (!generated)
        variable.name = pmb_symbol_name_unhashed(
            pmb_symbol_name_plain(symbol->name, binary->strings), binary->strings);
    if (type != STT_TLS)
        g_array_append_val(variable.size > 0 ? binary->variables : binary->labels, variable);
    else if (variable.size > 0)
        g_array_append_val(binary->thread_locals, variable);
}

static void read_table(struct pmb_binary *binary, struct pmb_symbol_table table)
{
    struct file_symbol from = {0};
    struct pmb_symbol symbol;
    for (size_t i = 1; pmb_symbol_get(&table, i, &symbol); i++) {
        if (symbol.name && GELF_ST_TYPE(symbol.entry.st_info) == STT_FILE)
            from = (struct file_symbol){*symbol.name ? symbol.name : NULL, from.unit + 1};
        else if (symbol.name && symbol.section != SHN_UNDEF)
            add_symbol(binary, &symbol, from);
    }
}

/* .eh_frame_hdr lists every function that can be unwound, named or not (Linux Standard Base,
 * "Exception Frames"). Linkers write it in one encoding. */
static void read_frames(struct pmb_binary *binary, const struct pmb_section *table)
{
    enum {
        HEADER = 12,
        ENTRY = 8,
        FDE_START = 8,
        FDE_SIZE = 12
    };
    if (!table->bytes || table->size < HEADER || table->bytes[0] != 1 ||
        table->bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    for (uint64_t at = HEADER; at + ENTRY <= table->size; at += ENTRY) {
        uint64_t start = table->address + (uint64_t)pmb_little_endian(table->bytes + at, 4);
        uint64_t fde = table->address + (uint64_t)pmb_little_endian(table->bytes + at + 4, 4);
        int64_t distance = 0;
        int64_t size = 0;
        if (pmb_image_integer(binary->image, fde + FDE_START, 4, &distance) &&
            pmb_image_integer(binary->image, fde + FDE_SIZE, 4, &size) && size > 0 &&
            fde + FDE_START + (uint64_t)distance == start) {
            struct pmb_span frame = {start, (uint64_t)size};
            g_array_append_val(binary->frames, frame);
        }
    }
    pmb_sort_by_address(binary->frames);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Of several names for one address, the plainest comes first, in every build alike. */
static int by_address_and_preference(const void *left, const void *right)
{
    const struct pmb_part *a = left;
    const struct pmb_part *b = right;
    if (a->address != b->address)
        return ORDER(a->address, b->address);
    if (a->size != b->size)
        return ORDER(b->size, a->size);
    if (a->global != b->global)
        return b->global - a->global;
    int underscores = ORDER(strspn(a->symbol, "_"), strspn(b->symbol, "_"));
    return underscores ? underscores : strcmp(a->symbol, b->symbol);
}

static int by_address_and_name(const void *left, const void *right)
{
    const struct pmb_variable *a = left;
    const struct pmb_variable *b = right;
    if (a->address != b->address)
        return ORDER(a->address, b->address);
    return a->size != b->size ? ORDER(a->size, b->size) : g_strcmp0(a->name, b->name);
}

/* Code without a .size runs up to whatever comes next, less the padding before that. */
static uint64_t infer_size(const struct pmb_binary *binary, uint64_t address)
{
    const struct pmb_section *section = pmb_image_section_at(binary->image, address);
    const struct pmb_part *part = pmb_above(binary->parts, address);
    const struct pmb_span *frame = pmb_above(binary->frames, address);
    uint64_t end = section->address + section->size;
    end = part ? MIN(end, part->address) : end;
    end = frame ? MIN(end, frame->address) : end;
    return pmb_code_trim(binary->image, address, end - address);
}

/* Marks the aliases, gives sizes to those without, and drops labels inside other functions. */
static void finish_parts(struct pmb_binary *binary)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct pmb_part));
    struct pmb_span last = {0};
    uint64_t inferred = 0;
    for (guint i = 0; i < binary->parts->len; i++) {
        struct pmb_part part = g_array_index(binary->parts, struct pmb_part, i);
        part.alias = kept->len > 0 && part.address == last.address;
        if (part.size == 0 && !part.alias && part.address - last.address < last.size)
            continue;
        /* An alias without a size stays empty if the first name has one: it is a function of only
         * __builtin_unreachable(), which shares the next one's address. */
        if (!part.alias)
            inferred = part.size ? 0 : infer_size(binary, part.address);
        if (part.size == 0)
            part.size = inferred;
        if (!part.alias)
            last = (struct pmb_span){part.address, part.size};
        g_array_append_val(kept, part);
    }
    g_array_unref(binary->parts);
    binary->parts = kept;
}

void pmb_symbols_read(struct pmb_binary *binary)
{
    const struct pmb_image *image = binary->image;
    if (binary->debug && pmb_image_find_scn(binary->debug, SHT_SYMTAB))
        image = binary->debug;
    binary->stripped = !pmb_image_find_scn(image, SHT_SYMTAB);
    Elf_Scn *table = pmb_image_find_scn(image, binary->stripped ? SHT_DYNSYM : SHT_SYMTAB);
    read_table(binary, pmb_image_symbols(image, table));

    for (guint i = 0; i < binary->image->sections->len; i++) {
        const struct pmb_section *section = PMB_SECTION(binary->image, i);
        if (strcmp(section->name, ".eh_frame_hdr") == 0)
            read_frames(binary, section);
    }
    g_array_sort(binary->variables, by_address_and_name);
    pmb_sort_by_address(binary->labels);
    pmb_sort_by_address(binary->thread_locals);
    g_array_sort(binary->parts, by_address_and_preference);
    finish_parts(binary);
}
