/* Chooses and words a history's rows and steps, for its tables and its charts alike. The caller
 * frees the texts. */
#pragma once

#include "report/rows/grouping.h"

/* The data worth showing, by case: each case's leading row, and the other rows with steps of their
 * own. If a filter chose the events, all of them. */
GPtrArray *pmb_tracks_featured(const struct pmb_history *history,
                               const struct pmb_dataset *dataset);
/* For each datum, its benchmark and what tells it from that benchmark's others: "crc, 4 KiB". */
GHashTable *pmb_tracks_name_cases(const struct pmb_dataset *dataset, const GPtrArray *data);

/* The first and the last of a track's levels; NaN if no commit has an interval. */
double pmb_track_first_level(const struct pmb_track *track);
double pmb_track_last_level(const struct pmb_track *track);
/* Whether a move is for the worse. Where neither way is better, any is. */
gboolean pmb_track_worsens(const struct pmb_track *track, double before, double after);
/* "+1.02%", or "from 0". */
char *pmb_track_format_change(double before, double after);

/* A short id; "?" for a commit that has not been measured. */
char *pmb_history_label_commit(const struct pmb_history *history, int64_t index);
/* The commit, or the range as git writes it: its first end is the last commit before the step. */
char *pmb_step_label_commits(const struct pmb_history *history, const struct pmb_step *step);
/* The commit's subject, "(one of 3 commits)" or "(over 40 commits)". */
char *pmb_step_describe(const struct pmb_history *history, const struct pmb_step *step);
