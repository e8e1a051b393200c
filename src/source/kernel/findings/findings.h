/* Sentences that explain a run from its own rows. Each quotes the figures that it rests on. */
#pragma once

#include "source/kernel/rows.h"

void pmb_findings_add(const struct pmb_plan *plan, const GArray *measured_points,
                      struct pmb_result *result);

/* What the files that write findings share. */
struct pmb_findings {
    const struct pmb_plan *plan;
    const GArray *measured_points;
    struct pmb_result *result;
    GPtrArray *drafts; /* the findings so far */
};

/* Adds one, led by as much of the point's name as tells it from the run's other points. Points with
 * the same words share one. A few of each code are kept, so that a large sweep does not bury its
 * table. */
G_GNUC_PRINTF(4, 5)
void pmb_findings_put(const struct pmb_findings *run, const char *code,
                      const struct pmb_point *point, const char *format, ...);

/* Moves the drafts into the result. Call it once, last. */
void pmb_findings_publish(const struct pmb_findings *run);

/* `explanation`, or "" once a finding has given it. */
const char *pmb_findings_once(const struct pmb_findings *run, const char *explanation);

/* Groups the measured points that differ only in this axis: an array of arrays of pointers to
 * struct pmb_point_rows. */
GPtrArray *pmb_findings_series(const struct pmb_findings *run, enum pmb_axis axis);

/* The row of `main`'s time, or NULL if that has no value above 0. */
const struct pmb_row *pmb_findings_time(const struct pmb_findings *run,
                                        const struct pmb_point_rows *measured);

/* The precision with which %g shows a time: three digits, or all before the point. */
int pmb_findings_digits(double value);

/* "the 32 KiB L1d" */
char *pmb_cache_describe(const struct pmb_cache_info *cache);
/* Whether this cache is for the point's kind of lines: data, or code. */
gboolean pmb_cache_serves(const struct pmb_cache_info *cache, const struct pmb_point *point);

void pmb_find_page_effects(const struct pmb_findings *run);
void pmb_find_sweep_effects(const struct pmb_findings *run);
