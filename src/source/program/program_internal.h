/* What running a program leaves for its rows. */
#pragma once

#include "region/totals.h"
#include "source/program/program.h"

/* A round's values: these, and then one for each measurand of the schedule. */
enum pmb_program_value {
    PMB_PROGRAM_TIME,
    PMB_PROGRAM_CPU_TIME,
    PMB_PROGRAM_USER_TIME,
    PMB_PROGRAM_KERNEL_TIME,
    PMB_PROGRAM_PEAK_MEMORY,
    PMB_PROGRAM_UNREAPED_TIME,
    PMB_PROGRAM_MEASURANDS,
};

/* What a program has printed so far. */
struct pmb_printed {
    struct pmb_digest digest;
    size_t runs, whole_runs; /* that were hashed at all, and to their end */
    gboolean varies;
};
void pmb_printed_add(struct pmb_printed *printed, const struct pmb_digest *digest);

struct pmb_program {
    const struct pmb_program_plan *plan;
    char *name, *label;
    GStrv argv;
    const char *prepare;
    gboolean huge_text;
    const char *folder; /* NULL for ours, as is the next */
    GStrv environment;
    struct pmb_simulated_runs *simulated; /* NULL unless a source of valgrind/ has it */
    struct pmb_wrapper *wrapper;          /* of the run under way, or NULL */

    size_t rounds;  /* finished */
    GArray *values; /* of double, round after round */
    struct pmb_totals *totals;
    uint32_t library_version; /* of the shm that its libpmubench knows; 0 if it has no regions */
    double huge_share;        /* of its text; the least of all runs */
    int no_room;              /* the errno that kept its regions from being measured */
    struct pmb_printed printed;
    gboolean lingered, escaped_counters;
    int exit_status; /* the last that was not 0 */

    double window;        /* the seconds after which its runs were cut short; 0 if none was */
    gboolean ended_early; /* some counted run ended by itself, before the duration */
    gboolean clocked;     /* its whole CPU time is task-clock's, and not rusage's */
    size_t passes_missed; /* the last ones, which its first round has yet to take */
    gboolean unfinished;  /* that round was kept, though it was cut short */
    GArray *intervals;    /* of double; series.c has the layout */
    gboolean series_full;
};

static inline size_t pmb_program_width(const struct pmb_program *program)
{
    return PMB_PROGRAM_MEASURANDS + program->plan->schedule->measurand_count;
}

static inline double *pmb_program_values(const struct pmb_program *program, size_t round)
{
    return &g_array_index(program->values, double, pmb_program_width(program) * round);
}

/* Makes room for the values of the round under way, and returns them, all NaN. */
double *pmb_program_begin_round(struct pmb_program *program);

/* Sets the user and kernel time of `values`, if Linux's figures by timer ticks add up to the CPU
 * time that is there already. They may be of more threads, or of a longer time. */
void pmb_program_split_cpu_time(double *values, double user, double kernel);

/* How many more marks a window may take. */
size_t pmb_series_room(const struct pmb_program *program);
/* Adds a window of the round under way. `totals` are as one more mark, at its end. */
void pmb_series_add(struct pmb_program *program, size_t pass, const GArray *marks,
                    const double *totals);
/* Shows the latest of a window's marks, as the counts of its interval. */
void pmb_series_show(const struct pmb_program *program, const GArray *marks);
/* Gives a series to each row of `result`, which has those of the whole program, that has one. */
void pmb_series_give(const struct pmb_program *program, struct pmb_result *result);
