/* The git repository that holds a suite file. Nothing here writes to it. */
#pragma once

#include "util/failure.h"

struct pmb_repository {
    char *folder;  /* the suite file's: absolute, and without links */
    char *top;     /* of the work tree; outside git, `folder` */
    char *git_dir; /* NULL outside git */
    char *refusal; /* outside git, what git said */
};
typedef struct pmb_repository PmbRepository;

/* `folder` exists, and need not be in a repository. */
struct pmb_repository *pmb_repository_new(const char *folder);
void pmb_repository_free(struct pmb_repository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbRepository, pmb_repository_free)

/* The lines that `git ARGUMENTS` prints there. `arguments` ends with NULL. */
GStrv pmb_repository_git(const struct pmb_repository *repository, const char *const *arguments,
                         GError **error);

/* The full id of the commit that the user typed. A...B is the merge base of the two, and a side
 * that is left out is HEAD. An error names the remedy, as for a shallow clone. */
char *pmb_repository_resolve(const struct pmb_repository *repository, const char *typed,
                             GError **error);

/* Fills in the id, subject and date of a commit; clear it with pmb_revision_info_record. */
gboolean pmb_repository_describe(const struct pmb_repository *repository, const char *commit,
                                 struct pmb_revision_info *info, GError **error);

/* The text that a commit has for a file of the suite's folder, or NULL if it has none. */
char *pmb_repository_read(const struct pmb_repository *repository, const char *commit,
                          const char *name);
