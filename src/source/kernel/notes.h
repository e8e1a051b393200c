/* Notes on a finished run that did not go as it was asked to. */
#pragma once

#include "source/kernel/rows.h"

/* Pages of another size than was asked for, lost samples, a default buffer that fits in the cache;
 * and a failure for each named event that never got a value. */
void pmb_kernel_notes_add(const struct pmb_plan *plan, const struct pmb_measurands *measurands,
                          const GArray *measured_points, struct pmb_result *result);

/* Whether it got huge pages for less than nine tenths of a buffer that should have had them. */
static inline gboolean pmb_point_lacks_huge_pages(const struct pmb_point_rows *measured)
{
    return measured->point->pages != PMB_PAGES_SMALL &&
           measured->stats->huge_share < PMB_HUGE_ENOUGH;
}
