/* Tells the project's programs and libraries from the system's of the same name. */
#include "suite/namesakes.h"

#include "kernel/flags.h"
#include "kernel/libraries.h"
#include "suite/cache.h"
#include "suite/working_copy.h"
#include "util/files.h"
#include "util/redirect.h"

#include <stdlib.h>

static gboolean is_runnable(const char *path)
{
    return access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void add_name(GHashTable *products, const char *name, const char *path)
{
    const char *known = g_hash_table_lookup(products, name);
    if (!known || strlen(path) < strlen(known))
        g_hash_table_insert(products, g_strdup(name), g_strdup(path));
}

static gboolean add_product(const char *path, const struct stat *status, void *products)
{
    const char *name = strrchr(path, '/') + 1;
    if (S_ISDIR(status->st_mode) || !(g_str_has_prefix(name, "lib") || is_runnable(path)))
        return TRUE;
    /* A link, as in a Python venv, may lead to the system's own. */
    g_autofree char *real = realpath(path, NULL);
    if (!pmb_path_below(pmb_cache_folder(NULL), real) || !pmb_is_compiled(real))
        return TRUE;
    add_name(products, name, path);
    g_autoptr(PmbDynamic) dynamic =
        strstr(name, ".so") ? pmb_dynamic_new(pmb_image_open(real, NULL)) : NULL;
    if (dynamic && dynamic->soname && !strchr(dynamic->soname, '/'))
        add_name(products, dynamic->soname, path);
    return TRUE;
}

static gboolean add_script(const char *path, const struct stat *status, void *products)
{
    const char *name = strrchr(path, '/') + 1;
    if (S_ISREG(status->st_mode) && is_runnable(path) && !g_hash_table_contains(products, name))
        add_name(products, name, path);
    return FALSE;
}

GHashTable *pmb_namesakes_list(const struct pmb_revision *place)
{
    GHashTable *products = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    pmb_walk(place->copy, add_product, products);
    /* Scripts elsewhere are tools and mocks, with names such as install and uname. */
    g_autofree char *bin = g_build_filename(place->copy, "bin", NULL);
    pmb_walk(bin, add_script, products);
    return products;
}

/* A path of the tree as the suite file would give it. */
static char *as_typed(const struct pmb_revision *place, const char *path)
{
    g_autofree char *folder = g_strdup(place->folder);
    GString *text = g_string_new(NULL);
    while (!pmb_path_below(folder, path)) {
        *strrchr(folder, '/') = '\0';
        g_string_append(text, text->len ? "/.." : "..");
    }
    g_string_append_printf(text, "%s%s", text->len ? "" : ".", pmb_path_below(folder, path));
    return g_string_free(text, FALSE);
}

const char *pmb_namesakes_path(const struct pmb_revision *place)
{
    const char *search = g_environ_getenv(place->environment, "PATH");
    return search ? search : "/bin:/usr/bin";
}

/* The tree's $PATH leads into the tree where ours leads into the checkout. */
static char *search_path(const struct pmb_revision *place, const char *name)
{
    g_auto(GStrv) folders = g_strsplit(pmb_namesakes_path(place), ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, place->folder);
        g_autofree char *path = g_build_filename(absolute, name, NULL);
        if (is_runnable(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *pmb_namesakes_in_path(const struct pmb_tree *tree, const char *name)
{
    g_autofree char *found = search_path(tree->place, name);
    return pmb_path_below(tree->place->copy, found) ? NULL : g_steal_pointer(&found);
}

/* What libtool keeps in .libs is run through the script above it. */
static char *find_own(const struct pmb_tree *tree, const char *name)
{
    g_autofree char *here = pmb_revision_locate(tree->place, name);
    const char *own = is_runnable(here) ? here : g_hash_table_lookup(tree->products, name);
    g_autoptr(GString) script = g_string_new(own);
    g_string_replace(script, "/.libs/", "/", 0);
    return g_strdup(is_runnable(script->str) ? script->str : own);
}

gboolean pmb_namesakes_refuse_program(const struct pmb_tree *tree, const char *name,
                                      const char *path, GError **error)
{
    g_autofree char *own = find_own(tree, name), *typed = as_typed(tree->place, own);
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "'%s' would run %s, and not the project's own; write %s, or that full path, or "
                    "have the command put the project's folder first in PATH",
                    name, path, typed);
}

gboolean pmb_namesakes_check_name(const struct pmb_tree *tree, const char *name, GError **error)
{
    g_autofree char *own = find_own(tree, name), *found = pmb_namesakes_in_path(tree, name);
    return !own || !found || pmb_namesakes_refuse_program(tree, name, found, error);
}

static char *find_by_name(const struct pmb_tree *tree, const char *name, GError **error)
{
    if (!pmb_namesakes_check_name(tree, name, error))
        return NULL;
    g_autofree char *found = search_path(tree->place, name), *ours = g_find_program_in_path(name);
    if (!found && ours) {
        pmb_fail(error, PMB_ERROR_MEASURE, "cannot run '%s': the build has not made it", name);
        return NULL;
    }
    return !found || pmb_same_file(found, ours) ? g_strdup(name) : g_steal_pointer(&found);
}

gboolean pmb_namesakes_refuse_library(const struct pmb_tree *tree, const char *asker,
                                      const char *path, const char *own, GError **error)
{
    g_autofree char *typed = as_typed(tree->place, own), *folder = g_path_get_dirname(typed);
    g_autofree char *name = g_path_get_basename(path), *home = g_path_get_dirname(own);
    g_autofree char *beside = g_build_filename(home, name, NULL);
    g_autofree char *link =
        g_file_test(beside, G_FILE_TEST_EXISTS)
            ? g_strdup("")
            : g_strdup_printf("have the build link %s to %s, then ", name, typed);
    return pmb_fail(
        error, PMB_ERROR_INPUT,
        "%s would load %s, and not the project's own; %slink with a run path, or start "
        "the command with env LD_LIBRARY_PATH=%s (as a full path, if it changes folder)",
        asker, path, link, folder);
}

gboolean pmb_namesakes_refuse_path(const struct pmb_tree *tree, const char *path, const char *own,
                                   GError **error)
{
    g_autofree char *typed = as_typed(tree->place, own);
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "the command would use %s for every revision, and not each one's own %s; reach "
                    "that by a relative path, as with env PYTHONPATH=. for a module",
                    path, typed);
}

/* A program that was linked with -L and no run path loads the library that is installed. */
static gboolean check_loads(const struct pmb_tree *tree, const char *word, GError **error)
{
    g_autofree char *path = pmb_revision_locate(tree->place, word), *real = realpath(path, NULL);
    if (!pmb_path_below(tree->place->copy, real) || !is_runnable(real))
        return TRUE;
    g_autoptr(PmbDynamic) dynamic = pmb_dynamic_new(pmb_image_open(real, NULL));
    g_autoptr(GPtrArray) libraries =
        dynamic && dynamic->needed->len ? pmb_libraries_list(real, tree->place, NULL) : NULL;
    for (guint i = 0; libraries && i < libraries->len; i++) {
        const struct pmb_library *library = libraries->pdata[i];
        const char *own = g_hash_table_lookup(tree->products, library->name);
        if (!own || pmb_path_below(tree->place->copy, library->path))
            continue;
        g_autofree char *program = as_typed(tree->place, real);
        return pmb_namesakes_refuse_library(tree, program, library->path, own, error);
    }
    return TRUE;
}

char *pmb_namesakes_find_program(const struct pmb_tree *tree, const char *word, GError **error)
{
    g_autofree char *program =
        strchr(word, '/') ? pmb_redirect_shell(tree->place, word) : find_by_name(tree, word, error);
    return program && (!strchr(program, '/') || check_loads(tree, program, error))
               ? g_steal_pointer(&program)
               : NULL;
}

/* Of $LIBRARY_PATH, only the project's folders say which copy the suite means. */
static gboolean finds(const struct pmb_compiler *compiler, const char *name)
{
    for (guint i = 0; i < compiler->library_folders->len; i++) {
        g_autofree char *path = g_build_filename(compiler->library_folders->pdata[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return i < compiler->typed_folders || pmb_path_below(compiler->revision->copy, path);
    }
    return FALSE;
}

/* `stem` is what follows -l. */
static gboolean check_link(const struct pmb_tree *tree, const char *stem,
                           const struct pmb_compiler *compiler, GError **error)
{
    g_autofree char *shared = *stem == ':' ? g_strdup(stem + 1) : g_strdup_printf("lib%s.so", stem);
    g_autofree char *archive = *stem == ':' ? g_strdup(shared) : g_strdup_printf("lib%s.a", stem);
    const char *name = g_hash_table_contains(tree->products, shared) ? shared : archive;
    const char *own = g_hash_table_lookup(tree->products, name);
    if (!own || finds(compiler, shared) || finds(compiler, archive))
        return TRUE;
    g_autofree char *typed = as_typed(tree->place, own), *folder = g_path_get_dirname(typed);
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "-l%s would not link the project's own %s; write %s, or add -L%s", stem, name,
                    typed, folder);
}

gboolean pmb_namesakes_check_links(const struct pmb_tree *tree, const struct pmb_kernel_job *job,
                                   GError **error)
{
    g_autofree char *flags = pmb_flags_join(job->cflags, NULL, job->libs);
    g_auto(PmbCompiler) compiler = {.revision = tree->place};
    if (!pmb_compiler_read_flags(&compiler, flags, error))
        return FALSE;
    char **words = (char **)compiler.link_flags->pdata;
    for (guint i = 0; i < compiler.link_flags->len; i++) {
        const char *stem = i && g_str_equal(words[i - 1], "-l") ? words[i]
                           : g_str_has_prefix(words[i], "-l")   ? words[i] + strlen("-l")
                                                                : "";
        if (*stem && !check_link(tree, stem, &compiler, error))
            return FALSE;
    }
    return TRUE;
}
