/* Turns each type of document into a view. */
#pragma once

#include "report/views/view.h"

struct pmb_view *pmb_view_of_results(const struct pmb_results *results,
                                     const struct pmb_report_format *format);
struct pmb_view *pmb_view_of_comparison(const struct pmb_comparison *comparison,
                                        const struct pmb_report_format *format);
/* One for each of the `labels`, as from several machines: their verdicts, and each in full. */
struct pmb_view *pmb_view_of_comparisons(const struct pmb_comparison *const *comparisons,
                                         char **labels, const struct pmb_report_format *format);
struct pmb_view *pmb_view_of_history(const struct pmb_history *history,
                                     const struct pmb_report_format *format);
struct pmb_view *pmb_view_of_layout(const struct pmb_layout *layout, size_t top,
                                    const struct pmb_report_format *format);
