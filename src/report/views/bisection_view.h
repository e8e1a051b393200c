/* The view of a bisection, and the phrases that it shares with the progress of one. */
#pragma once

#include "report/views/view.h"
#include "result/bisection.h"

struct pmb_view *pmb_view_of_bisection(const struct pmb_bisection *bisection,
                                       const struct pmb_report_format *format);

/* "time of crc/size:64/Warm/main, +2.01% (+1.90% to +2.13%)". */
char *pmb_bisection_describe_row(const struct pmb_change *row);
/* "+2.01% (+1.90% to +2.13%, 12 pairs)"; empty where there is no ratio. */
char *pmb_bisection_describe_change(const struct pmb_commit_change *change);
