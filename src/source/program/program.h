/* Measures whole programs, and their marked regions, round by round. */
#pragma once

#include "perf/schedule.h"
#include "process/child.h"
#include "select/selection.h"
#include "util/revision.h"

#define PMB_SERIES_MOST 10000 /* intervals */

/* How every program of one measurement is run. It owns nothing. */
struct pmb_program_plan {
    const struct pmb_machine *machine;
    const struct pmb_selection *selection;
    const struct pmb_schedule *schedule;
    struct pmb_launch launch; /* all but argv, envp and label */
    double per;               /* units of work in a run; 0 for figures per run */
    gboolean regions;         /* measure them, in runs of their own, if a program has any */
    gboolean whole_cpu_time;  /* one row for both modes, even where they could be split */
    gboolean duet;            /* the programs run at once; CPU time stands in for elapsed time */
    gboolean alone;           /* it is the only one, so a first round is kept though interrupted */
    gboolean attached;        /* it is a running process, and the launch is its load generator's */
    double duration;          /* seconds after which a run is ended; 0 for no end */
    double interval;          /* seconds; 0 for no series */
    void (*show)(const char *text); /* each interval as it ends, and then NULL; may be NULL */
};

/* Plans the passes on the CPU that events were encoded for, and leaves our affinity as it was. */
struct pmb_schedule *pmb_program_schedule(const struct pmb_selection *selection,
                                          const struct pmb_machine *machine, GError **error);

struct pmb_program;

struct pmb_program_spec {
    const char *name;  /* its benchmark */
    const char *label; /* what errors call it */
    char **argv;
    const char *prepare;             /* a shell command for before each run, or NULL; borrowed */
    gboolean huge_text;              /* needs a plan whose launch stops at exec */
    const struct pmb_revision *tree; /* its folder and environment, or NULL for ours; borrowed */
};

struct pmb_program *pmb_program_new(const struct pmb_program_plan *plan,
                                    const struct pmb_program_spec *spec);
void pmb_program_free(struct pmb_program *program);

/* Runs their `prepare` commands. Programs that run together may share one, which then runs once. */
gboolean pmb_programs_prepare(struct pmb_program *const *programs, size_t count, GError **error);

/* Runs it once and keeps no sample. With `hash_output`, all that it prints is read. */
gboolean pmb_program_warm_up(struct pmb_program *program, gboolean hash_output, GError **error);

/* Another program that runs it, as Valgrind does. */
struct pmb_wrapper {
    void (*wrap)(void *data, GStrv *argv, GStrv *envp); /* replaces both */
    void *data;
    struct pmb_child_exit outcome;
};
/* Runs it once in that way, and keeps only the wrapper's `outcome`. */
gboolean pmb_program_run_wrapped(struct pmb_program *program, struct pmb_wrapper *wrapper,
                                 GError **error);

/* Runs each pass of each program, in the order given, with `padding` more bytes of environment.
 * The programs share one plan. After a failure none of them has gained a round, but for the first
 * of a program that is alone. */
gboolean pmb_programs_round(struct pmb_program *const *programs, size_t count, size_t padding,
                            GError **error);

/* Its finished rounds. */
struct pmb_result *pmb_program_result(const struct pmb_program *program);

/* Whether one more warm-up of each is needed to tell if they print different things. */
gboolean pmb_programs_need_rehash(const struct pmb_program *old, const struct pmb_program *new);
/* Adds a note if each has printed one thing on all its runs, and not the same as the other. */
void pmb_programs_note_output(const struct pmb_program *old, const struct pmb_program *new,
                              struct pmb_result *result);

/* Runs a user's shell command that is not measured. `folder` and `envp` may be NULL. */
gboolean pmb_run_helper(const char *folder, const char *command, char **envp, gboolean show_output,
                        GError **error);
