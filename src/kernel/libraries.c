/* Asks the dynamic loader which files a shared object needs. */
#include "kernel/libraries.h"

#include "util/files.h"
#include "util/regex.h"
#include "util/subprocess.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

/* The program itself and the vDSO have no folder in their names. */
static int add_path(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *paths)
{
    if (strchr(object->dlpi_name, '/'))
        g_ptr_array_add(paths, g_strdup(object->dlpi_name));
    return 0;
}

GPtrArray *pmb_libraries_loaded(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    dl_iterate_phdr(add_path, paths);
    return paths;
}

GPtrArray *pmb_libraries_preloaded(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *list = g_getenv("LD_PRELOAD");
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", " :", -1);

    for (char **name = names; *name; name++) {
        void *library = **name ? dlopen(*name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        const struct link_map *map;
        if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
            g_ptr_array_add(paths, g_strdup(map->l_name));
    }
    return paths;
}

static void library_free(void *data)
{
    struct pmb_library *library = data;
    g_clear_pointer(&library->dynamic, pmb_dynamic_free);
    g_free(library->path);
    g_free(library->name);
    g_free(library);
}

static gboolean add_library(GPtrArray *libraries, const char *name, const char *path,
                            GError **error)
{
    struct pmb_library *library = g_new(struct pmb_library, 1);
    *library = (struct pmb_library){g_strdup(name), g_strdup(path),
                                    pmb_dynamic_new(pmb_image_open(path, NULL))};
    g_ptr_array_add(libraries, library);
    if (g_str_equal(name, LIBC_SO))
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "it needs the C library %s, and a process can have only one; measure a "
                        "program that links it, with --cmd",
                        path);
    return library->dynamic ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "%s is damaged or has no section headers; link it again", path);
}

/* What ldd prints. */
static char *ask_loader(const char *path, const struct pmb_revision *revision, GError **error)
{
    const struct link_map *loader;
    dlinfo(dlopen(LD_SO, RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, (void *)&loader);

    g_auto(PmbSubprocess) list = pmb_revision_subprocess(revision);
    if (pmb_subprocess_run(&list, (const char *[]){loader->l_name, "--list", path, NULL}))
        return g_steal_pointer(&list.out);
    pmb_fail(error, PMB_ERROR_MEASURE, "%s",
             list.start_error ? list.start_error->message : g_strchomp(list.err));
    return NULL;
}

GPtrArray *pmb_libraries_list(const char *path, const struct pmb_revision *revision, GError **error)
{
    g_autofree char *listing = ask_loader(path, revision, error);
    if (!listing)
        return NULL;
    GPtrArray *libraries = g_ptr_array_new_with_free_func(library_free);
    g_autoptr(GRegex) line = g_regex_new("^\\t(?:(.*?) => )?(.*) \\(0x[0-9a-f]+\\)$",
                                         PMB_REGEX_BYTES | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *listed = g_match_info_fetch(match, 2);
        g_autofree char *file = pmb_revision_locate(revision, listed);
        if (!g_file_test(file, G_FILE_TEST_IS_REGULAR)) /* the vDSO */
            continue;
        struct pmb_library *library = g_new(struct pmb_library, 1);
        *library =
            (struct pmb_library){g_strdup(*name ? name : listed), g_steal_pointer(&file), NULL};
        g_ptr_array_add(libraries, library);
    }
    return libraries;
}

/* As most kernels do, which spares them a process. */
static gboolean needs_only_our_libc(const struct pmb_library *library)
{
    const GPtrArray *needed = library->dynamic->needed;
    return !needed->len || (needed->len == 1 && g_str_equal(needed->pdata[0], LIBC_SO) &&
                            !library->dynamic->run_path);
}

GPtrArray *pmb_libraries_find(const char *path, const struct pmb_revision *revision, GError **error)
{
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(library_free);
    if (!add_library(libraries, path, path, error))
        return NULL;
    if (needs_only_our_libc(libraries->pdata[0]))
        return g_steal_pointer(&libraries);
    g_autoptr(GPtrArray) listed = pmb_libraries_list(path, revision, error);
    if (!listed)
        return NULL;
    g_autoptr(GPtrArray) ours = pmb_libraries_loaded();
    for (guint i = 0; i < listed->len; i++) {
        const struct pmb_library *library = listed->pdata[i];
        if (!g_ptr_array_find_with_equal_func(ours, library->path, (GEqualFunc)pmb_same_file,
                                              NULL) &&
            !add_library(libraries, library->name, library->path, error))
            return NULL;
    }
    return g_steal_pointer(&libraries);
}

char *pmb_library_expand(const struct pmb_library *library, const char *text)
{
    g_autofree char *path = pmb_revision_locate(NULL, library->path);
    g_autofree char *folder = g_path_get_dirname(path);
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "${ORIGIN}", "$ORIGIN", 0);
    g_string_replace(expanded, "$ORIGIN", folder, 0);
    return g_string_free(expanded, FALSE);
}
