/* Says what an address in one binary stands for. */
#include "layout/referents.h"

#include "elf/relocations.h"
#include "elf/sorted.h"

#define LONGEST_STUB 24
#define LEAST_ADDRESS 0x10000 /* the usual vm.mmap_min_addr */
#define HASH_SEED UINT64_C(0xcbf29ce484222325)

void pmb_targets_init(struct pmb_targets *targets, const struct pmb_binary *binary)
{
    *targets = (struct pmb_targets){binary, pmb_pointers_read(binary->image),
                                    pmb_image_thread_block(binary->image),
                                    .shapes = g_hash_table_new(NULL, NULL)};
}

void pmb_targets_clear(struct pmb_targets *targets)
{
    g_clear_pointer(&targets->pointers, g_array_unref);
    g_clear_pointer(&targets->landmarks, g_array_unref);
    g_clear_pointer(&targets->shapes, g_hash_table_unref);
}

GArray *pmb_targets_decode(const struct pmb_targets *targets, const struct pmb_part *part,
                           uint64_t *padding)
{
    GArray *code = pmb_code_new();
    pmb_code_decode(targets->binary->image, targets->pointers, part->address, part->size, code);
    uint64_t dropped = pmb_code_drop_alignment(code);
    if (padding)
        *padding += dropped;
    return code;
}

struct pmb_reference pmb_targets_word(const struct pmb_targets *targets, uint64_t address)
{
    const struct pmb_pointer *pointer = pmb_exactly_at(targets->pointers, address);
    if (pointer)
        return (struct pmb_reference){pointer->target, pointer->import, .use = PMB_USE_ADDRESS};
    int64_t value = 0;
    pmb_image_integer(targets->binary->image, address, 8, &value);
    return (struct pmb_reference){(uint64_t)value, .use = PMB_USE_NUMBER};
}

bool pmb_targets_entry(const struct pmb_targets *targets, uint64_t table, uint64_t index,
                       struct pmb_reference *entry)
{
    const struct pmb_pointer *pointer = pmb_exactly_at(targets->pointers, table + 4 * index);
    int64_t distance = 0;
    *entry = (struct pmb_reference){.use = PMB_USE_ADDRESS};
    if (pointer) {
        entry->address = pointer->target - 4 * index;
        entry->import = pointer->import;
        return pmb_pointer_is_relative(pointer);
    }
    bool found = pmb_image_integer(targets->binary->image, table + 4 * index, 4, &distance);
    entry->address = table + (uint64_t)distance;
    return found;
}

/* A PLT stub's first access is to its GOT slot. */
static uint64_t stub_slot(const struct pmb_targets *targets, uint64_t stub)
{
    g_autoptr(GArray) code = pmb_code_new();
    pmb_code_decode(targets->binary->image, NULL, stub, LONGEST_STUB, code);
    for (guint i = 0; i < code->len; i++)
        if (PMB_INSTRUCTION(code, i)->references[0].use == PMB_USE_ACCESS)
            return PMB_INSTRUCTION(code, i)->references[0].address;
    return 0;
}

static struct pmb_reference skip_indirection(const struct pmb_targets *targets,
                                             struct pmb_reference reference)
{
    const struct pmb_region *region = pmb_image_region(targets->binary->image, reference.address);
    if (reference.import || !region)
        return reference;
    if (g_str_has_prefix(region->name, ".plt") || strcmp(region->name, ".iplt") == 0)
        return pmb_targets_word(targets, stub_slot(targets, reference.address));
    if (!g_str_has_prefix(region->name, ".got"))
        return reference;
    struct pmb_reference slot = pmb_targets_word(targets, reference.address);
    /* What is no address there is a thread-local variable's offset, or an absent weak symbol. */
    if (!slot.import && !pmb_image_region(targets->binary->image, slot.address))
        return (struct pmb_reference){.import = "a GOT slot"};
    return slot;
}

struct pmb_referent pmb_targets_resolve(const struct pmb_targets *targets,
                                        const struct pmb_reference *reference)
{
    const struct pmb_binary *binary = targets->binary;
    struct pmb_reference end = skip_indirection(targets, *reference);
    if (end.import)
        return (struct pmb_referent){PMB_REFERENT_IMPORT, .offset = end.address,
                                     .name = end.import};
    struct pmb_referent target = {.address = end.address, .name = "nothing"};
    target.region = pmb_image_region(binary->image, end.address);
    if (!target.region)
        return target;

    const struct pmb_object *object = pmb_at_or_below(binary->objects, end.address);
    if (target.region->code && (target.part = pmb_binary_part(binary, end.address))) {
        target.kind = PMB_REFERENT_FUNCTION;
        target.name = target.part->function->name;
        target.offset = end.address - target.part->address;
    } else if (object && object->name && end.address - object->address < object->size) {
        target.kind = PMB_REFERENT_OBJECT;
        target.object = object;
        target.name = object->name;
        target.offset = end.address - object->address;
    } else {
        bool code = target.region->code && (reference->use == PMB_USE_CONTROL ||
                                            pmb_exactly_at(binary->frames, end.address));
        target.kind = code                                              ? PMB_REFERENT_UNNAMED_CODE
                      : target.region->constant && target.region->bytes ? PMB_REFERENT_CONSTANT
                                                                        : PMB_REFERENT_UNNAMED_DATA;
        target.name = target.region->name;
        target.offset = end.address - target.region->address;
    }
    return target;
}

bool pmb_targets_thread_local(const struct pmb_targets *targets, uint64_t number,
                              struct pmb_referent *target)
{
    uint64_t offset = number - targets->thread_block;
    const struct pmb_object *object = pmb_at_or_below(targets->binary->thread_locals, offset);
    if (!object || !object->name || offset - object->address >= object->size)
        return false;
    *target = (struct pmb_referent){PMB_REFERENT_OBJECT, .offset = offset - object->address,
                                    .name = object->name, .object = object};
    return true;
}

const char *pmb_targets_text(const struct pmb_targets *targets, uint64_t address)
{
    uint64_t count = 0;
    const char *text = (const char *)pmb_image_bytes(targets->binary->image, address, &count);
    uint64_t length = 0;
    while (length < count && (!g_ascii_iscntrl(text[length]) || g_ascii_isspace(text[length]) ||
                              text[length] == '\033'))
        length++;
    return length < count && !text[length] && g_utf8_validate_len(text, length, NULL) ? text : NULL;
}

static void mark(struct pmb_targets *targets, uint64_t address)
{
    const struct pmb_region *region = pmb_image_region(targets->binary->image, address);
    if (region && region->constant)
        g_array_append_val(targets->landmarks, address);
}

static void mark_code(struct pmb_targets *targets, uint64_t address, uint64_t size, GArray *code)
{
    const struct pmb_image *image = targets->binary->image;
    mark(targets, address);
    pmb_code_decode(image, targets->pointers, address, size, code);
    for (guint i = 0; i < code->len; i++) {
        for (int k = 0; k < 2; k++) {
            const struct pmb_reference *reference = &PMB_INSTRUCTION(code, i)->references[k];
            if (reference->use > PMB_USE_CONTROL && !reference->import && !reference->indirect &&
                (reference->use != PMB_USE_NUMBER || image->type == ET_EXEC))
                mark(targets, reference->address);
        }
    }
}

/* A non-PIE program's pointers have no relocations, so any word that could be one counts. */
static void mark_words(struct pmb_targets *targets, const struct pmb_region *region)
{
    for (uint64_t at = -region->address % 8; region->bytes && at + 8 <= region->size; at += 8)
        mark(targets, (uint64_t)pmb_little_endian(region->bytes + at, 8));
}

static void find_landmarks(struct pmb_targets *targets)
{
    const struct pmb_binary *binary = targets->binary;
    g_autoptr(GArray) code = pmb_code_new();
    targets->landmarks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        if (!part->alias)
            mark_code(targets, part->address, part->size, code);
    }
    for (guint i = 0; i < binary->frames->len; i++) {
        const struct pmb_span *frame = &g_array_index(binary->frames, struct pmb_span, i);
        if (!pmb_binary_part(binary, frame->address))
            mark_code(targets, frame->address, frame->size, code);
    }
    for (guint i = 0; i < targets->pointers->len; i++) {
        const struct pmb_pointer *pointer =
            &g_array_index(targets->pointers, struct pmb_pointer, i);
        if (!pointer->import && !pmb_pointer_is_relative(pointer))
            mark(targets, pointer->target);
    }
    for (guint i = 0; i < binary->objects->len; i++)
        mark(targets, g_array_index(binary->objects, struct pmb_object, i).address);
    for (guint i = 0; binary->image->type == ET_EXEC && i < binary->image->regions->len; i++) {
        const struct pmb_region *region = PMB_REGION(binary->image, i);
        if (!region->code)
            mark_words(targets, region);
    }
    pmb_sort_by_address(targets->landmarks);
}

uint64_t pmb_targets_extent(struct pmb_targets *targets, uint64_t address)
{
    if (!targets->landmarks)
        find_landmarks(targets);
    uint64_t count = 0;
    pmb_image_bytes(targets->binary->image, address, &count);
    const uint64_t *next = pmb_above(targets->landmarks, address);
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

uint64_t pmb_targets_shape(struct pmb_targets *targets, uint64_t address)
{
    const struct pmb_span *frame = pmb_at_or_below(targets->binary->frames, address);
    if (!frame || address - frame->address >= frame->size)
        return 0;
    void *key = GSIZE_TO_POINTER(frame->address);
    uint64_t shape = GPOINTER_TO_SIZE(g_hash_table_lookup(targets->shapes, key));
    if (!shape) {
        const struct pmb_part part = {.address = frame->address, .size = frame->size};
        g_autoptr(GArray) code = pmb_targets_decode(targets, &part, NULL);
        shape = mix_forms(HASH_SEED, code);
        g_hash_table_insert(targets->shapes, key, GSIZE_TO_POINTER(shape));
    }
    return mix(shape, address - frame->address);
}

static uint64_t mix_reference(const struct pmb_targets *targets, uint64_t hash,
                              const struct pmb_reference *reference)
{
    if (reference->use == PMB_USE_NONE || reference->only_a_base || reference->indirect)
        return hash;
    struct pmb_referent target = pmb_targets_resolve(targets, reference);
    if (reference->use == PMB_USE_NUMBER &&
        (targets->binary->image->type != ET_EXEC || target.kind == PMB_REFERENT_NOWHERE))
        return (int64_t)reference->address < LEAST_ADDRESS ? hash : mix(hash, reference->address);
    if (target.kind != PMB_REFERENT_CONSTANT)
        return mix(hash, g_str_hash(target.name));
    int64_t bits = 0;
    if (reference->use == PMB_USE_ACCESS &&
        pmb_image_integer(targets->binary->image, target.address, 4, &bits))
        return mix(hash, (uint64_t)bits);
    const char *text = pmb_targets_text(targets, target.address);
    return text && strnlen(text, 4) == 4 ? mix(hash, g_str_hash(text)) : hash;
}

uint64_t pmb_targets_fingerprint(const struct pmb_targets *targets,
                                 const struct pmb_function *function)
{
    uint64_t hash = HASH_SEED;
    for (guint p = 0; p < function->parts->len; p++) {
        g_autoptr(GArray) code = pmb_targets_decode(targets, PMB_PART(function, p), NULL);
        hash = mix_forms(hash, code);
        for (guint i = 0; i < code->len; i++)
            for (int k = 0; k < 2; k++)
                hash = mix_reference(targets, hash, &PMB_INSTRUCTION(code, i)->references[k]);
    }
    return hash;
}
