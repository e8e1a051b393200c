/* Chooses among a suite's benchmarks. */
#include "suite/suite.h"

#include "util/nearest.h"

#include <fnmatch.h>

void pmb_suite_free(struct pmb_suite *suite)
{
    g_ptr_array_unref(suite->benchmarks);
    g_ptr_array_unref(suite->storage);
    g_clear_pointer(&suite->repository, pmb_repository_free);
    g_strfreev(suite->names);
    g_free(suite->path);
    g_free(suite);
}

static gboolean mark(const struct pmb_suite *suite, const char *pattern, GHashTable *chosen)
{
    gboolean any = FALSE;
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        struct pmb_benchmark *benchmark = suite->benchmarks->pdata[i];
        if (!g_ascii_strcasecmp(pattern, benchmark->name) ||
            !fnmatch(pattern, benchmark->name, FNM_CASEFOLD)) {
            g_hash_table_add(chosen, benchmark);
            any = TRUE;
        }
    }
    return any;
}

/* Spaces separate names too, unless a benchmark has them in its own. */
static gboolean mark_item(const struct pmb_suite *suite, const char *item, GHashTable *chosen,
                          GError **error)
{
    if (mark(suite, item, chosen))
        return TRUE;
    g_auto(GStrv) words = g_strsplit_set(item, " \t\r\n;", -1);
    for (char **word = words; *word; word++) {
        if (!**word || mark(suite, *word, chosen))
            continue;
        int index = pmb_choose("benchmark", *word, (const char *const *)suite->names, error);
        if (index < 0)
            return FALSE;
        mark(suite, suite->names[index], chosen);
    }
    return TRUE;
}

gboolean pmb_suite_choose(struct pmb_suite *suite, GStrv lists, GError **error)
{
    if (!lists)
        return TRUE;
    g_autofree char *joined = g_strjoinv(",", lists);
    g_auto(GStrv) items = g_strsplit(joined, ",", -1);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (char **item = items; *item; item++)
        if (!mark_item(suite, g_strstrip(*item), chosen, error))
            return FALSE;
    for (guint i = suite->benchmarks->len; i--;)
        if (!g_hash_table_contains(chosen, suite->benchmarks->pdata[i]))
            g_ptr_array_remove_index(suite->benchmarks, i);
    return suite->benchmarks->len || pmb_fail(error, PMB_ERROR_INPUT, "--benchmark names none");
}

const struct pmb_benchmark *pmb_suite_find(const struct pmb_suite *suite, const char *row_name)
{
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        const struct pmb_benchmark *benchmark = suite->benchmarks->pdata[i];
        if (pmb_suite_owns(benchmark->name, row_name))
            return benchmark;
    }
    return NULL;
}
