/* The lines are those of glibc's elf/dl-load.c, elf/dl-init.c and csu/libc-start.c. */
#include "suite/loader_log.h"

#include "util/regex.h"

#include <string.h>

/* A library that is asked for, looked for in PMB_LOADER_NOWHERE and started; and a program. */
#define LINE                                                                                       \
    "^ *\\d+:\\t(?:file=(?<name>.*) \\[\\d+\\];  (?:needed by (?<by>.*) \\[|dynamically loaded)"   \
    "|  trying file=(?<folder>.*)/pmubench-nowhere/"                                               \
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

GPtrArray *pmb_loader_log_read(const char *text)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(LINE, PMB_REGEX_BYTES | G_REGEX_MULTILINE, 0, NULL);
    GPtrArray *all = g_ptr_array_new_with_free_func(loaded_free);
    g_autoptr(GHashTable) askers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *folder = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *found;
        if ((found = fetch(match, "name"))) {
            g_hash_table_replace(askers, found, fetch(match, "by"));
        } else if ((found = fetch(match, "library"))) {
            g_ptr_array_add(all, library_new(found, askers));
        } else if ((found = fetch(match, "program"))) {
            struct pmb_loaded program = {found, TRUE, .folder = g_steal_pointer(&folder)};
            g_ptr_array_add(all, g_memdup2(&program, sizeof program));
        } else if (!folder) {
            folder = fetch(match, "folder");
        }
    }
    return all;
}
