/* What stored runs measured, by the command lines that they record. */
#include "cli/subjects.h"

#include "cli/options.h"

/* Checkouts differ in their absolute paths, and hold the same programs. */
static char *plain_path(const char *path)
{
    if (g_path_is_absolute(path))
        return g_path_get_basename(path);
    return g_strdup(g_str_has_prefix(path, "./") ? path + 2 : path);
}

/* The options that change the work, or what its figures are divided by. */
static char *with_options(const char *subject, const struct pmb_options *options)
{
    static const char *const names[] = {"cflags",  "include", "libs",   "input",    "per",
                                        "prepare", "shell",   "stdout", "huge-text"};
    GString *text = g_string_new(subject);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        for (char **value = pmb_options_typed(options, names[i]); *value; value++)
            g_string_append_printf(text, " --%s%s%s", names[i], **value ? " " : "", *value);
    return g_string_free(text, FALSE);
}

static char *describe_program(const struct pmb_options *options, const char *input)
{
    g_autofree char *program = plain_path(*options->words);
    g_autoptr(GString) command = g_string_new(program);
    for (char **word = options->words + 1; *word; word++)
        g_string_append_printf(command, " %s", *word + (g_str_has_prefix(*word, "./") ? 2 : 0));
    if (input && !*pmb_options_typed(options, "input"))
        g_string_append_printf(command, " < %s", input);
    return with_options(command->str, options);
}

static char *describe_kernel(const struct pmb_kernel_spec *spec, const struct pmb_options *options)
{
    if (spec->operand && !strpbrk(spec->operand, "./"))
        return g_strdelimit(g_ascii_strdown(spec->operand, (gssize)strcspn(spec->operand, "@")),
                            "-", '_');
    g_autofree char *source =
        spec->operand ? plain_path(spec->operand) : g_strdup(spec->body ? spec->body : spec->call);
    return with_options(source, options);
}

/* In the order of their first rows. */
static GPtrArray *list_benchmarks(const struct pmb_result *result)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < result->rows.count; i++)
        if (g_hash_table_add(seen, (void *)result->rows.items[i].key.benchmark))
            g_ptr_array_add(names, (void *)result->rows.items[i].key.benchmark);
    return names;
}

/* One for each of the benchmarks, or none if that cannot be told, as after filtering. */
static GPtrArray *list_subjects(const struct pmb_result *result, const GPtrArray *names)
{
    guint count = names->len;
    GPtrArray *subjects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const pmb_texts *words = &result->header.tool.command;
    for (size_t i = 0; i < words->count; i++)
        g_strv_builder_add(builder, words->items[i] ? words->items[i] : "");
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(PmbOptions) options = {0};
    gboolean program = words->count > 1 && g_str_equal(argv[1], "stat");
    if (result->header.suite.count) {
        for (guint i = 0; i < count; i++) {
            const struct pmb_suite_entry *entry =
                pmb_document_suite_entry(&result->header, names->pdata[i]);
            g_ptr_array_add(subjects, g_strdup(entry && entry->command ? entry->command : ""));
        }
    } else if (words->count == 1) { /* a program that measured itself */
        while (subjects->len < count)
            g_ptr_array_add(subjects, g_strdup(*argv));
    } else if (words->count &&
               pmb_options_split(&options, program ? PMB_FOR_STAT : PMB_FOR_RUN, argv + 1, NULL) &&
               !options.help) {
        const GArray *specs = options.job.kernels.specs;
        for (guint i = 0; i < count && (program ? *options.words != NULL : specs->len == count);
             i++)
            g_ptr_array_add(
                subjects,
                program
                    ? describe_program(&options, result->input)
                    : describe_kernel(&g_array_index(specs, struct pmb_kernel_spec, i), &options));
    }
    return subjects;
}

GHashTable *pmb_subjects_new(const GPtrArray *runs, const char *side, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint run = 0; run < runs->len; run++) {
        g_autoptr(GPtrArray) names = list_benchmarks(runs->pdata[run]);
        g_autoptr(GPtrArray) subjects = list_subjects(runs->pdata[run], names);
        for (guint i = 0; i < subjects->len; i++) {
            g_autofree char *name = g_utf8_normalize(names->pdata[i], -1, G_NORMALIZE_NFC);
            g_autofree char *subject = g_utf8_normalize(subjects->pdata[i], -1, G_NORMALIZE_NFC);
            const char *before = g_hash_table_lookup(known, name);
            if (before && !g_str_equal(before, subject)) {
                pmb_fail(error, PMB_ERROR_INPUT,
                         "the %s side has runs of both '%s' and '%s' as the benchmark %s; "
                         "measure each with a --name of its own, or compare them apart",
                         side, before, subject, name);
                return NULL;
            }
            g_hash_table_insert(known, g_steal_pointer(&name), g_steal_pointer(&subject));
        }
    }
    return g_steal_pointer(&known);
}

void pmb_subjects_note(GHashTable *old, GHashTable *new, struct pmb_comparison *comparison)
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const char *benchmark = comparison->rows.items[i].key.benchmark;
        g_autofree char *name = g_utf8_normalize(benchmark, -1, G_NORMALIZE_NFC);
        const char *before = g_hash_table_lookup(old, name),
                   *after = g_hash_table_lookup(new, name);
        if (before && after && !g_str_equal(before, after)) {
            pmb_say(&comparison->header.notes, "subjects-differ", benchmark,
                    "the sides measured different things as %s: old has '%s'; new has '%s'",
                    benchmark, before, after);
            return;
        }
    }
}
