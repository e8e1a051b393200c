/* How a datum stands in a table: its event's label, its value, and what explains both. */
#pragma once

#include "report/rows/grouping.h"
#include "report/views/view.h"

/* Times and sizes of whole programs span many powers of ten, so each carries its own unit. */
gboolean pmb_datum_is_scaled(const struct pmb_datum *datum);

/* The event's name, its marks, and as much of its unit as the values and a table whose data are
 * per `per` leave unsaid: "time (ns)", "L2_RQSTS.ALL_RFO ~", "calls (per run)". */
char *pmb_event_label(const struct pmb_datum *datum, const char *name, const char *per);
/* Adds footnotes for the marks that the data' labels have. */
void pmb_explain_marks(struct pmb_block *block, const GPtrArray *data);
/* "per cache line", "per run". */
char *pmb_per_words(const char *per);

/* The block for a table of these data, titled by their benchmarks and shared settings. */
struct pmb_block *pmb_view_add_family(struct pmb_view *view, const struct pmb_dataset *dataset,
                                      const GPtrArray *data);

/* A value of the datum, with its unit only where pmb_event_label leaves that out. */
char *pmb_datum_format(const struct pmb_datum *datum, double value);
/* The farther end of the row's interval, rounded up: "±2%". NULL if there is nothing to say. */
char *pmb_row_margin(const struct pmb_row *row);

/* For HTML: what the datum is of, its source and its encoding; for a row, also its interval. */
void pmb_cell_add_details(struct pmb_cell *cell, const struct pmb_datum *datum);

/* Gives each value a shade by its size among comparable data. */
typedef struct pmb_scales PmbScales;
struct pmb_scales *pmb_scales_new(const GPtrArray *data);
guint pmb_scales_shade(const struct pmb_scales *scales, const struct pmb_datum *datum);
void pmb_scales_free(struct pmb_scales *scales);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbScales, pmb_scales_free)
