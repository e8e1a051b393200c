/* Walks the DWARF of the units that hold the wanted addresses, once for all of them. */
#include "elf/inlines.h"

#include "elf/debug_info.h"
#include "elf/sorted.h"

#include <dwarf.h>

#define DEEPEST 512

struct walk {
    const struct pmb_binary *binary;
    struct pmb_inlines *inlines;
    Dwarf_Die entries; /* of the unit */
    const char *source;
    bool overloads; /* its language lets functions share a name */
};

/* The sites that a range holds: from the one returned up to `end`. */
static struct pmb_inline_site *
sites_in(const struct walk *walk, const struct pmb_dwarf_range *range, struct pmb_inline_site **end)
{
    GArray *sites = walk->inlines->sites;
    *end = &g_array_index(sites, struct pmb_inline_site, pmb_count_up_to(sites, range->end - 1));
    return &g_array_index(sites, struct pmb_inline_site,
                          range->start ? pmb_count_up_to(sites, range->start - 1) : 0);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static const struct pmb_frame *frame_new(const struct walk *walk, Dwarf_Die *die,
                                         const struct pmb_frame *host)
{
    GStringChunk *strings = walk->inlines->strings;
    const char *name = text_of(die, DW_AT_linkage_name);
    if (!name)
        name = text_of(die, DW_AT_MIPS_linkage_name);
    bool external = dwarf_hasattr_integrate(die, DW_AT_external);
    /* gcc gives no symbol for a static C++ function, or for a lambda. */
    g_autofree char *placed = NULL;
    int line = 0;
    if (!name && (name = text_of(die, DW_AT_name)) && walk->overloads && !external &&
        dwarf_decl_line(die, &line) == 0)
        placed = g_strdup_printf("%s:%d", name, line);
    if (placed)
        name = placed;

    Dwarf_Die origin = pmb_dwarf_origin(die);
    Dwarf_Die unit;
    const char *source = origin.cu != walk->entries.cu && dwarf_diecu(&origin, &unit, NULL, NULL)
                             ? pmb_dwarf_unit_path(&unit, strings)
                             : NULL;
    struct pmb_frame frame = {host, g_string_chunk_insert_const(strings, name ? name : ""),
                              source ? source : walk->source, external};
    g_ptr_array_add(walk->inlines->frames, g_memdup2(&frame, sizeof frame));
    return walk->inlines->frames->pdata[walk->inlines->frames->len - 1];
}

/* Gives a function the sites in its ranges that its host has. NULL if there are none. Where several
 * units describe one copy of the code, the first keeps it. */
static const struct pmb_frame *claim(const struct walk *walk, Dwarf_Die *die,
                                     const struct pmb_frame *host)
{
    const struct pmb_frame *frame = NULL;
    for (struct pmb_dwarf_range range = {0};
         pmb_dwarf_next_range(walk->binary->image, die, &range);) {
        struct pmb_inline_site *end = NULL;
        for (struct pmb_inline_site *site = sites_in(walk, &range, &end); site < end; site++)
            if (site->frame == host)
                site->frame = frame = frame ? frame : frame_new(walk, die, host);
    }
    return frame;
}

/* NOLINTNEXTLINE(misc-no-recursion): entries nest, down to DEEPEST */
static void walk_children(const struct walk *walk, Dwarf_Die *parent, const struct pmb_frame *host,
                          int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        const struct pmb_frame *frame = tag == DW_TAG_subprogram ? claim(walk, &die, NULL) : host;
        if (tag == DW_TAG_inlined_subroutine && (!host || !(frame = claim(walk, &die, host))))
            continue;
        /* A function without samples may still hold one that has them, such as a lambda. */
        walk_children(walk, &die, frame, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool holds_sites(const struct walk *walk, Dwarf_Die *unit, bool mark)
{
    bool any = false;
    for (struct pmb_dwarf_range range = {0};
         pmb_dwarf_next_range(walk->binary->image, unit, &range);) {
        struct pmb_inline_site *end = NULL;
        for (struct pmb_inline_site *site = sites_in(walk, &range, &end); site < end; site++) {
            any |= !site->recorded;
            site->recorded |= mark;
        }
    }
    return any;
}

static bool is_cplusplus(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void walk_units(struct walk *walk, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type = 0;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
        if ((type != DW_UT_compile && type != DW_UT_skeleton) || !holds_sites(walk, &die, false) ||
            !pmb_debug_info_entries(walk->binary, &die, &walk->entries, &walk->inlines->problem))
            continue;
        holds_sites(walk, &die, true);
        walk->source = pmb_dwarf_unit_path(&die, walk->inlines->strings);
        walk->overloads = is_cplusplus(dwarf_srclang(&walk->entries));
        walk_children(walk, &walk->entries, NULL, 0);
    }
}

struct pmb_inlines *pmb_inlines_read(const struct pmb_binary *binary, GArray *addresses)
{
    struct pmb_inlines *inlines = g_new0(struct pmb_inlines, 1);
    inlines->sites = g_array_new(FALSE, FALSE, sizeof(struct pmb_inline_site));
    inlines->frames = g_ptr_array_new_with_free_func(g_free);
    inlines->strings = g_string_chunk_new(1 << 12);
    for (guint i = 0; i < addresses->len; i++) {
        struct pmb_inline_site site = {.address = g_array_index(addresses, uint64_t, i)};
        g_array_append_val(inlines->sites, site);
    }
    pmb_sort_by_address(inlines->sites);
    g_autoptr(PmbDebugInfo) info =
        addresses->len > 0 ? pmb_debug_info_open(binary, &inlines->problem) : NULL;
    if (info)
        walk_units(&(struct walk){.binary = binary, .inlines = inlines}, info->dwarf);
    return inlines;
}

void pmb_inlines_free(struct pmb_inlines *inlines)
{
    if (!inlines)
        return;
    g_array_unref(inlines->sites);
    g_ptr_array_unref(inlines->frames);
    g_string_chunk_free(inlines->strings);
    g_free(inlines->problem);
    g_free(inlines);
}
