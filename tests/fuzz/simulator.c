/* Any text for --sim-caches is refused with a message, or gives a model that works. Any bytes
 * decode. */
#include "source/simulator/decode.h"
#include "source/simulator/shapes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pmb_decode_x86(data, size);
    pmb_decode_aarch64(data, size);

    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    struct pmb_shape shapes[PMB_MODEL_PARTS];
    gboolean parsed = pmb_shapes_parse(text, &(struct pmb_machine_info){0}, shapes, &error);
    g_assert(parsed == !error);
    for (int part = 0; parsed && part < PMB_MODEL_PARTS; part++)
        g_assert(shapes[part].entries > 0 && shapes[part].entries % shapes[part].ways == 0);
    return 0;
}
