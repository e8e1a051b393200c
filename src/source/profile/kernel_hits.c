/* The samples in each of Linux's functions. */
#include "source/profile/kernel_hits.h"

static void function_free(void *data)
{
    struct pmb_kernel_function *function = data;
    for (int side = 0; side < 2; side++)
        pmb_hits_clear(&function->hits[side]);
    g_free(function);
}

struct pmb_hits *pmb_kernel_hits_at(struct pmb_profiles *profiles, int side, uint64_t address)
{
    if (!profiles->kernel) {
        profiles->kernel = g_new(struct pmb_kernel_hits, 1);
        *profiles->kernel = (struct pmb_kernel_hits){
            pmb_kallsyms_read(),
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, function_free)};
    }
    const struct pmb_kernel_symbol *symbol = pmb_kallsyms_find(profiles->kernel->kallsyms, address);
    if (!symbol)
        return NULL;
    g_autofree char *key = g_strconcat(symbol->library, symbol->name, NULL);
    struct pmb_kernel_function *function = g_hash_table_lookup(profiles->kernel->functions, key);
    if (!function) {
        function = g_new0(struct pmb_kernel_function, 1);
        function->symbol = symbol;
        g_hash_table_insert(profiles->kernel->functions, g_steal_pointer(&key), function);
    }
    return &function->hits[side];
}

void pmb_kernel_hits_free(struct pmb_kernel_hits *kernel)
{
    if (!kernel)
        return;
    pmb_kallsyms_free(kernel->kallsyms);
    g_hash_table_unref(kernel->functions);
    g_free(kernel);
}
