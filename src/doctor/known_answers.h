/* Checks counters against the kernels' known answers. docs/doctor.md explains the grades. */
#pragma once

#include "experiment/job.h"

enum pmb_grade {
    PMB_UNTESTED,
    PMB_EXACT,
    PMB_CLOSE,
    PMB_OVERCOUNTS, /* this and those below fail */
    PMB_UNDERCOUNTS,
    PMB_READS_ZERO,
};
extern const char *const pmb_grade_names[];

struct pmb_check {
    const char *event; /* the vendor's name, where it has one */
    const char *row;   /* the name in results */
    const char *kernel;
    double expected, measured; /* per line, in user mode */
    double least, most;        /* of the rounds */
    enum pmb_grade grade;
    struct pmb_reason reason; /* why it is untested */
};
extern const struct pmb_record pmb_check_record;

/* An array of struct pmb_check, for the job's events or, if it has none, those whose answers are
 * known. Pins the caller. */
GArray *pmb_grade_events(const struct pmb_job *job, const struct pmb_machine *machine,
                         GError **error);
