/* The fields of a history, and what its reader checks. */
#include "suite/history.h"

#include "result/params.h"

const char *const pmb_step_kind_names[] = {"step", "spike", "creep", NULL};

static const struct pmb_field commit_fields[] = {
    PMB_FIELD(struct pmb_history_commit, revision, RECORD, .flags = PMB_INLINE,
              .record = &pmb_revision_info_record),
    PMB_FIELD(struct pmb_history_commit, measured, TEXT),
    {0},
};
const struct pmb_record pmb_history_commit_record = {sizeof(struct pmb_history_commit),
                                                     commit_fields};

#define FIELD(...) PMB_FIELD(struct pmb_step, __VA_ARGS__, .flags = PMB_REQUIRED)
static const struct pmb_field step_fields[] = {
    FIELD(kind, ENUM, .names = pmb_step_kind_names),
    FIELD(first, INTEGER),
    FIELD(last, INTEGER),
    FIELD(before, NUMBER),
    FIELD(after, NUMBER),
    FIELD(low, NUMBER),
    FIELD(high, NUMBER),
    {0},
};
const struct pmb_record pmb_step_record = {sizeof(struct pmb_step), step_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_track, __VA_ARGS__)
static const struct pmb_field track_fields[] = {
    FIELD(key, RECORD, .flags = PMB_INLINE, .record = &pmb_key_record),
    FIELD(source, TEXT),
    FIELD(unit, TEXT),
    FIELD(per, TEXT),
    FIELD(better, ENUM, .names = pmb_better_names),
    FIELD(gated, BOOLEAN),
    FIELD(threshold, NUMBER),
    FIELD(base, NUMBER),
    FIELD(steps, RECORDS, .record = &pmb_step_record),
    FIELD(values, NUMBERS),
    FIELD(lows, NUMBERS),
    FIELD(highs, NUMBERS),
    FIELD(levels, NUMBERS),
    {0},
};
const struct pmb_record pmb_track_record = {sizeof(struct pmb_track), track_fields};
#undef FIELD

static const struct pmb_field gap_fields[] = {
    PMB_FIELD(struct pmb_gap, first, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_gap, last, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_gap, benchmark, TEXT),
    PMB_FIELD(struct pmb_gap, reason, TEXT),
    {0},
};
const struct pmb_record pmb_gap_record = {sizeof(struct pmb_gap), gap_fields};

#define FIELD(...) PMB_FIELD(struct pmb_history, __VA_ARGS__)
static const struct pmb_field history_fields[] = {
    PMB_HEADER_FIELDS(PMB_SPARSE),
    FIELD(base, RECORD, .flags = PMB_REQUIRED, .record = &pmb_revision_info_record),
    FIELD(events_chosen, BOOLEAN, .flags = PMB_SPARSE),
    FIELD(commits, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_history_commit_record),
    FIELD(gaps, RECORDS, .record = &pmb_gap_record),
    FIELD(events, RECORDS, .record = &pmb_event_info_record),
    FIELD(rows, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_track_record),
    {0},
};
static const struct pmb_record history_record = {sizeof(struct pmb_history), history_fields};
#undef FIELD

static bool is_range(const struct pmb_history *history, int64_t first, int64_t last, int64_t least)
{
    return least <= first && first <= last && last < (int64_t)history->commits.count;
}

static const char *fault_of(const struct pmb_history *history, const struct pmb_track *track)
{
    size_t count = history->commits.count;
    if (track->key.params && !pmb_params_valid(track->key.params))
        return "params: should hold only numbers and strings";
    if (track->values.count != count || track->lows.count != count || track->highs.count != count ||
        track->levels.count != count)
        return "values, lows, highs and levels: should have an item for each commit";
    for (size_t i = 0; i < track->steps.count; i++)
        if (!is_range(history, track->steps.items[i].first, track->steps.items[i].last, 1))
            return "steps: should lie within the commits";
    return NULL;
}

static bool check(void *document, struct pmb_error *error)
{
    const struct pmb_history *history = document;
    if (!history->commits.count || history->commits.count > PMB_HISTORY_LIMIT)
        return pmb_error_set(error, PMB_ERROR_INPUT, "commits: should hold 1 to %d",
                             PMB_HISTORY_LIMIT);
    for (size_t i = 0; i < history->gaps.count; i++)
        if (!is_range(history, history->gaps.items[i].first, history->gaps.items[i].last, 0))
            return pmb_error_set(error, PMB_ERROR_INPUT, "gaps[%zu]: should lie within the commits",
                                 i);
    for (size_t i = 0; i < history->rows.count; i++) {
        const char *fault = fault_of(history, &history->rows.items[i]);
        if (fault)
            return pmb_error_set(error, PMB_ERROR_INPUT, "rows[%zu].%s", i, fault);
    }
    return true;
}

const struct pmb_document_type pmb_history_type = {"history", "pmubench-history", 1,
                                                   &history_record, check};
