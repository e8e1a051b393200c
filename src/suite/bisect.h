/* Confirms a regression between two commits of a suite's project, and finds where it came in. */
#pragma once

#include "result/bisection.h"
#include "suite/measure.h"

/* How the command line hears of a bisection under way. */
struct pmb_bisect_observer {
    const struct pmb_observer *experiments;
    void (*confirmed)(const struct pmb_change *followed);
    /* `left` is how many commits of the line that is being halved are still suspect, or 0. */
    void (*probed)(const struct pmb_probe *probe, size_t left);
    void (*skipped)(const struct pmb_skipped_commit *commit);
};

/* `good` and `bad` are as the user typed them. Ctrl-C gives a partial document, or an error if the
 * ends had not been compared. */
struct pmb_bisection *pmb_bisect(const struct pmb_suite *suite, const char *good, const char *bad,
                                 const struct pmb_suite_settings *settings,
                                 const struct pmb_bisect_observer *observer, GError **error);
