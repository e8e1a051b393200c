/* Whatever the text, the assembler gets it without carriage returns. */
#include "kernel/assembly.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strnfill(size, '\0');
    memcpy(text, data, size);
    g_autofree char *loop = pmb_assembly_loop(text, NULL);
    g_autofree char *mended = pmb_assembly_normalize(text, "fuzz.S");

    g_assert(!loop || !strchr(loop, '\r'));
    g_assert(!strchr(mended ? mended : text, '\r'));
    return 0;
}
