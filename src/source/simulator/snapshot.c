/* Boots the guest without the plugin, saves it by migrating it to a file, and restores it. */
#include "source/simulator/snapshot.h"

#include "source/simulator/initramfs.h"
#include "source/simulator/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/socket.h>

#define SUFFIX ".snapshot"

enum {
    PATIENCE = 120, /* seconds of silence */
    CONSOLE_LIMIT = 1 << 20,
    KEPT = 3,
};

static void add_file_identity(GString *key, const char *path)
{
    g_auto(PmbFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat file = {0};
    if (fd >= 0)
        fstat(fd, &file);
    g_string_append_printf(key, "%s %jd %jd %jd.%ld\n", path, (intmax_t)file.st_ino,
                           (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                           file.st_mtim.tv_nsec);
}

/* The name is a hash of all that went into the snapshot. */
static char *cache_path(const struct pmb_guest_machine *machine, const GPtrArray *files)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GPtrArray) command = pmb_qemu_command(machine);
    for (guint i = 0; i < command->len; i++)
        g_string_append_printf(key, "%s\n", (const char *)command->pdata[i]);
    add_file_identity(key, machine->simulator->qemu);
    add_file_identity(key, machine->simulator->kernel);
    for (guint i = 0; i < files->len; i++)
        add_file_identity(key, files->pdata[i]);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
    g_autofree char *name = g_strdup_printf("%.16s" SUFFIX, hash);
    return pmb_simulator_cache_path(name);
}

static gboolean await_guest(const struct pmb_qemu *qemu, GError **error)
{
    g_autoptr(GString) console = g_string_new(NULL);
    ssize_t length = 0;
    for (char part[4096];
         console->len < CONSOLE_LIMIT &&
         (length = pmb_qemu_read(qemu, qemu->channel, part, sizeof part, PATIENCE)) > 0;) {
        size_t from = console->len - MIN(console->len, strlen(PMB_GUEST_READY));
        g_string_append_len(console, part, length);
        if (memmem(console->str + from, console->len - from, PMB_GUEST_READY,
                   strlen(PMB_GUEST_READY)))
            return TRUE;
    }
    pmb_memory_file_append(qemu->log, console->str, console->len, NULL);
    g_autofree char *what = g_strconcat("booting ", qemu->machine->simulator->kernel, NULL);
    return pmb_qemu_fail(
        qemu, length > 0 ? PMB_QEMU_LATE : length, what,
        "it needs a Linux image for this architecture, as from pmubench fetch-guest", error);
}

/* QMP takes the descriptor that comes with the text. */
static gboolean order_migration(int monitor, int destination)
{
    static char orders[] =
        "{'execute': 'qmp_capabilities'} {'execute': 'stop'}"
        "{'execute': 'getfd', 'arguments': {'fdname': 'out'}}"
        "{'execute': 'migrate-set-parameters', 'arguments': {'max-bandwidth': 100000000000}}"
        "{'execute': 'migrate', 'arguments': {'uri': 'fd:out'}}";
    union {
        char bytes[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &destination, sizeof destination);
    struct msghdr message = {.msg_iov = &(struct iovec){orders, strlen(orders)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return sendmsg(monitor, &message, MSG_NOSIGNAL) > 0;
}

/* QEMU closes its end when it has sent all. */
static gboolean save_guest(const struct pmb_qemu *qemu, int monitor, int file, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot save the guest: %s", g_strerror(errno));
    g_auto(PmbFd) stream = ends[0];
    gboolean ordered = order_migration(monitor, ends[1]);
    close(ends[1]);
    ssize_t length = 0;
    for (char part[1 << 16];
         ordered && (length = pmb_qemu_read(qemu, stream, part, sizeof part, PATIENCE)) > 0;)
        if (!pmb_memory_file_append(file, part, (size_t)length, error))
            return FALSE;
    return (ordered && length == 0) ||
           pmb_qemu_fail(qemu, length, "saving the guest", PMB_QEMU_REMEDY, error);
}

static gboolean boot_into(int file, const struct pmb_guest_machine *machine, const GPtrArray *files,
                          GError **error)
{
    /* clang-format off */
    static const char *const arguments[] = {
        "-chardev", "socket,id=console,fd=3", "-serial", "chardev:console",
        "-initrd", "/proc/self/fd/4",
        "-chardev", "socket,id=monitor,fd=5", "-mon", "chardev=monitor,mode=control",
        NULL,
    };
    /* clang-format on */
    g_autoptr(GBytes) archive = pmb_initramfs_pack(files, error);
    g_auto(PmbFd) initramfs =
        archive ? pmb_memory_file(g_bytes_get_data(archive, NULL), g_bytes_get_size(archive), error)
                : -1;
    int ends[2];
    if (initramfs < 0)
        return FALSE;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot start QEMU: %s", g_strerror(errno));
    g_auto(PmbFd) monitor = ends[0];
    g_autoptr(PmbQemu) qemu =
        pmb_qemu_start(machine, arguments, SOCK_STREAM, initramfs, ends[1], error);
    close(ends[1]);
    return qemu && await_guest(qemu, error) && save_guest(qemu, monitor, file, error);
}

struct pmb_snapshot_file *pmb_snapshot_file_get(const struct pmb_guest_machine *machine,
                                                gboolean may_reuse, GError **error)
{
    g_autoptr(GPtrArray) files = pmb_initramfs_files();
    g_autoptr(PmbSnapshotFile) snapshot = g_new(struct pmb_snapshot_file, 1);
    snapshot->path = cache_path(machine, files);
    snapshot->fd = may_reuse ? open(snapshot->path, O_RDONLY | O_CLOEXEC) : -1;
    snapshot->cached = snapshot->fd >= 0;
    if (!snapshot->cached && ((snapshot->fd = pmb_memory_file("", 0, error)) < 0 ||
                              !boot_into(snapshot->fd, machine, files, error)))
        return NULL;
    return g_steal_pointer(&snapshot);
}

static int newest_first(const void *left, const void *right)
{
    struct stat a = {0}, b = {0};
    stat(*(char *const *)left, &a);
    stat(*(char *const *)right, &b);
    return (a.st_mtime < b.st_mtime) - (a.st_mtime > b.st_mtime);
}

/* Also those that a killed run left half written. */
static void remove_old_snapshots(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (strstr(name, SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, newest_first);
    for (guint i = KEPT - 1; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
}

void pmb_snapshot_file_keep(struct pmb_snapshot_file *snapshot)
{
    if (snapshot->cached)
        return;
    snapshot->cached = true;
    g_autofree char *folder = g_path_get_dirname(snapshot->path);
    g_autoptr(GMappedFile) bytes = g_mapped_file_new_from_fd(snapshot->fd, FALSE, NULL);
    if (!bytes || g_mkdir_with_parents(folder, 0700) != 0)
        return;
    g_unlink(snapshot->path);
    remove_old_snapshots(folder);
    g_file_set_contents_full(
        snapshot->path, g_mapped_file_get_contents(bytes), (gssize)g_mapped_file_get_length(bytes),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

void pmb_snapshot_file_free(struct pmb_snapshot_file *snapshot)
{
    close(snapshot->fd);
    g_free(snapshot->path);
    g_free(snapshot);
}

struct pmb_qemu *pmb_snapshot_file_restore(const struct pmb_snapshot_file *snapshot,
                                           const struct pmb_guest_machine *machine, int orders,
                                           GError **error)
{
    g_autoptr(GString) plugin = g_string_new(machine->simulator->plugin);
    g_string_replace(plugin, ",", ",,", 0);
    g_string_prepend(plugin, "file=");
    /* QEMU 8.2 brought file:, and 9.1 deprecated an fd: that is a file. */
    const char *source = machine->simulator->release >= 900 ? "file:/proc/self/fd/4" : "fd:4";
    const char *const arguments[] = {"-serial",   "stdio", "-plugin", plugin->str,
                                     "-incoming", source,  NULL};
    lseek(snapshot->fd, 0, SEEK_SET);
    return pmb_qemu_start(machine, arguments, SOCK_SEQPACKET, snapshot->fd, orders, error);
}
