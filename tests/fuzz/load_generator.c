/* Any text as a shell's command: only a load generator has a time, and that is not negative. */
#include "source/running/load_generator.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct pmb_timed_load load = pmb_timed_load_of((char *[]){"/bin/sh", "-c", text, NULL});
    if (load.name ? !(load.seconds >= 0) : load.seconds != 0)
        abort();
    return 0;
}
