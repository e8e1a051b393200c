/* Gathers a binary's symbols into functions, without merging two that only share a name. */
#include "elf/binary.h"

#include "elf/debug_file.h"
#include "elf/sorted.h"
#include "elf/symbol_names.h"

static void function_free(void *data)
{
    struct pmb_function *function = data;
    g_ptr_array_unref(function->parts);
    g_free(function);
}

static struct pmb_function *add_function(struct pmb_binary *binary, const struct pmb_part *part)
{
    struct pmb_function *function = g_new0(struct pmb_function, 1);
    function->name = pmb_symbol_name_plain(part->symbol, binary->strings);
    function->key = pmb_symbol_name_unhashed(function->name, binary->strings);
    function->source = part->source ? part->source : part->file;
    function->parts = g_ptr_array_new();
    g_ptr_array_add(binary->functions, function);
    return function;
}

/* Hash keys for finding the function that a part belongs to, the most specific first. They keep the
 * suffixes that tell static functions apart: f.llvm.7.cold belongs to f.llvm.7. */
static GPtrArray *function_keys(const struct pmb_part *part, bool derived)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    int stem = (int)pmb_symbol_name_parse(part->symbol).stem;
    const char *source = part->source ? part->source : "";
    if (part->unit)
        g_ptr_array_add(keys,
                        g_strdup_printf("%.*s\n%u\n%s", stem, part->symbol, part->unit, source));
    if (!part->unit || derived)
        g_ptr_array_add(keys, g_strdup_printf("%.*s\n0\n%s", stem, part->symbol, source));
    return keys;
}

static void gather(struct pmb_binary *binary, GHashTable *by_key, struct pmb_part *part)
{
    bool derived = pmb_symbol_name_parse(part->symbol).derived;
    g_autoptr(GPtrArray) keys = function_keys(part, derived);
    for (guint i = 0; derived && !part->function && i < keys->len; i++)
        part->function = g_hash_table_lookup(by_key, keys->pdata[i]);
    if (!part->function) {
        part->function = add_function(binary, part);
        g_hash_table_insert(by_key, g_strdup(keys->pdata[0]), part->function);
    }
    /* f.localalias is f itself. */
    GPtrArray *parts = part->function->parts;
    if (!part->alias || parts->len == 0 || PMB_PART(part->function, 0)->address != part->address)
        g_ptr_array_add(parts, part);
}

static int by_symbol(const void *left, const void *right)
{
    const struct pmb_part *a = *(const struct pmb_part *const *)left;
    const struct pmb_part *b = *(const struct pmb_part *const *)right;
    int order = strverscmp(a->symbol, b->symbol);
    return order ? order : g_strcmp0(a->file, b->file);
}

static int by_address(const void *left, const void *right)
{
    const struct pmb_function *a = *(const struct pmb_function *const *)left;
    const struct pmb_function *b = *(const struct pmb_function *const *)right;
    return (a->address > b->address) - (a->address < b->address);
}

static void gather_functions(struct pmb_binary *binary)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int derived = 0; derived <= 1; derived++) {
        for (guint i = 0; i < binary->parts->len; i++) {
            struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
            if (pmb_symbol_name_parse(part->symbol).derived == derived)
                gather(binary, by_key, part);
        }
    }
    for (guint i = 0; i < binary->functions->len; i++) {
        struct pmb_function *function = binary->functions->pdata[i];
        g_ptr_array_sort(function->parts, by_symbol);
        function->address = PMB_PART(function, 0)->address;
        for (guint k = 0; k < function->parts->len; k++)
            function->size += PMB_PART(function, k)->size;
    }
    g_ptr_array_sort(binary->functions, by_address);
    for (guint i = 0; i < binary->functions->len; i++)
        ((struct pmb_function *)binary->functions->pdata[i])->index = i;
}

struct pmb_binary *pmb_binary_new(struct pmb_image *image, const char *path)
{
    struct pmb_binary *binary = g_new0(struct pmb_binary, 1);
    binary->path = g_strdup(path);
    binary->image = image;
    binary->debug = pmb_debug_file_open(image, &binary->debug_problem);
    binary->functions = g_ptr_array_new_with_free_func(function_free);
    binary->parts = g_array_new(FALSE, FALSE, sizeof(struct pmb_part));
    binary->variables = g_array_new(FALSE, FALSE, sizeof(struct pmb_variable));
    binary->labels = g_array_new(FALSE, FALSE, sizeof(struct pmb_variable));
    binary->thread_locals = g_array_new(FALSE, FALSE, sizeof(struct pmb_variable));
    binary->frames = g_array_new(FALSE, FALSE, sizeof(struct pmb_span));
    binary->strings = g_string_chunk_new(1 << 16);
    pmb_symbols_read(binary);
    pmb_dwarf_read_sources(binary);
    gather_functions(binary);
    return binary;
}

struct pmb_binary *pmb_binary_open(const char *path, GError **error)
{
    struct pmb_image *image = pmb_image_open(path, error);
    if (!image) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return pmb_binary_new(image, path);
}

void pmb_binary_free(struct pmb_binary *binary)
{
    if (!binary)
        return;
    g_ptr_array_unref(binary->functions);
    g_array_unref(binary->parts);
    g_array_unref(binary->variables);
    g_array_unref(binary->labels);
    g_array_unref(binary->thread_locals);
    g_array_unref(binary->frames);
    g_string_chunk_free(binary->strings);
    pmb_image_free(binary->debug);
    pmb_image_free(binary->image);
    g_free(binary->debug_problem);
    g_free(binary->path);
    g_free(binary);
}

const struct pmb_part *pmb_binary_part(const struct pmb_binary *binary, uint64_t address)
{
    const struct pmb_part *part = pmb_at_or_below(binary->parts, address);
    if (part && part->alias && part->address > 0)
        part = pmb_above(binary->parts, part->address - 1);
    return part && address - part->address < part->size ? part : NULL;
}

const struct pmb_part *pmb_binary_next_alias(const struct pmb_binary *binary,
                                             const struct pmb_part *part)
{
    const struct pmb_part *last =
        &g_array_index(binary->parts, struct pmb_part, binary->parts->len - 1);
    return part < last && part[1].alias ? part + 1 : NULL;
}

uint64_t pmb_binary_shown_address(const struct pmb_binary *binary, uint64_t address)
{
    const struct pmb_section *section = pmb_image_section_at(binary->image, address);
    return binary->image->type == ET_REL && section ? address - section->address : address;
}
