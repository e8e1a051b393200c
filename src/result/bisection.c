/* The fields of a bisection file. */
#include "result/bisection.h"

#include "result/params.h"

const char *const pmb_bisect_step_kind_names[] = {
    "commit", "merge", "skipped", "spread", "tangled", "unclear", "interrupted", "undone", NULL};

#define FIELD(...) PMB_FIELD(struct pmb_skipped_commit, __VA_ARGS__)
static const struct pmb_field skipped_fields[] = {
    FIELD(revision, RECORD, .flags = PMB_INLINE, .record = &pmb_revision_info_record),
    FIELD(reason, TEXT),
    {0},
};
const struct pmb_record pmb_skipped_commit_record = {sizeof(struct pmb_skipped_commit),
                                                     skipped_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_commit_change, __VA_ARGS__)
static const struct pmb_field change_fields[] = {
    FIELD(old, TEXT, .flags = PMB_REQUIRED),
    FIELD(new, TEXT, .flags = PMB_REQUIRED),
    FIELD(ratio, NUMBER),
    FIELD(low, NUMBER),
    FIELD(high, NUMBER),
    FIELD(pairs, INTEGER),
    {0},
};
static const struct pmb_record change_record = {sizeof(struct pmb_commit_change), change_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_bisect_step, __VA_ARGS__)
static const struct pmb_field step_fields[] = {
    FIELD(kind, ENUM, .flags = PMB_REQUIRED, .names = pmb_bisect_step_kind_names),
    FIELD(change, RECORD, .flags = PMB_INLINE, .record = &change_record),
    FIELD(share, NUMBER),
    FIELD(count, INTEGER, .flags = PMB_REQUIRED),
    FIELD(commits, RECORDS, .record = &pmb_revision_info_record),
    {0},
};
const struct pmb_record pmb_bisect_step_record = {sizeof(struct pmb_bisect_step), step_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_probe, __VA_ARGS__)
static const struct pmb_field probe_fields[] = {
    FIELD(change, RECORD, .flags = PMB_INLINE, .record = &change_record),
    FIELD(subject, TEXT),
    FIELD(answer, TEXT),
    {0},
};
const struct pmb_record pmb_probe_record = {sizeof(struct pmb_probe), probe_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_bisection, __VA_ARGS__)
static const struct pmb_field bisection_fields[] = {
    PMB_HEADER_FIELDS(0),
    FIELD(good, RECORD, .flags = PMB_REQUIRED, .record = &pmb_revision_info_record),
    FIELD(bad, RECORD, .flags = PMB_REQUIRED, .record = &pmb_revision_info_record),
    FIELD(first_bad, TEXT),
    FIELD(threshold, NUMBER),
    FIELD(regressed, RECORDS, .record = &pmb_change_record),
    FIELD(steps, RECORDS, .record = &pmb_bisect_step_record),
    FIELD(skipped, RECORDS, .record = &pmb_skipped_commit_record),
    FIELD(probes, RECORDS, .record = &pmb_probe_record),
    {0},
};
static const struct pmb_record bisection_record = {sizeof(struct pmb_bisection), bisection_fields};

static bool check_keys(void *document, struct pmb_error *error)
{
    const struct pmb_bisection *bisection = document;
    for (size_t i = 0; i < bisection->regressed.count; i++) {
        json_t *params = bisection->regressed.items[i].key.params;
        if (params && !pmb_params_valid(params))
            return pmb_error_set(error, PMB_ERROR_INPUT,
                                 "regressed[%zu].params: should hold only numbers and strings", i);
    }
    return true;
}

const struct pmb_document_type pmb_bisection_type = {"bisection", "pmubench-bisection", 1,
                                                     &bisection_record, check_keys};
