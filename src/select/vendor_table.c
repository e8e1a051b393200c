/* Finds and loads the files of a vendor's event table. */
#include "select/vendor_table.h"

#include "result/jsonfile.h"
#include "select/cpu_model.h"

/* The columns of mapfile.csv. */
enum {
    ID,
    RELEASE,
    FILE_NAME,
    TYPE,
    CORE_TYPE,
    NATIVE_ID,
    ROLE
};

struct loader {
    const struct pmb_target *target;
    struct pmb_dictionary *events;
    struct pmb_dictionary *standard; /* Arm's common events, once a file has referred to one */
};

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Uncore and metric files are the bulk of a vendor's folder, and hold nothing for a core. */
static GPtrArray *list_files(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *file; dir && (file = g_dir_read_name(dir));) {
        g_autofree char *lower = g_ascii_strdown(file, -1);
        if (file[0] != '.' && g_str_has_suffix(lower, ".json") && !strstr(lower, "uncore") &&
            !strstr(lower, "metric"))
            g_ptr_array_add(paths, g_build_filename(folder, file, NULL));
    }
    g_ptr_array_sort(paths, by_text);
    return paths;
}

static gboolean refers_to_standard(const json_t *document)
{
    for (size_t i = 0; i < json_array_size(document); i++)
        if (json_object_get(json_array_get(document, i), "ArchStdEvent"))
            return TRUE;
    return FALSE;
}

/* Linux keeps them in arch/arm64, two folders above a core's own files. */
static struct pmb_dictionary *load_standard(const char *file, const struct pmb_target *target)
{
    static const char *const folders[] = {".", "..", "../.."};
    static const char *const names[] = {"common-and-microarch.json", "recommended.json"};
    struct pmb_dictionary *standard = pmb_dictionary_new();
    g_autofree char *own = g_path_get_dirname(file);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++) {
            g_autofree char *path = g_build_filename(own, folders[i], names[j], NULL);
            g_autoptr(json_t) document = pmb_json_load(path, NULL);
            pmb_vendor_table_read(standard, document, NULL, target, NULL);
        }
    return standard;
}

static gboolean load_file(struct loader *loader, const char *path, GError **error)
{
    struct pmb_error cause;
    g_autoptr(json_t) document = pmb_json_load(path, &cause);
    if (!document)
        return pmb_fail_with(error, &cause);
    if (!loader->standard && refers_to_standard(document))
        loader->standard = load_standard(path, loader->target);
    if (pmb_vendor_table_read(loader->events, document, loader->standard, loader->target, error))
        return TRUE;
    g_prefix_error(error, "'%s': ", path);
    return FALSE;
}

static gboolean load_path(struct loader *loader, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_file(loader, path, error);
    g_autoptr(GPtrArray) files = list_files(path);
    for (guint i = 0; i < files->len; i++)
        if (!load_file(loader, files->pdata[i], error))
            return FALSE;
    return TRUE;
}

/* An Arm line gives a whole MIDR, where an x86 line gives a pattern. */
static gboolean names_cpu(const char *id, const struct pmb_target *target)
{
    if (!g_str_has_prefix(id, "0x"))
        return pmb_cpu_id_matches(id, target->cpu_id);
    guint64 midr = g_ascii_strtoull(id, NULL, 16);
    g_autofree char *cpu_id = g_strdup_printf("0x%02x-0x%03x", (unsigned)(midr >> 24 & 0xff),
                                              (unsigned)(midr >> 4 & 0xfff));
    return g_str_equal(cpu_id, target->cpu_id);
}

static gboolean lists_core(char **columns, const struct pmb_target *target)
{
    guint count = g_strv_length(columns);
    if (count <= TYPE || !names_cpu(columns[ID], target))
        return FALSE;
    const char *role = g_str_equal(target->pmu, "cpu_atom")       ? "Atom"
                       : g_str_equal(target->pmu, "cpu_lowpower") ? "LowPower_Atom"
                                                                  : "Core";
    return g_str_equal(columns[TYPE], "core") || (g_str_equal(columns[TYPE], "hybridcore") &&
                                                  count > ROLE && g_str_equal(columns[ROLE], role));
}

/* The first line that fits decides, as it does for perf. */
static gboolean load_mapped(struct loader *loader, const char *folder, const char *map,
                            GError **error)
{
    g_auto(GStrv) lines = g_strsplit_set(map, "\r\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, ",", -1);
        if (lists_core(columns, loader->target)) {
            g_autofree char *path = g_build_filename(folder, columns[FILE_NAME], NULL);
            return load_path(loader, path, error);
        }
    }
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "'%s/mapfile.csv' lists no events for this CPU (%s); name a file or a model's "
                    "folder",
                    folder, loader->target->cpu_id);
}

gboolean pmb_vendor_table_load(struct pmb_dictionary *into, const char *path,
                               const struct pmb_target *target, GError **error)
{
    g_autoptr(PmbDictionary) events = pmb_dictionary_new();
    struct loader loader = {target, events, NULL};
    g_autofree char *map_path = g_build_filename(path, "mapfile.csv", NULL), *map = NULL;
    gboolean loaded = g_file_get_contents(map_path, &map, NULL, NULL)
                          ? load_mapped(&loader, path, map, error)
                          : load_path(&loader, path, error);
    pmb_dictionary_free(loader.standard);
    if (!loaded)
        return FALSE;
    if (events->entries->len == 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "'%s' holds no core events; --event-table takes Intel's perfmon JSON or "
                        "Linux's pmu-events JSON, and --set an event set",
                        path);
    for (guint i = 0; i < events->entries->len; i++) {
        const struct pmb_definition *definition = events->entries->pdata[i];
        pmb_dictionary_add(into, &definition->event, definition->description);
    }
    return TRUE;
}
