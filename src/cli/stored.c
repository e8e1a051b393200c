/* Reads the stored documents that `report` and `plot` draw, and `compare` judges. */
#include "cli/stored.h"

#include "result/jsonfile.h"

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
    const struct pmb_document_type *type = &pmb_result_type;
    if (pmb_json_is_document(document, &pmb_layout_type))
        type = &pmb_layout_type;
    else if (pmb_json_is_document(document, &pmb_comparison_type))
        type = &pmb_comparison_type;
    const struct pmb_document_type *other = type == &pmb_result_type ? stored->type : type;
    if (stored->type && other != &pmb_result_type)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "a %s cannot be drawn with other files; give it alone", other->noun);
    void *read = pmb_document_from_json(document, stored->type = type, error);
    if (read) {
        g_ptr_array_add(stored->documents, read);
        g_ptr_array_add(stored->files, g_strdup(name));
    }
    return read;
}

gboolean pmb_stored_open(struct pmb_stored *stored, const struct pmb_options *options,
                         GError **error)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func(pmb_document_free);
    *stored = (struct pmb_stored){NULL, documents, g_ptr_array_new_with_free_func(g_free)};
    if (!*options->words)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s needs a stored result, or - for standard input; save one with "
                        "pmubench run -o FILE",
                        *options->argv);
    for (char **path = options->words; *path; path++)
        if (!pmb_stored_read(*path, add_document, stored, error))
            return FALSE;
    return stored->type == &pmb_layout_type ||
           pmb_filter_apply(&options->filter, (struct pmb_document **)documents->pdata,
                            documents->len, error);
}

void pmb_stored_clear(struct pmb_stored *stored)
{
    g_clear_pointer(&stored->documents, g_ptr_array_unref);
    g_clear_pointer(&stored->files, g_ptr_array_unref);
}
