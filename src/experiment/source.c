/* What can be done with any source. */
#include "experiment/source.h"

void pmb_source_close(struct pmb_source *source)
{
    if (source->ops->close)
        source->ops->close(source);
    g_free(source);
}

GPtrArray *pmb_results_new(struct pmb_result *first)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(pmb_document_free);
    g_ptr_array_add(results, first);
    return results;
}
