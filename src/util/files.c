/* The files that the program finds, makes and leaves. */
#include "util/files.h"

#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static gboolean runs_from_build_folder(void)
{
    struct stat self, built;
    return stat("/proc/self/exe", &self) == 0 && stat(PMB_BUILD_DIR "/pmubench", &built) == 0 &&
           self.st_dev == built.st_dev && self.st_ino == built.st_ino;
}

char *pmb_data_path(const char *name)
{
    const char *root = g_getenv("PMUBENCH_DATA");
    if (!root || !*root)
        root = runs_from_build_folder() ? PMB_SOURCE_DIR : PMB_DATA_DIR;
    return g_build_filename(root, name, NULL);
}

char *pmb_plugin_path(void)
{
    const char *given = g_getenv("PMUBENCH_PLUGIN");
    if (given && *given)
        return g_canonicalize_filename(given, NULL);
    return g_build_filename(runs_from_build_folder() ? PMB_BUILD_DIR : PMB_LIBEXEC_DIR,
                            "qemu-plugin.so", NULL);
}

static int own_descriptor(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL), *own = realpath("/proc/self/fd", NULL);
    gint64 fd;
    return real && g_strcmp0(real, own) == 0 &&
                   g_ascii_string_to_signed(name, 10, 0, G_MAXINT, &fd, NULL)
               ? (int)fd
               : -1;
}

/* The file that a write to `path` would reach, even if a link names one that is not there yet. It
 * stops at a descriptor of ours. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);
    for (int depth = 0; depth < 40 && own_descriptor(current) < 0; depth++) {
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(target) ? g_steal_pointer(&target)
                                             : g_build_filename(folder, target, NULL);
    }
    return current;
}

int pmb_path_descriptor(const char *path)
{
    g_autofree char *target = follow_links(path);
    return own_descriptor(target);
}

static gboolean is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static gboolean cannot_write(const char *path, enum pmb_error_kind kind, GError **error)
{
    return pmb_fail(error, kind, "cannot write '%s': %s", path, g_strerror(errno));
}

char *pmb_path_ending(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return g_ascii_strdown(dot && !strchr(dot, '/') ? dot + 1 : "", -1);
}

gboolean pmb_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

gboolean pmb_output_check(const char *path, GError **error)
{
    if (!*path)
        return pmb_fail(error, PMB_ERROR_INPUT, "the output file's name is empty");
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, "/"))
        return pmb_fail(error, PMB_ERROR_INPUT, "cannot write '%s': it is a folder; name a file",
                        path);
    int own = pmb_path_descriptor(path), flags = own < 0 ? 0 : fcntl(own, F_GETFL);
    if (own >= 0)
        return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) ||
               pmb_fail(error, PMB_ERROR_INPUT, "cannot write '%s': it is not open for writing",
                        path);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return cannot_write(path, PMB_ERROR_INPUT, error);
    if (is_stream(path))
        return TRUE;

    g_autofree char *target = follow_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
    int fd = g_mkstemp(trial);
    if (fd < 0)
        return cannot_write(path, PMB_ERROR_INPUT, error);
    unlink(trial);
    close(fd);
    return TRUE;
}

gboolean pmb_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (written < 0)
            return FALSE;
        done += (size_t)written;
    }
    return TRUE;
}

/* Closes the file, and keeps the errno of the first failure. */
static gboolean close_written(int fd, gboolean written)
{
    int failure = errno;
    if (fd < 0 || close(fd) != 0)
        return FALSE;
    errno = failure;
    return written;
}

static gboolean write_stream(const char *path, const char *bytes, size_t length)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return close_written(fd, fd >= 0 && pmb_write_all(fd, bytes, length));
}

/* For a file that no new one can stand in for: another user's, or one that is mounted or has
 * hard links. What it gains goes first, so that a full disk or a size limit leaves it as it was. */
static gboolean overwrite(const char *path, const struct stat *old, const char *bytes,
                          size_t length)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return FALSE;
    size_t shared = MIN((size_t)old->st_size, length);
    if (lseek(fd, (off_t)shared, SEEK_SET) < 0 ||
        !pmb_write_all(fd, bytes + shared, length - shared)) {
        int failure = errno;
        if (ftruncate(fd, old->st_size) == 0)
            errno = failure;
        return close_written(fd, FALSE);
    }
    return close_written(fd, lseek(fd, 0, SEEK_SET) == 0 && pmb_write_all(fd, bytes, shared) &&
                                 ftruncate(fd, (off_t)length) == 0);
}

/* Whether the new file now grants what the old one does. Only root can give a file away. */
static gboolean copy_access(int fd, const char *path, const struct stat *old)
{
    static const char acl[] = "system.posix_acl_access";
    fremovexattr(fd, acl); /* the folder's default */
    return getxattr(path, acl, NULL, 0) <= 0 && fchown(fd, old->st_uid, old->st_gid) == 0 &&
           fchmod(fd, old->st_mode & ALLPERMS) == 0;
}

static gboolean replace(const char *path, const char *bytes, size_t length)
{
    struct stat old;
    gboolean exists = stat(path, &old) == 0;
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, exists ? 0600 : 0666);
    if (fd < 0)
        return FALSE;
    gboolean written = pmb_write_all(fd, bytes, length) && (!exists || fsync(fd) == 0);
    gboolean stands_in = written && (!exists || (old.st_nlink == 1 && copy_access(fd, path, &old)));
    written = close_written(fd, written);
    if (written && stands_in && rename(draft, path) == 0)
        return TRUE;
    int failure = errno;
    unlink(draft);
    errno = failure;
    return written && exists && overwrite(path, &old, bytes, length);
}

gboolean pmb_output_save(const char *path, const char *bytes, size_t length, GError **error)
{
    g_autofree char *target = follow_links(path);
    int own = own_descriptor(target);
    gboolean saved = own >= 0          ? pmb_write_all(own, bytes, length)
                     : is_stream(path) ? write_stream(path, bytes, length)
                                       : replace(target, bytes, length);
    return saved || cannot_write(path, PMB_ERROR_MEASURE, error);
}

char *pmb_output_claim_beside(const char *path, GError **error)
{
    struct stat old;
    mode_t mode = stat(path, &old) == 0 ? (old.st_mode & 0666) | 0600 : 0666;
    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("%s.%u", path, number);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0) {
            close(fd);
            return g_steal_pointer(&name);
        }
        if (errno != EEXIST) {
            cannot_write(name, PMB_ERROR_MEASURE, error);
            return NULL;
        }
    }
}

static struct {
    char *path;
    pid_t owner;
} scratch;

void pmb_walk(const char *folder, pmb_visitor *visit, void *data)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && visit(path, &status, data) && S_ISDIR(status.st_mode))
            pmb_walk(path, visit, data);
    }
}

void pmb_remove_all(const char *path)
{
    if (unlink(path) == 0 || (errno != EISDIR && errno != EPERM) ||
        g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    chmod(path, 0700);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        pmb_remove_all(inner);
    }
    rmdir(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch.owner)
        pmb_remove_all(scratch.path);
}

const char *pmb_scratch_dir(GError **error)
{
    if (scratch.path)
        return scratch.path;
    g_autoptr(GError) cause = NULL;
    g_autofree char *made = g_dir_make_tmp("pmubench-XXXXXX", &cause);
    if (!made) {
        pmb_fail(error, PMB_ERROR_MEASURE, "%s; set TMPDIR to a writable folder", cause->message);
        return NULL;
    }
    scratch.path = g_canonicalize_filename(made, NULL);
    scratch.owner = getpid();
    atexit(remove_scratch);
    return scratch.path;
}
