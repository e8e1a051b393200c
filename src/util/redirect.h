/* Turns paths that lead into the work tree into paths into a copy of it. */
#pragma once

#include "util/revision.h"

/* The rest of `path` if it is `folder` or lies in it, or else NULL. `path` may be NULL. */
const char *pmb_path_below(const char *folder, const char *path);

/* As pmb_revision_redirect, for a shell command. */
char *pmb_redirect_shell(const struct pmb_revision *revision, const char *text);

/* Rewrites the absolute paths that a file of the copy includes. */
gboolean pmb_redirect_includes(const struct pmb_revision *revision, const char *path,
                               GError **error);

/* Gives `copy` the link that `original` is, leading into the revision. They may be the same. */
gboolean pmb_redirect_link(const struct pmb_revision *revision, const char *original,
                           const char *copy, GError **error);
/* Does so for every link under a folder of the copy. */
gboolean pmb_redirect_links(const struct pmb_revision *revision, const char *folder,
                            GError **error);
