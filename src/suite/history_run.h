/* Measures the commits that a history's folder lacks. */
#pragma once

#include "suite/history_builder.h"
#include "suite/measure.h"

struct pmb_history_job {
    struct pmb_suite *suite; /* loses the benchmarks that the folder was begun without */
    struct pmb_suite_settings settings;
    const GPtrArray *commits; /* from pmb_history_range */
    const char *folder;
    pmb_texts command; /* for the files to record */
    const struct pmb_observer *observer;
    G_GNUC_PRINTF(1, 2) void (*say)(const char *format, ...); /* how far it has got */
};

/* Even on failure, it sets `*builder` to a new one, with the commits that the folder has. A commit
 * that does not build, or at which benchmarks fail, is saved as such, and the next run tries it
 * once more. One that is interrupted is not saved. */
gboolean pmb_history_run(const struct pmb_history_job *job, struct pmb_history_builder **builder,
                         GError **error);
