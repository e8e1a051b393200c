/* The files that the program finds, makes and leaves. */
#pragma once

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A descriptor that is closed at the end of its scope. */
typedef int PmbFd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(PmbFd, close, -1)

/* The path of a data folder such as "events": under $PMUBENCH_DATA if that is set, in the source
 * tree for a program that runs from its build folder, and otherwise where it was installed. */
char *pmb_data_path(const char *name);

/* The path of our QEMU plugin: $PMUBENCH_PLUGIN, or else beside the program or where it was
 * installed.
 */
char *pmb_plugin_path(void);

/* What follows the last dot of a file's name, in lower case; "" if nothing does, or for NULL. */
char *pmb_path_ending(const char *path);
/* Whether both name one regular file. Either may be NULL. */
gboolean pmb_same_file(const char *one, const char *other);

/* The descriptor of ours that a path such as /dev/stdout or /dev/fd/3 leads to, or -1. */
int pmb_path_descriptor(const char *path);

/* Fails with errno. */
gboolean pmb_write_all(int fd, const void *bytes, size_t length);

/* Refuses, as bad input, a path that pmb_output_save could not write. Leaves nothing behind. */
gboolean pmb_output_check(const char *path, GError **error);
/* Replaces the file whole or not at all. It keeps its mode, owner, ACL and hard links. Follows
 * symbolic links; writes to a device, a pipe or one of our descriptors. */
gboolean pmb_output_save(const char *path, const char *bytes, size_t length, GError **error);
/* Makes an empty file, PATH.1 or the next that is free, which grants others no more than PATH does,
 * and returns its name. */
char *pmb_output_claim_beside(const char *path, GError **error);

/* Returns whether to go into it, if it is a folder. */
typedef gboolean pmb_visitor(const char *path, const struct stat *status, void *data);
/* Visits all that is under a folder. Follows no link. */
void pmb_walk(const char *folder, pmb_visitor *visit, void *data);

/* Removes a file, or a folder with all in it, even if that is read-only. Follows no link. */
void pmb_remove_all(const char *path);

/* A private temporary folder, made at the first call. It goes, with all in it, when the process
 * that made it ends in any way that lets it clean up. */
const char *pmb_scratch_dir(GError **error);
