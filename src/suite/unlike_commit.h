/* The ways in which git's settings make an unedited checkout differ from its commit. A copy of the
 * working tree must undo them, or they pass for a change. */
#pragma once

#include "suite/repository.h"

/* Adds what a sparse checkout of `folder` lacks, and the submodules that are not checked out: from
 * each absolute path to its entry in the index. */
void pmb_list_absent(const char *folder, GHashTable *files);
/* Writes such entries into `copy`. */
gboolean pmb_write_absent(const struct pmb_repository *repository, const GPtrArray *entries,
                          const char *copy, GError **error);

/* Adds the absolute paths of the files whose CRLF core.autocrlf keeps out of commits. */
void pmb_list_autocrlf(const char *folder, GHashTable *paths);
/* Gives a copy of one its LF back. */
gboolean pmb_undo_autocrlf(const char *path, GError **error);
