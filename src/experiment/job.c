/* Frees the one part of a job that is built, and not borrowed. */
#include "experiment/job.h"

void pmb_sweep_clear(struct pmb_sweep *sweep)
{
    for (size_t i = 0; i < PMB_AXES; i++)
        g_clear_pointer(&sweep->axes[i], g_array_unref);
    g_clear_pointer(&sweep->arg_names, g_ptr_array_unref);
    g_clear_pointer(&sweep->arg_axes, g_ptr_array_unref);
}
