/* The work tree as git had it at some revision, in a folder that stands in for it. */
#pragma once

#include "util/subprocess.h"

struct pmb_revision {
    char *top, *copy; /* the work tree, without links in its path, and what stands for it */
    char *folder;     /* the copy of the current one */
    char *origin;     /* that one itself, if the copy lacks the work tree's surroundings; or NULL */
    char *file;
    GHashTable *tracked; /* the work tree's files, now */
    GStrv environment;
};
typedef struct pmb_revision PmbRevision;

/* Whether `text` is REV:path rather than a name or a file that exists. */
gboolean pmb_names_revision(const char *text);

/* Writes out the revision of REV:path. Files that git does not track, such as generated headers,
 * and all that lies outside the work tree, are seen from there as they are now. */
struct pmb_revision *pmb_revision_new(const char *text, GError **error);
/* For a `copy` of `top` that the caller fills, and that sees nothing of the work tree. `here` is
 * the folder of the work tree that relative paths start from. */
struct pmb_revision *pmb_revision_at(const char *top, const char *here, const char *copy);
/* Writes a tree's files into the copy. git may overwrite `index`. `submodules` gets the folders,
 * left empty, of those whose commit is not here. */
gboolean pmb_revision_write(const struct pmb_revision *revision, const char *git_dir,
                            const char *tree, const char *index, GPtrArray *submodules,
                            GError **error);
void pmb_revision_free(struct pmb_revision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbRevision, pmb_revision_free)

/* The copy of `path`. As in git, that starts at the top of the repository unless it starts with ./
 * or ../; if nothing is there, it starts here. */
const char *pmb_revision_file(const struct pmb_revision *revision);

/* Refuses a build that has read, by some way round, a tracked file of the work tree that is not the
 * revision's. Adds the untracked ones that it has read to `untracked`; objects and libraries
 * are refused too, unless the side has flags of its own that could name another build. */
gboolean pmb_revision_check(const struct pmb_revision *revision, const GPtrArray *inputs,
                            gboolean own_flags, GString *untracked, GError **error);

gboolean pmb_same_contents(const char *one, const char *other);

/* For these, a `revision` of NULL is the work tree itself. */

/* An option or a list of folders, with each path that leads into the work tree leading into the
 * revision. */
char *pmb_revision_redirect(const struct pmb_revision *revision, const char *text);
/* A program that runs in the revision's copy of the current folder, with search paths such as
 * $CPATH redirected. */
struct pmb_subprocess pmb_revision_subprocess(const struct pmb_revision *revision);
/* The absolute form of a path that such a program takes or prints. */
char *pmb_revision_locate(const struct pmb_revision *revision, const char *path);
