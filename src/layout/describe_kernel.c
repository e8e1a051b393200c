/* Lists Linux's functions in a layout. Their addresses are left out, as those would give away where
 * Linux was loaded to whoever gets the file. */
#include "layout/describe.h"

#include "source/profile/kernel_hits.h"
#include "stats/interval.h"

static int by_key(const void *left, const void *right)
{
    return strcmp(left, right);
}

void pmb_describe_kernel(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    const struct pmb_kernel_hits *kernel = profiles->kernel;
    if (!kernel)
        return;
    if (kernel->kallsyms->problem)
        pmb_say(&layout->header.notes, "no-kernel-symbols", NULL,
                "Linux's functions have no names: %s", kernel->kallsyms->problem);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(kernel->functions), by_key);
    for (const GList *key = keys; key; key = key->next) {
        const struct pmb_kernel_function *function =
            g_hash_table_lookup(kernel->functions, key->data);
        struct pmb_layout_function *out =
            pmb_describe_append(&pmb_layout_function_record, &layout->functions);
        pmb_describe_text(&out->name, function->symbol->name);
        pmb_describe_text(&out->library, function->symbol->library);
        pmb_describe_cost(profiles, PMB_NEW, &function->hits[PMB_NEW], &out->place.cost);
        if (profiles->first_side != PMB_OLD)
            continue;
        pmb_describe_cost(profiles, PMB_OLD, &function->hits[PMB_OLD], &out->old.cost);
        out->status = PMB_STATUS_SAME;
        out->change = pmb_describe_change(&out->old.cost, &out->place.cost,
                                          profiles->sampler.period, PMB_ALPHA);
    }
}
