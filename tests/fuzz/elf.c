/* Any bytes as an ELF file: they are refused, or compared with a copy of themselves. */
#include "layout/function_diff.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct pmb_binary *load(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new(data, size);
    struct pmb_image *image = pmb_image_new(contents, NULL);
    return image ? pmb_binary_new(image, "/nonexistent/input") : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(PmbBinary) old = load(data, size);
    g_autoptr(PmbBinary) new = load(data, size);
    if (!old || !new)
        return 0;
    g_autoptr(PmbPairing) pairing = pmb_pairing_new(old, new);
    pmb_pairing_compare(pairing);
    if (pairing->pairs->len != old->functions->len)
        abort();
    for (guint i = 0; i < pairing->pairs->len; i++) {
        const struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        if (pair->status == PMB_STATUS_SAME)
            g_array_unref(pmb_pair_loops(pairing, pair));
    }
    return 0;
}
