/* What a bisection has measured: pairs of two commits, pooled over batches until they answer a
 * question. A commit is its interned id, so that == compares two.
 *
 * A loss is the logarithm of how much worse the new commit is. Losses add up along a history. */
#pragma once

#include "stats/interval.h"

#include <glib.h>

/* All the pairs of two commits. */
struct pmb_contrast {
    const char *old, *new;
    gboolean fresh; /* it confirms a step, so it shares no pairs with the search that led there */
    GArray *losses; /* of double, one for each pair */
    struct pmb_interval loss;
    gboolean final; /* more pairs would add nothing: it is exact, or a side has failed */
    double seconds;
    const char *answer; /* to the last question, in a word or two */
};

enum pmb_batch {
    PMB_BATCH_TAKEN,
    PMB_BATCH_FAILED,  /* a side did not build, or did not run */
    PMB_BATCH_STOPPED, /* nothing more can be measured */
};

struct pmb_evidence {
    /* Appends about `pairs` losses, or sets `loss` and `final`. Adds to `seconds`. With
     * PMB_BATCH_FAILED, it sets `failure`. */
    enum pmb_batch (*take)(void *data, struct pmb_contrast *contrast, size_t pairs, char **failure);
    void *data;
    double max_time;    /* seconds for one contrast; one that confirms gets more */
    size_t least_pairs; /* that it may take however slow they are */

    GPtrArray *contrasts; /* in the order of their first use */
    GHashTable *working;  /* the set of the commits that have been measured */
    GHashTable *broken;   /* from those that could not be, to the reason */
    gboolean stopped;
};

/* Fills in the members below the first four. */
void pmb_evidence_init(struct pmb_evidence *evidence);
void pmb_evidence_clear(struct pmb_evidence *evidence);

/* The contrast of two commits; a new one has no pairs yet. */
struct pmb_contrast *pmb_evidence_contrast(struct pmb_evidence *evidence, const char *old,
                                           const char *new, gboolean fresh);
/* Takes note of what has been put into a contrast. */
void pmb_evidence_update(struct pmb_evidence *evidence, struct pmb_contrast *contrast);
/* Takes another batch, unless the contrast has had its time. If that fails, and one of the commits
 * is known to work, the other is broken. */
gboolean pmb_evidence_more(struct pmb_evidence *evidence, struct pmb_contrast *contrast);

enum pmb_answer {
    PMB_BELOW,
    PMB_ABOVE,
    PMB_CLOSE, /* too near the cut to tell, in the time or at the resolution */
};

struct pmb_question {
    double cut;        /* a loss is above it when its whole interval is */
    double ceiling;    /* it is below when its estimate is, and its interval ends under this */
    double resolution; /* an interval this narrow is worth no more pairs */
};

/* Takes as many pairs as the answer needs. */
enum pmb_answer pmb_evidence_ask(struct pmb_evidence *evidence, struct pmb_contrast *contrast,
                                 struct pmb_question question);

static inline double pmb_contrast_width(const struct pmb_contrast *contrast)
{
    return contrast->loss.high - contrast->loss.low;
}
