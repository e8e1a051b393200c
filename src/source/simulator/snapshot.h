/* The guest, booted and waiting for a job, as QEMU saves it. Booting takes seconds and restoring a
 * fraction of one, so snapshots are kept in the user's cache. */
#pragma once

#include "source/simulator/qemu.h"

struct pmb_snapshot_file {
    int fd;
    char *path;  /* in the cache */
    bool cached; /* it is there */
};
typedef struct pmb_snapshot_file PmbSnapshotFile;

/* From the cache if it is there and `may_reuse`; otherwise by booting. */
struct pmb_snapshot_file *pmb_snapshot_file_get(const struct pmb_guest_machine *machine,
                                                gboolean may_reuse, GError **error);
/* Puts one that has proved to work into the cache, if that can be written. */
void pmb_snapshot_file_keep(struct pmb_snapshot_file *snapshot);
void pmb_snapshot_file_free(struct pmb_snapshot_file *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSnapshotFile, pmb_snapshot_file_free)

/* Restores it with the plugin, which is given `orders`. */
struct pmb_qemu *pmb_snapshot_file_restore(const struct pmb_snapshot_file *snapshot,
                                           const struct pmb_guest_machine *machine, int orders,
                                           GError **error);
