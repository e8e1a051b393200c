/* The names of a layout's functions as people read them: demangled, and shortened for tables. */
#include "layout/describe.h"

#include "elf/symbol_names.h"
#include "util/demangle.h"
#include "util/regex.h"

#define LONG_NAME 48

/* Whether the angle bracket at `at` is part of an operator's name. */
static bool is_in_name(const char *name, const char *at)
{
    const char *start = at;
    while (start > name && strchr("<>-=", start[-1]))
        start--;
    return (*at != '(' && *at != ')' && start - name >= 8 &&
            strncmp(start - 8, "operator", 8) == 0);
}

bool pmb_layout_is_rust(const struct pmb_layout_function *function)
{
    GStringChunk *strings = g_string_chunk_new(1);
    bool rust = pmb_symbol_name_unhashed(function->name, strings) != function->name;
    g_string_chunk_free(strings);
    return rust;
}

/* c++filt writes app::f::h0123456789abcdef for a legacy symbol, and app[0123abcd]::f for v0. */
static char *without_hashes(const char *name)
{
    g_autoptr(GRegex) hashes =
        g_regex_new("::h[0-9a-f]{16}$|(?<=\\w)\\[[0-9a-f]+\\]", PMB_REGEX_BYTES, 0, NULL);
    return g_regex_replace_literal(hashes, name, -1, 0, "", 0, NULL);
}

char *pmb_layout_short_name(const struct pmb_layout_function *function)
{
    g_autofree char *rust = function->demangled && pmb_layout_is_rust(function)
                                ? without_hashes(function->demangled)
                                : NULL;
    const char *name = rust ? rust : function->demangled;
    if (!name || strlen(name) <= LONG_NAME)
        return g_strdup(name ? name : function->name);
    g_autoptr(GString) plain = g_string_new(name);
    g_string_replace(plain, "(anonymous namespace)::", "", 0);
    GString *text = g_string_new("");
    int depth = 0;
    for (const char *at = plain->str; *at; at++) {
        bool bracket = strchr("<>()", *at) && !is_in_name(plain->str, at);
        bool opens = bracket && (*at == '<' || *at == '(');
        depth -= bracket && !opens && depth > 0;
        if (depth == 0)
            g_string_append_c(text, *at);
        if (opens && depth++ == 0 && at[1] != ')')
            g_string_append(text, "...");
    }
    return g_string_free(text, FALSE);
}

void pmb_layout_demangle(struct pmb_layout *layout)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (size_t i = 0; i < layout->functions.count; i++) {
        pmb_describe_text(&layout->functions.items[i].demangled, layout->functions.items[i].name);
        g_ptr_array_add(fields, (void *)&layout->functions.items[i].demangled);
    }
    pmb_demangle(fields, &layout->header.notes);
    for (size_t i = 0; i < layout->functions.count; i++)
        if (strcmp(layout->functions.items[i].demangled, layout->functions.items[i].name) == 0)
            pmb_describe_text(&layout->functions.items[i].demangled, NULL);
}
