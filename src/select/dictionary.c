/* Events by name. */
#include "select/dictionary.h"

static void free_definition(void *data)
{
    struct pmb_definition *definition = data;
    pmb_record_clear(&pmb_event_record, &definition->event);
    g_free(definition->description);
    g_free(definition);
}

struct pmb_dictionary *pmb_dictionary_new(void)
{
    struct pmb_dictionary *dictionary = g_new(PmbDictionary, 1);
    dictionary->entries = g_ptr_array_new_with_free_func(free_definition);
    dictionary->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return dictionary;
}

void pmb_dictionary_free(struct pmb_dictionary *dictionary)
{
    if (!dictionary)
        return;
    g_ptr_array_unref(dictionary->entries);
    g_hash_table_unref(dictionary->index);
    g_free(dictionary);
}

static char *key_of(const char *name)
{
    return g_strdelimit(g_ascii_strdown(name, -1), ":", '.');
}

const struct pmb_event *pmb_dictionary_find(const struct pmb_dictionary *dictionary,
                                            const char *name)
{
    g_autofree char *key = key_of(name);
    return g_hash_table_lookup(dictionary->index, key);
}

const struct pmb_event *pmb_dictionary_add(struct pmb_dictionary *dictionary,
                                           const struct pmb_event *event, const char *description)
{
    const struct pmb_event *earlier = pmb_dictionary_find(dictionary, event->info.name);
    if (earlier)
        return earlier;
    struct pmb_definition *definition = g_new(struct pmb_definition, 1);
    pmb_need_memory(pmb_record_copy(&pmb_event_record, &definition->event, event));
    definition->description = g_strdup(description);
    g_ptr_array_add(dictionary->entries, definition);
    g_hash_table_insert(dictionary->index, key_of(event->info.name), &definition->event);
    return &definition->event;
}

void pmb_dictionary_each(const struct pmb_dictionary *dictionary, const char *origin,
                         pmb_name_fn *visit, void *data)
{
    for (guint i = 0; i < dictionary->entries->len; i++) {
        const struct pmb_definition *definition = dictionary->entries->pdata[i];
        visit(&(struct pmb_name){definition->event.info.name, origin, definition->description},
              data);
    }
}
