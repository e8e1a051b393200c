/* Narrows stored documents to the rows that were asked for. */
#include "report/rows/filter.h"

#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "suite/history.h"
#include "util/nearest.h"
#include "util/units.h"

#include <string.h>

#define MAX_LISTED 12

static const char *const field_names[] = {"event", "benchmark", "variant", "phase"};

/* A list of records that each start with a key. */
struct keyed_list {
    const struct pmb_record *record;
    void *items;
    size_t *count;
};
G_STATIC_ASSERT(offsetof(struct pmb_row, key) == 0 && offsetof(struct pmb_change, key) == 0 &&
                offsetof(struct pmb_unmatched, key) == 0 &&
                offsetof(struct pmb_phase_profile, key) == 0 &&
                offsetof(struct pmb_track, key) == 0);

static struct pmb_key *key_at(const struct keyed_list *rows, size_t index)
{
    return (struct pmb_key *)(void *)((char *)rows->items + index * rows->record->size);
}

static char *field_of(const struct pmb_key *key, enum pmb_filter_field field)
{
    const char *const others[] = {NULL, key->benchmark, key->variant ? key->variant : "",
                                  key->phase};
    return field == PMB_FILTER_EVENT ? pmb_label_event(key) : g_strdup(others[field]);
}

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *fold(const char *name)
{
    g_autofree char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    return g_strdelimit(g_strstrip(g_ascii_strdown(composed, -1)), "_", '-');
}

static char *without_mode(const char *name, enum pmb_filter_field field)
{
    gboolean split =
        field == PMB_FILTER_EVENT && (g_str_has_suffix(name, ":u") || g_str_has_suffix(name, ":k"));
    return g_strndup(name, strlen(name) - (split ? 2 : 0));
}

/* Adds the names that `typed` stands for to `chosen`, and says whether there were any. */
static gboolean choose(const char *typed, enum pmb_filter_field field, GHashTable *present,
                       GHashTable *chosen)
{
    if (g_hash_table_contains(present, typed)) {
        g_hash_table_add(chosen, g_strdup(typed));
        return TRUE;
    }
    g_autofree char *valid = g_utf8_make_valid(typed, -1);
    g_autofree char *pattern = fold(valid);
    gboolean found = FALSE;
    GHashTableIter names;
    gpointer name;
    for (g_hash_table_iter_init(&names, present); g_hash_table_iter_next(&names, &name, NULL);) {
        g_autofree char *whole = fold(name);
        g_autofree char *bare = without_mode(whole, field);
        if (g_pattern_match_simple(pattern, whole) || g_pattern_match_simple(pattern, bare)) {
            g_hash_table_add(chosen, g_strdup(name));
            found = TRUE;
        }
    }
    return found;
}

static gboolean fail_no_match(const char *typed, enum pmb_filter_field field, GHashTable *present,
                              GError **error)
{
    g_autoptr(GHashTable) bare = names_new();
    g_autoptr(GList) names = g_hash_table_get_keys(present);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *text = without_mode(name->data, field);
        if (*text)
            g_hash_table_add(bare, pmb_text_clean(text));
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(bare), (GCompareFunc)strcmp);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    for (const GList *name = sorted; name; name = name->next) {
        if (known->len <= MAX_LISTED)
            pmb_text_join(list, ", ", "%s", known->len < MAX_LISTED ? (char *)name->data : "...");
        g_ptr_array_add(known, name->data);
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *nearest = pmb_nearest(typed, (const char *const *)known->pdata);
    if (*nearest)
        return pmb_fail(error, PMB_ERROR_INPUT, "no row has the %s '%s'%s", field_names[field],
                        typed, nearest);
    return pmb_fail(error, PMB_ERROR_INPUT, "no row has the %s '%s'; the rows have %s",
                    field_names[field], typed, list->len ? list->str : "none");
}

/* An argument is tried whole first, since a name may itself hold commas and spaces. */
static gboolean choose_all(GStrv typed, enum pmb_filter_field field, GHashTable *present,
                           GHashTable *chosen, GError **error)
{
    for (; *typed; typed++) {
        if (choose(*typed, field, present, chosen))
            continue;
        g_auto(GStrv) items = pmb_split_list(*typed);
        if (!items[0])
            return fail_no_match(*typed, field, present, error);
        for (size_t i = 0; items[i]; i++)
            if (!choose(items[i], field, present, chosen))
                return fail_no_match(items[i], field, present, error);
    }
    return TRUE;
}

static GHashTable *list_present(const GArray *lists, enum pmb_filter_field field)
{
    GHashTable *present = names_new();
    for (guint i = 0; i < lists->len; i++) {
        const struct keyed_list *rows = &g_array_index(lists, struct keyed_list, i);
        for (size_t k = 0; k < *rows->count; k++)
            g_hash_table_add(present, field_of(key_at(rows, k), field));
    }
    return present;
}

static gboolean is_chosen(const struct pmb_key *key, const GPtrArray *chosen)
{
    for (enum pmb_filter_field field = 0; field < PMB_FILTER_FIELDS; field++) {
        g_autofree char *name = chosen->pdata[field] ? field_of(key, field) : NULL;
        if (name && !g_hash_table_contains(chosen->pdata[field], name))
            return FALSE;
    }
    return TRUE;
}

static void keep_rows(const struct keyed_list *rows, const GPtrArray *chosen)
{
    size_t kept = 0;
    for (size_t i = 0; i < *rows->count; i++) {
        if (is_chosen(key_at(rows, i), chosen))
            memmove(key_at(rows, kept++), key_at(rows, i), rows->record->size);
        else
            pmb_record_clear(rows->record, key_at(rows, i));
    }
    *rows->count = kept;
}

static void keep_messages(pmb_messages *messages, GHashTable *benchmarks)
{
    size_t kept = 0;
    for (size_t i = 0; i < messages->count; i++) {
        struct pmb_message *message = &messages->items[i];
        if (!message->benchmark || g_hash_table_contains(benchmarks, message->benchmark))
            messages->items[kept++] = *message;
        else
            pmb_record_clear(&pmb_message_record, message);
    }
    messages->count = kept;
}

static gboolean owns_any(const char *name, GHashTable *benchmarks)
{
    g_autoptr(GList) names = g_hash_table_get_keys(benchmarks);
    for (const GList *item = names; item; item = item->next)
        if (pmb_suite_owns(name, item->data))
            return TRUE;
    return FALSE;
}

static void narrow_history(struct pmb_history *history, const struct pmb_filter *filter,
                           GHashTable *benchmarks)
{
    history->events_chosen |= filter->typed[PMB_FILTER_EVENT] != NULL;
    size_t kept = 0;
    for (size_t i = 0; i < history->gaps.count; i++) {
        struct pmb_gap *gap = &history->gaps.items[i];
        if (!filter->typed[PMB_FILTER_BENCHMARK] || !gap->benchmark ||
            owns_any(gap->benchmark, benchmarks))
            history->gaps.items[kept++] = *gap;
        else
            pmb_record_clear(&pmb_gap_record, gap);
    }
    history->gaps.count = kept;
}

static void free_names(gpointer names)
{
    if (names)
        g_hash_table_unref(names);
}

static GArray *list_rows(struct pmb_document *const *documents, size_t count)
{
    GArray *lists = g_array_new(FALSE, FALSE, sizeof(struct keyed_list));
    for (size_t i = 0; i < count; i++) {
        if (documents[i]->type == &pmb_result_type) {
            struct pmb_result *result = (struct pmb_result *)documents[i];
            const struct keyed_list rows = {&pmb_row_record, result->rows.items,
                                            &result->rows.count};
            const struct keyed_list profiles = {&pmb_phase_profile_record, result->profiles.items,
                                                &result->profiles.count};
            g_array_append_val(lists, rows);
            g_array_append_val(lists, profiles);
        } else if (documents[i]->type == &pmb_comparison_type) {
            struct pmb_comparison *comparison = (struct pmb_comparison *)documents[i];
            const struct keyed_list rows[] = {
                {&pmb_change_record, comparison->rows.items, &comparison->rows.count},
                {&pmb_unmatched_record, comparison->unmatched.items, &comparison->unmatched.count},
            };
            g_array_append_vals(lists, rows, G_N_ELEMENTS(rows));
        } else if (documents[i]->type == &pmb_history_type) {
            struct pmb_history *history = (struct pmb_history *)documents[i];
            const struct keyed_list rows = {&pmb_track_record, history->rows.items,
                                            &history->rows.count};
            g_array_append_val(lists, rows);
        }
    }
    return lists;
}

gboolean pmb_filter_apply(const struct pmb_filter *filter, struct pmb_document *const *documents,
                          size_t count, GError **error)
{
    g_autoptr(GArray) lists = list_rows(documents, count);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(free_names);
    gboolean narrows = FALSE;
    for (enum pmb_filter_field field = 0; field < PMB_FILTER_FIELDS; field++) {
        g_ptr_array_add(chosen, filter->typed[field] ? names_new() : NULL);
        if (!filter->typed[field])
            continue;
        narrows = TRUE;
        g_autoptr(GHashTable) present = list_present(lists, field);
        if (!choose_all(filter->typed[field], field, present, chosen->pdata[field], error))
            return FALSE;
    }
    if (!narrows)
        return TRUE;
    for (guint i = 0; i < lists->len; i++)
        keep_rows(&g_array_index(lists, struct keyed_list, i), chosen);
    g_autoptr(GHashTable) benchmarks = list_present(lists, PMB_FILTER_BENCHMARK);
    for (size_t i = 0; i < count; i++) {
        keep_messages(&documents[i]->findings, benchmarks);
        keep_messages(&documents[i]->notes, benchmarks);
        if (documents[i]->type == &pmb_history_type)
            narrow_history((struct pmb_history *)documents[i], filter, benchmarks);
    }
    return g_hash_table_size(benchmarks) ||
           pmb_fail(error, PMB_ERROR_INPUT, "no row passes all of the filters; leave one out");
}
