/* Pairs each library that the loader starts with the line that asked for it. */
#include "suite/loader_log.h"

#include "util/regex.h"

#include <string.h>

/* A library that is asked for, looked for in PMB_LOADER_NOWHERE, opened by dlopen or started;
 * and a program. */
#define LINE                                                                                       \
    "^ *\\d+:\\t(?:file=(?<name>.*) \\[\\d+\\];  (?:needed by (?<by>.*) \\[|dynamically loaded)"   \
    "|  trying file=(?<folder>.*)/pmubench-nowhere/"                                               \
    "|opening file=(?<opened>.*) \\[\\d+\\]; "                                                     \
    "|calling init: (?<library>.*)|initialize program: (?<program>.*))"

static void loaded_free(void *data)
{
    struct pmb_loaded *loaded = data;
    g_free(loaded->path);
    g_free(loaded->folder);
    g_free(loaded->asked_as);
    g_free(loaded->needed_by);
    g_free(loaded);
}

static char *fetch(const GMatchInfo *match, const char *group)
{
    g_autofree char *text = g_match_info_fetch_named(match, group);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

/* `askers` leads from each name or path that was last asked for to the object that needed it. */
static struct pmb_loaded *library_new(char *path, GHashTable *askers)
{
    struct pmb_loaded *loaded = g_new0(struct pmb_loaded, 1);
    const char *slash = strrchr(path, '/');
    const char *name = slash && !g_hash_table_contains(askers, path) ? slash + 1 : path;
    g_hash_table_steal_extended(askers, name, (void **)&loaded->asked_as,
                                (void **)&loaded->needed_by);
    loaded->path = path;
    return loaded;
}

/* A dlopen of a library that another has loaded already shows only its path. */
static void add_reopened(GPtrArray *all, const char *path, GHashTable *needed)
{
    if (!g_hash_table_remove(needed, path))
        return;
    const char *slash = strrchr(path, '/');
    struct pmb_loaded library = {g_strdup(path), .asked_as = g_strdup(slash ? slash + 1 : path)};
    g_ptr_array_add(all, g_memdup2(&library, sizeof library));
}

GPtrArray *pmb_loader_log_read(const char *text)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(LINE, PMB_REGEX_BYTES | G_REGEX_MULTILINE, 0, NULL);
    GPtrArray *all = g_ptr_array_new_with_free_func(loaded_free);
    g_autoptr(GHashTable) askers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal); /* paths */
    g_autofree char *folder = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *found;
        if ((found = fetch(match, "name"))) {
            g_hash_table_replace(askers, found, fetch(match, "by"));
        } else if ((found = fetch(match, "library"))) {
            struct pmb_loaded *library = library_new(found, askers);
            g_ptr_array_add(all, library);
            if (library->needed_by)
                g_hash_table_add(needed, library->path);
            else
                g_hash_table_remove(needed, library->path); /* before an exec */
        } else if ((found = fetch(match, "opened"))) {
            add_reopened(all, found, needed);
            g_free(found);
        } else if ((found = fetch(match, "program"))) {
            struct pmb_loaded program = {found, TRUE, .folder = g_steal_pointer(&folder)};
            g_ptr_array_add(all, g_memdup2(&program, sizeof program));
        } else if (!folder) {
            folder = fetch(match, "folder");
        }
    }
    return all;
}
