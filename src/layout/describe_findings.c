/* Writes a layout's findings from its costs and changes. */
#include "layout/describe.h"

#include "stats/interval.h"

#include <math.h>

#define COLD_WARNING 0.05 /* of all samples */
#define LEAST_PART 0.2    /* of the whole change, for a function to be blamed for it */
#define MOST_NAMED 3

#define FINDING(code, ...) pmb_say(&layout->header.findings, code, NULL, __VA_ARGS__)

static void append_name(GString *text, const struct pmb_layout_function *function)
{
    if (strcmp(function->name, PMB_UNNAMED) == 0) {
        g_string_append(text, function->library ? function->library : "code without symbols");
        return;
    }
    g_autofree char *name = pmb_layout_short_name(function);
    g_string_append(text, name);
    if (function->library) {
        g_string_append_printf(text, " (%s)", function->library);
    } else if (function->source && g_strcmp0(function->matched_by, "source") == 0) {
        g_autofree char *file = g_path_get_basename(function->source);
        g_string_append_printf(text, " (%s)", file);
    }
}

static double cold_cost(const struct pmb_layout_cost *cost)
{
    return cost->cold_share > 0 ? cost->cost * cost->cold_share : 0;
}

static void warn_of_hot_cold_code(struct pmb_layout *layout, size_t index)
{
    bool old = index + 1 < layout->binaries.count;
    const struct pmb_layout_binary *binary = &layout->binaries.items[index];
    if (!(binary->extent.cost.cold_share >= COLD_WARNING))
        return;
    const struct pmb_layout_function *worst = NULL;
    double most = 0;
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *function = &layout->functions.items[i];
        double cost = cold_cost(old ? &function->old.cost : &function->place.cost);
        worst = cost > most ? function : worst;
        most = MAX(most, cost);
    }
    if (!worst)
        return;
    const struct pmb_layout_place *place = old ? &worst->old : &worst->place;
    const char *section = place->section;
    for (size_t i = 0; i < place->parts.count; i++)
        if (strstr(place->parts.items[i].symbol, ".cold"))
            section = place->parts.items[i].section;
    g_autoptr(GString) name = g_string_new("");
    append_name(name, worst);
    FINDING("hot-in-cold",
            "%.0f%% of the samples of %s are in code that was laid out as cold, most of all in %s "
            "(%s). The profile or the attributes that it was built with do not fit this workload.",
            100 * binary->extent.cost.cold_share, binary->path, name->str, section);
}

static void point_out_crossings(struct pmb_layout *layout)
{
    g_autoptr(GString) names = g_string_new("");
    size_t count = 0;
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *function = &layout->functions.items[i];
        bool crosses = false;
        for (size_t k = 0; k < function->loops.count; k++)
            crosses |= function->loops.items[k].old_lines == 1;
        if (crosses && count++ < MOST_NAMED) {
            g_string_append(names, count > 1 ? ", " : "");
            append_name(names, function);
        }
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        FINDING(
            "loop-crosses",
            "In %s the code is unchanged, but a loop that lay within one cache line now crosses "
            "a 64-byte boundary. To see what that costs, add -- and the program's arguments.",
            names->str);
}

static void append_group(GString *text, const struct pmb_layout *layout,
                         const struct pmb_layout_function *leader)
{
    g_autoptr(GPtrArray) members = pmb_layout_group(layout, leader);
    g_string_append(text, "the group of ");
    for (guint i = 0; i < MIN(members->len, MOST_NAMED); i++) {
        g_string_append(text, i == 0 ? "" : i + 1 == members->len ? " and " : ", ");
        append_name(text, members->pdata[i]);
    }
    if (members->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", members->len - MOST_NAMED);
    g_string_append(text, ", between which code may have moved");
}

static void append_cause(GString *text, const struct pmb_layout_function *function)
{
    if (g_strcmp0(function->judged.as, PMB_JUDGED_COPIES) == 0) {
        g_string_append(text, ", counting its inlined copies");
        if (function->status == PMB_STATUS_MOVED && function->detail)
            g_string_append_printf(text, "; its own code is unchanged, but %s", function->detail);
        return;
    }
    switch (function->status) {
    case PMB_STATUS_SAME:
        g_string_append(text, ", whose code and address are unchanged; look at its callers, its "
                              "data or what else shares the caches");
        break;
    case PMB_STATUS_MOVED:
        g_string_append(text, ", whose code is unchanged; ");
        if (function->detail)
            g_string_append(text, function->detail);
        else
            g_string_append_printf(text, "it moved from %s to %s", function->old.address,
                                   function->place.address);
        break;
    case PMB_STATUS_CHANGED:
        g_string_append(text, ", whose code changed");
        if (function->judged.as)
            g_string_append(text, ", not counting the functions that were inlined into it");
        break;
    case PMB_STATUS_ADDED:
        g_string_append(text, ", which is new, or no longer inlined");
        break;
    case PMB_STATUS_REMOVED:
        g_string_append(text, ", which is gone, or now inlined");
        break;
    default:
        break;
    }
}

static bool excludes_zero(struct pmb_layout_change change)
{
    return change.low > 0 || change.high < 0;
}

static int largest_change_first(const void *left, const void *right)
{
    double a = fabs(pmb_layout_judged_costs(*(void *const *)left).change->cost);
    double b = fabs(pmb_layout_judged_costs(*(void *const *)right).change->cost);
    return (a < b) - (a > b);
}

/* Modules are named like "[ext4]". So is the vDSO, but it has no named functions. */
static bool is_in_linux(const struct pmb_layout_function *function)
{
    return function->library && *function->library == '[' &&
           (strcmp(function->library, PMB_KERNEL_FILE) == 0 ||
            strcmp(function->name, PMB_UNNAMED) != 0);
}

/* Linux is judged as one function: one more system call or page fault costs a little in many. */
static struct pmb_layout_function whole_linux(const struct pmb_layout *layout)
{
    struct pmb_layout_function whole;
    pmb_record_init(&pmb_layout_function_record, &whole);
    for (size_t i = 0; i < layout->sections.count; i++) {
        const struct pmb_layout_section *section = &layout->sections.items[i];
        if (g_strcmp0(section->library, PMB_KERNEL_FILE) == 0) {
            whole.place.cost = section->extent.cost;
            whole.old.cost = section->old.cost;
            whole.change = section->change;
        }
    }
    return whole;
}

static void append_linux(GString *text, const struct pmb_layout *layout, double change)
{
    const struct pmb_layout_function *most = NULL;
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *function = &layout->functions.items[i];
        if (is_in_linux(function) &&
            function->change.cost / change > (most ? most->change.cost / change : 0))
            most = function;
    }
    g_string_append(text, PMB_KERNEL_FILE);
    if (most && strcmp(most->name, PMB_UNNAMED) != 0 && excludes_zero(most->change))
        g_string_append_printf(text, ", most of all in %s", most->name);
    g_string_append(text, "; look at the program's system calls and page faults");
}

/* The functions whose cost changed, the largest change first. Where the whole run shows no change,
 * they must do so with intervals that hold for all of them together. */
static GPtrArray *changed_functions(const struct pmb_layout *layout,
                                    struct pmb_layout_function *kernel)
{
    double least = PMB_LEAST_CHANGE * layout->binaries.items[PMB_OLD].extent.cost.cost;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t i = 0; i <= layout->functions.count; i++) {
        struct pmb_layout_function *function =
            i < layout->functions.count ? &layout->functions.items[i] : kernel;
        struct pmb_judged_costs costs = pmb_layout_judged_costs(function);
        if (!is_in_linux(function) && fmax(costs.old->cost, costs.new->cost) >= least)
            g_ptr_array_add(candidates, function);
    }
    GPtrArray *changed = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++) {
        struct pmb_judged_costs costs = pmb_layout_judged_costs(candidates->pdata[i]);
        double alpha =
            excludes_zero(layout->change) ? PMB_ALPHA : PMB_UNBACKED_ALPHA / candidates->len;
        if (fabs(costs.change->cost) >= least &&
            excludes_zero(pmb_describe_change(costs.old, costs.new,
                                              (uint64_t)layout->sampling.period, alpha)))
            g_ptr_array_add(changed, candidates->pdata[i]);
    }
    g_ptr_array_sort(changed, largest_change_first);
    return changed;
}

static const char *word_for(const struct pmb_layout *layout, double change)
{
    if (strcmp(layout->sampling.unit, "ns") == 0)
        return change > 0 ? "slowdown" : "speedup";
    return change > 0 ? "increase" : "decrease";
}

static void state_total(struct pmb_layout *layout)
{
    double old = layout->binaries.items[PMB_OLD].extent.cost.cost;
    const struct pmb_layout_change *change = &layout->change;
    if (old == 0 || !isfinite(change->low))
        return;
    g_autofree char *figures =
        g_strdup_printf("%+.1f%% (%+.1f%% to %+.1f%%)", 100 * change->cost / old,
                        100 * change->low / old, 100 * change->high / old);
    if (excludes_zero(*change))
        FINDING(change->cost > 0 ? "cost-rose" : "cost-fell", "The whole run's %s changed by %s.",
                layout->sampling.event, figures);
    else
        FINDING("no-change-shown",
                "No change in the whole run's %s was shown: %s. More --rounds narrow the interval.",
                layout->sampling.event, figures);
}

static void attribute_change(struct pmb_layout *layout)
{
    struct pmb_layout_function kernel = whole_linux(layout);
    g_autoptr(GPtrArray) changed = changed_functions(layout, &kernel);
    double whole = excludes_zero(layout->change) ? layout->change.cost : 0;
    bool located = false;
    for (guint i = 0; i < MIN(changed->len, MOST_NAMED); i++) {
        const struct pmb_layout_function *function = changed->pdata[i];
        double change = pmb_layout_judged_costs(function).change->cost;
        double part = whole != 0 ? change / whole : 0;
        if (whole != 0 && fabs(part) < LEAST_PART)
            break;
        const char *word = word_for(layout, change);
        g_autoptr(GString) text = g_string_new("");
        if (part >= 1 - LEAST_PART && !located)
            g_string_printf(text, "The %s is in ", word);
        else if (part > 0 && part < 1)
            g_string_printf(text, "%.0f%% of the %s is in ", 100 * part, word);
        else
            g_string_printf(text, "There is %s %s in ", *word == 'i' ? "an" : "a", word);
        bool group = function->judged.leader != PMB_NONE;
        if (group) {
            append_group(text, layout, function);
        } else if (function == &kernel) {
            append_linux(text, layout, change);
        } else {
            append_name(text, function);
            append_cause(text, function);
        }
        located |= part > 0;
        bool moved = function->status == PMB_STATUS_MOVED && !function->judged.as;
        FINDING(group   ? "cost-in-group"
                : moved ? "cost-in-moved-code"
                        : "cost-in-function",
                "%s.", text->str);
    }
    if (whole != 0 && !located)
        FINDING("cost-spread", "No one function is shown to account for %.0f%% of the %s.",
                100 * LEAST_PART, word_for(layout, whole));
}

static int largest_excess_first(const void *left, const void *right)
{
    double a = (*(const struct pmb_layout_function *const *)left)->judged.excess.cost;
    double b = (*(const struct pmb_layout_function *const *)right)->judged.excess.cost;
    return (a < b) - (a > b);
}

static void look_into_groups(struct pmb_layout *layout)
{
    double old = layout->binaries.items[PMB_OLD].extent.cost.cost;
    double least = fmax(PMB_LEAST_CHANGE * old,
                        excludes_zero(layout->change) ? LEAST_PART * layout->change.cost : 0);
    g_autoptr(GPtrArray) risen = g_ptr_array_new();
    for (size_t i = 0; i < layout->functions.count; i++) {
        struct pmb_layout_function *function = &layout->functions.items[i];
        if (function->judged.excess.low > 0 && function->judged.excess.cost >= least)
            g_ptr_array_add(risen, function);
    }
    g_ptr_array_sort(risen, largest_excess_first);
    for (guint i = 0; old > 0 && i < MIN(risen->len, MOST_NAMED); i++) {
        const struct pmb_layout_function *function = risen->pdata[i];
        g_autoptr(GString) name = g_string_new("");
        append_name(name, function);
        FINDING(
            "excess-in-group",
            "Within its group, %s gained more than can have moved into it, by %.0f%% of the old "
            "run. That %s is in its own code, or in code that moved there.",
            name->str, 100 * function->judged.excess.cost / old, word_for(layout, 1));
    }
}

void pmb_describe_findings(struct pmb_layout *layout)
{
    bool sampled = layout->sampling.event != NULL;
    if (layout->binaries.count == 2 && sampled) {
        state_total(layout);
        attribute_change(layout);
        look_into_groups(layout);
    } else if (layout->binaries.count == 2) {
        point_out_crossings(layout);
    }
    for (size_t i = 0; sampled && i < layout->binaries.count; i++)
        warn_of_hot_cold_code(layout, i);
}
