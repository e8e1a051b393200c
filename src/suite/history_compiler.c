/* Describes the compilers and flags of a suite. Others would change the commits' ratios to the
 * base, and so put a step where the runs meet. */
#include "suite/history_compiler.h"

#include "util/regex.h"
#include "util/subprocess.h"

static void add(GString *text, const char *name, const char *value)
{
    g_auto(GStrv) words = g_strsplit_set(value ? value : "", " \t\n", -1);
    const char *before = text->len ? "; " : "";
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        g_string_append_printf(text, "%s%s%s", before, name, *word);
        before = " ";
        name = "";
    }
}

static void add_version(GString *text, const char *command)
{
    g_autofree char *script = g_strconcat("export LC_ALL=C; ", command, NULL);
    g_auto(PmbSubprocess) sh = {0};
    if (pmb_subprocess_run(&sh, (const char *[]){"/bin/sh", "-c", script, NULL})) {
        sh.out[strcspn(sh.out, "\n")] = '\0';
        add(text, "", sh.out);
    }
}

static gboolean compiles(const struct pmb_suite *suite)
{
    for (guint i = 0; i < suite->benchmarks->len; i++)
        if (!((const struct pmb_benchmark *)suite->benchmarks->pdata[i])->program)
            return TRUE;
    return suite->build != NULL;
}

char *pmb_history_compiler(const struct pmb_suite *suite)
{
    /* These count only if the build command names them. */
    static const struct {
        const char *pattern, *command;
    } others[] = {{"\\bclang\\b", "clang --version"},
                  {"\\b(cargo|rustc)\\b", "rustc --version"},
                  {"\\bgo\\b", "go version"}};
    static const char *const variables[] = {"CC",        "CXX",      "CFLAGS",
                                            "CXXFLAGS",  "CPPFLAGS", "LDFLAGS",
                                            "RUSTFLAGS", "GOFLAGS",  "GOAMD64"};
    if (!compiles(suite))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    add_version(text, "${CC:-cc} --version");
    add_version(text, "${CXX:-false} --version");
    for (size_t i = 0; suite->build && i < G_N_ELEMENTS(others); i++)
        if (g_regex_match_simple(others[i].pattern, suite->build, PMB_REGEX_BYTES, 0))
            add_version(text, others[i].command);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *name = g_strconcat(variables[i], "=", NULL);
        add(text, name, g_getenv(variables[i]));
    }
    return g_utf8_make_valid(text->str, -1);
}
