/* The ways in which git's settings make an unedited checkout differ from its commit. A copy of the
 * working tree must undo them, or they pass for a change. */
#pragma once

#include <glib.h>

/* Adds the files that a sparse checkout of `folder` lacks: from each absolute path to its mode and
 * blob. */
void pmb_list_sparse(const char *folder, GHashTable *files);
/* Writes those of `paths`, which start at `top`, from the index into `copy`. */
gboolean pmb_write_sparse(const char *top, const GPtrArray *paths, const char *copy,
                          GError **error);

/* Adds the absolute paths of the files to which core.autocrlf has given CRLF. */
void pmb_list_autocrlf(const char *folder, GHashTable *paths);
/* Gives a copy of one its LF back. */
gboolean pmb_undo_autocrlf(const char *path, GError **error);
