/* Reads the stored documents that `report` and `plot` draw, and `compare` judges. */
#include "cli/stored.h"

#include "result/jsonfile.h"
#include "util/files.h"

#include <string.h>

#define PARAM_LIMIT 256

/* Each parameter is a column of every line, so their number must not grow with the rows'. */
static bool check_params(const json_t *document, struct pmb_error *error)
{
    g_autoptr(json_t) names = json_object();
    const json_t *rows = json_object_get(document, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *params = json_object_get(json_array_get(rows, i), "params");
        json_object_update_missing(names, params);
        json_object_update_missing(names, json_object_get(params, "args"));
    }
    return json_object_size(names) <= PARAM_LIMIT ||
           pmb_error_set(error, PMB_ERROR_INPUT,
                         "its rows name more parameters than the limit of %d", PARAM_LIMIT);
}

gboolean pmb_stored_read(const char *path, pmb_stored_adder *add, void *data, GError **error)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct pmb_error cause;
    /* The last file's tree is left for the exit to free: a large one has millions of nodes, and
     * freeing them one by one would take a fifth of the whole command's time. */
    static json_t *json;
    json_decref(json);
    json = pmb_json_load(path, &cause);
    if (!json)
        return pmb_fail_with(error, &cause);
    size_t count = json_array_size(json);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        const json_t *document = count ? json_array_get(json, i) : json;
        if (check_params(document, &cause) && add(data, document, name, &cause))
            continue;
        if (count)
            pmb_error_prefix(&cause, "document %zu: ", i + 1);
        pmb_error_prefix(&cause, "%s: ", name);
        return pmb_fail_with(error, &cause);
    }
    return TRUE;
}

static bool add_document(void *data, const json_t *document, const char *name,
                         struct pmb_error *error)
{
    struct pmb_stored *stored = data;
    gboolean layout = pmb_json_is_document(document, &pmb_layout_type);
    gboolean comparison = pmb_json_is_document(document, &pmb_comparison_type);
    if (stored->layout || stored->comparison || (stored->results->len && (layout || comparison)))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "a %s cannot be drawn with other files; give it alone",
                             stored->layout || layout ? "layout" : "comparison");
    if (layout)
        return (stored->layout = pmb_document_from_json(document, &pmb_layout_type, error));
    if (comparison)
        return (stored->comparison = pmb_document_from_json(document, &pmb_comparison_type, error));
    struct pmb_result *result = pmb_document_from_json(document, &pmb_result_type, error);
    if (result) {
        g_ptr_array_add(stored->results, result);
        g_ptr_array_add(stored->files, g_strdup(name));
    }
    return result;
}

static gboolean add_file(struct pmb_stored *stored, const char *path, GError **error)
{
    if (pmb_same_file(stored->output, path))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "-o would replace %s, which is an input; choose another name", path);
    return pmb_stored_read(path, add_document, stored, error);
}

static gboolean parse(struct pmb_stored *stored, const struct pmb_subcommand *command,
                      const GOptionEntry *own, char **argv, GError **error)
{
    GStrv *typed = stored->filter.typed;
    const GOptionEntry filters[] = {
        {"events", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &typed[PMB_FILTER_EVENT],
         "Only these events, such as time,cycles:u,'L2*'", "LIST"},
        {"benchmark", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed[PMB_FILTER_BENCHMARK],
         "Only these benchmarks", "LIST"},
        {"variant", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed[PMB_FILTER_VARIANT],
         "Only these variants", "LIST"},
        {"phase", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed[PMB_FILTER_PHASE],
         "Only this phase: init or main", "PHASE"},
        {0},
    };
    const GOptionEntry *const entries[] = {filters, own, NULL};
    return pmb_options_parse(&stored->options, command, 0, entries, argv, error);
}

gboolean pmb_stored_open(struct pmb_stored *stored, const struct pmb_subcommand *command,
                         const GOptionEntry *own, char **argv, GError **error)
{
    stored->results = g_ptr_array_new_with_free_func(pmb_document_free);
    stored->files = g_ptr_array_new_with_free_func(g_free);
    if (!parse(stored, command, own, argv, error))
        return FALSE;
    if (g_strcmp0(stored->output, "-") == 0)
        g_clear_pointer(&stored->output, g_free);
    if (stored->output && !pmb_output_check(stored->output, error))
        return FALSE;

    const GStrv lists[] = {stored->options.operands, stored->options.after};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv path = lists[i]; path && *path; path++)
            if (!add_file(stored, *path, error))
                return FALSE;
    stored->options.report.files = (const char *const *)stored->files->pdata;
    if (stored->layout)
        return strcmp(command->name, "report") == 0 ||
               pmb_fail(error, PMB_ERROR_INPUT,
                        "a layout has no chart; draw its tables with pmubench report");
    if (stored->comparison)
        return pmb_filter_apply(&stored->filter,
                                &(struct pmb_document *){&stored->comparison->header}, 1, error);
    if (!stored->results->len)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s needs a stored result, or - for standard input; save one with "
                        "pmubench run -o FILE",
                        command->name);
    return pmb_filter_apply(&stored->filter, (struct pmb_document **)stored->results->pdata,
                            stored->results->len, error);
}

void pmb_stored_clear(struct pmb_stored *stored)
{
    pmb_options_clear(&stored->options);
    for (size_t i = 0; i < PMB_FILTER_FIELDS; i++)
        g_strfreev(stored->filter.typed[i]);
    g_free(stored->output);
    g_clear_pointer(&stored->results, g_ptr_array_unref);
    g_clear_pointer(&stored->files, g_ptr_array_unref);
    g_clear_pointer(&stored->comparison, pmb_document_free);
    g_clear_pointer(&stored->layout, pmb_document_free);
}
