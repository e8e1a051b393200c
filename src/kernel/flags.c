/* Splits the user's flags into words, and sorts them. */
#include "kernel/flags.h"

#include "util/regex.h"

#define OPTION_FILE_DEPTH 8
#define TAKES_NEXT_WORD                                                                            \
    "^-([DILTUlouxz]|M[FQT]|X\\w+|i(nclude|macros|quote|system|dirafter)|-include|-imacros)$"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, PMB_REGEX_BYTES, 0);
}

/* Splits `text` as a shell would. A file of options, @FILE, is read here, so that its paths are
 * seen as the others are. */
static gboolean add_words(const struct pmb_compiler *compiler, GPtrArray *words, const char *what,
                          const char *text, int depth, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) split = NULL;

    if (!g_shell_parse_argv(text ? text : "", NULL, &split, &cause))
        return g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
               pmb_fail(error, PMB_ERROR_INPUT, "%s has an unfinished quote or escape: %s", what,
                        text);
    for (char **typed = split; *typed; typed++) {
        /* The compiler itself is today's, even if it lies in the work tree. */
        gboolean program = words != compiler->link_flags && !words->len && strchr(*typed, '/');
        g_autofree char *word = program && compiler->revision
                                    ? pmb_revision_locate(NULL, *typed)
                                    : pmb_revision_redirect(compiler->revision, *typed);
        g_autofree char *more = NULL;
        g_autofree char *file = word[0] == '@' && depth < OPTION_FILE_DEPTH
                                    ? pmb_revision_locate(compiler->revision, word + 1)
                                    : NULL;
        if (!file || !g_file_get_contents(file, &more, NULL, NULL)) {
            g_ptr_array_add(words, g_steal_pointer(&word));
            continue;
        }
        if (compiler->kernel)
            g_ptr_array_add(compiler->kernel->inputs, g_steal_pointer(&file));
        if (!add_words(compiler, words, *typed, g_strdelimit(more, "\r", ' '), depth + 1, error))
            return FALSE;
    }
    return TRUE;
}

static void add_folder(const struct pmb_compiler *compiler, GPtrArray *folders, const char *path)
{
    g_ptr_array_add(folders, pmb_revision_locate(compiler->revision, path));
}

/* The values of -I, -L or -rpath, also where they are passed on to the assembler or the linker. */
static GPtrArray *list_values(char *const *words, guint count, const char *option)
{
    static const char *const spellings[][2] = {{"--library-path=", "-L"},
                                               {"--library-path", "-L"},
                                               {"-rpath-link", "-link"},
                                               {"--rpath", "-rpath"},
                                               {"-rpath=", "-rpath"}};
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    gboolean next = FALSE;
    for (guint i = 0; i < count; i++) {
        g_autoptr(GString) word = g_string_new(words[i]);
        for (size_t s = 0; s < G_N_ELEMENTS(spellings); s++)
            g_string_replace(word, spellings[s][0], spellings[s][1], 0);
        g_auto(GStrv) parts = g_strsplit(word->str, ",", matches("^-W[al],", word->str) ? -1 : 1);
        for (char **part = parts; *part && !g_str_has_prefix(*part, "-X"); part++) {
            gboolean named = g_str_has_prefix(*part, option);
            if (next || (named && !g_str_equal(*part, option)))
                g_ptr_array_add(values, g_strdup(*part + (next ? 0 : strlen(option))));
            next = g_str_equal(*part, option);
        }
    }
    return values;
}

static void add_search_path(const struct pmb_compiler *compiler, GPtrArray *folders,
                            const char *text)
{
    g_auto(GStrv) paths = g_strsplit(text, ":", -1);
    for (char **path = paths; *path; path++)
        add_folder(compiler, folders, *path);
}

static void find_folders(const struct pmb_compiler *compiler, const char *option,
                         void (*add)(const struct pmb_compiler *, GPtrArray *, const char *),
                         GPtrArray *folders)
{
    const GPtrArray *words = compiler->link_flags;
    g_autoptr(GPtrArray) values = list_values((char **)words->pdata, words->len, option);
    for (guint i = 0; i < values->len; i++)
        add(compiler, folders, values->pdata[i]);
}

static void sort_flags(struct pmb_compiler *compiler)
{
    find_folders(compiler, "-I", add_folder, compiler->include_folders);
    find_folders(compiler, "-L", add_folder, compiler->library_folders);
    find_folders(compiler, "-rpath", add_search_path, compiler->run_folders);
    for (guint i = 0; i < compiler->link_flags->len; i++) {
        char *word = compiler->link_flags->pdata[i];
        gboolean operand =
            word[0] != '-' && !(i && matches(TAKES_NEXT_WORD, compiler->link_flags->pdata[i - 1]));
        if (operand && (matches("\\.[csS]$", word) || pmb_is_cxx(word))) {
            compiler->links_cxx |= pmb_is_cxx(word);
            g_array_append_val(compiler->sources, i);
        } else if (operand && matches("\\.so(\\.[0-9]+)*$", word)) {
            g_autofree char *folder = g_path_get_dirname(word);
            add_folder(compiler, compiler->library_folders, folder);
        } else if (!matches(operand ? "\\.[ao]$" : "^-([lL].|Wl,)", word)) {
            g_ptr_array_add(compiler->compile_flags, g_strdup(word));
        }
    }

    const char *variable = g_getenv("LIBRARY_PATH");
    g_autofree char *path = pmb_revision_redirect(compiler->revision, variable ? variable : "");
    compiler->typed_folders = compiler->library_folders->len;
    add_search_path(compiler, compiler->library_folders, path);
}

gboolean pmb_compiler_read_flags(struct pmb_compiler *compiler, const char *cflags, GError **error)
{
    compiler->command = g_ptr_array_new_with_free_func(g_free);
    compiler->cxx_command = g_ptr_array_new_with_free_func(g_free);
    compiler->compile_flags = g_ptr_array_new_with_free_func(g_free);
    compiler->link_flags = g_ptr_array_new_with_free_func(g_free);
    compiler->include_folders = g_ptr_array_new_with_free_func(g_free);
    compiler->library_folders = g_ptr_array_new_with_free_func(g_free);
    compiler->run_folders = g_ptr_array_new_with_free_func(g_free);
    compiler->sources = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!add_words(compiler, compiler->command, "$CC", g_getenv("CC"), 0, error) ||
        !add_words(compiler, compiler->cxx_command, "$CXX", g_getenv("CXX"), 0, error) ||
        !add_words(compiler, compiler->link_flags, "--cflags or --libs", cflags, 0, error))
        return FALSE;
    if (!compiler->command->len)
        g_ptr_array_add(compiler->command, g_strdup("cc"));
    sort_flags(compiler);
    return TRUE;
}

/* Its options -I and -L. */
static void append_folders(GString *text, const char *flags)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    g_shell_parse_argv(flags, &count, &words, NULL);
    for (const char *const *option = (const char *[]){"-I", "-L", NULL}; *option; option++) {
        g_autoptr(GPtrArray) values = list_values(words, (guint)count, *option);
        for (guint i = 0; i < values->len; i++) {
            g_autofree char *quoted = g_shell_quote(values->pdata[i]);
            g_string_append_printf(text, "%s%s ", *option, quoted);
        }
    }
}

void pmb_flags_append(GString *text, GStrv flags)
{
    for (char **flag = flags; flag && *flag; flag++)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", *flag);
}

/* The first folder and the last of other options win, and a side's own must. In a group, a side's
 * libraries may need the common ones, and the other way round. */
char *pmb_flags_join(GStrv cflags, GStrv side, GStrv libs)
{
    GString *text = g_string_new(NULL);
    for (char **flags = side; (cflags || libs) && flags && *flags; flags++)
        append_folders(text, *flags);
    pmb_flags_append(text, cflags);
    pmb_flags_append(text, side);
    pmb_flags_append(text, libs);
    if (libs && !strstr(text->str, "-group"))
        g_string_append(g_string_prepend(text, "-Wl,--start-group "), " -Wl,--end-group");
    return g_string_free(text, FALSE);
}
