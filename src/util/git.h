/* What is asked of git. An error is the first line of git's. */
#pragma once

#include <glib.h>

/* For git -c: files are written with the line ends that they were committed with. */
#define PMB_GIT_KEEP_LF "core.autocrlf=false"

/* The line that `git ARGUMENTS` prints. */
char *pmb_git_line(const char *const *arguments, GError **error);

/* The lines that it prints in `folder`, whatever repository our environment names, as in a hook. It
 * does not refresh the index. */
GStrv pmb_git_lines(const char *folder, const char *const *arguments, GError **error);
/* Our environment, without the variables that tie git to one repository. */
GStrv pmb_git_environment(void);
/* A file's name as git lists it: an unusual one is quoted as in C. */
char *pmb_git_unquote(const char *listed);

struct pmb_git_export {
    const char *index;     /* a file that git may overwrite */
    GPtrArray *submodules; /* gets the folders, left empty, of those whose commit is not here */
    GPtrArray *with_paths; /* gets the files that may include another by an absolute path */
};

/* Writes a tree's files, and its submodules', into the new `folder`. Changes nothing in the
 * repository, whose files are in `git_dir` and whose work tree is `top`. */
gboolean pmb_git_export(const struct pmb_git_export *export, const char *git_dir, const char *top,
                        const char *tree, const char *folder, GError **error);

/* The same for one submodule of that tree. `entry` is "MODE COMMIT STAGE\tPATH", with this mode. */
#define PMB_GIT_SUBMODULE "160000 "
void pmb_git_export_submodule(const struct pmb_git_export *export, const char *git_dir,
                              const char *top, const char *entry, const char *folder);

/* The set of the absolute paths that the work tree at `top` tracks now, in submodules too. */
GHashTable *pmb_git_tracked(const char *top);
