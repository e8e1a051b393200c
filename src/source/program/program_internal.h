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
    PMB_PROGRAM_MEASURANDS,
};

struct pmb_program {
    const struct pmb_program_plan *plan;
    char *name, *label;
    GStrv argv;
    gboolean huge_text;

    size_t rounds;  /* finished */
    GArray *values; /* of double, round after round */
    struct pmb_totals *totals;
    uint32_t library_version; /* of the shm that its libpmubench knows; 0 if it has no regions */
    double huge_share;        /* of its text; the least of all runs */
    gboolean lingered;
    int exit_status; /* the last that was not 0 */
};

static inline size_t pmb_program_width(const struct pmb_program *program)
{
    return PMB_PROGRAM_MEASURANDS + program->plan->schedule->measurand_count;
}

static inline double *pmb_program_values(const struct pmb_program *program, size_t round)
{
    return &g_array_index(program->values, double, pmb_program_width(program) * round);
}
