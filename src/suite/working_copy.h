/* Copies the working tree, so that no build runs in the user's checkout. */
#pragma once

#include "suite/repository.h"
#include "util/revision.h"

struct pmb_working_files {
    const struct pmb_repository *repository;
    GArray *files;          /* those that a build may see */
    GPtrArray *left_out;    /* untracked files that an earlier build made, from the top */
    char *digest;           /* equal for equal files */
    gboolean has_untracked; /* other than reports, such as an earlier run leaves */
};
typedef struct pmb_working_files PmbWorkingFiles;

/* The tracked files as they are now, and the untracked ones that are neither ignored nor built. */
struct pmb_working_files *pmb_working_files_list(const struct pmb_repository *repository,
                                                 GError **error);
gboolean pmb_working_files_copy(const struct pmb_working_files *files,
                                const struct pmb_revision *place, GError **error);
void pmb_working_files_free(struct pmb_working_files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbWorkingFiles, pmb_working_files_free)

/* By its ending: code in a compiled language, or a header. */
gboolean pmb_is_source(const char *path);
/* By its first bytes or its ending: an object, a library or a compiled program. */
gboolean pmb_is_compiled(const char *path);
/* Whether a file of the work tree at `top` is one of those, or was generated for that very folder,
 * as configure's and cmake's files and libtool's wrappers are. */
gboolean pmb_is_built(const char *top, const char *path);

/* Makes the objects, libraries and programs below a folder older than any source, so that make
 * does not take one that was committed for up to date. */
void pmb_backdate_compiled(const char *folder);

/* Makes the folders above `to`. Keeps the file's permissions. */
gboolean pmb_copy_file(const char *from, const char *to, GError **error);
