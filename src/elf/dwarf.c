/* Finds in DWARF the source file that each range of code was compiled from. Only the head of each
 * compilation unit is read, so the time does not grow with the amount of DWARF. */
#include "elf/debug_info.h"

#include "elf/sorted.h"

#include <dwarf.h>

struct range {
    uint64_t address, end;
    const char *path;
};

struct reader {
    struct pmb_binary *binary;
    GArray *ranges;
    char *problem;
};

/* The skeleton that -gsplit-dwarf leaves has no name, but DWARF 5 lists the unit's own file first
 * in its line table. With DWARF 4 the .dwo file has to be opened. */
static const char *unit_name(Dwarf_Die *unit)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    Dwarf_Die split;
    if (dwarf_hasattr(unit, DW_AT_GNU_dwo_name) && !dwarf_hasattr(unit, DW_AT_name) &&
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        return dwarf_diename(&split);
    if (dwarf_tag(unit) == DW_TAG_skeleton_unit && dwarf_getsrcfiles(unit, &files, &count) == 0)
        return dwarf_filesrc(files, 0, NULL, NULL);
    return dwarf_formstring(dwarf_attr(unit, DW_AT_name, &(Dwarf_Attribute){0}));
}

const char *pmb_dwarf_unit_path(Dwarf_Die *unit, GStringChunk *strings)
{
    const char *name = unit_name(unit);
    if (!name || !*name || strcmp(name, "<artificial>") == 0)
        return NULL;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    /* With -ffile-prefix-map the folder may be relative itself, and then stays so. */
    bool absolute = g_path_is_absolute(name) || (folder && g_path_is_absolute(folder));
    g_autofree char *joined =
        g_build_filename("/", folder && !g_path_is_absolute(name) ? folder : "", name, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, "/");
    return g_string_chunk_insert_const(strings, absolute ? path : path + 1);
}

bool pmb_dwarf_next_range(const struct pmb_image *image, Dwarf_Die *die,
                          struct pmb_dwarf_range *range)
{
    while ((range->at = dwarf_ranges(die, range->at, &range->base, &range->start, &range->end)) >
           0) {
        /* The ranges of code that the linker discarded are left at or near 0. */
        const struct pmb_section *section = pmb_image_section_at(image, range->start);
        if (section && section->code && range->end > range->start)
            return true;
    }
    return false;
}

Dwarf_Die pmb_dwarf_origin(Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    Dwarf_Die next;
    Dwarf_Attribute attribute;
    for (int hops = 0; hops < 4; hops++)
        if (dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next))
            origin = next;
    return origin;
}

static void add_ranges(struct reader *reader, Dwarf_Die *die, Dwarf_Die *unit)
{
    const char *path = pmb_dwarf_unit_path(unit, reader->binary->strings);
    for (struct pmb_dwarf_range next = {0};
         path && pmb_dwarf_next_range(reader->binary->image, die, &next);) {
        struct range range = {next.start, next.end, path};
        g_array_append_val(reader->ranges, range);
    }
}

/* gcc's LTO compiles into units named <artificial>, whose functions refer to their own units. */
static int add_lto_function(Dwarf_Die *function, void *reader)
{
    Dwarf_Die origin = pmb_dwarf_origin(function);
    Dwarf_Die unit;
    if (origin.cu != function->cu && dwarf_diecu(&origin, &unit, NULL, NULL))
        add_ranges(reader, function, &unit);
    return DWARF_CB_OK;
}

static void read_units(struct reader *reader, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type = 0;
    int status = 0;
    while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        const char *name = unit_name(&die);
        if (!name)
            pmb_debug_info_entries(reader->binary, &die, &(Dwarf_Die){0}, &reader->problem);
        else if (strcmp(name, "<artificial>") == 0)
            dwarf_getfuncs(&die, add_lto_function, reader, 0);
        else
            add_ranges(reader, &die, &die);
    }
    if (status < 0 && !reader->problem)
        reader->problem =
            g_strdup_printf("its DWARF is damaged (%s); build it again", dwarf_errmsg(-1));
}

void pmb_dwarf_read_sources(struct pmb_binary *binary)
{
    /* An object file's DWARF is not relocated yet, and its symbol table names its one source. */
    if (binary->image->type == ET_REL)
        return;
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    struct reader reader = {binary, ranges, NULL};
    g_autoptr(PmbDebugInfo) info = pmb_debug_info_open(binary, &reader.problem);
    if (info)
        read_units(&reader, info->dwarf);
    /* A missing debug file is no loss to a binary that has its own DWARF. */
    if (reader.problem || (info && !binary->stripped)) {
        g_free(binary->debug_problem);
        binary->debug_problem = reader.problem;
    }

    pmb_sort_by_address(ranges);
    binary->has_dwarf = ranges->len > 0;
    for (guint i = 0; i < binary->parts->len; i++) {
        struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        const struct range *range = pmb_at_or_below(ranges, part->address);
        if (range && part->address < range->end)
            part->source = range->path;
    }
}
