/* Any text as a symbol: only Rust's are changed, and they keep their prefix. */
#include "elf/symbol_names.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *name = g_strndup(size ? (const char *)data : "", size);
    GStringChunk *strings = g_string_chunk_new(64);
    const char *unhashed = pmb_symbol_name_unhashed(name, strings);
    bool rust = g_str_has_prefix(name, "_R") || g_str_has_prefix(name, "_ZN");
    if (unhashed != name && (!rust || strncmp(unhashed, name, 3) != 0))
        abort();
    g_string_chunk_free(strings);
    return 0;
}
