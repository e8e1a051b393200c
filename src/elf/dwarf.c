/* Finds in DWARF the source file that each range of code was compiled from. Only the head of each
 * compilation unit is read, so the time does not grow with the amount of DWARF. */
#include "elf/binary.h"

#include "elf/sorted.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct range {
    uint64_t address, end;
    const char *path;
};

struct reader {
    struct pmb_binary *binary;
    GArray *ranges;
};

/* The skeleton that -gsplit-dwarf leaves has no name, but DWARF 5 lists the unit's own file first
 * in its line table. */
static const char *unit_name(Dwarf_Die *unit)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (dwarf_tag(unit) == DW_TAG_skeleton_unit && dwarf_getsrcfiles(unit, &files, &count) == 0)
        return dwarf_filesrc(files, 0, NULL, NULL);
    return dwarf_formstring(dwarf_attr(unit, DW_AT_name, &(Dwarf_Attribute){0}));
}

static const char *unit_path(struct pmb_binary *binary, Dwarf_Die *unit)
{
    const char *name = unit_name(unit);
    if (!name || !*name)
        return NULL;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    /* With -ffile-prefix-map the folder may be relative itself, and then stays so. */
    bool absolute = g_path_is_absolute(name) || (folder && g_path_is_absolute(folder));
    g_autofree char *joined =
        g_build_filename("/", folder && !g_path_is_absolute(name) ? folder : "", name, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, "/");
    return g_string_chunk_insert_const(binary->strings, absolute ? path : path + 1);
}

static void add_ranges(struct reader *reader, Dwarf_Die *die, const char *path)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; path && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* The ranges of code that the linker discarded are left at or near 0. */
        const struct pmb_section *section = pmb_image_section_at(reader->binary->image, start);
        struct range range = {start, end, path};
        if (section && section->code && end > start)
            g_array_append_val(reader->ranges, range);
    }
}

/* gcc's LTO compiles into units named <artificial>, whose functions refer to their own units. */
static int add_lto_function(Dwarf_Die *function, void *data)
{
    struct reader *reader = data;
    Dwarf_Die origin = *function;
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    for (int hops = 0; hops < 4; hops++)
        if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &origin))
            break;
    if (origin.cu != function->cu && dwarf_diecu(&origin, &unit, NULL, NULL))
        add_ranges(reader, function, unit_path(reader->binary, &unit));
    return DWARF_CB_OK;
}

static void read_units(struct reader *reader, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type = 0;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        if (g_strcmp0(unit_name(&die), "<artificial>") == 0)
            dwarf_getfuncs(&die, add_lto_function, reader, 0);
        else
            add_ranges(reader, &die, unit_path(reader->binary, &die));
    }
}

void pmb_dwarf_read_sources(struct pmb_binary *binary)
{
    /* An object file's DWARF is not relocated yet, and its symbol table names its one source. */
    if (binary->image->type == ET_REL)
        return;
    Dwarf *dwarf =
        dwarf_begin_elf((binary->debug ? binary->debug : binary->image)->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return;
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    read_units(&(struct reader){binary, ranges}, dwarf);
    dwarf_end(dwarf);

    pmb_sort_by_address(ranges);
    binary->has_dwarf = ranges->len > 0;
    for (guint i = 0; i < binary->parts->len; i++) {
        struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        const struct range *range = pmb_at_or_below(ranges, part->address);
        if (range && part->address < range->end)
            part->source = range->path;
    }
}
