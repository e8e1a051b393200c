/* Reads the stored documents that `report` and `plot` draw, and `compare` judges. */
#include "cli/stored.h"

#include "result/bisection.h"
#include "result/jsonfile.h"
#include "suite/history_folder.h"
#include "util/files.h"

#include <errno.h>
#include <math.h>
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

struct reader {
    struct pmb_stored *stored;
    struct pmb_history_builder *history; /* NULL until it is clear that the files make one */
};

static const struct pmb_document_type *type_of(const json_t *document)
{
    static const struct pmb_document_type *const types[] = {&pmb_layout_type, &pmb_comparison_type,
                                                            &pmb_bisection_type, &pmb_history_type};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (pmb_json_is_document(document, types[i]))
            return types[i];
    return &pmb_result_type;
}

/* One commit's file alone is a comparison. With a second, it becomes part of a history. */
static bool begin_history(struct reader *reader, struct pmb_error *error)
{
    struct pmb_stored *stored = reader->stored;
    reader->history = pmb_history_builder_new();
    if (!stored->type)
        return true;
    if (stored->type != &pmb_comparison_type || !pmb_is_history_entry(stored->documents->pdata[0]))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "a history cannot be drawn with other files; give it alone");
    g_ptr_array_remove_index(stored->files, 0);
    return pmb_history_builder_add(reader->history, g_ptr_array_steal_index(stored->documents, 0),
                                   error);
}

static bool add_document(void *data, const json_t *document, const char *name,
                         struct pmb_error *error)
{
    struct reader *reader = data;
    struct pmb_stored *stored = reader->stored;
    const struct pmb_document_type *type = type_of(document);
    gboolean of_history = type == &pmb_comparison_type && json_object_get(document, "history");
    if (of_history && stored->type && !reader->history && !begin_history(reader, error))
        return false;
    if (reader->history && !of_history)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "not a commit of the history; give the history's folder alone");
    if (reader->history) {
        struct pmb_comparison *entry = pmb_document_from_json(document, type, error);
        return entry && pmb_history_builder_add(reader->history, entry, error);
    }
    const struct pmb_document_type *other = type == &pmb_result_type ? stored->type : type;
    gboolean comparisons = type == &pmb_comparison_type && stored->type == type;
    if (stored->type && other != &pmb_result_type && !comparisons)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "a %s cannot be drawn with the %s in %s; give it alone", type->noun,
                             stored->type->noun, (char *)stored->files->pdata[0]);
    void *read = pmb_document_from_json(document, stored->type = type, error);
    if (read) {
        g_ptr_array_add(stored->documents, read);
        g_ptr_array_add(stored->files, g_strdup(name));
    }
    return read;
}

static gboolean read_folder(struct reader *reader, const char *folder, const char *output,
                            GError **error)
{
    g_auto(GStrv) paths = pmb_history_folder_list(folder, error);
    struct pmb_error cause;
    if (!paths)
        return FALSE;
    if (!*paths)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s: %s, and holds no history; name the files in it", folder,
                        g_strerror(EISDIR));
    if (!reader->history && !begin_history(reader, &cause))
        return pmb_fail(error, cause.kind, "%s: %s", folder, cause.message);
    for (char **path = paths; *path; path++) {
        if (pmb_same_file(*path, output))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "-o would replace %s, which is an input; choose another name", *path);
        if (!pmb_stored_read(*path, add_document, reader, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_all(struct reader *reader, const struct pmb_options *options, GError **error)
{
    for (char **path = options->words; *path; path++) {
        gboolean folder = strcmp(*path, "-") != 0 && g_file_test(*path, G_FILE_TEST_IS_DIR);
        if (!(folder ? read_folder(reader, *path, options->output, error)
                     : pmb_stored_read(*path, add_document, reader, error)))
            return FALSE;
    }
    gboolean threshold = *pmb_options_typed(options, "threshold") != NULL;
    if (!reader->history)
        return !threshold || pmb_fail(error, PMB_ERROR_INPUT,
                                      "--threshold is for the folder of pmubench history");
    reader->stored->type = &pmb_history_type;
    g_ptr_array_add(reader->stored->documents,
                    pmb_history_builder_finish(reader->history,
                                               threshold ? options->job.rules.threshold : NAN));
    g_ptr_array_add(reader->stored->files, g_strdup(*options->words));
    return TRUE;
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
    struct reader reader = {stored, NULL};
    gboolean read = read_all(&reader, options, error);
    g_clear_pointer(&reader.history, pmb_history_builder_free);
    return read && (stored->type == &pmb_layout_type || stored->type == &pmb_bisection_type ||
                    pmb_filter_apply(&options->filter, (struct pmb_document **)documents->pdata,
                                     documents->len, error));
}

void pmb_stored_clear(struct pmb_stored *stored)
{
    g_clear_pointer(&stored->documents, g_ptr_array_unref);
    g_clear_pointer(&stored->files, g_ptr_array_unref);
}
