/* Any listing gives functions that are in order, do not overlap, and are found at their addresses.
 */
#include "elf/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(PmbKallsyms) kallsyms = pmb_kallsyms_parse(text);
    for (guint i = 0; i < kallsyms->symbols->len; i++) {
        const struct pmb_kernel_symbol *symbol =
            &g_array_index(kallsyms->symbols, struct pmb_kernel_symbol, i);
        g_assert(*symbol->name && *symbol->library == '[' && symbol->size > 0);
        g_assert(pmb_kallsyms_find(kallsyms, symbol->address) == symbol);
        g_assert(pmb_kallsyms_find(kallsyms, symbol->address + symbol->size - 1) == symbol);
    }
    return 0;
}
