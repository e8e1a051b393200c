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

/* Of several with one name, the shortest path is kept. */
static void list_folder(GHashTable *products, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *known = g_hash_table_lookup(products, name);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                list_folder(products, path);
            continue;
        }
        if ((known && strlen(known) <= strlen(path)) ||
            !(g_str_has_prefix(name, "lib") || is_runnable(path)))
            continue;
        /* A link, as in a Python venv, may lead to the system's own. */
        g_autofree char *real = realpath(path, NULL);
        if (pmb_path_below(pmb_cache_folder(NULL), real) && pmb_is_compiled(real))
            g_hash_table_insert(products, g_strdup(name), g_steal_pointer(&path));
    }
}

GHashTable *pmb_namesakes_list(const struct pmb_revision *place)
{
    GHashTable *products = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    list_folder(products, place->copy);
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

/* The tree's $PATH leads into the tree where ours leads into the checkout. */
static char *search_path(const struct pmb_tree *tree, const char *name, GError **error)
{
    const struct pmb_revision *place = tree->place;
    const char *search = g_environ_getenv(place->environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "/bin:/usr/bin", ":", -1);
    g_autofree char *here = pmb_revision_locate(place, name), *ours = g_find_program_in_path(name);
    const char *own = is_runnable(here) ? here : g_hash_table_lookup(tree->products, name);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, place->folder);
        g_autofree char *path = g_build_filename(absolute, name, NULL);
        if (!is_runnable(path))
            continue;
        if (pmb_path_below(place->copy, path))
            return g_steal_pointer(&path);
        if (!own)
            return pmb_same_file(path, ours) ? g_strdup(name) : g_steal_pointer(&path);
        g_autofree char *typed = as_typed(place, own);
        pmb_fail(error, PMB_ERROR_INPUT,
                 "'%s' would run %s, and not the project's own; write %s, or that full path", name,
                 path, typed);
        return NULL;
    }
    if (!ours)
        return g_strdup(name);
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot run '%s': the build has not made it", name);
    return NULL;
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
        strchr(word, '/') ? pmb_redirect_shell(tree->place, word) : search_path(tree, word, error);
    return program && (!strchr(program, '/') || check_loads(tree, program, error))
               ? g_steal_pointer(&program)
               : NULL;
}

gboolean pmb_namesakes_check_link(const struct pmb_tree *tree, const char *word, GError **error)
{
    static const char *const endings[] = {"so", "a"};
    for (size_t i = 0; g_str_has_prefix(word, "-l") && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strdup_printf("lib%s.%s", word + 2, endings[i]);
        const char *own = g_hash_table_lookup(tree->products, name);
        if (!own)
            continue;
        g_autofree char *typed = as_typed(tree->place, own), *folder = g_path_get_dirname(typed);
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s would not link the project's own %s; write %s, or add -L%s", word, name,
                        typed, folder);
    }
    return TRUE;
}
