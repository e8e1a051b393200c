/* Prints a JSON object for each version of a built-in kernel that the simulator can run, with the
 * counts per line that it declares. */
#include "kernel/builtin.h"

#include <math.h>
#include <stdio.h>

int main(void)
{
    static const char *const events[] = {"instructions", "loads", "stores", "branches"};
    g_autoptr(GPtrArray) kernels = pmb_builtin_list(TRUE, FALSE);
    for (guint i = 0; i < kernels->len; i++) {
        const struct pmb_kernel *kernel = kernels->pdata[i];
        if (!kernel->runnable || !pmb_isa_is_emulated(kernel->isa) || kernel->threads > 1)
            continue;
        printf("{\"name\": \"%s\"", kernel->name);
        for (size_t k = 0; k < G_N_ELEMENTS(events); k++)
            if (!isnan(kernel->known[PMB_KNOWN_INSTRUCTIONS + k]))
                printf(", \"sim.%s\": %.17g", events[k], kernel->known[PMB_KNOWN_INSTRUCTIONS + k]);
        puts("}");
    }
    return 0;
}
