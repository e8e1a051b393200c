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

gboolean pmb_source_check_gate(struct pmb_source *source, const struct pmb_rules *rules,
                               const char *const *other_rows, GError **error)
{
    g_autoptr(GPtrArray) results = source->ops->results(source, NULL);
    const struct pmb_result *result = results->pdata[0];
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)other_rows);
    for (size_t i = 0; i < result->events.count; i++)
        g_strv_builder_add(builder, result->events.items[i].name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return pmb_rules_check_gate(rules, (const char *const *)names, error);
}
