/* Sets of values by name and side. */
#include "compare/side_diff.h"

#define VALUE_LIMIT 4 /* shown for a side */

struct property {
    char *name;
    GPtrArray *values[2]; /* by side, in the order added */
    GHashTable *sets[2];  /* the same texts */
};

struct pmb_side_diff {
    GPtrArray *list;
    GHashTable *by_name;
};

static void property_free(void *item)
{
    struct property *property = item;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        g_hash_table_unref(property->sets[side]);
        g_ptr_array_unref(property->values[side]);
    }
    g_free(property->name);
    g_free(property);
}

struct pmb_side_diff *pmb_side_diff_new(void)
{
    struct pmb_side_diff *diff = g_new(struct pmb_side_diff, 1);
    diff->list = g_ptr_array_new_with_free_func(property_free);
    diff->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return diff;
}

void pmb_side_diff_free(struct pmb_side_diff *diff)
{
    g_hash_table_unref(diff->by_name);
    g_ptr_array_unref(diff->list);
    g_free(diff);
}

static struct property *property_named(struct pmb_side_diff *diff, const char *name)
{
    struct property *property = g_hash_table_lookup(diff->by_name, name);
    if (property)
        return property;
    property = g_new(struct property, 1);
    property->name = g_strdup(name);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        property->values[side] = g_ptr_array_new_with_free_func(g_free);
        property->sets[side] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    g_ptr_array_add(diff->list, property);
    g_hash_table_insert(diff->by_name, property->name, property);
    return property;
}

void pmb_side_diff_add(struct pmb_side_diff *diff, enum pmb_side side, const char *name,
                       const char *value)
{
    if (!value || pmb_side_diff_has(diff, side, name, value))
        return;
    struct property *property = property_named(diff, name);
    char *copy = g_strdup(value);
    g_ptr_array_add(property->values[side], copy);
    g_hash_table_add(property->sets[side], copy);
}

gboolean pmb_side_diff_has(const struct pmb_side_diff *diff, enum pmb_side side, const char *name,
                           const char *value)
{
    const struct property *property = g_hash_table_lookup(diff->by_name, name);
    return property && g_hash_table_contains(property->sets[side], value);
}

GPtrArray *pmb_side_diff_differing(const struct pmb_side_diff *diff)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < diff->list->len; i++) {
        const struct property *property = diff->list->pdata[i];
        const GPtrArray *old = property->values[PMB_OLD], *new = property->values[PMB_NEW];
        if (old->len && new->len &&
            (old->len + new->len > 2 || strcmp(old->pdata[0], new->pdata[0]) != 0))
            g_ptr_array_add(names, property->name);
    }
    return names;
}

static void append_side(GString *text, const struct property *property, enum pmb_side side)
{
    const GPtrArray *values = property->values[side];
    guint shown = 0;
    g_string_append_printf(text, "%s has %s", pmb_side_names[side], values->len ? "" : "none");
    for (gboolean shared = FALSE; shared <= TRUE; shared++)
        for (guint i = 0; i < values->len && shown < VALUE_LIMIT; i++)
            if (g_hash_table_contains(property->sets[!side], values->pdata[i]) == shared)
                g_string_append_printf(text, "%s%s", shown++ ? ", " : "",
                                       (const char *)values->pdata[i]);
    if (values->len > shown)
        g_string_append_printf(text, " and %u more", values->len - shown);
}

char *pmb_side_diff_contrast(const struct pmb_side_diff *diff, const char *name)
{
    const struct property *property = g_hash_table_lookup(diff->by_name, name);
    GString *text = g_string_new(NULL);
    append_side(text, property, PMB_OLD);
    g_string_append(text, "; ");
    append_side(text, property, PMB_NEW);
    return g_string_free(text, FALSE);
}
