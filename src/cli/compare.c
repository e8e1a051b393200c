/* pmubench compare: verdicts on stored results. */
#include "cli/stored.h"
#include "cli/subjects.h"
#include "compare/stored.h"

#include <sys/stat.h>

/* The runs of one side. */
typedef struct {
    GPtrArray *results;
    GHashTable *files; /* device and inode, so that no run counts twice */
    const char *first_word;
    guint words; /* of the command line */
} Side;

static Side side_new(void)
{
    return (Side){.results = g_ptr_array_new_with_free_func(pmb_document_free),
                  .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void side_clear(Side *side)
{
    g_ptr_array_unref(side->results);
    g_hash_table_unref(side->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static char *file_identity(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strconcat("path:", path, NULL);
    return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static gboolean holds_file(const Side *side, const char *path)
{
    g_autofree char *identity = file_identity(path);
    return g_hash_table_contains(side->files, identity);
}

static bool add_result(void *results, const json_t *document, G_GNUC_UNUSED const char *name,
                       struct pmb_error *error)
{
    struct pmb_result *result = pmb_document_from_json(document, &pmb_result_type, error);
    if (result)
        g_ptr_array_add(results, result);
    return result;
}

/* In a folder, a comparison that an earlier -o left among the results is passed over. */
static bool add_from_folder(void *results, const json_t *document, const char *name,
                            struct pmb_error *error)
{
    return pmb_json_is_document(document, &pmb_comparison_type) ||
           add_result(results, document, name, error);
}

static gboolean load_file(Side *side, const char *path, pmb_stored_adder *add, GError **error)
{
    guint before = side->results->len;
    if (!holds_file(side, path) && !pmb_stored_read(path, add, side->results, error))
        return FALSE;
    if (side->results->len > before)
        g_hash_table_add(side->files, file_identity(path));
    return TRUE;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static gboolean load_folder(Side *side, const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return FALSE;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
        const char *extension = strrchr(name, '.');
        if (name[0] != '.' && extension && !g_ascii_strcasecmp(extension, ".json"))
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    }
    g_ptr_array_sort(files, by_text);
    for (guint i = 0; i < files->len; i++)
        if (!load_file(side, files->pdata[i], add_from_folder, error))
            return FALSE;
    return (files->len && side->results->len) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "%s: the folder holds no result; save some there with -o NAME.json", path);
}

static gboolean load(Side *side, const char *path, GError **error)
{
    if (!side->words++)
        side->first_word = path;
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? load_folder(side, path, error)
                                                 : load_file(side, path, add_result, error);
}

/* The words are OLD NEW, or OLD... vs NEW... */
static gboolean load_sides(char **words, Side *old, Side *new, GError **error)
{
    guint count = g_strv_length(words), old_count = 0;
    while (old_count < count && g_ascii_strcasecmp(words[old_count], "vs") != 0)
        old_count++;
    guint first_new = old_count + 1;
    if (old_count == count && count == 2)
        old_count = first_new = 1;
    if (old_count == 0 || first_new >= count)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "compare takes two results or folders, OLD NEW, or several a side with "
                        "'vs' between them: OLD... vs NEW...");
    for (guint i = 0; i < count; i++)
        if ((i < old_count && !load(old, words[i], error)) ||
            (i >= first_new && !load(new, words[i], error)))
            return FALSE;
    return TRUE;
}

static void label_side(struct pmb_comparison *comparison, enum pmb_side which, const Side *side)
{
    g_autofree char *more = g_strdup_printf("%s and %u more", side->first_word, side->words - 1);
    pmb_compare_label(comparison, which, side->words > 1 ? more : side->first_word);
}

static int run(const struct pmb_options *options, GError **error)
{
    const char *output = options->saved_json;
    g_auto(Side) old = side_new();
    g_auto(Side) new = side_new();
    g_autoptr(GHashTable) before = NULL, after = NULL;
    if (!load_sides(options->words, &old, &new, error) ||
        !(before = pmb_subjects_new(old.results, pmb_side_names[PMB_OLD], error)) ||
        !(after = pmb_subjects_new(new.results, pmb_side_names[PMB_NEW], error)))
        return PMB_ERROR_INPUT;
    if (output && (holds_file(&old, output) || holds_file(&new, output)))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "-o %s would replace a result that is being compared; name another file",
                        output);
    struct pmb_comparison *comparison =
        pmb_compare_stored(old.results, new.results, &options->job.rules, error);
    if (comparison) {
        pmb_subjects_note(before, after, comparison);
        label_side(comparison, PMB_OLD, &old);
        label_side(comparison, PMB_NEW, &new);
    }
    return pmb_cli_finish(comparison, options, error);
}

const struct pmb_subcommand pmb_subcommand_compare = {
    .name = "compare",
    .arguments = "OLD NEW | OLD... vs NEW...",
    .summary = "Judge stored results: files, or folders of runs",
    .examples = "  pmubench compare old.json new.json\n"
                "  pmubench compare old.json new.json --gate instructions:u,page-faults --strict\n"
                "  pmubench compare baseline/ branch/ --threshold 2% --format markdown\n"
                "  pmubench compare old-*.json vs new-*.json\n",
    .scope = PMB_FOR_COMPARE,
    .run = run,
};
