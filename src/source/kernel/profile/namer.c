/* Names the functions in which a recording's samples fell. */
#include "source/kernel/profile/namer.h"

#include "elf/binary.h"

#define OWN_LIBRARY "pmubench"

/* Linux turns interrupts on in these: on entry from user mode, after a switch, or at an unlock. */
static const char *const ending_irq_off[] = {"*unlock_irq*",
                                             "*irq_restore*",
                                             "*irq_enable*",
                                             "finish_task_switch",
                                             "handle_softirqs",
                                             "__do_softirq",
                                             "do_user_addr_fault",
                                             "do_syscall_64",
                                             "syscall_enter_*",
                                             "irqentry_exit*",
                                             "exit_to_user_mode*",
                                             "el0_*",
                                             NULL};
static const char *const clearing[] = {"clear_page",
                                       "__pi_clear_page",
                                       "clear_page_erms",
                                       "clear_page_rep",
                                       "clear_page_orig",
                                       "*clear_pages_unrolled",
                                       "clear_huge_page",
                                       "folio_zero_user",
                                       "kernel_init_pages",
                                       "init_pages_in_batches",
                                       NULL};
/* Where x86-64 has this fallback, the usual `rep stosb` is inlined into the page allocator. */
#define INLINE_CLEARING "__clear_pages_unrolled"
static const char *const clearing_inline[] = {"post_alloc_hook", "prep_new_page", NULL};

static gboolean is_among(const char *name, const char *const *patterns)
{
    while (*patterns && !g_pattern_match_simple(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

void pmb_namer_init(struct pmb_namer *namer)
{
    *namer =
        (struct pmb_namer){.binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             (GDestroyNotify)pmb_binary_free),
                           .loops = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_kernel_free),
                           .strings = g_string_chunk_new(4096)};
    for (const char *const *name = (const char *[]){"load_line", "store_line", NULL}; *name; name++)
        g_ptr_array_add(namer->loops, pmb_kernel_new(*name, NULL, NULL));
}

void pmb_namer_clear(struct pmb_namer *namer)
{
    pmb_kallsyms_free(namer->kallsyms);
    g_hash_table_unref(namer->binaries);
    g_ptr_array_unref(namer->loops);
    g_string_chunk_free(namer->strings);
}

static struct pmb_profile_function named(struct pmb_namer *namer, const char *name,
                                         const char *library, enum pmb_mode mode)
{
    return (struct pmb_profile_function){
        .name = g_string_chunk_insert_const(namer->strings, name ? name : PMB_UNNAMED),
        .library = library ? g_string_chunk_insert_const(namer->strings, library) : NULL,
        .mode = mode};
}

static void read_kallsyms(struct pmb_namer *namer)
{
    namer->kallsyms = pmb_kallsyms_read();
    const GArray *symbols = namer->kallsyms->symbols;
    for (guint i = 0; i < symbols->len; i++)
        namer->clears_inline |=
            g_str_equal(g_array_index(symbols, struct pmb_kernel_symbol, i).name, INLINE_CLEARING);
}

static struct pmb_profile_function in_linux(struct pmb_namer *namer, uint64_t address)
{
    if (!namer->kallsyms)
        read_kallsyms(namer);
    const struct pmb_kernel_symbol *symbol = pmb_kallsyms_find(namer->kallsyms, address);
    return named(namer, symbol ? symbol->name : NULL, symbol ? symbol->library : PMB_LINUX,
                 PMB_MODE_KERNEL);
}

/* The vDSO has a name, but is no file. */
static const char *function_in(struct pmb_namer *namer, const struct pmb_recorded_object *object,
                               uint64_t address)
{
    const char *path = *object->path ? object->path : "/proc/self/exe";
    if (!g_hash_table_contains(namer->binaries, path))
        g_hash_table_insert(namer->binaries, g_strdup(path),
                            strchr(path, '/') ? pmb_binary_open(path, NULL) : NULL);
    const struct pmb_binary *binary = g_hash_table_lookup(namer->binaries, path);
    const struct pmb_part *part = binary ? pmb_binary_part(binary, address - object->bias) : NULL;
    return part ? part->function->name : NULL;
}

static gboolean holds(const struct pmb_recorded_object *object, uint64_t address)
{
    return address >= object->begin && address < object->end;
}

struct pmb_profile_function pmb_namer_find(struct pmb_namer *namer,
                                           const struct pmb_recording *recording,
                                           const struct pmb_recorded_sample *sample)
{
    uint64_t address = sample->address;
    if (sample->in_kernel)
        return in_linux(namer, address);

    /* A built-in kernel may run from a copy, and this program may be stripped. */
    const struct pmb_kernel *kernel =
        pmb_point_version(&recording->store->plan->points[recording->index]);
    if (address - recording->entry < pmb_kernel_builtin_size(kernel))
        return named(namer, kernel->name, NULL, PMB_MODE_USER);
    for (guint i = 0; i < namer->loops->len; i++) {
        struct pmb_kernel *loop = namer->loops->pdata[i];
        struct pmb_entry entry;
        if (pmb_kernel_load(loop, 0, &entry, NULL) &&
            address - (uintptr_t)entry.run < pmb_kernel_builtin_size(loop))
            return named(namer, loop->name, OWN_LIBRARY, PMB_MODE_USER);
    }

    for (size_t i = 0; i < recording->object_count; i++) {
        const struct pmb_recorded_object *object = &recording->objects[i];
        if (!holds(object, address))
            continue;
        g_autofree char *file = g_path_get_basename(object->path);
        const char *library = !*object->path                    ? OWN_LIBRARY
                              : holds(object, recording->entry) ? NULL
                                                                : file;
        return named(namer, function_in(namer, object, address), library, PMB_MODE_USER);
    }
    return named(namer, NULL, "[anonymous]", PMB_MODE_USER);
}

void pmb_namer_explain(const struct pmb_namer *namer, struct pmb_profile_function *function)
{
    if (function->mode != PMB_MODE_KERNEL)
        return;
    function->ends_irq_off = is_among(function->name, ending_irq_off);
    function->clears_pages = is_among(function->name, clearing) ||
                             (namer->clears_inline && is_among(function->name, clearing_inline));
}
