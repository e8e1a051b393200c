/* Adds to a module's functions the costs that allow for inlining, and says what was lacking. */
#include "layout/describe.h"

#include "layout/inlining.h"
#include "stats/interval.h"

#include <math.h>

static void note_lack(const struct pmb_binary *binary, const char *problem,
                      struct pmb_layout *layout)
{
    gboolean noted =
        binary->debug_problem && (!problem || g_str_equal(problem, binary->debug_problem));
    if (!problem)
        problem = binary->has_dwarf  ? "build all its sources with -g"
                  : binary->stripped ? "install its debug symbols"
                                     : "build it with -g";
    pmb_say(
        &layout->header.notes, "no-inline-records", NULL,
        "without DWARF's inline records for %s, functions that may have been inlined are judged "
        "together with their callers, where a speedup in one can hide a slowdown in another%s%s",
        binary->path, noted ? "" : ": ", noted ? "" : problem);
}

void pmb_describe_inlining(const struct pmb_profiles *profiles, const struct pmb_module *module,
                           const struct pmb_pairing *pairing, const int64_t *rows,
                           struct pmb_layout *layout)
{
    g_autoptr(PmbInlining) inlining = pmb_inlining_new(profiles, module, pairing);
    size_t gainers = 0;
    for (guint i = 0; inlining && i < inlining->accounts->len; i++) {
        const struct pmb_account *account =
            &g_array_index(inlining->accounts, struct pmb_account, i);
        gainers += account->grouped && account->alone[PMB_NEW].total > 0;
    }
    for (guint i = 0; inlining && i < inlining->accounts->len; i++) {
        const struct pmb_account *account =
            &g_array_index(inlining->accounts, struct pmb_account, i);
        if (rows[i] == PMB_NONE || !(account->grouped || account->gave || account->took))
            continue;
        struct pmb_layout_judged *judged = &layout->functions.items[rows[i]].judged;
        pmb_describe_text(&judged->as, account->grouped ? PMB_JUDGED_GROUP
                                       : account->took  ? PMB_JUDGED_COPIES
                                                        : PMB_JUDGED_OWN);
        if (account->grouped)
            judged->leader = rows[account->leader];
        if (account->grouped && account->alone[PMB_NEW].total > 0)
            judged->excess = pmb_describe_hits_change(profiles, account->alone,
                                                      PMB_UNBACKED_ALPHA / (double)gainers);
        if (account->leader != i)
            continue;
        pmb_describe_cost(profiles, PMB_OLD, &account->hits[PMB_OLD], &judged->old);
        pmb_describe_cost(profiles, PMB_NEW, &account->hits[PMB_NEW], &judged->cost);
        judged->old.cold_share = judged->cost.cold_share = NAN;
        judged->change =
            pmb_describe_change(&judged->old, &judged->cost, profiles->sampler.period, PMB_ALPHA);
    }
    for (int side = 0; inlining && side < 2; side++)
        if (inlining->unrecorded[side])
            note_lack(module->sides[side].binary, inlining->problems[side], layout);
}

struct pmb_judged_costs pmb_layout_judged_costs(const struct pmb_layout_function *function)
{
    const struct pmb_layout_judged *judged = &function->judged;
    return judged->as ? (struct pmb_judged_costs){&judged->old, &judged->cost, &judged->change}
                      : (struct pmb_judged_costs){&function->old.cost, &function->place.cost,
                                                  &function->change};
}

static double weight_of(const struct pmb_layout_function *function)
{
    return fmax(function->old.cost.cost, 0) + fmax(function->place.cost.cost, 0);
}

static int costliest_first(const void *left, const void *right)
{
    double a = weight_of(*(const struct pmb_layout_function *const *)left);
    double b = weight_of(*(const struct pmb_layout_function *const *)right);
    return (a < b) - (a > b);
}

GPtrArray *pmb_layout_group(const struct pmb_layout *layout,
                            const struct pmb_layout_function *leader)
{
    GPtrArray *members = g_ptr_array_new();
    for (size_t i = 0; leader->judged.leader != PMB_NONE && i < layout->functions.count; i++)
        if (layout->functions.items[i].judged.leader == leader->judged.leader)
            g_ptr_array_add(members, &layout->functions.items[i]);
    g_ptr_array_sort(members, costliest_first);
    return members;
}
