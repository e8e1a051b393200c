/* Has c++filt spell out C++ and Rust names. Without it they stay as they are. */
#include "layout/describe.h"

#include "util/subprocess.h"

#define BATCH_BYTES 100000 /* well within the least that Linux allows a command line */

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

char *pmb_layout_short_name(const struct pmb_layout_function *function)
{
    const char *name = function->demangled;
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

static bool is_mangled(const char *name)
{
    /* c++filt would split a name at any other character. */
    return (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R")) &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$")] &&
           strlen(name) < BATCH_BYTES;
}

static bool demangle_batch(GPtrArray *functions)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "c++filt");
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(words, (char *)((struct pmb_layout_function *)functions->pdata[i])->name);
    g_ptr_array_add(words, NULL);
    g_auto(PmbSubprocess) filter = {0};
    if (!pmb_subprocess_run(&filter, (const char *const *)words->pdata))
        return false;
    g_auto(GStrv) lines = g_strsplit_set(filter.out, "\n", -1);
    if (g_strv_length(lines) != functions->len + 1)
        return false;
    for (guint i = 0; i < functions->len; i++) {
        struct pmb_layout_function *function = functions->pdata[i];
        if (strcmp(lines[i], function->name) != 0)
            pmb_describe_text(&function->demangled, lines[i]);
    }
    return true;
}

void pmb_layout_demangle(struct pmb_layout *layout)
{
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (size_t next = 0; next < layout->functions.count;) {
        g_ptr_array_set_size(batch, 0);
        for (size_t bytes = 0; next < layout->functions.count && bytes < BATCH_BYTES; next++) {
            struct pmb_layout_function *function = &layout->functions.items[next];
            if (is_mangled(function->name)) {
                g_ptr_array_add(batch, function);
                bytes += strlen(function->name) + sizeof(char *);
            }
        }
        if (batch->len > 0 && !demangle_batch(batch)) {
            pmb_say(&layout->header.notes, "mangled", NULL,
                    "C++ names are left mangled, as c++filt could not be "
                    "run; install binutils");
            return;
        }
    }
}
