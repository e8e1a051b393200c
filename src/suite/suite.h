/* A suite: a project's build command and its benchmarks. cli/suite_file.h makes one. */
#pragma once

#include "experiment/job.h"
#include "suite/repository.h"

#define PMB_SUITE_FILE "pmubench.ini"

/* One section. */
struct pmb_benchmark {
    const char *name;
    guint line;          /* of its `run` or `stat` */
    const char *command; /* "run ..." or "stat ...", as written */
    GStrv arguments;     /* the same as words, from "run" or "stat" on */
    GStrv program;       /* the command's words, for `stat`; NULL for `run` */
    struct pmb_job job;  /* with its threshold and gate */
};

struct pmb_suite {
    char *path; /* of its file, as messages give it */
    struct pmb_repository *repository;
    const char *build; /* a shell command, or NULL */
    GPtrArray
        *benchmarks;    /* of struct pmb_benchmark: those that were chosen, in the file's order */
    GStrv names;        /* of all its benchmarks, chosen or not */
    GPtrArray *storage; /* of GBytes: what all these borrow from */
};
typedef struct pmb_suite PmbSuite;

void pmb_suite_free(struct pmb_suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSuite, pmb_suite_free)

/* Keeps the benchmarks that `lists` name: names or patterns, with commas between. NULL keeps all.
 */
gboolean pmb_suite_choose(struct pmb_suite *suite, GStrv lists, GError **error);

/* The benchmark whose rows are named so, or NULL. A row's benchmark is NAME, or NAME/PART for one
 * of several kernels and for a marked region. */
const struct pmb_benchmark *pmb_suite_find(const struct pmb_suite *suite, const char *row_name);
