/* Describes what a build depends on besides its sources. */
#include "suite/build_key.h"

#include "util/regex.h"
#include "util/subprocess.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The whole environment would not do: a CI's differs in every run. */
#define USUAL_VARIABLES                                                                            \
    "^(CC|CXX|CPP|FC|AS|AR|LD|RANLIB|PATH|CPATH|\\w*(FLAGS|LIBS|INCLUDE_PATH|LIBRARY_PATH)|"       \
    "LD_RUN_PATH|CONFIG_SITE|(PKG_CONFIG|CMAKE|CARGO|RUSTUP|CGO)\\w*|GO(ARCH|AMD64|EXPERIMENT))$"

static gboolean mentions(const GString *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text->str; length && (at = strstr(at, name)); at++)
        if ((at == text->str || !(g_ascii_isalnum(at[-1]) || at[-1] == '_')) &&
            !g_ascii_isalnum(at[length]) && at[length] != '_')
            return TRUE;
    return FALSE;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The usual ones, and any that the command, a script that it names or the main build file does. */
static void add_variables(GString *key, const struct pmb_suite *suite)
{
    g_autoptr(GString) readers = g_string_new(suite->build);
    g_autofree char *list =
        g_strconcat("Makefile makefile GNUmakefile Makefile.am configure.ac CMakeLists.txt ",
                    suite->build, NULL);
    g_auto(GStrv) files = g_strsplit_set(list, " \t;&|'\"", -1), names = g_listenv();
    for (char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename(suite->repository->folder, *file, NULL),
                        *text = NULL;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(path, &text, NULL, NULL))
            g_string_append_printf(readers, "\n%s", text);
    }
    qsort((void *)names, g_strv_length(names), sizeof *names, by_text);
    for (char **name = names; *name; name++)
        if (!g_strv_contains((const char *[]){"PWD", "OLDPWD", "_", NULL}, *name) &&
            (g_regex_match_simple(USUAL_VARIABLES, *name, PMB_REGEX_BYTES, 0) ||
             mentions(readers, *name)))
            g_string_append_printf(key, "\n%s=%s", *name, g_getenv(*name));
}

/* An upgrade must not leave one side built by the old compiler. */
static void add_compilers(GString *key)
{
    static const char *const tools[] = {"cc",      "c++", "gcc", "g++",   "clang",
                                        "clang++", "as",  "ld",  "rustc", "go"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *path = g_find_program_in_path(tools[i]);
        struct stat status;
        if (path && stat(path, &status) == 0)
            g_string_append_printf(key, "\n%s %jd %jd", path, (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtime);
    }
    /* These may be wrappers, such as ccache. */
    g_auto(PmbSubprocess) sh = {0};
    pmb_subprocess_run(
        &sh,
        (const char *[]){"/bin/sh", "-c",
                         "export LC_ALL=C; ${CC:-cc} --version; ${CXX:-true} --version", NULL});
    g_string_append_printf(key, "\n%s", sh.out ? sh.out : "");
}

/* For -march=native, where machines share a cache. */
static void add_cpu(GString *key)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit_set(text ? text : "", "\n", -1);
    for (char **line = lines; *line && **line; line++)
        if (g_regex_match_simple("^(model name|flags|Features|CPU part)", *line, PMB_REGEX_BYTES,
                                 0))
            g_string_append_printf(key, "\n%s", *line);
}

char *pmb_build_key(const struct pmb_suite *suite)
{
    GString *key = g_string_new(suite->repository->folder);
    if (suite->build) {
        g_string_append_printf(key, "\n%s", suite->build);
        add_variables(key, suite);
        add_compilers(key);
        add_cpu(key);
    }
    return g_string_free(key, FALSE);
}
