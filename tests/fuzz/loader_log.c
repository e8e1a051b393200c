/* Any text as the loader's log: each entry has a path from the text, and only its kind's fields. */
#include "suite/loader_log.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GPtrArray) all = pmb_loader_log_read(text);
    for (guint i = 0; i < all->len; i++) {
        const struct pmb_loaded *loaded = all->pdata[i];
        if (!strstr(text, loaded->path) || strchr(loaded->path, '\n') ||
            (loaded->is_program ? loaded->asked_as : loaded->folder) ||
            (loaded->needed_by && !loaded->asked_as) ||
            (loaded->asked_as && !g_str_has_suffix(loaded->path, loaded->asked_as)))
            abort();
    }
    return 0;
}
