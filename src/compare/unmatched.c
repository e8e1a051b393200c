/* Finds, for a row on one side only, a part of its identity that the other side never has. */
#include "compare/unmatched.h"

#include "compare/side_diff.h"
#include "result/params.h"
#include "util/units.h"

#define NOTE_LIMIT 8

struct part {
    char *label; /* "size" */
    char *name;  /* "size in copy": values are sought within one benchmark or event */
    char *value;
};

static void part_clear(void *item)
{
    struct part *part = item;
    g_free(part->label);
    g_free(part->name);
    g_free(part->value);
}

static void add_part(GArray *parts, const char *scope, const char *label, const char *value)
{
    struct part part = {
        g_strdup(label),
        g_strconcat(label, scope ? " in " : NULL, scope, NULL),
        g_strdup(value ? value : "none"),
    };
    g_array_append_val(parts, part);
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
static GArray *parts_of(const struct pmb_key *key)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    g_array_set_clear_func(parts, part_clear);
    add_part(parts, NULL, "benchmark", key->benchmark);
    size_t count = 0;
    g_autofree struct pmb_param *params = pmb_params_list(key->params, 0, &count);
    pmb_need_memory(params);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label =
            g_strconcat(params[i].user ? "--param " : "", params[i].name, NULL);
        g_autofree char *value = param_text(&params[i]);
        add_part(parts, key->benchmark, label, value);
    }
    add_part(parts, key->benchmark, "variant", key->variant);
    add_part(parts, key->benchmark, "phase", key->phase);
    g_autofree char *thread =
        key->thread == PMB_NONE ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, key->thread);
    add_part(parts, key->benchmark, "thread", thread ? thread : "total");
    add_part(parts, key->benchmark, "event", key->event);
    add_part(parts, key->event, "mode", pmb_mode_names[key->mode]);
    return parts;
}

static void collect(struct pmb_facts *facts, enum pmb_side side, const GPtrArray *runs)
{
    for (guint run = 0; run < runs->len; run++) {
        const struct pmb_result *result = runs->pdata[run];
        for (size_t row = 0; row < result->rows.count; row++) {
            g_autoptr(GArray) parts = parts_of(&result->rows.items[row].key);
            for (guint i = 0; i < parts->len; i++) {
                const struct part *part = &g_array_index(parts, struct part, i);
                pmb_facts_add(facts, side, part->name, part->value);
            }
        }
    }
}

static void blame(struct pmb_comparison *comparison, struct pmb_unmatched *row,
                  const struct part *part, const struct pmb_facts *facts, GHashTable *noted)
{
    g_autofree char *message = g_strdup_printf("%s: the other has no %s %s", row->reason.message,
                                               part->label, part->value);
    pmb_need_memory(pmb_record_set_text(&row->reason.message, message));
    if (g_hash_table_size(noted) == NOTE_LIMIT || !g_hash_table_add(noted, g_strdup(part->name)))
        return;
    g_autofree char *contrast = pmb_facts_contrast(facts, part->name);
    gboolean by_name = !strcmp(part->label, "benchmark");
    pmb_need_memory(pmb_messages_add(&comparison->header.notes, "rows-apart",
                                     by_name ? NULL : row->key.benchmark,
                                     "rows were kept apart by %s: %s%s", part->name, contrast,
                                     by_name ? " (run's --name sets it)" : ""));
}

void pmb_explain_apart(struct pmb_comparison *comparison, const GPtrArray *old,
                       const GPtrArray *new)
{
    if (!comparison->unmatched.count)
        return;
    g_autoptr(PmbFacts) facts = pmb_facts_new();
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    collect(facts, PMB_OLD, old);
    collect(facts, PMB_NEW, new);
    for (size_t r = 0; r < comparison->unmatched.count; r++) {
        struct pmb_unmatched *row = &comparison->unmatched.items[r];
        if (strcmp(row->reason.code, "missing") != 0)
            continue;
        enum pmb_side other = strcmp(row->side, pmb_side_names[PMB_OLD]) ? PMB_OLD : PMB_NEW;
        g_autoptr(GArray) parts = parts_of(&row->key);
        for (guint i = 0; i < parts->len; i++) {
            const struct part *part = &g_array_index(parts, struct part, i);
            if (!pmb_facts_has(facts, other, part->name, part->value)) {
                blame(comparison, row, part, facts, noted);
                break;
            }
        }
    }
}
