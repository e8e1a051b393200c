/* The parts of a view that are not data: warnings, messages, charts and the machine. */
#pragma once

#include "report/chart/chart.h"
#include "report/rows/dataset.h"
#include "report/views/view.h"

/* What a view says about one document, or about one side of a comparison. */
struct pmb_metadata {
    const char *label; /* NULL where the view has only one */
    const struct pmb_document *header;
    const struct pmb_machine_info *machine;       /* the header's, or a comparison's old machine */
    const struct pmb_simulation_info *simulation; /* may be NULL */
    gboolean emulated;                            /* on either side, for a comparison */
    char *method;                                 /* such as "7 rounds"; may be NULL */
};

/* The clean lines of one of the headers' lists, such as offsetof(struct pmb_document, notes). Each
 * message is there once, after the labels of the documents that have it, unless all do. */
GPtrArray *pmb_list_messages(const struct pmb_metadata *documents, size_t count, size_t list_offset,
                             gboolean name_benchmarks);

/* Says which of the documents are partial or emulated. */
void pmb_view_add_warnings(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count);
/* Says which of the data are simulated, if any is. */
void pmb_view_add_simulated(struct pmb_view *view, const GPtrArray *data);
void pmb_view_add_findings(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count, gboolean name_benchmarks);
/* Runs gnuplot, and frees `charts`. If gnuplot fails, a footnote says why. */
void pmb_view_add_charts(struct pmb_view *view, struct pmb_charts *charts);
/* Failures and notes, except in a terminal, which has them on standard error. */
void pmb_view_add_notes(struct pmb_view *view, const struct pmb_metadata *documents, size_t count);
/* A line for each machine, or in HTML a table. */
void pmb_view_add_machines(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count);
