/* A build is made where it stays, since it may embed its path. Its manifest is written last, so a
 * build that was killed has none; and the manifest tells what benchmarks have added or changed. */
#include "suite/cache.h"

#include "util/files.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#define DEFAULT_SIZE ((int64_t)4 << 30)
#define ENTRY_LIMIT 500
#define KEY_DIGITS 20
#define SLOTS 16 /* entries of one key, for as many runs at once */

static gboolean cannot(const char *verb, const char *path, GError **error)
{
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "cannot %s %s: %s; set PMUBENCH_BUILD_CACHE to another folder", verb, path,
                    g_strerror(errno));
}

static char *make_folder(GError **error)
{
    char *folder = NULL;
    const char *typed = g_getenv("PMUBENCH_BUILD_CACHE");
    g_autofree char *usual = g_build_filename(typed && *typed ? typed : g_get_user_cache_dir(),
                                              "pmubench", "builds", NULL);
    if (g_mkdir_with_parents(usual, 0700) == 0 && access(usual, W_OK) == 0 &&
        (folder = realpath(usual, NULL)))
        return folder;
    const char *scratch = pmb_scratch_dir(error);
    g_autofree char *own = scratch ? g_build_filename(scratch, "builds", NULL) : NULL;
    if (own && (mkdir(own, 0700) != 0 || !(folder = realpath(own, NULL))))
        cannot("make", own, error);
    return folder;
}

const char *pmb_cache_folder(GError **error)
{
    static char *folder;
    if (!folder)
        folder = make_folder(error);
    if (!folder || !strchr(folder, ':'))
        return folder;
    pmb_fail(error, PMB_ERROR_INPUT,
             "builds in %s could not be named in PATH or a run path; set PMUBENCH_BUILD_CACHE to a "
             "folder whose path has no ':'",
             folder);
    return NULL;
}

/* Whole seconds, which a CI's archive of the cache keeps. */
static char *describe(const char *path, const struct stat *status)
{
    g_autofree char *name = g_strescape(path, NULL);
    gboolean file = S_ISREG(status->st_mode);
    return g_strdup_printf("%jd %jd %s", file ? (intmax_t)status->st_size : -1,
                           file ? (intmax_t)status->st_mtime : 0, name);
}

struct listing {
    GString *lines;
    int64_t bytes;
};

static gboolean list_file(const char *path, const struct stat *status, void *data)
{
    struct listing *listing = data;
    g_autofree char *line = describe(path, status);
    g_string_append_printf(listing->lines, "\n%s", line);
    listing->bytes += MAX(status->st_size, (int64_t)status->st_blocks * 512);
    return TRUE;
}

static gboolean check_file(const char *path, const struct stat *status, void *expected)
{
    g_autofree char *line = describe(path, status);
    if (g_hash_table_remove(expected, line))
        return TRUE;
    pmb_remove_all(path);
    return FALSE;
}

/* Takes out what came after the build. Returns whether all that the build left is as it was. */
static gboolean restore(struct pmb_cache_entry *entry)
{
    g_autofree char *path = g_build_filename(entry->path, "manifest", NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    if (g_strv_length(lines) < 3)
        return FALSE;
    entry->started = g_ascii_strtoll(lines[1], NULL, 10);
    entry->ended = g_ascii_strtoll(lines[2], NULL, 10);
    g_autoptr(GHashTable) expected = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines + 3; *line; line++)
        g_hash_table_add(expected, *line);
    pmb_walk(entry->tree, check_file, expected);
    return g_hash_table_size(expected) == 0;
}

/* Returns -1, with errno EWOULDBLOCK, if another has it or has just removed it. */
static int lock_path(const char *path, int flags)
{
    int fd = open(path, flags, 0600);
    struct stat held, named;
    if (fd < 0)
        return -1;
    gboolean locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
    int cause = locked ? EWOULDBLOCK : errno;
    if (locked && fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino)
        return fd;
    close(fd);
    errno = cause;
    return -1;
}

/* A file, since NFS locks only what is open for writing. */
static int lock_entry(const char *entry)
{
    g_autofree char *path = g_build_filename(entry, "lock", NULL);
    return lock_path(path, O_RDWR | O_CREAT | O_CLOEXEC);
}

static void empty_entry(const char *entry)
{
    g_autofree char *manifest = g_build_filename(entry, "manifest", NULL);
    unlink(manifest);
    g_autoptr(GDir) entries = g_dir_open(entry, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(entry, name, NULL);
        if (!g_str_equal(name, "lock") && !g_str_equal(name, "log"))
            pmb_remove_all(path);
    }
}

/* Fails with errno. The processes of a build whose pmubench was killed may still hold the log. */
static gboolean claim(struct pmb_cache_entry *entry)
{
    if ((mkdir(entry->path, 0700) != 0 && errno != EEXIST) ||
        (entry->lock = lock_entry(entry->path)) < 0)
        return FALSE;
    futimens(entry->lock, NULL);
    if ((entry->built = restore(entry)))
        return TRUE;
    if ((entry->build_lock = lock_path(entry->log, O_RDWR | O_CREAT | O_CLOEXEC)) < 0)
        return FALSE;
    empty_entry(entry->path);
    return ftruncate(entry->build_lock, 0) == 0 && mkdir(entry->tree, 0700) == 0;
}

static gboolean size_limit(int64_t *bytes, GError **error)
{
    const char *typed = g_getenv("PMUBENCH_CACHE_SIZE");
    *bytes = DEFAULT_SIZE;
    if (!typed || !*typed || pmb_parse_size(typed, bytes, error))
        return TRUE;
    g_prefix_error(error, "$PMUBENCH_CACHE_SIZE: ");
    return FALSE;
}

struct pmb_cache_entry *pmb_cache_open(const char *key, GError **error)
{
    int64_t limit;
    const char *folder = size_limit(&limit, error) ? pmb_cache_folder(error) : NULL;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    for (unsigned slot = 0; folder && slot < SLOTS; slot++) {
        struct pmb_cache_entry *entry = g_new(struct pmb_cache_entry, 1);
        char *path = g_strdup_printf("%s/%.*s-%x", folder, KEY_DIGITS, hash, slot);
        *entry = (struct pmb_cache_entry){path, g_build_filename(path, "tree", NULL),
                                          g_build_filename(path, "log", NULL), .lock = -1,
                                          .build_lock = -1};
        if (claim(entry))
            return entry;
        gboolean taken = errno == EWOULDBLOCK || errno == ENOENT || cannot("use", path, error);
        pmb_cache_close(entry);
        if (!taken)
            return NULL;
    }
    if (folder)
        pmb_fail(error, PMB_ERROR_MEASURE,
                 "%d other runs are using this build; wait for one to end", SLOTS);
    return NULL;
}

struct kept {
    char *path;
    int64_t used, bytes;
};

static void kept_clear(void *kept)
{
    g_free(((struct kept *)kept)->path);
}

static int newest_first(const void *left, const void *right)
{
    const struct kept *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static gboolean add_size(G_GNUC_UNUSED const char *path, const struct stat *status, void *bytes)
{
    *(int64_t *)bytes += (int64_t)status->st_blocks * 512;
    return TRUE;
}

static gboolean list_entry(const char *path, const struct stat *status, void *all)
{
    g_autofree char *lock = g_build_filename(path, "lock", NULL);
    g_autofree char *manifest = g_build_filename(path, "manifest", NULL);
    struct stat used;
    if (!S_ISDIR(status->st_mode) || stat(lock, &used) != 0)
        return FALSE;
    struct kept kept = {g_strdup(path),
                        used.st_mtime * G_USEC_PER_SEC + used.st_mtim.tv_nsec / 1000, 0};
    char first[32] = {0};
    g_auto(PmbFd) fd = open(manifest, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, first, sizeof first - 1) > 0)
        kept.bytes = g_ascii_strtoll(first, NULL, 10);
    else
        pmb_walk(path, add_size, &kept.bytes);
    g_array_append_val((GArray *)all, kept);
    return FALSE;
}

static void trim(void)
{
    int64_t limit, bytes = 0;
    size_limit(&limit, NULL);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct kept));
    g_array_set_clear_func(all, kept_clear);
    pmb_walk(pmb_cache_folder(NULL), list_entry, all);
    g_array_sort(all, newest_first);
    for (guint i = 0; i < all->len; i++) {
        const struct kept *kept = &g_array_index(all, struct kept, i);
        bytes += kept->bytes;
        g_auto(PmbFd) lock = bytes > limit || i >= ENTRY_LIMIT ? lock_entry(kept->path) : -1;
        if (lock < 0)
            continue;
        empty_entry(kept->path);
        /* Once the lock is gone, another run may fill the folder. */
        g_autofree char *log = g_build_filename(kept->path, "log", NULL);
        g_autofree char *own = g_build_filename(kept->path, "lock", NULL);
        unlink(log);
        unlink(own);
        rmdir(kept->path);
    }
}

gboolean pmb_cache_keep(struct pmb_cache_entry *entry, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    struct listing listing = {lines, 0};
    pmb_walk(entry->tree, list_file, &listing);
    g_autofree char *text =
        g_strdup_printf("%" PRId64 "\n%" PRId64 "\n%" PRId64 "%s", listing.bytes, entry->started,
                        entry->ended, lines->str);
    g_autofree char *path = g_build_filename(entry->path, "manifest", NULL);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
        return cannot("write", path, error);
    entry->built = TRUE;
    flock(entry->build_lock, LOCK_UN); /* also for a server that the build has left running */
    trim();
    return TRUE;
}

void pmb_cache_close(struct pmb_cache_entry *entry)
{
    if (entry->build_lock >= 0 && !entry->built)
        empty_entry(entry->path);
    if (entry->build_lock >= 0)
        close(entry->build_lock);
    if (entry->lock >= 0)
        close(entry->lock);
    g_free(entry->path);
    g_free(entry->tree);
    g_free(entry->log);
    g_free(entry);
}
