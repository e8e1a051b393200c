/* A datum's heading, margin, details and shade in a table. */
#pragma once

#include "report/rows/grouping.h"
#include "report/views/view.h"

#define PMB_MARGIN_LEGEND "± spans the median's 95% interval"

/* The event's name, unit and marks. The unit is left out if the values carry it, and the divisor if
 * it is the table's own, `per`: "time (ns)", "L2_RQSTS.ALL_RFO ~", "calls (per run)". */
char *pmb_event_heading(const struct pmb_datum *datum, const char *name, const char *per);
/* Adds footnotes for the marks in these data's headings. */
void pmb_block_explain_marks(struct pmb_block *block, const GPtrArray *data);

/* The block for a table of these data, titled by their benchmarks and shared settings. */
struct pmb_block *pmb_view_add_family(struct pmb_view *view, const struct pmb_dataset *dataset,
                                      const GPtrArray *data);

/* The farther end of the row's interval, rounded up: "±2%". NULL if there is no interval, or it has
 * no width. */
char *pmb_row_margin(const struct pmb_row *row);

/* For HTML: the datum's full name, its source and its encoding; for a row, also its interval. */
void pmb_cell_add_details(struct pmb_cell *cell, const struct pmb_datum *datum);

/* The largest value on each scale that the data use, for pmb_datum_shade. */
GHashTable *pmb_data_maxima(const GPtrArray *data);
/* From 0 to PMB_SHADES, by the value's size among those on its scale. */
guint pmb_datum_shade(const struct pmb_datum *datum, GHashTable *maxima);
