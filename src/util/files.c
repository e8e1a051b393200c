/* The files that the program finds, makes and leaves. */
#include "util/files.h"

#include "util/failure.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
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

/* The file that a write to `path` would reach, even if a link names one that is not there yet. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);
    for (int depth = 0; depth < 40; depth++) {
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

gboolean pmb_output_save(const char *path, const char *bytes, size_t length, GError **error)
{
    if (is_stream(path)) {
        FILE *stream = fopen(path, "we");
        gboolean written = stream && fwrite(bytes, 1, length, stream) == length;
        if (stream && fclose(stream) != 0)
            written = FALSE;
        return written || cannot_write(path, PMB_ERROR_MEASURE, error);
    }

    g_autofree char *target = follow_links(path);
    g_autoptr(GError) cause = NULL;
    struct stat old;
    int mode = stat(target, &old) == 0 ? (int)(old.st_mode & 0777) : 0666;
    if (g_file_set_contents_full(target, bytes, (gssize)length,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 mode, &cause))
        return TRUE;
    return pmb_fail(error, PMB_ERROR_MEASURE, "cannot write '%s': %s", path, cause->message);
}

static struct {
    char *path;
    pid_t owner;
} scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch.owner)
        nftw(scratch.path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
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
