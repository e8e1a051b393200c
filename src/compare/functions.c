/* Names the functions in which a simulated count changed. */
#include "compare/functions.h"

#include <math.h>

enum {
    KEPT = 20, /* in the row */
    NAMED = 5, /* in the finding */
};
/* A function is not named for less than this share of the largest difference. */
#define LEAST_SHARE 1e-3

static double difference(const struct pmb_function_change *function)
{
    return function->new - function->old;
}

static int larger_first(const void *left, const void *right)
{
    const struct pmb_function_change *a = left, *b = right;
    double more = fabs(difference(b)) - fabs(difference(a));
    return more != 0 ? (more > 0) - (more < 0) : strcmp(a->name, b->name);
}

static double count_in(const struct pmb_row *row, const char *name)
{
    return json_number_value(json_object_get(row->functions, name)) / row->divisor;
}

static GArray *list_changes(const struct pmb_row *old, const struct pmb_row *new)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct pmb_function_change));
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        json_t *functions = side == PMB_OLD ? old->functions : new->functions;
        for (void *at = json_object_iter(functions); at;
             at = json_object_iter_next(functions, at)) {
            const char *name = json_object_iter_key(at);
            struct pmb_function_change change = {name, count_in(old, name), count_in(new, name)};
            if (change.old != change.new &&
                (side == PMB_OLD || !json_object_get(old->functions, name)))
                g_array_append_val(changes, change);
        }
    }
    g_array_sort(changes, larger_first);
    return changes;
}

static void add_finding(struct pmb_comparison *comparison, const struct pmb_change *row,
                        size_t changed)
{
    const struct pmb_function_change *functions = row->functions.items;
    g_autoptr(GString) text = g_string_new(NULL);
    size_t named = 0;
    for (; named < MIN(row->functions.count, NAMED) &&
           fabs(difference(&functions[named])) >= LEAST_SHARE * fabs(difference(functions));
         named++) {
        const struct pmb_function_change *function = &functions[named];
        g_string_append_printf(text, "%s%s (%+.12g)", named ? ", " : "",
                               g_str_equal(function->name, "???") ? "code without symbols"
                                                                  : function->name,
                               difference(function));
    }
    if (changed > named)
        g_string_append_printf(text, " and %zu more", changed - named);
    pmb_say(&comparison->header.findings, "functions-changed", row->key.benchmark,
            "%s: %s changed in %s.", row->key.benchmark, row->key.event, text->str);
}

void pmb_functions_explain(struct pmb_comparison *comparison, const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    if (!old->functions || !new->functions)
        return;
    struct pmb_change *row = &comparison->rows.items[comparison->rows.count - 1];
    g_autoptr(GArray) changes = list_changes(old, new);
    for (guint i = 0; i < MIN(changes->len, KEPT); i++)
        pmb_need_memory(pmb_record_append(&pmb_function_change_record, &row->functions,
                                          &g_array_index(changes, struct pmb_function_change, i)));
    gboolean changed = row->verdict == PMB_REGRESSED || row->verdict == PMB_IMPROVED;
    if (changes->len && (changed || (row->gated && row->undecided)))
        add_finding(comparison, row, changes->len);
}
