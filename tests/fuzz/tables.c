/* A vendor's event file, and the text as a pattern of its mapfile.csv. */
#include "select/vendor_table.h"
#include "selecting.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const ids[] = {"GenuineIntel-6-97", "AuthenticAMD-26-2", "0x41-0xd0c"};
    g_autofree char *pattern = g_strndup((const char *)data, MIN(size, 64));
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        struct pmb_target target = skylake()->target;
        pmb_target_set_id(&target, ids[i]);
        g_autoptr(GError) error = NULL;
        g_autoptr(PmbDictionary) events = pmb_dictionary_new();
        gboolean loaded = pmb_vendor_table_load(events, as_file(data, size), &target, &error);
        g_assert(loaded == !error && loaded == (events->entries->len > 0));
        pmb_cpu_id_matches(pattern, ids[i]);
    }
    return 0;
}
