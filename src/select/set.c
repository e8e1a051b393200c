/* Reads and checks event sets. */
#include "select/set.h"

#include "event/resolve.h"
#include "result/jsonfile.h"
#include "util/files.h"
#include "util/nearest.h"

static const struct pmb_field case_fields[] = {
    PMB_FIELD(struct pmb_set_case, cpus, TEXTS),
    PMB_FIELD(struct pmb_set_case, event, TEXT),
    PMB_FIELD(struct pmb_set_case, config, HEX),
    PMB_FIELD(struct pmb_set_case, config1, HEX),
    PMB_FIELD(struct pmb_set_case, formula, TEXT),
    PMB_FIELD(struct pmb_set_case, approximate, BOOLEAN),
    PMB_FIELD(struct pmb_set_case, overcounts, BOOLEAN),
    PMB_FIELD(struct pmb_set_case, errata, TEXTS),
    PMB_FIELD(struct pmb_set_case, note, TEXT),
    {0},
};
static const struct pmb_record case_record = {sizeof(struct pmb_set_case), case_fields};

static const struct pmb_field row_fields[] = {
    PMB_FIELD(struct pmb_set_row, name, TEXT),
    PMB_FIELD(struct pmb_set_row, summary, TEXT),
    PMB_FIELD(struct pmb_set_row, unit, TEXT),
    PMB_FIELD(struct pmb_set_row, better, ENUM, .names = pmb_better_names),
    PMB_FIELD(struct pmb_set_row, known, ENUM,
              .names = (const char *const[]){"nothing", "instructions", "loads", "stores",
                                             "branches", NULL}),
    PMB_FIELD(struct pmb_set_row, optional, BOOLEAN),
    PMB_FIELD(struct pmb_set_row, on, RECORDS, .record = &case_record),
    PMB_FIELD(struct pmb_set_row, otherwise, RECORD, .flags = PMB_INLINE, .record = &case_record),
    {0},
};
static const struct pmb_record row_record = {sizeof(struct pmb_set_row), row_fields};

static const struct pmb_field set_fields[] = {
    PMB_FIELD(struct pmb_set, name, TEXT),
    PMB_FIELD(struct pmb_set, summary, TEXT),
    PMB_FIELD(struct pmb_set, events, RECORDS, .record = &row_record),
    PMB_FIELD(struct pmb_set, metrics, RECORDS, .record = &row_record),
    {0},
};
static const struct pmb_record set_record = {sizeof(struct pmb_set), set_fields};

void pmb_set_free(struct pmb_set *set)
{
    if (set)
        pmb_record_clear(&set_record, set);
    g_free(set);
}

/* A copy in which each event that is a string has become {"event": string}. */
static json_t *spell_out(const json_t *document)
{
    json_t *copy = json_copy((json_t *)document);
    json_t *events = json_copy(json_object_get(copy, "events")), *entry;
    size_t i;
    json_array_foreach(events, i, entry)
        if (json_is_string(entry))
            json_array_set_new(events, i, json_pack("{sO}", "event", entry));
    if (events)
        json_object_set_new(copy, "events", events);
    return copy;
}

static gboolean is_defined(const struct pmb_set_case *chosen)
{
    return chosen->event || chosen->config || chosen->formula;
}

static gboolean check_case(const struct pmb_set_case *chosen, gboolean metric,
                           const struct pmb_models *models, GError **error)
{
    if (metric ? !chosen->formula : !chosen->event && !chosen->config)
        return pmb_fail(error, PMB_ERROR_INPUT, "it needs %s",
                        metric ? "a \"formula\"" : "an \"event\" or a \"config\"");
    if (chosen->config && chosen->cpus.count == 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "a \"config\" needs \"cpus\", as it counts something else on others");
    for (size_t i = 0; i < chosen->cpus.count; i++)
        if (!pmb_models_check_name(models, chosen->cpus.items[i], error))
            return FALSE;
    return TRUE;
}

static gboolean check_row(const struct pmb_set_row *row, gboolean metric,
                          const struct pmb_models *models, GError **error)
{
    gboolean needs_name = metric || row->on.count || row->otherwise.config;
    if (row->name ? !*row->name || strlen(row->name) >= PMB_NAME_LIMIT : needs_name)
        return pmb_fail(error, PMB_ERROR_INPUT, "it needs a \"name\" of 1 to %d characters",
                        PMB_NAME_LIMIT - 1);
    for (size_t i = 0; i < row->on.count; i++)
        if (!check_case(&row->on.items[i], metric, models, error))
            return FALSE;
    return (row->on.count && !is_defined(&row->otherwise)) ||
           check_case(&row->otherwise, metric, models, error);
}

static gboolean check_rows(const struct pmb_set_row *rows, size_t count, gboolean metrics,
                           const struct pmb_models *models, GError **error)
{
    const char *key = metrics ? "metrics" : "events";
    if (count > PMB_EVENT_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "too many %s: the limit is 4,096", key);
    for (size_t i = 0; i < count; i++)
        if (!check_row(&rows[i], metrics, models, error)) {
            g_prefix_error(error, "%s[%zu]: ", key, i);
            return FALSE;
        }
    return TRUE;
}

static struct pmb_set *from_json(const json_t *document, const struct pmb_models *models,
                                 GError **error)
{
    g_autoptr(PmbSet) set = g_new0(PmbSet, 1);
    g_autoptr(json_t) plain = spell_out(document);
    struct pmb_error cause;
    if (!json_object_get(document, "format"))
        pmb_fail(error, PMB_ERROR_INPUT,
                 "it is not an event set, which has \"format\": \"" PMB_SET_FORMAT
                 "\" and \"version\": 1; a vendor's file goes with --event-table");
    else if (!pmb_json_check_format(document, PMB_SET_FORMAT, PMB_SET_VERSION, &cause) ||
             !pmb_record_from_json(&set_record, set, plain, &cause))
        pmb_fail_with(error, &cause);
    else if (set->events.count + set->metrics.count == 0)
        pmb_fail(error, PMB_ERROR_INPUT, "it has no \"events\" and no \"metrics\"");
    else if (check_rows(set->events.items, set->events.count, FALSE, models, error) &&
             check_rows(set->metrics.items, set->metrics.count, TRUE, models, error))
        return g_steal_pointer(&set);
    return NULL;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv pmb_set_names(void)
{
    g_autofree char *folder = pmb_data_path("events");
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file; dir && (file = g_dir_read_name(dir));)
        if (file[0] != '.' && g_str_has_suffix(file, ".json"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".json")));
    g_ptr_array_sort(names, by_text);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

/* A built-in name wins over a file of that name, which ./NAME reaches. */
static char *find_file(const char *what, GError **error)
{
    g_auto(GStrv) names = pmb_set_names();
    int index = pmb_choose("set", what, (const char *const *)names, NULL);
    if (index >= 0) {
        g_autofree char *file = g_strdup_printf("events/%s.json", names[index]);
        return pmb_data_path(file);
    }
    if (strpbrk(what, "/.") || g_file_test(what, G_FILE_TEST_IS_REGULAR))
        return g_strdup(what);
    pmb_choose("set", what, (const char *const *)names, error);
    return NULL;
}

struct pmb_set *pmb_set_load(const char *what, const struct pmb_models *models, GError **error)
{
    g_autofree char *path = find_file(what, error);
    if (!path)
        return NULL;
    struct pmb_error cause;
    g_autoptr(json_t) document = pmb_json_load(path, &cause);
    if (!document) {
        pmb_fail_with(error, &cause);
        return NULL;
    }
    struct pmb_set *set = from_json(document, models, error);
    if (!set)
        g_prefix_error(error, "set '%s': ", path);
    else if (!set->name)
        pmb_need_memory(pmb_record_set_text(&set->name, what));
    return set;
}

static gboolean covers(const struct pmb_set_case *chosen, const struct pmb_model *model)
{
    for (size_t i = 0; model && i < chosen->cpus.count; i++)
        if (pmb_model_is(model, chosen->cpus.items[i]))
            return TRUE;
    return chosen->cpus.count == 0;
}

const struct pmb_set_case *pmb_set_row_case(const struct pmb_set_row *row,
                                            const struct pmb_model *model)
{
    for (size_t i = 0; i < row->on.count; i++)
        if (covers(&row->on.items[i], model))
            return &row->on.items[i];
    return is_defined(&row->otherwise) && covers(&row->otherwise, model) ? &row->otherwise : NULL;
}

char *pmb_set_case_note(const struct pmb_set_case *chosen, gboolean errata_only)
{
    GString *note = g_string_new(errata_only ? NULL : chosen->note);
    for (size_t i = 0; i < chosen->errata.count; i++)
        g_string_append_printf(note, "%s%s",
                               i           ? ", "
                               : note->len ? "; errata "
                                           : "errata ",
                               chosen->errata.items[i]);
    return g_string_free(note, note->len == 0);
}
