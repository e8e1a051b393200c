/* The guest's root file system: this program as /init, and its libraries. */
#pragma once

#include "util/failure.h"

/* The paths of the host's files that go into it. */
GPtrArray *pmb_initramfs_files(void);
GBytes *pmb_initramfs_pack(const GPtrArray *files, GError **error);
