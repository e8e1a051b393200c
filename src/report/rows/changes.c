/* Sorts and formats a comparison's rows. */
#include "report/rows/changes.h"

#include "report/rows/text.h"

#include <math.h>

const enum pmb_verdict pmb_verdict_order[] = {PMB_REGRESSED, PMB_IMPROVED, PMB_INCONCLUSIVE,
                                              PMB_UNCHANGED};

GPtrArray *pmb_changes_by_verdict(const GPtrArray *data)
{
    g_autoptr(GArray) by = pmb_dimensions_new(PMB_BY_EVENT, PMB_BY_MODE, -1);
    g_autoptr(GPtrArray) events = pmb_data_split(data, by);
    g_autoptr(GPtrArray) flat = g_ptr_array_sized_new(data->len);
    for (guint i = 0; i < events->len; i++)
        g_ptr_array_extend(flat, events->pdata[i], NULL, NULL);
    GPtrArray *sorted = g_ptr_array_sized_new(data->len);
    for (size_t i = 0; i < G_N_ELEMENTS(pmb_verdict_order); i++)
        for (guint k = 0; k < flat->len; k++)
            if (((struct pmb_datum *)flat->pdata[k])->change->verdict == pmb_verdict_order[i])
                g_ptr_array_add(sorted, flat->pdata[k]);
    return sorted;
}

gboolean pmb_changes_have_one_baseline(const struct pmb_comparison *comparison)
{
    for (size_t i = 0; i < comparison->rows.count; i++)
        if (!comparison->rows.items[i].old_benchmark ||
            g_strcmp0(comparison->rows.items[i].old_benchmark,
                      comparison->rows.items[0].old_benchmark))
            return FALSE;
    return comparison->rows.count > 0;
}

static char *suite_title(const struct pmb_comparison *comparison)
{
    g_autofree char *old = pmb_label_revision(&comparison->old_revision);
    g_autofree char *new = pmb_label_revision(&comparison->header.revision);
    gboolean working = comparison->header.revision.dirty || !g_strcmp0(old, new);
    return g_strdup_printf("%s against %s", working || !new ? "The working tree" : new,
                           old ? old : "old");
}

char *pmb_changes_title(const struct pmb_comparison *comparison, const GPtrArray *data)
{
    if (comparison->header.suite.count)
        return suite_title(comparison);
    g_autofree char *names = pmb_data_title(data);
    const char *old =
        pmb_changes_have_one_baseline(comparison) ? comparison->rows.items[0].old_benchmark : NULL;
    if (old && g_str_equal(old, "old") && g_str_equal(names, "new"))
        return g_strdup("new against old");
    if (old && !g_str_equal(old, names))
        return g_strdup_printf("%s (new) against %s (old)", names, old);
    if (!comparison->old_label || !comparison->new_label ||
        g_str_equal(comparison->old_label, comparison->new_label))
        return g_strdup_printf("%s%snew against old", names, *names ? ", " : "");
    gboolean named = !*names || strstr(comparison->new_label, names);
    return g_strdup_printf("%s%s%s (new) against %s (old)", named ? "" : names, named ? "" : ", ",
                           comparison->new_label, comparison->old_label);
}

char *pmb_change_format(const struct pmb_change *change)
{
    if (isfinite(change->ratio))
        return pmb_format_change(change->ratio - 1);
    if (change->old == change->new)
        return g_strdup("0%");
    return g_strdup(change->old == 0 ? "from 0" : "n/a");
}

/* With enough decimals that a ratio near 1 or 0 does not print as exactly that. */
char *pmb_change_format_ratio(const struct pmb_change *change)
{
    double ratio = change->ratio;
    if (!isfinite(ratio) || fabs(ratio) >= 10 || fabs(ratio) < 0.01 || ratio == 1)
        return pmb_format_number(ratio);
    int decimals = (int)ceil(-log10(2 * fabs(ratio - 1)));
    return g_strdup_printf("%.*f", CLAMP(decimals, 3, 12), ratio);
}

char *pmb_change_format_interval(const struct pmb_change *change)
{
    if (isfinite(change->low) ? change->low == change->high : !g_strcmp0(change->method, "exact"))
        return g_strdup("exact");
    g_autofree char *low = pmb_format_change(change->low - 1);
    g_autofree char *high = pmb_format_change(change->high - 1);
    if (!isfinite(change->low))
        return isfinite(change->high) ? g_strconcat("up to ", high, NULL) : g_strdup("n/a");
    return isfinite(change->high) ? g_strconcat(low, " to ", high, NULL)
                                  : g_strconcat(low, " or more", NULL);
}
