/* One match's ratio and interval, by the method that its design and its samples allow. */
#pragma once

#include "compare/compare.h"

struct pmb_estimate {
    const char *method;
    size_t count;     /* pairs, or the fewer of the two sides' runs */
    double values[2]; /* by side */
    double pad;       /* added to every sample of both sides */
    struct pmb_interval ratio;
    gboolean final;           /* more rounds would not change it */
    gboolean unconfirmed;     /* of too few runs to show whether the count repeats */
    gboolean seeded;          /* unconfirmed, and the program shows signs of varying */
    double drift;             /* the share by which stored runs of the same code may differ */
    GArray *samples[2];       /* by side, of double */
    struct pmb_reason reason; /* the reason to give if it is inconclusive */
    char *advice;             /* owns the reason's message, if that is not a constant */
};
typedef struct pmb_estimate PmbEstimate;

/* `match` is comparable. With a `pad`, a change is measured against the old figure plus that. */
struct pmb_estimate pmb_estimate(const struct pmb_match *match, enum pmb_design design,
                                 double alpha, double pad);
void pmb_estimate_clear(struct pmb_estimate *estimate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbEstimate, pmb_estimate_clear)

/* Appends a row's samples as they are compared, plus `pad`, without those that were lost. A row
 * that was stored without samples has only its value. */
void pmb_samples_append(GArray *samples, const struct pmb_row *row, double pad);
