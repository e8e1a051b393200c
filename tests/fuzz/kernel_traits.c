/* Any traits are either refused with a message, or leave a kernel that can be asked what it takes.
 */
#include "kernel/traits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(PmbKernel) kernel = pmb_kernel_blank("fuzz");
    g_autoptr(GError) error = NULL;
    int64_t param = 64;
    struct pmb_args more = {.line_size = 64, .threads = 2, .args = &param, .arg_count = 1};

    gboolean accepted = pmb_traits_apply(kernel, text, &error) &&
                        pmb_kernel_accepts(kernel, 1 << 20, 64, &more, &error);
    g_assert(accepted == !error);
    g_assert(kernel->sources <= 2 && kernel->threads >= 1 && kernel->stride >= 0);
    return 0;
}
