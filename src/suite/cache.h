/* Keeps built trees under $XDG_CACHE_HOME/pmubench/builds. */
#pragma once

#include "util/failure.h"

/* A folder that is locked for one user. All entries' paths have the same length. */
struct pmb_cache_entry {
    char *path;
    char *tree; /* in it: what is kept */
    char *log;  /* in it: the build's output */
    int lock;
    int build_lock;         /* until it is built: for the build's processes to inherit */
    gboolean built;         /* `tree` is as the build left it; otherwise it is empty */
    int64_t started, ended; /* of the build, as g_get_real_time gives them */
};

/* Without links. It is in the scratch folder if the user's cache cannot be written. */
const char *pmb_cache_folder(GError **error);

/* `key` is any text that is equal for equal builds. */
struct pmb_cache_entry *pmb_cache_open(const char *key, GError **error);
/* Marks the entry as built, and drops the least recently used others if the cache is too large. */
gboolean pmb_cache_keep(struct pmb_cache_entry *entry, GError **error);
/* The tree of an entry that was not built goes, and its log stays. */
void pmb_cache_close(struct pmb_cache_entry *entry);
