/* A layout goes in; a table, a view, CSV or JSON comes out. */
#pragma once

#include "report/views/view.h"
#include "result/layout.h"

#define PMB_LAYOUT_TOP 10

/* Refuses the formats that only hold benchmark results. */
gboolean pmb_layout_check_format(enum pmb_format format, GError **error);

/* A table lists `top` functions of each kind; CSV and JSON hold them all. */
gboolean pmb_report_layout(FILE *stream, const struct pmb_layout *layout, size_t top,
                           const struct pmb_report_options *options, GError **error);
