/* A history: each figure over a line of commits, with its steps. docs/history.md describes the
 * file.
 */
#pragma once

#include "suite/steps.h"
#include "util/failure.h"

#define PMB_HISTORY_LIMIT 10000 /* commits */

struct pmb_history_commit {
    struct pmb_revision_info revision; /* all null if it has not been measured */
    const char *measured;              /* when; ISO 8601, UTC */
};

/* One figure. Each list of numbers has an item for each commit, on the scale of `base`. */
struct pmb_track {
    struct pmb_key key;
    const char *source, *unit, *per;
    enum pmb_better better;
    bool gated;
    double threshold;
    double base; /* the base's figure: the median of all its measurements */
    pmb_numbers values, lows, highs, levels;
    PMB_LIST(struct pmb_step) steps;
};

/* Consecutive commits that do not build, or at which a benchmark fails. */
struct pmb_gap {
    int64_t first, last;
    const char *benchmark; /* NULL for the build */
    const char *reason;    /* at the first */
};

struct pmb_history {
    struct pmb_document header; /* partial if some commits have not been measured */
    struct pmb_revision_info base;
    bool events_chosen; /* by a filter, so all of its rows are of interest */
    PMB_LIST(struct pmb_history_commit) commits; /* the oldest first */
    PMB_LIST(struct pmb_gap) gaps;
    PMB_LIST(struct pmb_event_info) events;
    PMB_LIST(struct pmb_track) rows;
};
typedef struct pmb_history PmbHistory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbHistory, pmb_document_free)

extern const char *const pmb_step_kind_names[];
extern const struct pmb_record pmb_history_commit_record, pmb_step_record, pmb_track_record,
    pmb_gap_record;
extern const struct pmb_document_type pmb_history_type;
