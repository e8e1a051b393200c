/* A job: plain data that says what to measure. What was not asked for is zero, NULL or PMB_NONE,
 * and the defaults are applied where the job is used. It borrows its strings. */
#pragma once

#include "compare/rules.h"
#include "process/child.h"
#include "select/selection.h"
#include "util/revision.h"

#define PMB_DEFAULT_ROUNDS 7
#define PMB_DEFAULT_MAX_TIME 10.0 /* seconds, for sampling that ends at a verdict */

/* In the order in which they nest: the last one changes fastest, but for the kernel's own. */
enum pmb_axis {
    PMB_AXIS_BACKING,
    PMB_AXIS_PAGES,
    PMB_AXIS_THREADS,
    PMB_AXIS_STRIDE,
    PMB_AXIS_SIZE,
    PMB_AXIS_ALIGN,
    PMB_AXIS_CODE_OFFSET,
    PMB_AXIS_VARIANT,
    PMB_AXES,
};

/* The points at which each kernel is measured. */
struct pmb_sweep {
    GArray *axes[PMB_AXES]; /* of int64_t; NULL for the default, which may be the kernel's own */
    GPtrArray *arg_names;   /* of --param, in command-line order */
    GPtrArray *arg_axes;    /* a GArray of int64_t for each */
};
void pmb_sweep_clear(struct pmb_sweep *sweep);

/* A built-in kernel's name or a path, or else the body of an --asm, or else a --call. */
struct pmb_kernel_spec {
    const char *operand, *body, *call;
    const struct pmb_revision *tree; /* in which it is built; NULL for the current folder */
};

struct pmb_kernel_job {
    GArray *specs; /* of struct pmb_kernel_spec, in command-line order */
    struct pmb_sweep sweep;
    GStrv cflags, side_cflags[2], libs, side_libs[2], includes;
    const char *per, *fill;
    gboolean no_findings, simulate, profile;
    const char *sim_kernel, *sim_caches;
};

struct pmb_program_job {
    int64_t warmups;
    GStrv prepares; /* one for all commands, or one for each */
    const char *input;
    double per;
    gboolean shell, show_output, null_output, ignore_failure, allow_background, duet;
    int64_t huge_text; /* whose text goes on huge pages: a mask of 1 << enum pmb_side */
    int64_t layouts;
    const char *builds[2], *binaries[2]; /* by side */
    int64_t period;                      /* of a profile's samples */
    GStrv pids;                          /* lists of running processes, as typed */
    double duration, interval;           /* seconds */
    /* Where each side's command runs, or NULL for the current folder. `stat` has only the first. */
    const struct pmb_revision *trees[2];
};

struct pmb_job {
    struct pmb_selection_request selection;
    GStrv names; /* of the benchmarks */
    int64_t cpu; /* -1 to let pmubench choose */
    int64_t rounds, seed;
    double max_time, timeout; /* seconds */
    struct pmb_rules rules;
    struct pmb_kernel_job kernels;
    struct pmb_program_job programs;
    GStrv inits; /* for the bodies of `insn` */
};

/* A job that asks for nothing yet. */
#define PMB_JOB_INIT                                                                               \
    {                                                                                              \
        .cpu = -1, .seed = PMB_NONE, .rules.threshold = 0.01, .rules.fine_threshold = 1e-4,        \
        .programs.warmups = PMB_NONE                                                               \
    }

/* How many rounds to take, where no verdict ends them. */
static inline size_t pmb_job_rounds(const struct pmb_job *job)
{
    return job->rounds ? (size_t)job->rounds : PMB_DEFAULT_ROUNDS;
}

static inline enum pmb_simulating pmb_job_simulating(const struct pmb_job *job)
{
    const struct pmb_kernel_job *own = &job->kernels;
    return own->simulate || own->sim_kernel || own->sim_caches ? PMB_SIMULATE_SETS
                                                               : PMB_SIMULATE_NAMED;
}

/* How its programs are started, but for their argv. */
static inline struct pmb_launch pmb_job_launch(const struct pmb_job *job,
                                               const struct pmb_machine *machine)
{
    const struct pmb_program_job *programs = &job->programs;
    /* With --huge-text, all sides are measured from the same point, whichever is moved. */
    return (struct pmb_launch){.input = programs->input,
                               .show_output = programs->show_output,
                               .null_output = programs->null_output,
                               .may_linger = programs->allow_background,
                               .pinned = job->cpu >= 0 || programs->duet,
                               .cpu = machine->cpu,
                               .timeout = job->timeout,
                               .may_fail = programs->ignore_failure,
                               .stop_at_exec = programs->huge_text != 0};
}
