/* Adds rows to a result, and checks those that were read. */
#include "result/result.h"

#include "result/params.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool pmb_result_add_row(struct pmb_result *result, const struct pmb_row *row)
{
    struct pmb_row summarized = *row;
    if (!pmb_row_summarize(&summarized))
        return false;
    if (isfinite(summarized.value))
        summarized.reason = (struct pmb_reason){0};
    else if (!summarized.reason.code)
        summarized.reason = (struct pmb_reason){
            "not-counted", "the counters did not run for the whole of any sample; another user of "
                           "the PMU may be holding them"};
    return pmb_record_append(&pmb_row_record, &result->rows, &summarized);
}

const struct pmb_event_info *pmb_result_find_event(const struct pmb_result *result,
                                                   const char *name)
{
    for (size_t i = 0; i < result->events.count; i++)
        if (strcmp(result->events.items[i].name, name) == 0)
            return &result->events.items[i];
    return NULL;
}

/* A stride of one line is the default, which a row's identity spells by leaving it out. */
static bool drop_default_stride(struct pmb_key *key, int64_t line_size)
{
    const json_t *stride = json_object_get(key->params, "stride");
    if (!stride || json_number_value(stride) != (double)line_size)
        return true;
    json_t *own = json_copy(key->params);
    json_decref(key->params);
    key->params = own;
    return json_object_del(own, "stride") == 0;
}

static bool series_valid(const struct pmb_intervals *series)
{
    bool valid =
        series->rounds.count == series->ends.count && series->values.count == series->ends.count;
    for (size_t i = 0; valid && i < series->ends.count; i++)
        valid = series->ends.items[i] > (i ? series->ends.items[i - 1] : 0);
    return valid;
}

/* `seen` maps the identities of the rows so far to their indexes. */
static bool check_row(struct pmb_result *result, size_t index, json_t *seen,
                      struct pmb_error *error)
{
    struct pmb_row *row = &result->rows.items[index];
    if (!pmb_params_valid(row->key.params))
        return pmb_error_set(error, PMB_ERROR_INPUT, ".params: holds a value of the wrong type");
    if (!(row->divisor > 0))
        return pmb_error_set(error, PMB_ERROR_INPUT, ".divisor: must be above 0");
    if (!series_valid(&row->series))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             ".series: needs lists of one length, and ends that rise from 0");
    if (isnan(row->value) && !row->reason.code)
        return pmb_error_set(error, PMB_ERROR_INPUT, ": has neither a value nor a reason");
    if (!drop_default_stride(&row->key, result->header.machine.line_size))
        return pmb_error_no_memory(error);

    char *identity = pmb_key_identity(&row->key);
    const json_t *twin = json_object_get(seen, identity);
    bool added =
        !twin && json_object_set_new_nocheck(seen, identity, json_integer((json_int_t)index)) == 0;
    free(identity);
    if (twin)
        return pmb_error_set(error, PMB_ERROR_INPUT, ": has the same identity as .rows[%lld]",
                             json_integer_value(twin));
    return added || pmb_error_no_memory(error);
}

static bool check_rows(void *document, struct pmb_error *error)
{
    struct pmb_result *result = document;
    json_t *seen = json_object();
    size_t i = 0;
    while (i < result->rows.count && check_row(result, i, seen, error))
        i++;
    json_decref(seen);
    return i == result->rows.count || pmb_error_prefix(error, ".rows[%zu]", i);
}

const struct pmb_document_type pmb_result_type = {"result", "pmubench-result", 1,
                                                  &pmb_result_record, check_rows};
