/* Writes the loop around a --call. The loop is in the compiler's code, and not the harness's, since
 * an indirect call for each evaluation would cost as much as a short memcpy does. */
#include "kernel/expression.h"

#include "elf/image.h"
#include "util/regex.h"
#include "util/units.h"

#define DEFAULT_SIZE 4096
#define BEFORE "kernel.call."
#define AFTER "kernel.loop."
#define OWN_LINES "# 1 \"the loop around --call\" 3\n"
#define QUOTED "'(\\\\.|[^'\\\\])'|\"(\\\\.|[^\"\\\\])*+\"|//.*|/\\*(?s:.*?)\\*/"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, PMB_REGEX_BYTES, 0);
}

/* With zeros for its literals, and spaces for its comments. */
static char *blank_out(const char *text)
{
    g_autoptr(GRegex) quoted = g_regex_new(QUOTED, PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *code = g_strdup(text);
    for (g_regex_match(quoted, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        memset(code + start, text[start] == '/' ? ' ' : '0', (size_t)(end - start));
    }
    return code;
}

/* Whether the identifier stands in the expression, other than as a member. */
static gboolean names(const char *expression, const char *identifier)
{
    g_autofree char *code = blank_out(expression);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.]|->)%s\\b", identifier);
    return matches(pattern, code);
}

void pmb_expression_describe(struct pmb_kernel *kernel, const char *expression)
{
    gboolean src = names(expression, "src"), dst = names(expression, "dst");
    kernel->expression = TRUE;
    kernel->variants = g_strdup("Warm");
    kernel->size = DEFAULT_SIZE;
    kernel->per = PMB_PER_CALL;
    kernel->fill = PMB_FILL_RANDOM;
    kernel->sources = src && dst;
    kernel->streams = src || dst;
    kernel->uncached = !src && !dst;
    kernel->spare_room = dst;
    kernel->repeats = kernel->keeps_mapping = TRUE;
}

static gboolean any_matches(const char *pattern, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        if (matches(pattern, texts->pdata[i]))
            return TRUE;
    return FALSE;
}

gboolean pmb_expression_is_cxx(const char *expression, const GPtrArray *headers,
                               const GPtrArray *flags)
{
    /* The standard library's headers have no ending. */
    return matches("\\w::\\w", expression) ||
           any_matches("(^|/)[^./]+$|\\.(hpp|hh|hxx|h\\+\\+)$|" PMB_CXX_ENDINGS, headers) ||
           any_matches("^-std=(c|gnu)\\+\\+|^[^-].*" PMB_CXX_ENDINGS, flags);
}

GPtrArray *pmb_expression_headers(GStrv typed, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    for (char **value = typed; value && *value; value++) {
        g_auto(GStrv) items = g_file_test(*value, G_FILE_TEST_IS_REGULAR)
                                  ? g_strdupv((char *[]){*value, NULL})
                                  : pmb_split_list(*value);
        for (char **item = items; *item; item++) {
            gboolean wrapped = matches("^(<.+>|\".+\")$", *item);
            char *name = g_strndup(*item + wrapped, strlen(*item) - 2 * (size_t)wrapped);
            g_ptr_array_add(headers, name);
            if (strpbrk(name, "\"<>\n") || *name == '#') {
                pmb_fail(error, PMB_ERROR_INPUT,
                         "--include '%s' is not a header's name; write it as in --include zlib.h",
                         *value);
                return NULL;
            }
        }
    }
    return g_steal_pointer(&headers);
}

/* Where the expression starts that gives the value, after any statements; the end if there is
 * none. */
static size_t find_value(const char *text)
{
    static const char statement[] = "^\\s*(\\{|$|(for|while|do|if|else|switch|(__)?asm(__)?)\\b)";
    g_autofree char *code = blank_out(text);
    size_t start = 0, depth = 0;
    for (size_t i = 0; code[i]; i++) {
        depth += (strchr("([{", code[i]) != NULL) - (strchr(")]}", code[i]) != NULL);
        if (depth == 0 && (code[i] == ';' || (code[i] == '}' && matches(statement, code + start))))
            start = i + 1;
    }
    return matches(statement, code + start) ? strlen(text) : start;
}

/* A line marker's flag 3 keeps the compiler from warning of a copy whose value is unused. */
static void append_typed(GString *text, const char *typed, int length, gboolean quiet)
{
    g_string_append_printf(text, "\n# 1 \"--call\"%s\n%.*s\n" OWN_LINES, quiet ? " 3" : "", length,
                           typed);
}

static void append_expression(GString *text, const char *expression, gboolean quiet)
{
    g_string_append_c(text, '(');
    append_typed(text, expression, (int)strlen(expression), quiet);
    g_string_append_c(text, ')');
}

/* An expression of type void has no value to keep. C++'s own comma passes over one; in C, a 0
 * stands in. A constant is not kept, so that nothing is left of an expression that is only that. */
static void append_evaluation(GString *text, const char *expression, gboolean cxx)
{
    if (cxx) {
        append_expression(text, expression, FALSE);
        g_string_append(text, ", pmb_sink();\n");
        return;
    }
    g_string_append(text, "__auto_type pmb_value = __builtin_choose_expr("
                          "__builtin_types_compatible_p(void, __typeof__(");
    append_expression(text, expression, FALSE);
    g_string_append(text, ")), (");
    append_expression(text, expression, TRUE);
    g_string_append(text, ", 0), ");
    append_expression(text, expression, FALSE);
    g_string_append(text, ");\nPMB_KEEP_UNKNOWN(pmb_value);\n");
}

static void append_preamble(GString *text, const GPtrArray *headers, gboolean cxx)
{
    g_string_append(text, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE 1\n#endif\n"
                          "#include <pmubench/kernel.h>\n");
    for (guint i = 0; i < headers->len; i++)
        g_string_append_printf(text, "# 1 \"--include\"\n#include \"%s\"\n",
                               (const char *)headers->pdata[i]);
    g_string_append(
        text, OWN_LINES
        "#define PMB_KEEP_UNKNOWN(value) if (!__builtin_constant_p(value)) PMB_KEEP(value)\n"
        "#pragma GCC diagnostic error \"-Wunused-value\"\n");
    /* In C the buffers pass for any pointer, as void * would, and can be indexed too. */
    g_string_append(text, cxx ? "struct pmb_sink {};\n"
                                "template <class T> inline __attribute__((always_inline))\n"
                                "void operator,(const T &value, pmb_sink)\n"
                                "{ PMB_KEEP_UNKNOWN(value); }\n"
                                "extern \"C\"\n"
                              : "#pragma GCC diagnostic ignored \"-Wincompatible-pointer-types\"\n"
                                "#pragma GCC diagnostic ignored \"-Wpointer-sign\"\n"
                                "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n"
                                "#pragma GCC diagnostic error \"-Wint-conversion\"\n");
}

/* The parts of the source that each of the expression's variables adds to. */
struct variables {
    const char *expression;
    GString *outer, *inner, *operands;
};

/* Each evaluation gets a copy that it may change, and whose value the compiler does not know. */
static void add_variable(const struct variables *variables, const char *type, const char *name,
                         const char *value)
{
    if (!matches("^[A-Za-z_]\\w*$", name) || !names(variables->expression, name))
        return;
    g_string_append_printf(variables->outer, "%s pmb_first_%s = %s;\n", type, name, value);
    g_string_append_printf(variables->inner, "%s %s = pmb_first_%s;\n", type, name, name);
    g_string_append_printf(variables->operands, ", \"+r\"(%s)", name);
}

char *pmb_expression_source(const char *expression, const GPtrArray *headers,
                            const GPtrArray *params, gboolean cxx, gboolean plain)
{
    g_autoptr(GString) outer = g_string_new(NULL), inner = g_string_new(NULL);
    g_autoptr(GString) operands = g_string_new(NULL);
    const struct variables variables = {expression, outer, inner, operands};
    add_variable(&variables, "char *", "dst", "pmb_from");
    add_variable(&variables, "char *", "src",
                 names(expression, "dst") ? "pmb_more->source[0]" : "pmb_from");
    add_variable(&variables, "size_t", "n", "(size_t)(pmb_to - pmb_from)");
    for (guint i = 0; params && i < params->len; i++) {
        g_autofree char *value = g_strdup_printf("pmb_more->args[%u]", i);
        add_variable(&variables, "int64_t", params->pdata[i], value);
    }

    GString *text = g_string_new(NULL);
    append_preamble(text, headers, cxx);
    /* The counter is an operand of both labels, so that none of the loop comes between them. */
    g_string_append_printf(text,
                           "__attribute__((visibility(\"default\")))\n"
                           "void kernel(char *pmb_from, char *pmb_to, size_t pmb_stride,\n"
                           "            const struct pmb_args *pmb_more)\n"
                           "{\n%suint64_t pmb_left = pmb_more->repeats;\n"
                           "do {\n%s__asm__ __volatile__(\"" BEFORE
                           "%%=:\" : \"+r\"(pmb_left)%s : : \"memory\");\n",
                           outer->str, inner->str, operands->str);
    size_t start = find_value(expression);
    g_string_append_c(text, '{');
    append_typed(text, expression, (int)start, FALSE);
    g_string_append(text, ";\n");
    if (expression[start] && plain) {
        g_string_append(text, "(void)");
        append_expression(text, expression + start, FALSE);
    } else if (expression[start]) {
        append_evaluation(text, expression + start, cxx);
    }
    g_string_append(text, ";}\n");
    g_string_append(text, "__asm__ __volatile__(\"" AFTER "%=:\" : \"+r\"(pmb_left) : : "
                          "\"memory\");\n} while (--pmb_left);\n}\n");
    return g_string_free(text, FALSE);
}

gboolean pmb_expression_vanished(const char *expression, const char *object_path)
{
    g_autoptr(PmbImage) image = pmb_image_open(object_path, NULL);
    if (!image || !matches("[\\w>]\\s*\\(", expression))
        return FALSE;
    struct pmb_symbol_table table = pmb_image_symbols(image, pmb_image_find_scn(image, SHT_SYMTAB));
    struct pmb_symbol symbol;
    uint64_t balance = 0; /* the labels' addresses cancel if each pair stands together */
    for (size_t i = 1; pmb_symbol_get(&table, i, &symbol); i++) {
        if (symbol.name && g_str_has_prefix(symbol.name, BEFORE))
            balance += symbol.entry.st_value;
        if (symbol.name && g_str_has_prefix(symbol.name, AFTER))
            balance -= symbol.entry.st_value;
    }
    return balance == 0;
}
