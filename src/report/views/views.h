/* Turns documents into pages, for the table, Markdown and HTML formats. */
#pragma once

#include "report/views/view.h"

/* `sides` holds a label for each result: see pmb_name_results. */
struct pmb_view *pmb_view_of_results(const struct pmb_result *const *results, size_t count,
                                     const char *const *sides, enum pmb_format format);
struct pmb_view *pmb_view_of_comparison(const struct pmb_comparison *comparison,
                                        enum pmb_format format);
