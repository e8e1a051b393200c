/* Checks counters against the kernels' known answers. docs/doctor.md explains the grades. */
#pragma once

#include "perf/backend.h"
#include "select/selection.h"

enum pmb_grade {
    PMB_UNTESTED,
    PMB_EXACT,
    PMB_CLOSE,
    PMB_OVERCOUNTS, /* this and those below fail */
    PMB_UNDERCOUNTS,
    PMB_READS_ZERO,
};
extern const char *const pmb_grade_names[];

/* `close` is the greatest factor, either way, that passes. Either figure may be NaN. */
enum pmb_grade pmb_grade(double measured, double expected, double close);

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

/* An array of struct pmb_check, for the request's events or, if it has none, those whose answers
 * are known. Pins the caller. */
GArray *pmb_grade_events(const struct pmb_selection_request *request,
                         const struct pmb_machine *machine, size_t rounds, GError **error);

/* The cheapest check: if the selection uses the PMU, counts the instructions
 * of a short loop, and adds a note to the selection if that fails. `backend` is NULL for Linux. */
void pmb_self_check(struct pmb_selection *selection, const struct pmb_machine *machine,
                    const struct pmb_backend *backend);
