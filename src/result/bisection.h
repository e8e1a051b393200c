/* A bisection: where between two commits a regression came in. docs/bisect.md describes the file.
 */
#pragma once

#include "result/comparison.h"

/* The failure that a bisection leaves when its ends show no regression. */
#define PMB_NO_REGRESSION "no-regression"

struct pmb_skipped_commit {
    struct pmb_revision_info revision;
    const char *reason;
};

enum pmb_bisect_step_kind {
    /* One commit: */
    PMB_BISECT_COMMIT,
    PMB_BISECT_MERGE, /* the merge itself, and none of the commits that it brings */
    /* A range, and why it is not narrower: */
    PMB_BISECT_SKIPPED, /* some of its commits could not be measured */
    PMB_BISECT_SPREAD,  /* several of them have a part in it */
    PMB_BISECT_TANGLED, /* a merged branch has no one commit at which it forked */
    PMB_BISECT_UNCLEAR, /* the pairs did not decide */
    PMB_BISECT_INTERRUPTED,
    /* Either: */
    PMB_BISECT_UNDONE, /* it takes part of the regression back */
};
extern const char *const pmb_bisect_step_kind_names[];

/* How one commit compared with another. */
struct pmb_commit_change {
    const char *old, *new;
    double ratio, low, high; /* as in a comparison's row; NaN where it was not measured */
    int64_t pairs;
};

/* The commits that `change.new` has and `change.old` lacks. */
struct pmb_bisect_step {
    enum pmb_bisect_step_kind kind;
    struct pmb_commit_change change;
    double share; /* of all that went worse between the ends: from -1 to 1 */
    int64_t count;
    PMB_LIST(struct pmb_revision_info) commits; /* the oldest first; a long list is cut short */
};

struct pmb_probe {
    struct pmb_commit_change change;
    const char *subject; /* of `change.new` */
    const char *answer;
};

struct pmb_bisection {
    struct pmb_document header;
    struct pmb_revision_info good, bad;
    const char *first_bad; /* NULL unless one commit brings most of the regression */
    double threshold;
    PMB_LIST(struct pmb_change) regressed; /* between the ends; the first was followed */
    PMB_LIST(struct pmb_bisect_step) steps;
    PMB_LIST(struct pmb_skipped_commit) skipped;
    PMB_LIST(struct pmb_probe) probes;
};

extern const struct pmb_record pmb_skipped_commit_record, pmb_bisect_step_record, pmb_probe_record;
extern const struct pmb_document_type pmb_bisection_type;
