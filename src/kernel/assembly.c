/* Tells Intel syntax from AT&T, and respells what NASM writes differently. */
#include "kernel/assembly.h"

#include "util/regex.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OUTSIDE_COMMENTS "(?:/\\*(?s:.*?)(?:\\*/|\\z)|//.*|'.'|#.*|\"[^\"\\n]*\")(*SKIP)(*FAIL)|"
#define FLAGS (PMB_REGEX_BYTES | G_REGEX_CASELESS | G_REGEX_MULTILINE)
#define INCLUDE_LIMIT 1000 /* files; the assembler is left to read any more */

#if defined(__x86_64__)

#define REGISTER                                                                                   \
    "(?:[re]?(?:[a-d]x|[sd]i|[sb]p|ip)|[a-d][lh]|(?:[sd]i|[sb]p)l|r(?:[89]|[12]\\d|3[01])[dwb]?|"  \
    "[txyz]?mm\\d+|k[0-7]|st|[c-gs]s)\\b"
#define SIZE "(?<![\\w.$\\\\])(?:byte|tbyte|[dfqotyz]?word|[xyz]?mmword)\\b"
#define BLANK "[ \\t]*+"
#define IMMEDIATE "[ \\t]++[-+~]?[\\d'][^,;\\n#[]*+(?!\\[)"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, FLAGS, 0);
}

static void replace(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, NULL);
    char *replaced = g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL);
    if (replaced) {
        g_free(*text);
        *text = replaced;
    }
}

/* Intel syntax writes registers without a percent sign. Only the text before the first directive
 * is in doubt. */
static gboolean is_undeclared_intel(const char *text)
{
    g_autofree char *start = g_strdup(text);
    replace(&start, OUTSIDE_COMMENTS "\\.(?:intel|att)_syntax(?s:.*)", "");
    return !matches(OUTSIDE_COMMENTS "%" REGISTER "|%\\w*\\\\", start) &&
           matches(OUTSIDE_COMMENTS "\\[|" SIZE BLANK "ptr\\b|(?<![\\w.$])(?:" REGISTER
                                    "|(?:stos|lods|scas)d\\b|push[ \\t]+(?:-?\\d|" SIZE "))",
                   start);
}

/* To the assembler a size word is a number, unless `ptr` follows: it takes `dword [rdi]` for
 * `[rdi + 4]` and `byte -1` for 0, and says nothing. */
static void respell_sizes(char **text)
{
    static const char *const rules[][2] = {
        {OUTSIDE_COMMENTS "\\bstrict[ \\t]+(?=" SIZE ")", ""},
        /* An immediate's size is the memory operand's, if that has none, and otherwise a hint. */
        {OUTSIDE_COMMENTS "(?:" SIZE "|\\bptr\\b)[^,;\\n]*(*SKIP)(*FAIL)|"
                          "(\\[[^]\\n]*\\]" BLANK "," BLANK ")(" SIZE ")(?=" IMMEDIATE ")",
         " \\2 \\1"},
        {OUTSIDE_COMMENTS "\\bpush[ \\t]+word(?=" IMMEDIATE ")", "pushw"},
        {OUTSIDE_COMMENTS SIZE "(?=" IMMEDIATE ")", ""},
        {OUTSIDE_COMMENTS "(" SIZE ")(?=" BLANK "(?!ptr\\b|bcst\\b)"
                          "(?:[[\\\\]|[c-gs]s:|[-\\w.(][^,;\\n#[]*+\\[))",
         "\\1 ptr "},
        {OUTSIDE_COMMENTS "\\btword(?=" BLANK "ptr\\b)", "tbyte"},
        {OUTSIDE_COMMENTS "\\boword(?=" BLANK "ptr\\b)", "xmmword"},
        {OUTSIDE_COMMENTS "\\b([yz])word(?=" BLANK "ptr\\b)", "\\1mmword"},
        /* clang knows them in one case only. */
        {OUTSIDE_COMMENTS "(" SIZE ")(?=" BLANK "ptr\\b)", "\\L\\1\\E"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        replace(text, rules[i][0], rules[i][1]);

    /* A size may also reach its operand as a macro's argument. */
    if (matches(OUTSIDE_COMMENTS SIZE BLANK "(?:[,;#]|$)", *text)) {
        replace(text, OUTSIDE_COMMENTS "([\\w,][ \\t]+\\\\\\w+)(?=[ \\t]+\\[)", "\\1 ptr");
        replace(text, OUTSIDE_COMMENTS "\\b([yz])word(?=" BLANK "(?:[,;#]|$))", "\\1mmword");
    }
}

/* Returns whether the text needs a directive before it. */
static gboolean respell(char **text)
{
    gboolean undeclared = is_undeclared_intel(*text);
    if (undeclared || matches(OUTSIDE_COMMENTS "\\.intel_syntax", *text)) {
        /* Without `noprefix`, GNU as takes bare registers for symbols. */
        replace(text, OUTSIDE_COMMENTS "\\.intel_syntax\\b(?![ \\t]+\\w)", "\\0 noprefix");
        respell_sizes(text);
    }
    return undeclared;
}

#else

static gboolean respell(char **text G_GNUC_UNUSED)
{
    return FALSE;
}

#endif

/* Makes the assembler count lines from there, and call the file `name`. */
static void append_line_marker(GString *source, unsigned long line, const char *name)
{
    g_autofree char *escaped = g_strescape(name, NULL);
    g_string_append_printf(source, "# %lu \"%s\"\n", line, escaped);
}

static char *plain_lines(const char *text)
{
    GString *plain = g_string_new(NULL);
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            g_string_append_c(plain, *text == '\r' ? '\n' : *text);
    return g_string_free(plain, FALSE);
}

/* Returns whether it had to change anything. */
static gboolean append_mended(GString *source, const char *text, const char *name)
{
    g_autofree char *mended = plain_lines(text);
    gboolean undeclared = respell(&mended);
    if (undeclared)
        g_string_append(source, "    .intel_syntax noprefix\n");
    append_line_marker(source, 1, name);
    g_string_append_printf(source, "%s\n", mended);
    return undeclared || !g_str_equal(mended, text);
}

void pmb_assembly_append(GString *source, const char *text, const char *name)
{
    append_mended(source, text, name);
}

char *pmb_assembly_normalize(const char *text, const char *path)
{
    GString *source = g_string_new(NULL);
    return g_string_free(source, !append_mended(source, text, path));
}

struct inlining {
    const GPtrArray *folders;
    GPtrArray *found;
    GPtrArray *open; /* the files that are being included, which may include themselves */
    GRegex *marker_or_include;
    GString *out;
    unsigned files;
};

/* The text of the file that the assembler would find, whose path is then the last of `found`. */
static char *read_included(struct inlining *inlining, const char *name)
{
    for (guint i = 0; i < inlining->folders->len && inlining->files < INCLUDE_LIMIT; i++) {
        g_autofree char *path = g_path_is_absolute(name)
                                    ? g_strdup(name)
                                    : g_build_filename(inlining->folders->pdata[i], name, NULL);
        char *text;
        if (g_ptr_array_find_with_equal_func(inlining->open, path, g_str_equal, NULL))
            break;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(path, &text, NULL, NULL)) {
            g_ptr_array_add(inlining->found, g_steal_pointer(&path));
            inlining->files++;
            return text;
        }
    }
    return NULL;
}

static void append_inlined(struct inlining *inlining, const char *typed, const char *name)
{
    g_autofree char *text = plain_lines(typed), *file = g_strdup(name);
    g_autoptr(GMatchInfo) match = NULL;
    unsigned long line = 1;
    int done = 0, counted = 0;

    for (g_regex_match(inlining->marker_or_include, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        g_autofree char *quoted = g_match_info_fetch(match, 2), *named = g_strcompress(quoted);
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (; counted < start; counted++)
            line += text[counted] == '\n';
        if (*number) {
            line = strtoul(number, NULL, 10) - 1;
            g_free(file);
            file = g_steal_pointer(&named);
            continue;
        }
        g_autofree char *included = read_included(inlining, named);
        if (!included)
            continue;
        char *path = inlining->found->pdata[inlining->found->len - 1];
        g_string_append_len(inlining->out, text + done, start - done);
        g_string_append_c(inlining->out, '\n');
        append_line_marker(inlining->out, 1, path);
        g_ptr_array_add(inlining->open, path);
        append_inlined(inlining, included, path);
        g_ptr_array_remove(inlining->open, path);
        g_string_append_c(inlining->out, '\n');
        append_line_marker(inlining->out, line, file);
        done = end;
    }
    /* A text that is left whole keeps its line ends, so that it is seen to need mending. */
    g_string_append(inlining->out, done ? text + done : typed);
}

char *pmb_assembly_inline(const char *text, const char *name, const GPtrArray *folders,
                          GPtrArray *found)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GRegex) marker_or_include =
        g_regex_new("(?!^# \\d+ \")" OUTSIDE_COMMENTS
                    "(?:^# (\\d+) |\\.include[ \\t]*)\"([^\"\\n]*[^\"\\\\\\n])\"",
                    FLAGS, 0, NULL);
    struct inlining inlining = {folders, found, open, marker_or_include, g_string_new(NULL), 0};
    append_inlined(&inlining, text, name);
    return g_string_free(inlining.out, FALSE);
}
