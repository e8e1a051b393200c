/* Tells the project's programs and libraries from the system's of the same name. */
#include "suite/namesakes.h"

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

static gboolean add_product(const char *path, const struct stat *status, void *products)
{
    const char *name = strrchr(path, '/') + 1;
    if (S_ISDIR(status->st_mode) || !(g_str_has_prefix(name, "lib") || is_runnable(path)))
        return TRUE;
    /* A link, as in a Python venv, may lead to the system's own. */
    g_autofree char *real = realpath(path, NULL);
    if (!pmb_path_below(pmb_cache_folder(NULL), real) || !pmb_is_compiled(real))
        return TRUE;
    GPtrArray *paths = g_hash_table_lookup(products, name);
    if (!paths)
        g_hash_table_insert(products, g_strdup(name),
                            paths = g_ptr_array_new_with_free_func(g_free));
    gboolean shortest = paths->len && strlen(path) < strlen(paths->pdata[0]);
    g_ptr_array_insert(paths, shortest ? 0 : -1, g_strdup(path));
    return TRUE;
}

GHashTable *pmb_namesakes_list(const struct pmb_revision *place)
{
    GHashTable *products =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    pmb_walk(place->copy, add_product, products);
    return products;
}

static const char *product(const struct pmb_tree *tree, const char *name)
{
    const GPtrArray *paths = g_hash_table_lookup(tree->products, name);
    return paths ? paths->pdata[0] : NULL;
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

/* The tree's $PATH leads into the tree where ours leads into the checkout. */
static char *search_path(const struct pmb_revision *place, const char *name)
{
    const char *search = g_environ_getenv(place->environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : PMB_DEFAULT_PATH, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, place->folder);
        g_autofree char *path = g_build_filename(absolute, name, NULL);
        if (is_runnable(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

gboolean pmb_namesakes_check_name(const struct pmb_tree *tree, const char *name, GError **error)
{
    g_autofree char *here = pmb_revision_locate(tree->place, name);
    g_autofree char *found = search_path(tree->place, name);
    const char *own = is_runnable(here) ? here : product(tree, name);
    if (!own || !found || pmb_path_below(tree->place->copy, found))
        return TRUE;
    g_autofree char *typed = as_typed(tree->place, own);
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "'%s' would run %s, and not the project's own; write %s, or that full path",
                    name, found, typed);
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

gboolean pmb_namesakes_check_loads(const struct pmb_tree *tree, const char *word,
                                   GHashTable *excused, GError **error)
{
    g_autofree char *path = pmb_revision_locate(tree->place, word), *real = realpath(path, NULL);
    if (!pmb_path_below(tree->place->copy, real) || !is_runnable(real))
        return TRUE;
    g_autoptr(PmbDynamic) dynamic = pmb_dynamic_new(pmb_image_open(real, NULL));
    g_autoptr(GPtrArray) libraries =
        dynamic && dynamic->needed->len ? pmb_libraries_list(real, tree->place, NULL) : NULL;
    for (guint i = 0; libraries && i < libraries->len; i++) {
        const struct pmb_library *library = libraries->pdata[i];
        const char *own = product(tree, library->name);
        if (!own || pmb_path_below(tree->place->copy, library->path) ||
            (excused && g_hash_table_contains(excused, library->name)))
            continue;
        g_autofree char *program = as_typed(tree->place, real), *typed = as_typed(tree->place, own);
        g_autofree char *folder = g_path_get_dirname(typed);
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s would load %s, and not the project's own; link it with a run path, or "
                        "write env LD_LIBRARY_PATH=%s %s",
                        program, library->path, folder, program);
    }
    return TRUE;
}

char *pmb_namesakes_find_program(const struct pmb_tree *tree, const char *word, GError **error)
{
    g_autofree char *program =
        strchr(word, '/') ? pmb_redirect_shell(tree->place, word) : find_by_name(tree, word, error);
    return program &&
                   (!strchr(program, '/') || pmb_namesakes_check_loads(tree, program, NULL, error))
               ? g_steal_pointer(&program)
               : NULL;
}

gboolean pmb_namesakes_check_link(const struct pmb_tree *tree, const char *word, GError **error)
{
    static const char *const endings[] = {"so", "a"};
    for (size_t i = 0; g_str_has_prefix(word, "-l") && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strdup_printf("lib%s.%s", word + 2, endings[i]);
        const char *own = product(tree, name);
        if (!own)
            continue;
        g_autofree char *typed = as_typed(tree->place, own), *folder = g_path_get_dirname(typed);
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s would not link the project's own %s; write %s, or add -L%s", word, name,
                        typed, folder);
    }
    return TRUE;
}
