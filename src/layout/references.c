/* Decides whether two addresses stand for the same thing. Functions and variables are known by
 * name, and constants by what they hold. Every array of two holds the old side, then the new. */
#include "layout/references.h"

#include "elf/sorted.h"
#include "elf/symbol_names.h"

#define DEEPEST 2    /* pointers followed from a constant */
#define SURE_TEXT 4  /* shorter strings could be the start of a table */
#define LONG_TEXT 16 /* a null after so much text is padding */
#define LARGE 256    /* bytes of a constant whose verdict is worth keeping */

static enum pmb_likeness compare(const struct pmb_pair_scope *scope,
                                 const struct pmb_reference *references, int depth);

static enum pmb_likeness alike_if(bool condition)
{
    return condition ? PMB_ALIKE : PMB_UNLIKE;
}

static struct pmb_referents *side_of(const struct pmb_pair_scope *scope, int side)
{
    return &scope->pairing->sides[side];
}

static const struct pmb_binary *binary_of(const struct pmb_pair_scope *scope, int side)
{
    return scope->pairing->sides[side].binary;
}

/* The file name that ends the absolute path of a source file; NULL for any other string. */
static const char *source_file_name(const char *text)
{
    static const char *const endings[] = {".c",  ".cc",  ".cpp", ".cxx", ".h",
                                          ".hh", ".hpp", ".inc", NULL};
    const char *ending = strrchr(text, '.');
    return *text == '/' && ending && g_strv_contains(endings, ending) ? strrchr(text, '/') : NULL;
}

/* __FILE__, as in an assertion, holds the folder of the build. */
static bool same_source_file(const char *old, const char *new)
{
    return source_file_name(old) && g_strcmp0(source_file_name(old), source_file_name(new)) == 0;
}

/* Which instruction of the function itself is at an address, counted so that neither padding nor
 * the length of jumps matters; -1 if none is. With `to_end`, the end of a part counts too. */
static int64_t own_position(const struct pmb_pair_scope *scope, int side,
                            const struct pmb_reference *reference, bool to_end)
{
    const struct pmb_function *function = scope->pair->functions[side];
    for (guint i = 0; !reference->import && i < function->parts->len; i++) {
        const struct pmb_part *part = PMB_PART(function, i);
        if (reference->address - part->address < part->size + to_end)
            return (int64_t)i << 32 |
                   pmb_count_up_to(scope->code[side]->pdata[i], reference->address - 1);
    }
    return -1;
}

static bool same_own_position(const struct pmb_pair_scope *scope,
                              const struct pmb_reference *references, bool to_end)
{
    int64_t old = own_position(scope, PMB_OLD, &references[PMB_OLD], to_end);
    return old >= 0 && old == own_position(scope, PMB_NEW, &references[PMB_NEW], to_end);
}

static bool same_role(const struct pmb_part *old, const struct pmb_part *new)
{
    if (strcmp(old->symbol, new->symbol) == 0)
        return true;
    guint old_index = 0;
    guint new_index = 0;
    g_ptr_array_find(old->function->parts, old, &old_index);
    g_ptr_array_find(new->function->parts, new, &new_index);
    return old->function->parts->len == new->function->parts->len
               ? old_index == new_index
               : pmb_symbol_name_parse(old->symbol).derived ==
                     pmb_symbol_name_parse(new->symbol).derived;
}

/* Whether nothing tells the function from others of its name. */
static bool is_interchangeable(const struct pmb_pair *pair)
{
    return pair->matched_by ? strcmp(pair->matched_by, "order") == 0
                            : pair->status == PMB_STATUS_AMBIGUOUS;
}

static enum pmb_likeness compare_functions(const struct pmb_pair_scope *scope,
                                           const struct pmb_referent *referents)
{
    if (referents[PMB_OLD].offset != referents[PMB_NEW].offset)
        return PMB_UNLIKE;
    for (const struct pmb_part *old = referents[PMB_OLD].part; old;
         old = pmb_binary_next_alias(binary_of(scope, PMB_OLD), old)) {
        const struct pmb_pair *pair = pmb_pairing_find(scope->pairing, PMB_OLD, old->function);
        const struct pmb_function *partner = pair->functions[PMB_NEW];
        if (is_interchangeable(pair) && strcmp(old->function->key, referents[PMB_NEW].name) == 0 &&
            is_interchangeable(
                pmb_pairing_find(scope->pairing, PMB_NEW, referents[PMB_NEW].part->function)))
            return PMB_ALIKE;
        for (guint i = 0; partner && i < partner->parts->len; i++)
            if (PMB_PART(partner, i)->address == referents[PMB_NEW].part->address &&
                same_role(old, PMB_PART(partner, i)))
                return PMB_ALIKE;
    }
    return PMB_UNLIKE;
}

static bool same_variable(const struct pmb_pair_scope *scope, const struct pmb_variable *old,
                          const struct pmb_variable *new)
{
    return pmb_share_name(binary_of(scope, PMB_OLD)->variables, old->address,
                          binary_of(scope, PMB_NEW)->variables, new->address);
}

/* NOLINTBEGIN(misc-no-recursion): constants point to constants, down to DEEPEST */

static enum pmb_likeness compare_words(const struct pmb_pair_scope *scope,
                                       const uint64_t *addresses, uint64_t size, int depth)
{
    const uint8_t *bytes[2];
    for (int side = 0; side < 2; side++) {
        uint64_t count = 0;
        bytes[side] = pmb_image_bytes(binary_of(scope, side)->image, addresses[side], &count);
        size = MIN(size, count);
    }
    enum pmb_likeness worst = PMB_ALIKE;
    uint64_t at = 0;
    for (; (addresses[0] | addresses[1]) % 8 == 0 && at + 8 <= size && worst != PMB_UNLIKE;
         at += 8) {
        const struct pmb_reference words[] = {
            pmb_referents_word(side_of(scope, PMB_OLD), addresses[PMB_OLD] + at),
            pmb_referents_word(side_of(scope, PMB_NEW), addresses[PMB_NEW] + at)};
        enum pmb_likeness likeness =
            same_own_position(scope, words, true) && words[0].use == PMB_USE_ADDRESS
                ? PMB_ALIKE
                : compare(scope, words, depth + 1);
        worst = MAX(worst, likeness);
    }
    return at < size && memcmp(bytes[0] + at, bytes[1] + at, size - at) != 0 ? PMB_UNLIKE : worst;
}

GHashTable *pmb_pair_scope_tables_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static enum pmb_likeness compare_contents(const struct pmb_pair_scope *scope,
                                          const uint64_t *addresses, uint64_t size, int depth)
{
    if (size < LARGE)
        return compare_words(scope, addresses, size, depth);
    const uint64_t identity[] = {addresses[0], addresses[1], size, (uint64_t)depth};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    void *known = NULL;
    if (!g_hash_table_lookup_extended(scope->tables, key, NULL, &known)) {
        known = GINT_TO_POINTER(compare_words(scope, addresses, size, depth));
        g_hash_table_insert(scope->tables, g_steal_pointer(&key), known);
    }
    return (enum pmb_likeness)GPOINTER_TO_INT(known);
}

/* Whether the bytes differ only as relative offsets that lead to the same things. */
static bool same_as_distances(const struct pmb_pair_scope *scope, const uint64_t *tables,
                              uint64_t size)
{
    for (uint64_t i = 0; i < size / 4; i++) {
        struct pmb_reference entries[2];
        if (!pmb_referents_entry(side_of(scope, PMB_OLD), tables[PMB_OLD], i, &entries[PMB_OLD]) ||
            !pmb_referents_entry(side_of(scope, PMB_NEW), tables[PMB_NEW], i, &entries[PMB_NEW]))
            return false;
        if (entries[PMB_OLD].address == tables[PMB_OLD] &&
            entries[PMB_NEW].address == tables[PMB_NEW])
            continue; /* the padding after the table */
        if (entries[PMB_OLD].address - tables[PMB_OLD] < size ||
            pmb_referents_resolve(side_of(scope, PMB_OLD), entries).kind == PMB_REFERENT_NOWHERE ||
            compare(scope, entries, 1) != PMB_ALIKE)
            return false;
    }
    return size >= 4 && size % 4 == 0;
}

/* clang turns an array of pointers into one of 32-bit distances, and clang 19 names that NAME.rel.
 * Its bytes do not change with what it leads to, and do change when that merely moves. */
static bool is_relative_table(const struct pmb_variable *variable)
{
    const char *ending = g_strrstr(variable->name, ".rel");
    return ending && (!ending[4] || ending[4] == '.');
}

static enum pmb_likeness compare_variables(const struct pmb_pair_scope *scope,
                                           const struct pmb_referent *referents, int depth)
{
    const struct pmb_variable *old = referents[PMB_OLD].variable;
    const struct pmb_variable *new = referents[PMB_NEW].variable;
    if (referents[PMB_OLD].offset != referents[PMB_NEW].offset || !same_variable(scope, old, new))
        return PMB_UNLIKE;
    /* A C++ vtable or type_info belongs to its class, not to the functions that mention it. */
    if (!referents[PMB_OLD].section->constant || !referents[PMB_NEW].section->constant ||
        depth >= DEEPEST || g_str_has_prefix(old->name, "_ZT"))
        return PMB_ALIKE;
    if (old->size != new->size)
        return PMB_UNLIKE;
    const uint64_t addresses[] = {old->address, new->address};
    if (is_relative_table(old))
        return alike_if(same_as_distances(scope, addresses, old->size));
    return compare_contents(scope, addresses, old->size, depth);
}

/* Whether an entry of a table of distances leads into the function itself, as in a jump table, or
 * to a string, as in the tables that clang makes of an array of strings. */
static bool leads_somewhere(const struct pmb_pair_scope *scope, int side, uint64_t table,
                            uint64_t index, struct pmb_reference *entry)
{
    if (!pmb_referents_entry(side_of(scope, side), table, index, entry))
        return false;
    if (own_position(scope, side, entry, true) >= 0)
        return true;
    const char *text = pmb_referents_text(side_of(scope, side), entry->address);
    const struct pmb_section *section =
        pmb_image_section_at(binary_of(scope, side)->image, entry->address);
    return text && *text && section->constant && !section->code &&
           entry->address - table > 4 * index + 4;
}

/* Compares two tables of distances; false if they are not such tables. */
static bool compare_distances(const struct pmb_pair_scope *scope, const uint64_t *tables,
                              uint64_t size, enum pmb_likeness *likeness)
{
    uint64_t count = 0;
    struct pmb_reference entries[2];
    *likeness = PMB_ALIKE;
    while (4 * count + 4 <= size && leads_somewhere(scope, 0, tables[0], count, &entries[0]) &&
           leads_somewhere(scope, 1, tables[1], count, &entries[1])) {
        bool code = own_position(scope, PMB_OLD, &entries[PMB_OLD], true) >= 0;
        if (code ? !same_own_position(scope, entries, true)
                 : g_strcmp0(pmb_referents_text(side_of(scope, 0), entries[0].address),
                             pmb_referents_text(side_of(scope, 1), entries[1].address)) != 0)
            *likeness = PMB_UNLIKE;
        count++;
    }
    return count >= 3;
}

/* The bytes that two unnamed constants are sure to have. Linkers let strings share their ends, so
 * the next thing referred to may lie within one. */
static uint64_t common_size(const struct pmb_pair_scope *scope, const uint64_t *addresses,
                            const uint64_t *extents)
{
    uint64_t size = MIN(extents[PMB_OLD], extents[PMB_NEW]);
    for (int side = 0; side < 2; side++) {
        uint64_t count = 0;
        const void *bytes = pmb_image_bytes(binary_of(scope, side)->image, addresses[side], &count);
        size = MAX(size, bytes ? strnlen(bytes, extents[side]) : 0);
    }
    return size;
}

/* Whether a constant that starts as a string really is one, and not a table: all that follows it is
 * padding, or strings that no instruction refers to. A table's entries can look like short ones. */
static bool only_strings(const struct pmb_referents *side, uint64_t address, uint64_t size)
{
    size_t length = strlen(pmb_referents_text(side, address));
    size_t shortest = length >= SURE_TEXT ? 1 : 2;
    for (uint64_t at = length + 1; at < size; at += length + 1) {
        const char *text = pmb_referents_text(side, address + at);
        if (!text || (*text && strlen(text) < shortest))
            return false;
        length = strlen(text);
        shortest = length ? MIN(shortest, 2) : SURE_TEXT;
    }
    return true;
}

static enum pmb_likeness compare_constants(const struct pmb_pair_scope *scope,
                                           const struct pmb_referent *referents,
                                           const struct pmb_reference *reference, int depth)
{
    const uint64_t addresses[] = {referents[PMB_OLD].address, referents[PMB_NEW].address};
    const char *old = pmb_referents_text(side_of(scope, PMB_OLD), addresses[PMB_OLD]);
    const char *new = pmb_referents_text(side_of(scope, PMB_NEW), addresses[PMB_NEW]);
    bool whole = reference->use != PMB_USE_ACCESS;
    /* Rust's strings end in no null, but run on into the next. */
    bool rust = pmb_function_is_rust(scope->pair->functions[PMB_NEW]);
    bool texts = whole && old && new && !rust;
    bool sure = texts && strnlen(old, SURE_TEXT) == SURE_TEXT;
    if (sure && strcmp(old, new) != 0)
        return alike_if(same_source_file(old, new));
    if (depth > DEEPEST)
        return PMB_ALIKE;

    const uint64_t extents[] = {pmb_referents_extent(side_of(scope, PMB_OLD), addresses[PMB_OLD]),
                                pmb_referents_extent(side_of(scope, PMB_NEW), addresses[PMB_NEW])};
    uint64_t size =
        rust ? MIN(extents[PMB_OLD], extents[PMB_NEW]) : common_size(scope, addresses, extents);
    if (rust && old && new &&MIN(strlen(old), strlen(new)) >= LONG_TEXT)
        size = MIN(size, MIN(strlen(old), strlen(new)));
    enum pmb_likeness likeness = PMB_ALIKE;
    if (whole && !sure && compare_distances(scope, addresses, size, &likeness))
        return likeness;
    if (texts && only_strings(side_of(scope, PMB_OLD), addresses[PMB_OLD], size) &&
        only_strings(side_of(scope, PMB_NEW), addresses[PMB_NEW], size)) {
        if (strcmp(old, new) != 0)
            return PMB_UNLIKE;
        /* Two of one length may each be a single string with nulls in it. */
        return extents[PMB_OLD] == extents[PMB_NEW] && memcmp(old, new, size) != 0 ? PMB_UNKNOWN
                                                                                   : PMB_ALIKE;
    }
    if (!whole)
        size = reference->exact ? reference->width : MIN(size, reference->width);
    likeness = compare_contents(scope, addresses, size, depth);
    return likeness == PMB_UNLIKE && whole && depth == 0 &&
                   same_as_distances(scope, addresses, size)
               ? PMB_ALIKE
               : likeness;
}

static bool is_constant(const struct pmb_referent *referent)
{
    return referent->kind == PMB_REFERENT_CONSTANT ||
           (referent->kind == PMB_REFERENT_VARIABLE && referent->section->constant);
}

static bool is_code(const struct pmb_referent *referent)
{
    return referent->kind == PMB_REFERENT_FUNCTION || referent->kind == PMB_REFERENT_UNNAMED_CODE;
}

static enum pmb_likeness compare_referents(const struct pmb_pair_scope *scope,
                                           const struct pmb_referent *referents,
                                           const struct pmb_reference *reference, int depth)
{
    const struct pmb_referent *old = &referents[PMB_OLD];
    const struct pmb_referent *new = &referents[PMB_NEW];
    bool same_place = old->offset == new->offset &&strcmp(old->name, new->name) == 0;
    if (old->kind == PMB_REFERENT_IMPORT || new->kind == PMB_REFERENT_IMPORT)
        return alike_if(same_place);
    if (old->part && new->part)
        return compare_functions(scope, referents);
    if (old->variable && new->variable)
        return compare_variables(scope, referents, depth);
    if (is_constant(old) && is_constant(new))
        return compare_constants(scope, referents, reference, depth);
    if (is_code(old) && is_code(new)) {
        uint64_t hash = pmb_referents_code_hash(side_of(scope, PMB_OLD), old->address);
        bool same_hash = hash == pmb_referents_code_hash(side_of(scope, PMB_NEW), new->address);
        return same_hash && (hash || same_place) ? PMB_ALIKE : PMB_UNKNOWN;
    }
    if (old->kind == PMB_REFERENT_NOWHERE && new->kind == PMB_REFERENT_NOWHERE)
        return alike_if(old->address == new->address);
    if ((old->kind == PMB_REFERENT_UNNAMED_DATA || new->kind == PMB_REFERENT_UNNAMED_DATA) &&
        old->section && new->section && strcmp(old->section->name, new->section->name) == 0)
        return same_place ? PMB_ALIKE : PMB_UNKNOWN;
    return PMB_UNLIKE;
}

static bool starts_string(const struct pmb_referents *side, const struct pmb_referent *referent)
{
    const char *text = pmb_referents_text(side, referent->address);
    return text && *text && (referent->offset == 0 || !text[-1]);
}

/* Only a non-PIE program holds addresses as plain numbers. One that has not changed is taken for
 * an address only where it names the very start of a function or a variable, or else a constant.
 * Tables are full of numbers that look like addresses, so there the constant must be a string. */
static bool are_addresses(const struct pmb_pair_scope *scope, const struct pmb_reference *numbers,
                          const struct pmb_referent *referents, bool in_table)
{
    if (numbers[PMB_OLD].address != numbers[PMB_NEW].address)
        return true;
    for (int side = 0; side < 2; side++) {
        const struct pmb_referent *referent = &referents[side];
        bool start = (referent->part || referent->variable) && referent->offset == 0;
        bool constant = referent->kind == PMB_REFERENT_CONSTANT && !referent->section->code &&
                        (!in_table || starts_string(side_of(scope, side), referent));
        if (!start && !constant)
            return false;
    }
    return true;
}

static enum pmb_likeness compare(const struct pmb_pair_scope *scope,
                                 const struct pmb_reference *references, int depth)
{
    if (references[PMB_OLD].use != references[PMB_NEW].use)
        return PMB_UNLIKE;
    bool number = references->use == PMB_USE_NUMBER;
    if (number && !pmb_pair_scope_is_fixed(scope))
        return alike_if(references[PMB_OLD].address == references[PMB_NEW].address);
    /* A jump table may send the cases that cannot happen to the function's end. */
    if (same_own_position(scope, references, depth > 0))
        return PMB_ALIKE;
    const struct pmb_referent referents[] = {
        pmb_referents_resolve(side_of(scope, PMB_OLD), &references[PMB_OLD]),
        pmb_referents_resolve(side_of(scope, PMB_NEW), &references[PMB_NEW])};
    if (number && !are_addresses(scope, references, referents, depth > 0))
        return PMB_ALIKE;
    if (references->use == PMB_USE_CONTROL &&
        (own_position(scope, PMB_OLD, &references[PMB_OLD], false) >= 0 ||
         own_position(scope, PMB_NEW, &references[PMB_NEW], false) >= 0))
        return PMB_UNLIKE;
    return compare_referents(scope, referents, references, depth);
}

/* NOLINTEND(misc-no-recursion) */

enum pmb_likeness pmb_references_compare(const struct pmb_pair_scope *scope,
                                         const struct pmb_reference *references, enum pmb_flow flow)
{
    if (references[PMB_OLD].use == PMB_USE_NONE && references[PMB_NEW].use == PMB_USE_NONE)
        return PMB_ALIKE;
    if (references[PMB_OLD].only_a_base && references[PMB_NEW].only_a_base)
        return PMB_ALIKE;
    if (flow == PMB_FLOW_BRANCH && same_own_position(scope, references, true))
        return PMB_ALIKE;
    enum pmb_likeness likeness = compare(scope, references, 0);
    if (likeness != PMB_ALIKE && references[PMB_OLD].use == references[PMB_NEW].use &&
        references->use != PMB_USE_CONTROL && pmb_references_equivalent(scope, references))
        return PMB_ALIKE;
    return likeness;
}
