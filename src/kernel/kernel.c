/* Allocates and frees kernels. */
#include "kernel/kernel.h"

#include <math.h>

struct pmb_kernel *pmb_kernel_blank(const char *name)
{
    struct pmb_kernel *kernel = g_new0(struct pmb_kernel, 1);

    kernel->name = g_utf8_make_valid(name, -1);
    kernel->runnable = TRUE;
    kernel->threads = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(kernel->known); i++)
        kernel->known[i] = NAN;
    return kernel;
}

void pmb_kernel_free(struct pmb_kernel *kernel)
{
    if (!kernel)
        return;
    for (size_t i = 0; i < PMB_CODE_BLOCK; i++)
        g_free(kernel->code.libraries[i]);
    g_free(kernel->code.version);
    g_free(kernel->param.name);
    g_free(kernel->variants);
    g_free(kernel->warnings);
    g_free(kernel->summary);
    g_free(kernel->name);
    g_free(kernel);
}

const char *pmb_kernel_location(const struct pmb_kernel *kernel, int64_t code_offset)
{
    return kernel->code.version ? kernel->code.version : kernel->code.libraries[code_offset];
}
