/* Says what an address in one binary stands for. */
#include "layout/referents.h"

#include "elf/relocations.h"
#include "elf/sorted.h"
#include "elf/symbol_names.h"

#define LONGEST_STUB 24
#define LEAST_ADDRESS 0x10000 /* the usual vm.mmap_min_addr */
#define HASH_SEED UINT64_C(0xcbf29ce484222325)

void pmb_referents_init(struct pmb_referents *referents, const struct pmb_binary *binary)
{
    *referents = (struct pmb_referents){binary, pmb_relocations_read(binary->image),
                                        pmb_image_thread_block(binary->image),
                                        .code_hashes = g_hash_table_new(NULL, NULL)};
    referents->strings = g_string_chunk_new(1 << 12);
    for (guint i = 0; i < referents->relocations->len; i++) {
        const char **import =
            &g_array_index(referents->relocations, struct pmb_relocation, i).import;
        if (*import)
            *import = pmb_symbol_name_unhashed(*import, referents->strings);
    }
}

void pmb_referents_clear(struct pmb_referents *referents)
{
    g_clear_pointer(&referents->relocations, g_array_unref);
    g_clear_pointer(&referents->constant_starts, g_array_unref);
    g_clear_pointer(&referents->code_hashes, g_hash_table_unref);
    g_clear_pointer(&referents->strings, g_string_chunk_free);
}

GArray *pmb_referents_decode(const struct pmb_referents *referents, const struct pmb_part *part,
                             uint64_t *padding)
{
    GArray *code = pmb_code_decode(referents->binary->image, referents->relocations, part->address,
                                   part->size);
    uint64_t dropped = pmb_code_drop_alignment(code);
    if (padding)
        *padding += dropped;
    return code;
}

struct pmb_reference pmb_referents_word(const struct pmb_referents *referents, uint64_t address)
{
    const struct pmb_relocation *relocation = pmb_exactly_at(referents->relocations, address);
    if (relocation)
        return (struct pmb_reference){relocation->value, relocation->import,
                                      .use = PMB_USE_ADDRESS};
    int64_t value = 0;
    pmb_image_integer(referents->binary->image, address, 8, &value);
    return (struct pmb_reference){(uint64_t)value, .use = PMB_USE_NUMBER};
}

bool pmb_referents_entry(const struct pmb_referents *referents, uint64_t table, uint64_t index,
                         struct pmb_reference *entry)
{
    const struct pmb_relocation *relocation =
        pmb_exactly_at(referents->relocations, table + 4 * index);
    int64_t distance = 0;
    *entry = (struct pmb_reference){.use = PMB_USE_ADDRESS};
    if (relocation) {
        entry->address = relocation->value - 4 * index;
        entry->import = relocation->import;
        return pmb_relocation_is_relative(relocation);
    }
    bool found = pmb_image_integer(referents->binary->image, table + 4 * index, 4, &distance);
    entry->address = table + (uint64_t)distance;
    return found;
}

/* A PLT stub's first access is to its GOT slot. */
static uint64_t stub_slot(const struct pmb_referents *referents, uint64_t stub)
{
    g_autoptr(GArray) code = pmb_code_decode(referents->binary->image, NULL, stub, LONGEST_STUB);
    for (guint i = 0; i < code->len; i++)
        if (PMB_INSTRUCTION(code, i)->references[0].use == PMB_USE_ACCESS)
            return PMB_INSTRUCTION(code, i)->references[0].address;
    return 0;
}

static struct pmb_reference skip_indirection(const struct pmb_referents *referents,
                                             struct pmb_reference reference)
{
    const struct pmb_section *section =
        pmb_image_section_at(referents->binary->image, reference.address);
    if (reference.import || !section)
        return reference;
    if (g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0)
        return pmb_referents_word(referents, stub_slot(referents, reference.address));
    if (!g_str_has_prefix(section->name, ".got"))
        return reference;
    struct pmb_reference slot = pmb_referents_word(referents, reference.address);
    /* A GOT slot without an address holds a thread-local variable's offset, or an absent weak
     * symbol. */
    if (!slot.import && !pmb_image_section_at(referents->binary->image, slot.address))
        return (struct pmb_reference){.import = "a GOT slot"};
    return slot;
}

struct pmb_referent pmb_referents_resolve(const struct pmb_referents *referents,
                                          const struct pmb_reference *reference)
{
    const struct pmb_binary *binary = referents->binary;
    struct pmb_reference end = skip_indirection(referents, *reference);
    if (end.import)
        return (struct pmb_referent){PMB_REFERENT_IMPORT, .offset = end.address,
                                     .name = end.import};
    struct pmb_referent referent = {.address = end.address, .name = "nothing"};
    referent.section = pmb_image_section_at(binary->image, end.address);
    if (!referent.section)
        return referent;

    const struct pmb_variable *variable = pmb_at_or_below(binary->variables, end.address);
    if (referent.section->code && (referent.part = pmb_binary_part(binary, end.address))) {
        referent.kind = PMB_REFERENT_FUNCTION;
        referent.name = referent.part->function->key;
        referent.offset = end.address - referent.part->address;
    } else if (variable && variable->name && end.address - variable->address < variable->size) {
        referent.kind = PMB_REFERENT_VARIABLE;
        referent.variable = variable;
        referent.name = variable->name;
        referent.offset = end.address - variable->address;
    } else {
        bool code = referent.section->code && (reference->use == PMB_USE_CONTROL ||
                                               pmb_exactly_at(binary->frames, end.address));
        referent.kind = code ? PMB_REFERENT_UNNAMED_CODE
                        : referent.section->constant && referent.section->bytes
                            ? PMB_REFERENT_CONSTANT
                            : PMB_REFERENT_UNNAMED_DATA;
        referent.name = referent.section->name;
        referent.offset = end.address - referent.section->address;
    }
    return referent;
}

bool pmb_referents_thread_local(const struct pmb_referents *referents, uint64_t number,
                                struct pmb_referent *referent)
{
    uint64_t offset = number - referents->thread_block;
    const struct pmb_variable *variable = pmb_at_or_below(referents->binary->thread_locals, offset);
    if (!variable || !variable->name || offset - variable->address >= variable->size)
        return false;
    *referent = (struct pmb_referent){PMB_REFERENT_VARIABLE, .offset = offset - variable->address,
                                      .name = variable->name, .variable = variable};
    return true;
}

const char *pmb_referents_text(const struct pmb_referents *referents, uint64_t address)
{
    uint64_t count = 0;
    const char *text = (const char *)pmb_image_bytes(referents->binary->image, address, &count);
    uint64_t length = 0;
    while (length < count && (!g_ascii_iscntrl(text[length]) || g_ascii_isspace(text[length]) ||
                              text[length] == '\033'))
        length++;
    return length < count && !text[length] && g_utf8_validate_len(text, length, NULL) ? text : NULL;
}

static void mark(struct pmb_referents *referents, uint64_t address)
{
    const struct pmb_section *section = pmb_image_section_at(referents->binary->image, address);
    if (section && section->constant)
        g_array_append_val(referents->constant_starts, address);
}

static void mark_code(struct pmb_referents *referents, uint64_t address, uint64_t size)
{
    const struct pmb_image *image = referents->binary->image;
    mark(referents, address);
    g_autoptr(GArray) code = pmb_code_decode(image, referents->relocations, address, size);
    for (guint i = 0; i < code->len; i++) {
        for (int k = 0; k < 2; k++) {
            const struct pmb_reference *reference = &PMB_INSTRUCTION(code, i)->references[k];
            if (reference->use > PMB_USE_CONTROL && !reference->import && !reference->indirect &&
                (reference->use != PMB_USE_NUMBER || image->type == ET_EXEC))
                mark(referents, reference->address);
        }
    }
}

/* A non-PIE program's pointers have no relocations, so any word that could be one counts. */
static void mark_words(struct pmb_referents *referents, const struct pmb_section *section)
{
    for (uint64_t at = -section->address % 8; section->bytes && at + 8 <= section->size; at += 8)
        mark(referents, (uint64_t)pmb_little_endian(section->bytes + at, 8));
}

static void find_constant_starts(struct pmb_referents *referents)
{
    const struct pmb_binary *binary = referents->binary;
    referents->constant_starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        if (!part->alias)
            mark_code(referents, part->address, part->size);
    }
    for (guint i = 0; i < binary->frames->len; i++) {
        const struct pmb_span *frame = &g_array_index(binary->frames, struct pmb_span, i);
        if (!pmb_binary_part(binary, frame->address))
            mark_code(referents, frame->address, frame->size);
    }
    for (guint i = 0; i < referents->relocations->len; i++) {
        const struct pmb_relocation *relocation =
            &g_array_index(referents->relocations, struct pmb_relocation, i);
        if (!relocation->import && !pmb_relocation_is_relative(relocation))
            mark(referents, relocation->value);
    }
    for (guint i = 0; i < binary->variables->len; i++)
        mark(referents, g_array_index(binary->variables, struct pmb_variable, i).address);
    for (guint i = 0; binary->image->type == ET_EXEC && i < binary->image->sections->len; i++) {
        const struct pmb_section *section = PMB_SECTION(binary->image, i);
        if (!section->code)
            mark_words(referents, section);
    }
    pmb_sort_by_address(referents->constant_starts);
}

uint64_t pmb_referents_extent(struct pmb_referents *referents, uint64_t address)
{
    if (!referents->constant_starts)
        find_constant_starts(referents);
    uint64_t count = 0;
    pmb_image_bytes(referents->binary->image, address, &count);
    const uint64_t *next = pmb_above(referents->constant_starts, address);
    return next ? MIN(count, *next - address) : count;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* Takes in small numbers too, except where they may be thread-local offsets. */
static uint64_t mix_forms(uint64_t hash, GArray *code)
{
    bool threaded = pmb_code_reads_thread_pointer(code);
    for (guint i = 0; i < code->len; i++) {
        uint64_t halves[2];
        memcpy(halves, PMB_INSTRUCTION(code, i)->form, sizeof halves);
        hash = mix(mix(hash, halves[0]), halves[1]);
        for (int k = 0; k < 2; k++) {
            const struct pmb_reference *reference = &PMB_INSTRUCTION(code, i)->references[k];
            if (reference->use == PMB_USE_NUMBER && (int64_t)reference->address < LEAST_ADDRESS &&
                !threaded)
                hash = mix(hash, reference->address);
        }
    }
    return hash;
}

uint64_t pmb_referents_code_hash(struct pmb_referents *referents, uint64_t address)
{
    const struct pmb_span *frame = pmb_at_or_below(referents->binary->frames, address);
    if (!frame || address - frame->address >= frame->size)
        return 0;
    void *key = GSIZE_TO_POINTER(frame->address);
    uint64_t hash = GPOINTER_TO_SIZE(g_hash_table_lookup(referents->code_hashes, key));
    if (!hash) {
        const struct pmb_part part = {.address = frame->address, .size = frame->size};
        g_autoptr(GArray) code = pmb_referents_decode(referents, &part, NULL);
        hash = mix_forms(HASH_SEED, code);
        g_hash_table_insert(referents->code_hashes, key, GSIZE_TO_POINTER(hash));
    }
    return mix(hash, address - frame->address);
}

static uint64_t mix_reference(const struct pmb_referents *referents, uint64_t hash,
                              const struct pmb_reference *reference, bool rust)
{
    if (reference->use == PMB_USE_NONE || reference->only_a_base || reference->indirect)
        return hash;
    struct pmb_referent referent = pmb_referents_resolve(referents, reference);
    if (reference->use == PMB_USE_NUMBER &&
        (referents->binary->image->type != ET_EXEC || referent.kind == PMB_REFERENT_NOWHERE))
        return (int64_t)reference->address < LEAST_ADDRESS ? hash : mix(hash, reference->address);
    if (referent.kind != PMB_REFERENT_CONSTANT)
        return mix(hash, g_str_hash(referent.name));
    int64_t bits = 0;
    if (reference->use == PMB_USE_ACCESS &&
        pmb_image_integer(referents->binary->image, referent.address, 4, &bits))
        return mix(hash, (uint64_t)bits);
    /* Where one of Rust's strings ends is not known here. */
    const char *text = rust ? NULL : pmb_referents_text(referents, referent.address);
    return text && strnlen(text, 4) == 4 ? mix(hash, g_str_hash(text)) : hash;
}

uint64_t pmb_referents_fingerprint(const struct pmb_referents *referents,
                                   const struct pmb_function *function)
{
    uint64_t hash = HASH_SEED;
    for (guint p = 0; p < function->parts->len; p++) {
        g_autoptr(GArray) code = pmb_referents_decode(referents, PMB_PART(function, p), NULL);
        hash = mix_forms(hash, code);
        for (guint i = 0; i < code->len; i++)
            for (int k = 0; k < 2; k++)
                hash = mix_reference(referents, hash, &PMB_INSTRUCTION(code, i)->references[k],
                                     pmb_function_is_rust(function));
    }
    return hash;
}
