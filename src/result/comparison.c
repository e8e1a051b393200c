/* The fields of a comparison file. */
#include "result/comparison.h"

#include "result/params.h"

const char *const pmb_verdict_names[] = {"inconclusive", "unchanged", "regressed", "improved",
                                         NULL};

static const struct pmb_field function_change_fields[] = {
    PMB_FIELD(struct pmb_function_change, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_function_change, old, NUMBER),
    PMB_FIELD(struct pmb_function_change, new, NUMBER),
    {0},
};
const struct pmb_record pmb_function_change_record = {sizeof(struct pmb_function_change),
                                                      function_change_fields};

#define FIELD(...) PMB_FIELD(struct pmb_change, __VA_ARGS__)
static const struct pmb_field change_fields[] = {
    FIELD(key, RECORD, .flags = PMB_INLINE, .record = &pmb_key_record),
    FIELD(old_benchmark, TEXT),
    FIELD(source, TEXT),
    FIELD(unit, TEXT),
    FIELD(per, TEXT),
    FIELD(better, ENUM, .names = pmb_better_names),
    FIELD(old, NUMBER),
    FIELD(new, NUMBER),
    FIELD(ratio, NUMBER),
    FIELD(low, NUMBER),
    FIELD(high, NUMBER),
    FIELD(verdict, ENUM, .flags = PMB_REQUIRED, .names = pmb_verdict_names),
    FIELD(threshold, NUMBER, .flags = PMB_SPARSE),
    FIELD(negligible, NUMBER, .flags = PMB_SPARSE),
    FIELD(gated, BOOLEAN),
    FIELD(undecided, BOOLEAN, .flags = PMB_SPARSE),
    FIELD(method, TEXT),
    FIELD(count, INTEGER),
    FIELD(reason, RECORD, .record = &pmb_reason_record),
    FIELD(old_samples, NUMBERS),
    FIELD(new_samples, NUMBERS),
    FIELD(functions, RECORDS, .flags = PMB_SPARSE, .record = &pmb_function_change_record),
    {0},
};
const struct pmb_record pmb_change_record = {sizeof(struct pmb_change), change_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_unmatched, __VA_ARGS__)
static const struct pmb_field unmatched_fields[] = {
    FIELD(key, RECORD, .flags = PMB_INLINE, .record = &pmb_key_record),
    FIELD(side, TEXT, .flags = PMB_REQUIRED),
    FIELD(gated, BOOLEAN),
    FIELD(reason, RECORD, .record = &pmb_reason_record),
    {0},
};
const struct pmb_record pmb_unmatched_record = {sizeof(struct pmb_unmatched), unmatched_fields};
#undef FIELD

static const struct pmb_field history_fields[] = {
    PMB_FIELD(struct pmb_history_info, position, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_history_info, build, TEXT),
    PMB_FIELD(struct pmb_history_info, compiler, TEXT),
    PMB_FIELD(struct pmb_history_info, retried, BOOLEAN, .flags = PMB_SPARSE),
    {0},
};
static const struct pmb_record history_record = {sizeof(struct pmb_history_info), history_fields};

#define FIELD(...) PMB_FIELD(struct pmb_comparison, __VA_ARGS__)
static const struct pmb_field comparison_fields[] = {
    PMB_HEADER_FIELDS(0),
    FIELD(old_label, TEXT, .flags = PMB_SPARSE),
    FIELD(new_label, TEXT, .flags = PMB_SPARSE),
    FIELD(old_machine, RECORD, .record = &pmb_machine_info_record),
    FIELD(simulation, RECORD, .flags = PMB_SPARSE, .record = &pmb_simulation_info_record),
    FIELD(old_revision, RECORD, .flags = PMB_SPARSE, .record = &pmb_revision_info_record),
    FIELD(history, RECORD, .flags = PMB_SPARSE, .record = &history_record),
    FIELD(threshold, NUMBER),
    FIELD(fine_threshold, NUMBER, .flags = PMB_SPARSE),
    FIELD(confidence, NUMBER),
    FIELD(ruled_out, NUMBER, .flags = PMB_SPARSE),
    FIELD(seed, INTEGER),
    FIELD(strict, BOOLEAN),
    FIELD(passed, BOOLEAN),
    FIELD(events, RECORDS, .record = &pmb_event_info_record),
    FIELD(rows, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_change_record),
    FIELD(unmatched, RECORDS, .record = &pmb_unmatched_record),
    {0},
};
static const struct pmb_record comparison_record = {sizeof(struct pmb_comparison),
                                                    comparison_fields};

static bool check_key(const struct pmb_key *key, const char *list, size_t index,
                      struct pmb_error *error)
{
    return !key->params || pmb_params_valid(key->params) ||
           pmb_error_set(error, PMB_ERROR_INPUT,
                         "%s[%zu].params: should hold only numbers and strings", list, index);
}

static bool check_keys(void *document, struct pmb_error *error)
{
    const struct pmb_comparison *comparison = document;
    for (size_t i = 0; i < comparison->rows.count; i++)
        if (!check_key(&comparison->rows.items[i].key, "rows", i, error))
            return false;
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        if (!check_key(&comparison->unmatched.items[i].key, "unmatched", i, error))
            return false;
    return true;
}

const struct pmb_document_type pmb_comparison_type = {"comparison", "pmubench-comparison", 1,
                                                      &comparison_record, check_keys};
