/* One match's ratio and interval, by the method that its design and its samples allow. */
#pragma once

#include "compare/compare.h"

struct pmb_estimate {
    const char *method;
    size_t count;     /* pairs, or the fewer of the two sides' runs */
    double values[2]; /* by side */
    struct pmb_interval ratio;
    GArray *samples[2];       /* by side, of double */
    struct pmb_reason reason; /* the reason to give if it is inconclusive */
    char *advice;             /* owns the reason's message, if that is not a constant */
};
typedef struct pmb_estimate PmbEstimate;

/* `match` is comparable. */
struct pmb_estimate pmb_estimate(const struct pmb_match *match, enum pmb_design design,
                                 double alpha);
void pmb_estimate_clear(struct pmb_estimate *estimate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbEstimate, pmb_estimate_clear)

/* Whether a figure is a time or a rate, which no two runs share, however well samples agree. */
gboolean pmb_is_timed(const char *source, const char *unit);
