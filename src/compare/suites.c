/* A suite's benchmarks may each have a simulator of their own, which only their entries record. */
#include "compare/suites.h"

static gboolean agree(const json_t *one, const json_t *other, const char *key)
{
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

gboolean pmb_check_suites(const GPtrArray *const sides[2], GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t side = 0; side < 2; side++) {
        for (guint run = 0; run < sides[side]->len; run++) {
            const struct pmb_document *header = sides[side]->pdata[run];
            for (size_t i = 0; i < header->suite.count; i++) {
                const struct pmb_suite_entry *entry = &header->suite.items[i];
                const json_t *before = g_hash_table_lookup(known, entry->name);
                if (!entry->simulation)
                    continue;
                if (before && !(agree(before, entry->simulation, "engine") &&
                                agree(before, entry->simulation, "model")))
                    return pmb_fail(error, PMB_ERROR_INPUT,
                                    "the runs of %s have different simulators or caches; measure "
                                    "both with one suite file",
                                    entry->name);
                g_hash_table_insert(known, (void *)entry->name, entry->simulation);
            }
        }
    }
    return TRUE;
}
