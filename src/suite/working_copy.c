/* Lists the working tree's files, tells sources from what was built, and copies them. */
#include "suite/working_copy.h"

#include "suite/cache.h"
#include "suite/unlike_commit.h"
#include "util/files.h"
#include "util/git.h"
#include "util/interrupt.h"
#include "util/redirect.h"
#include "util/regex.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define READ_LIMIT (8 << 20) /* a larger file is known by its size and times */
#define UNTRACKED_LIMIT ((int64_t)2 << 30)
#define UNTRACKED_FILE_LIMIT 100000
#define LONG_AGO 946684800 /* 2000: zip cannot store a time before 1980 */
#define REPORTS "\\.(json|md|csv|html|svg|png|pdf|log)$"

struct file {
    char *path;
    gboolean tracked;
    long edit; /* for a tracked file that differs from HEAD, its place in the order of edits */
    struct stat status;
    gboolean autocrlf;
    char *entry; /* in the index, of one that is not checked out */
};

struct lister {
    struct pmb_working_files *self;
    const char *cache;
    char *scratch;
    GHashTable *edited, *autocrlf; /* paths */
    int64_t untracked_bytes, untracked_files;
};

gboolean pmb_is_source(const char *path)
{
    return g_regex_match_simple(
        "\\.([chsfmdy]|cc|hh|[ch](pp|xx|\\+\\+)|inc|inl|[it]pp|tcc|asm|mm|cu|f90|rs|go|zig|java)$",
        path, PMB_REGEX_BYTES | G_REGEX_CASELESS, 0);
}

gboolean pmb_is_compiled(const char *path)
{
    static const char *const starts[] = {"\177ELF", "!<arch>\n", "!<thin>\n", "BC\xc0\xde"};
    char start[9] = {0};
    g_auto(PmbFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, start, sizeof start - 1) < 0)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(start, starts[i]))
            return TRUE;
    return g_regex_match_simple("\\.(o|lo|la|gch|pch|pyc|class|jar|wasm)$", path, PMB_REGEX_BYTES,
                                0);
}

static GBytes *read_small(const char *path)
{
    struct stat status;
    char *text;
    gsize length;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= READ_LIMIT &&
                   g_file_get_contents(path, &text, &length, NULL)
               ? g_bytes_new_take(text, length)
               : NULL;
}

/* Whether it holds the folder's path, and not just one that starts alike. */
static gboolean names_folder(GBytes *bytes, const char *folder)
{
    gsize length;
    const char *text = g_bytes_get_data(bytes, &length), *end = text + length;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), folder, strlen(folder)));) {
        gboolean starts = at == text || !(g_ascii_islower(at[-1]) || strchr("._", at[-1]));
        at += strlen(folder);
        if (starts && (at == end || !(g_ascii_isalnum(*at) || *at == '_' || *at == '-')))
            return TRUE;
    }
    return FALSE;
}

/* The path by which the user's shell knows `top`, which may lead through links; or NULL. */
static char *logical_path(const char *top)
{
    g_autofree char *path = g_strdup(g_getenv("PWD"));
    for (; path && *path == '/'; *strrchr(path, '/') = '\0') {
        g_autofree char *real = realpath(path, NULL);
        if (!g_strcmp0(real, top))
            return g_steal_pointer(&path);
    }
    return NULL;
}

gboolean pmb_is_built(const char *top, const char *path)
{
    if (pmb_is_compiled(path))
        return TRUE;
    g_autoptr(GBytes) bytes = read_small(path);
    g_autofree char *logical = logical_path(top);
    return bytes && g_bytes_get_size(bytes) &&
           (names_folder(bytes, top) || (logical && names_folder(bytes, logical)));
}

static gboolean list_folder(struct lister *lister, const char *folder, gboolean in_git,
                            gboolean tracked, GError **error);

static gboolean count_untracked(struct lister *lister, const struct file *file, GError **error)
{
    lister->untracked_bytes += file->status.st_size;
    return (++lister->untracked_files <= UNTRACKED_FILE_LIMIT &&
            lister->untracked_bytes <= UNTRACKED_LIMIT) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "%s has over 2 GiB or %d files that git does not track, such as %s; they would "
                    "be copied for the build, so move them or list them in .gitignore",
                    lister->self->repository->top, UNTRACKED_FILE_LIMIT, file->path);
}

static gboolean add_file(struct lister *lister, const char *listed, gboolean tracked,
                         GError **error)
{
    struct pmb_working_files *self = lister->self;
    const char *top = self->repository->top;
    g_autofree char *path = g_canonicalize_filename(listed, NULL);
    struct file file = {.path = path, .tracked = tracked};
    if (pmb_path_below(lister->cache, path) || pmb_path_below(lister->scratch, path) ||
        lstat(path, &file.status) != 0)
        return TRUE;
    if (S_ISDIR(file.status.st_mode)) { /* a submodule, or any folder outside git */
        g_autofree char *git = g_build_filename(path, ".git", NULL);
        gboolean in_git = g_file_test(git, G_FILE_TEST_EXISTS);
        return (tracked && !in_git) || list_folder(lister, path, in_git, tracked, error);
    }
    gboolean regular = S_ISREG(file.status.st_mode);
    if ((!regular && !S_ISLNK(file.status.st_mode)) ||
        (regular && !tracked && access(path, R_OK) != 0))
        return TRUE;
    if (!tracked && regular && pmb_is_built(top, path)) {
        g_ptr_array_add(self->left_out, g_strdup(pmb_path_below(top, path) + 1));
        return TRUE;
    }
    if (!tracked && !count_untracked(lister, &file, error))
        return FALSE;
    self->has_untracked |= !tracked && !g_regex_match_simple(REPORTS, path, PMB_REGEX_BYTES, 0);
    file.autocrlf = g_hash_table_contains(lister->autocrlf, path);
    file.path = g_steal_pointer(&path);
    g_array_append_val(self->files, file);
    return TRUE;
}

static gboolean add_listed(struct lister *lister, const char *folder, const char *const *arguments,
                           gboolean tracked, GError **error)
{
    g_auto(GStrv) names = pmb_git_lines(folder, arguments, error);
    for (char **listed = names; names && *listed; listed++) {
        g_autofree char *name = pmb_git_unquote(*listed),
                        *path = g_build_filename(folder, name, NULL);
        gboolean again = listed > names && g_str_equal(*listed, listed[-1]); /* in a merge */
        if (!again && !add_file(lister, path, tracked, error))
            return FALSE;
    }
    return names != NULL;
}

/* None before the first commit. */
static void note_edited(struct lister *lister, const char *folder)
{
    g_auto(GStrv) names = pmb_git_lines(
        folder, (const char *[]){"diff-index", "--name-only", "HEAD", "--", NULL}, NULL);
    for (char **listed = names; names && *listed; listed++) {
        g_autofree char *name = pmb_git_unquote(*listed);
        g_hash_table_add(lister->edited, g_canonicalize_filename(name, folder));
    }
}

static gboolean list_folder(struct lister *lister, const char *folder, gboolean in_git,
                            gboolean tracked, GError **error)
{
    if (in_git) {
        note_edited(lister, folder);
        pmb_list_autocrlf(folder, lister->autocrlf);
        return add_listed(lister, folder, (const char *[]){"ls-files", NULL}, tracked, error) &&
               add_listed(lister, folder,
                          (const char *[]){"ls-files", "--others", "--exclude-standard", NULL},
                          FALSE, error);
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_str_equal(name, ".git") && !add_file(lister, path, FALSE, error))
            return FALSE;
    }
    return TRUE;
}

static void add_absent(struct pmb_working_files *self)
{
    g_autoptr(GHashTable) lacking = g_hash_table_new(g_str_hash, g_str_equal);
    pmb_list_absent(self->repository->top, lacking);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, lacking);
    for (void *path, *entry; g_hash_table_iter_next(&entries, &path, &entry);) {
        struct file file = {path, TRUE, .entry = entry};
        g_array_append_val(self->files, file);
    }
}

static char *describe_contents(const struct file *file)
{
    const struct stat *status = &file->status;
    if (file->entry)
        return g_strdup(file->entry);
    if (S_ISLNK(status->st_mode))
        return g_file_read_link(file->path, NULL);
    g_autoptr(GBytes) bytes = read_small(file->path);
    if (bytes)
        return g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    return g_strdup_printf("%jd %ju %jd.%ld", (intmax_t)status->st_size, (uintmax_t)status->st_ino,
                           (intmax_t)status->st_ctime, status->st_ctim.tv_nsec);
}

static char *digest_files(const GArray *files)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->len; i++) {
        const struct file *file = &g_array_index(files, struct file, i);
        g_autofree char *contents = describe_contents(file);
        g_autofree char *line =
            g_strdup_printf("%s\n%o %d %d %s", file->path, file->status.st_mode, file->tracked,
                            file->autocrlf, contents ? contents : "");
        g_checksum_update(sum, (guchar *)line, (gssize)strlen(line) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static void file_clear(void *file)
{
    g_free(((struct file *)file)->path);
    g_free(((struct file *)file)->entry);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct file *)left)->path, ((const struct file *)right)->path);
}

static int by_time(const void *left, const void *right)
{
    const struct timespec *a = &((const struct file *)left)->status.st_mtim,
                          *b = &((const struct file *)right)->status.st_mtim;
    return a->tv_sec != b->tv_sec ? (a->tv_sec > b->tv_sec) - (a->tv_sec < b->tv_sec)
                                  : (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

static void number_edits(GArray *files, GHashTable *edited)
{
    long count = 0;
    g_array_sort(files, by_time);
    for (guint i = 0; i < files->len; i++) {
        struct file *file = &g_array_index(files, struct file, i);
        if (file->tracked && g_hash_table_contains(edited, file->path))
            file->edit = ++count;
    }
}

struct pmb_working_files *pmb_working_files_list(const struct pmb_repository *repository,
                                                 GError **error)
{
    g_autoptr(PmbWorkingFiles) self = g_new(struct pmb_working_files, 1);
    *self = (struct pmb_working_files){repository, g_array_new(FALSE, FALSE, sizeof(struct file)),
                                       .left_out = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(self->files, file_clear);
    const char *scratch = pmb_scratch_dir(error), *cache = scratch ? pmb_cache_folder(error) : NULL;
    if (!cache)
        return NULL;
    g_autofree char *real = realpath(scratch, NULL), *ours = g_path_get_dirname(cache);
    g_autoptr(GHashTable) edited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) autocrlf = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct lister lister = {self, ours, real ? real : ours, edited, .autocrlf = autocrlf};
    if (!list_folder(&lister, repository->top, repository->git_dir != NULL, TRUE, error))
        return NULL;
    number_edits(self->files, edited);
    if (repository->git_dir)
        add_absent(self);
    g_array_sort(self->files, by_path);
    self->digest = digest_files(self->files);
    return g_steal_pointer(&self);
}

void pmb_working_files_free(struct pmb_working_files *files)
{
    g_array_unref(files->files);
    g_ptr_array_unref(files->left_out);
    g_free(files->digest);
    g_free(files);
}

static gboolean make_parent(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, 0777) == 0;
}

gboolean pmb_copy_file(const char *from, const char *to, GError **error)
{
    struct stat status;
    g_auto(PmbFd) in = open(from, O_RDONLY | O_CLOEXEC), out = -1;
    ssize_t length = -1;
    if (in >= 0 && fstat(in, &status) == 0 && make_parent(to) &&
        (out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777)) >= 0) {
        char bytes[1 << 16];
        while ((length = read(in, bytes, sizeof bytes)) > 0 &&
               pmb_write_all(out, bytes, (size_t)length))
            continue;
    }
    return length == 0 || pmb_fail(error, PMB_ERROR_MEASURE, "cannot copy %s to %s: %s", from, to,
                                   g_strerror(errno));
}

static gboolean copy_one(const struct file *file, const struct pmb_revision *place,
                         const char *copy, GError **error)
{
    make_parent(copy);
    if (S_ISLNK(file->status.st_mode))
        return pmb_redirect_link(place, file->path, copy, error);
    return pmb_copy_file(file->path, copy, error) &&
           (!file->autocrlf || pmb_undo_autocrlf(copy, error));
}

/* Tracked files all get one time, and untracked ones stay older, so make takes none of those for up
 * to date if it can be made from a tracked one. Edited files are newer, in their order, so a
 * tracked file that is generated from one is made again. */
gboolean pmb_working_files_copy(const struct pmb_working_files *files,
                                const struct pmb_revision *place, GError **error)
{
    const struct timespec now = {.tv_sec = time(NULL)};
    time_t newest = 0;
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    for (guint i = 0; i < files->files->len; i++) {
        const struct file *file = &g_array_index(files->files, struct file, i);
        newest = file->tracked ? newest : MAX(newest, file->status.st_mtime);
        if (file->entry)
            g_ptr_array_add(absent, file->entry);
    }
    if (!pmb_write_absent(files->repository, absent, place->copy, error))
        return FALSE;
    for (guint i = 0; i < files->files->len; i++) {
        const struct file *file = &g_array_index(files->files, struct file, i);
        g_autofree char *copy =
            g_strconcat(place->copy, pmb_path_below(place->top, file->path), NULL);
        struct timespec time = file->tracked ? now : file->status.st_mtim;
        time.tv_sec -= file->tracked ? 0 : MAX(newest + 1 - now.tv_sec, 0);
        time.tv_nsec += file->edit;
        if (pmb_interrupted())
            return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
        if (!file->entry && !copy_one(file, place, copy, error))
            return FALSE;
        utimensat(AT_FDCWD, copy, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
    }
    return TRUE;
}

static gboolean backdate(const char *path, const struct stat *status, G_GNUC_UNUSED void *data)
{
    static const struct timespec times[] = {{.tv_sec = LONG_AGO}, {.tv_sec = LONG_AGO}};
    if (S_ISREG(status->st_mode) && pmb_is_compiled(path))
        utimensat(AT_FDCWD, path, times, 0);
    return TRUE;
}

void pmb_backdate_compiled(const char *folder)
{
    pmb_walk(folder, backdate, NULL);
}
