/* Splits a suite file into sections and keys. */
#include "suite/file.h"

#include "util/nearest.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *const pmb_suite_key_names[] = {"build", "run", "stat", "threshold", "gate", NULL};

struct parser {
    struct pmb_suite_file *file;
    struct pmb_section *section; /* the current one */
    guint line;
};

static void section_clear(struct pmb_section *section)
{
    g_free(section->name);
    for (size_t i = 0; i < PMB_SUITE_KEYS; i++)
        g_free(section->values[i]);
}

static void section_free(void *section)
{
    section_clear(section);
    g_free(section);
}

void pmb_suite_file_free(struct pmb_suite_file *file)
{
    section_clear(&file->settings);
    g_ptr_array_unref(file->sections);
    g_free(file);
}

const struct pmb_section *pmb_suite_file_find(const struct pmb_suite_file *file, const char *name)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const struct pmb_section *section = file->sections->pdata[i];
        if (!g_ascii_strcasecmp(section->name, name))
            return section;
    }
    return NULL;
}

/* As in a shell, a comment starts with a # that is not quoted and starts a word. */
static char *strip_comment(char *text)
{
    char quote = 0;
    for (char *c = text; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1]) {
            c++;
        } else if (*c == quote) {
            quote = 0;
        } else if (!quote && (*c == '"' || *c == '\'')) {
            quote = *c;
        } else if (!quote && *c == '#' && (c == text || g_ascii_isspace(c[-1]))) {
            *c = '\0';
            break;
        }
    }
    return g_strstrip(text);
}

static gboolean check_name(const char *name, GError **error)
{
    if (!*name)
        return pmb_fail(error, PMB_ERROR_INPUT, "the section has no name");
    for (const char *c = name; *c; c++)
        if (strchr("/,[", *c) || g_ascii_iscntrl(*c))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "a benchmark's name cannot hold '%c'; rename [%s]", *c, name);
    return TRUE;
}

static gboolean start_section(struct parser *parser, char *line, GError **error)
{
    struct pmb_suite_file *file = parser->file;
    char *end = strchr(line, ']');
    if (!end || !strchr("#;", *g_strchug(end + 1)))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "write a section's name as [NAME], on its own line");
    *end = '\0';
    const char *name = g_strstrip(line + 1);
    gboolean settings = !g_ascii_strcasecmp(name, "suite");
    const struct pmb_section *twin = settings ? &file->settings : pmb_suite_file_find(file, name);
    if (!check_name(name, error))
        return FALSE;
    if (twin && twin->name)
        return pmb_fail(error, PMB_ERROR_INPUT, "[%s] is repeated; the first is on line %u", name,
                        twin->line);
    if (!settings && file->sections->len == PMB_SUITE_BENCHMARK_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "too many benchmarks: the limit is %d",
                        PMB_SUITE_BENCHMARK_LIMIT);
    parser->section = settings ? &file->settings : g_new0(struct pmb_section, 1);
    parser->section->name = g_strdup(name);
    parser->section->line = parser->line;
    if (!settings)
        g_ptr_array_add(file->sections, parser->section);
    return TRUE;
}

static gboolean check_place(const struct parser *parser, enum pmb_suite_key key, GError **error)
{
    const struct pmb_section *section = parser->section;
    const char *name = pmb_suite_key_names[key];
    gboolean measures = key == PMB_KEY_RUN || key == PMB_KEY_STAT;
    if (section == &parser->file->settings && measures)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "'%s' does not belong in [suite]; give each benchmark a section of its own",
                        name);
    if (section != &parser->file->settings && key == PMB_KEY_BUILD)
        return pmb_fail(error, PMB_ERROR_INPUT, "'build' belongs in [suite], not in [%s]",
                        section->name);
    if (section->values[key])
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is repeated in [%s]; the first is on line %u",
                        name, section->name, section->lines[key]);
    if (measures && section->values[pmb_section_kind(section)])
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "[%s] has both 'run' and 'stat'; give each a section of its own",
                        section->name);
    return TRUE;
}

static gboolean add_key(struct parser *parser, char *line, GError **error)
{
    size_t length = strcspn(line, "=");
    if (!line[length])
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "expected [NAME] or KEY = VALUE; to go on with the line before, end that "
                        "with a backslash");
    line[length] = '\0';
    const char *value = strip_comment(line + length + 1);
    if (!g_ascii_strcasecmp(g_strstrip(line), "insn"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "'insn' measures the CPU, which no revision changes; use run or stat");
    int key = pmb_choose("key", line, pmb_suite_key_names, error);
    if (key >= 0 && !parser->section)
        pmb_fail(error, PMB_ERROR_INPUT, "'%s' comes before any section; put [%s] above it", line,
                 key == PMB_KEY_BUILD ? "suite" : "NAME");
    if (key < 0 || !parser->section || !check_place(parser, (enum pmb_suite_key)key, error))
        return FALSE;
    if (!*value)
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' has no value", pmb_suite_key_names[key]);
    parser->section->values[key] = g_strdup(value);
    parser->section->lines[key] = parser->line;
    return TRUE;
}

/* Takes a line and those that continue it. */
static char *join_lines(char **lines, guint *next)
{
    GString *text = g_string_new(NULL);
    while (lines[*next]) {
        const char *line = g_strstrip(lines[(*next)++]);
        if (*line == '#')
            continue;
        size_t length = strlen(line), slashes = 0;
        while (slashes < length && line[length - 1 - slashes] == '\\')
            slashes++;
        g_string_append_len(text, line, (gssize)(length - slashes % 2));
        if (slashes % 2 == 0)
            break;
        g_string_append_c(text, ' ');
    }
    return g_strstrip(g_string_free(text, FALSE));
}

static gboolean parse_lines(struct parser *parser, char **lines, GError **error)
{
    for (guint next = 0; lines[next];) {
        if (strchr("#;", *g_strstrip(lines[next]))) { /* or empty */
            next++;
            continue;
        }
        parser->line = next + 1;
        g_autofree char *line = join_lines(lines, &next);
        if (!(*line == '[' ? start_section(parser, line, error) : add_key(parser, line, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_sections(struct parser *parser, GError **error)
{
    const GPtrArray *sections = parser->file->sections;
    for (guint i = 0; i < sections->len; i++) {
        const struct pmb_section *section = sections->pdata[i];
        parser->line = section->line;
        if (!section->values[pmb_section_kind(section)])
            return pmb_fail(error, PMB_ERROR_INPUT, "[%s] has neither 'run' nor 'stat'",
                            section->name);
    }
    return sections->len ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "there is no benchmark; add a section such as [name] with stat = ./program");
}

static gboolean check_text(struct parser *parser, const char *text, size_t length, GError **error)
{
    const char *end;
    if (length > PMB_SUITE_FILE_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "the file is too large: the limit is 1 MiB");
    if (g_utf8_validate_len(text, length, &end))
        return TRUE;
    for (; text < end; text++)
        parser->line += *text == '\n';
    return pmb_fail(error, PMB_ERROR_INPUT, "this is not UTF-8; save the file as that");
}

struct pmb_suite_file *pmb_suite_file_parse(const char *path, const char *text, size_t length,
                                            GError **error)
{
    g_autoptr(PmbSuiteFile) file = g_new0(struct pmb_suite_file, 1);
    file->sections = g_ptr_array_new_with_free_func(section_free);
    struct parser parser = {.file = file, .line = 1};
    if (check_text(&parser, text, length, error)) {
        g_autofree char *whole = g_strndup(text, length);
        const char *start = g_str_has_prefix(whole, BYTE_ORDER_MARK) ? whole + 3 : whole;
        g_auto(GStrv) lines = g_strsplit_set(start, strchr(start, '\n') ? "\n" : "\r", -1);
        if (parse_lines(&parser, lines, error) && check_sections(&parser, error))
            return g_steal_pointer(&file);
    }
    g_prefix_error(error, "%s:%u: ", path, parser.line);
    return NULL;
}
