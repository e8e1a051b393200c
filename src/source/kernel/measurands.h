/* What is measured around a kernel, and in which pass: the time, then each measurand of a schedule.
 */
#pragma once

#include "kernel/ruler.h"
#include "perf/schedule.h"
#include "select/selection.h"

#define PMB_TIME_ID 0
#define PMB_NO_PASS SIZE_MAX

/* What cpu-time's rows are made of, where it is split. Sampling slows a kernel, so the whole comes
 * from the pass that gives the time, and only the proportion from the sampling pass. */
enum pmb_cpu_part {
    PMB_CPU_WHOLE,
    PMB_CPU_SAMPLED_USER,
    PMB_CPU_SAMPLED_KERNEL,
    PMB_CPU_PARTS,
};

struct pmb_measurands {
    const struct pmb_selection *selection;
    const struct pmb_backend *backend;
    struct pmb_schedule *schedule;
    size_t count; /* id 0 is the time, and 1 + i the schedule's measurand i; then any cpu_parts */
    struct pmb_measurand cpu_parts[PMB_CPU_PARTS]; /* if there is a sampling pass */
    size_t passes;          /* the schedule's, or one without counters; then any sampling pass */
    size_t sampling_pass;   /* for cpu-time, or PMB_NO_PASS */
    GArray **in_pass;       /* for each pass, its ids as size_t */
    char *unsplit;          /* why cpu-time has no split, if it has none */
    char *too_short;        /* the reason for a sampled row of a phase that has too few samples */
    size_t cycles_id;       /* of est.cycles, if it is to be measured; else 0 */
    struct pmb_ruler ruler; /* then, that of the machine's CPU */
};
typedef struct pmb_measurands PmbMeasurands;

/* Runs the trials on the machine's CPU, to which it pins the caller. `backend` is NULL for Linux.
 */
struct pmb_measurands *pmb_measurands_new(const struct pmb_selection *selection,
                                          const struct pmb_machine *machine,
                                          const struct pmb_backend *backend, GError **error);
void pmb_measurands_free(struct pmb_measurands *measurands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbMeasurands, pmb_measurands_free)

/* NULL for the time. */
const struct pmb_measurand *pmb_measurand_at(const struct pmb_measurands *measurands, size_t id);
size_t pmb_cpu_part_id(const struct pmb_measurands *measurands, enum pmb_cpu_part part);
/* PMB_NO_PASS for one that is unavailable or simulated. */
size_t pmb_measurand_pass_at(const struct pmb_measurands *measurands, size_t id);

/* Adds the passes, events, notes and failures to `result`. */
void pmb_measurands_describe(const struct pmb_measurands *measurands, struct pmb_result *result);
