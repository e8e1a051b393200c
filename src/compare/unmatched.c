/* Finds, for a row on one side only, a part of its identity that the other side never has. */
#include "compare/unmatched.h"

#include "compare/side_diff.h"
#include "result/params.h"
#include "util/units.h"

#define NOTE_LIMIT 8

struct key_field {
    char *label; /* "size" */
    char *name;  /* "size in copy": values are sought within one benchmark or event */
    char *value;
};

static void field_clear(void *item)
{
    struct key_field *field = item;
    g_free(field->label);
    g_free(field->name);
    g_free(field->value);
}

static void add_field(GArray *fields, const char *scope, const char *label, const char *value)
{
    struct key_field field = {
        g_strdup(label),
        g_strconcat(label, scope ? " in " : NULL, scope, NULL),
        g_strdup(value ? value : "none"),
    };
    g_array_append_val(fields, field);
}

/* Two values never read alike, as two sizes could when rounded. */
static char *param_text(const struct pmb_param *param)
{
    if (param->text)
        return g_strdup(param->text);
    if (param->bytes && param->number == 0)
        return g_strdup("the default");
    g_autofree char *size = param->bytes ? pmb_format_size(param->number) : NULL;
    int64_t exact = 0;
    if (size && pmb_parse_size(size, &exact, NULL) && (double)exact == param->number)
        return g_steal_pointer(&size);
    return g_strdup_printf("%.17g", param->number);
}

/* From the broadest to the finest. */
static GArray *fields_of(const struct pmb_key *key)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(struct key_field));
    g_array_set_clear_func(fields, field_clear);
    add_field(fields, NULL, "benchmark", key->benchmark);
    size_t count = 0;
    g_autofree struct pmb_param *params = pmb_params_list(key->params, 0, &count);
    pmb_need_memory(params);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label =
            g_strconcat(params[i].user ? "--param " : "", params[i].name, NULL);
        g_autofree char *value = param_text(&params[i]);
        add_field(fields, key->benchmark, label, value);
    }
    add_field(fields, key->benchmark, "variant", key->variant);
    add_field(fields, key->benchmark, "phase", key->phase);
    g_autofree char *thread =
        key->thread == PMB_NONE ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, key->thread);
    add_field(fields, key->benchmark, "thread", thread ? thread : "total");
    add_field(fields, key->benchmark, "event", key->event);
    add_field(fields, key->event, "mode", pmb_mode_names[key->mode]);
    return fields;
}

static void collect(struct pmb_side_diff *diff, enum pmb_side side, const GPtrArray *runs)
{
    for (guint run = 0; run < runs->len; run++) {
        const struct pmb_result *result = runs->pdata[run];
        for (size_t row = 0; row < result->rows.count; row++) {
            g_autoptr(GArray) fields = fields_of(&result->rows.items[row].key);
            for (guint i = 0; i < fields->len; i++) {
                const struct key_field *field = &g_array_index(fields, struct key_field, i);
                pmb_side_diff_add(diff, side, field->name, field->value);
            }
        }
    }
}

static void explain_row(struct pmb_comparison *comparison, struct pmb_unmatched *row,
                        const struct key_field *field, const struct pmb_side_diff *diff,
                        GHashTable *noted)
{
    g_autofree char *message = g_strdup_printf("%s: the other has no %s %s", row->reason.message,
                                               field->label, field->value);
    pmb_need_memory(pmb_record_set_text(&row->reason.message, message));
    if (g_hash_table_size(noted) == NOTE_LIMIT || !g_hash_table_add(noted, g_strdup(field->name)))
        return;
    g_autofree char *contrast = pmb_side_diff_contrast(diff, field->name);
    gboolean by_name = !strcmp(field->label, "benchmark");
    pmb_say(&comparison->header.notes, "rows-apart", by_name ? NULL : row->key.benchmark,
            "rows were kept apart by %s: %s%s", field->name, contrast,
            by_name ? " (run's --name sets it)" : "");
}

void pmb_explain_unmatched(struct pmb_comparison *comparison, const GPtrArray *old,
                           const GPtrArray *new)
{
    if (!comparison->unmatched.count)
        return;
    g_autoptr(PmbSideDiff) diff = pmb_side_diff_new();
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    collect(diff, PMB_OLD, old);
    collect(diff, PMB_NEW, new);
    for (size_t r = 0; r < comparison->unmatched.count; r++) {
        struct pmb_unmatched *row = &comparison->unmatched.items[r];
        if (strcmp(row->reason.code, "missing") != 0)
            continue;
        enum pmb_side other = strcmp(row->side, pmb_side_names[PMB_OLD]) ? PMB_OLD : PMB_NEW;
        g_autoptr(GArray) fields = fields_of(&row->key);
        for (guint i = 0; i < fields->len; i++) {
            const struct key_field *field = &g_array_index(fields, struct key_field, i);
            if (!pmb_side_diff_has(diff, other, field->name, field->value)) {
                explain_row(comparison, row, field, diff, noted);
                break;
            }
        }
    }
}
