/* Any bytes as an ELF file: they are refused, or compared with a copy of themselves. */
#include "elf/inlines.h"
#include "layout/function_diff.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct pmb_binary *load(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new(data, size);
    struct pmb_image *image = pmb_image_new(contents, NULL);
    return image ? pmb_binary_new(image, "/nonexistent/input") : NULL;
}

static void read_inlines(const struct pmb_binary *binary)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        g_array_append_val(addresses, (uint64_t){part->address + part->size / 2});
    }
    pmb_inlines_free(pmb_inlines_read(binary, addresses));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(PmbBinary) old = load(data, size);
    g_autoptr(PmbBinary) new = load(data, size);
    if (!old || !new)
        return 0;
    read_inlines(old);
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
