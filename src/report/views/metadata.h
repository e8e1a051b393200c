/* The parts of a view that are not data: warnings, messages, charts and the machine. */
#pragma once

#include "report/chart/chart.h"
#include "report/rows/dataset.h"
#include "report/views/view.h"

enum pmb_message_kind {
    PMB_FINDINGS,
    PMB_FAILURES,
    PMB_NOTES,
    PMB_MESSAGE_KINDS,
};

/* What results and comparisons have in common. */
struct pmb_about {
    const char *label; /* NULL where the view has only one */
    const struct pmb_tool_info *tool;
    const struct pmb_machine_info *machine;
    const struct pmb_simulation_info *simulation; /* may be NULL */
    const char *date;
    gboolean partial, emulated;
    const pmb_messages *messages[PMB_MESSAGE_KINDS];
    char *method; /* such as "7 rounds"; may be NULL */
};

/* Says which of the documents are partial or emulated. */
void pmb_view_add_warnings(struct pmb_view *view, const struct pmb_about *abouts, size_t count);
/* Says which of the data are simulated, if any is. */
void pmb_view_add_simulated(struct pmb_view *view, const GPtrArray *data);
void pmb_view_add_findings(struct pmb_view *view, const struct pmb_about *abouts, size_t count,
                           gboolean name_benchmarks);
/* Has them drawn, or says why they were not, and frees them. */
void pmb_view_add_charts(struct pmb_view *view, struct pmb_charts *charts);
/* Failures and notes, except in a terminal, which has them on standard error. */
void pmb_view_add_notes(struct pmb_view *view, const struct pmb_about *abouts, size_t count);
/* A line for each machine, or in HTML a table. */
void pmb_view_add_machines(struct pmb_view *view, const struct pmb_about *abouts, size_t count);
