/* What is measured around a kernel, and in which pass: the time, then each column of a schedule. */
#pragma once

#include "perf/schedule.h"
#include "select/selection.h"

#define PMB_FIGURE_TIME 0
#define PMB_NO_PASS SIZE_MAX

struct pmb_figures {
    const struct pmb_selection *selection;
    const struct pmb_backend *backend;
    struct pmb_schedule *schedule;
    size_t count;         /* figure 1 + i is the schedule's column i */
    size_t passes;        /* the schedule's, or one without counters; then any sampling pass */
    size_t sampling_pass; /* for cpu-time, or PMB_NO_PASS */
    GArray **in_pass;     /* for each pass, its figures as size_t */
    char *unsplit;        /* why cpu-time has no split, if it has none */
};
typedef struct pmb_figures PmbFigures;

/* Runs the trials on the machine's CPU, to which it pins the caller. `backend` is NULL for Linux.
 */
struct pmb_figures *pmb_figures_new(const struct pmb_selection *selection,
                                    const struct pmb_machine *machine,
                                    const struct pmb_backend *backend, GError **error);
void pmb_figures_free(struct pmb_figures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbFigures, pmb_figures_free)

/* NULL for the time. */
const struct pmb_column *pmb_figure_column(const struct pmb_figures *figures, size_t figure);
/* PMB_NO_PASS for one that is unavailable or simulated. */
size_t pmb_figure_pass(const struct pmb_figures *figures, size_t figure);
/* A blank row that says what the figure is, or why it is unavailable. */
struct pmb_row pmb_figure_row(const struct pmb_figures *figures, size_t figure);

/* Adds the passes, events, notes and failures to `result`. */
void pmb_figures_describe(const struct pmb_figures *figures, struct pmb_result *result);
