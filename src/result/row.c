/* One figure: its fields, its value and its identity. */
#include "result/row.h"

#include "result/params.h"
#include "stats/median.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const pmb_mode_names[] = {"user", "kernel", "all", NULL};
const char *const pmb_mode_suffixes[] = {":u", ":k", ""};
const char *const pmb_better_names[] = {"lower", "higher", "none", NULL};

static const struct pmb_field reason_fields[] = {
    PMB_FIELD(struct pmb_reason, code, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_reason, message, TEXT, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_reason_record = {sizeof(struct pmb_reason), reason_fields};

static const struct pmb_field key_fields[] = {
    PMB_FIELD(struct pmb_key, benchmark, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_key, params, OBJECT),
    PMB_FIELD(struct pmb_key, variant, TEXT),
    PMB_FIELD(struct pmb_key, phase, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_key, thread, INTEGER),
    PMB_FIELD(struct pmb_key, event, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_key, mode, ENUM, .flags = PMB_REQUIRED, .names = pmb_mode_names),
    {0},
};
const struct pmb_record pmb_key_record = {sizeof(struct pmb_key), key_fields};

static const struct pmb_field series_fields[] = {
    PMB_FIELD(struct pmb_intervals, rounds, NUMBERS),
    PMB_FIELD(struct pmb_intervals, ends, NUMBERS),
    PMB_FIELD(struct pmb_intervals, values, NUMBERS),
    {0},
};
const struct pmb_record pmb_intervals_record = {sizeof(struct pmb_intervals), series_fields};

static const struct pmb_field row_fields[] = {
    PMB_FIELD(struct pmb_row, key, RECORD, .flags = PMB_INLINE, .record = &pmb_key_record),
    PMB_FIELD(struct pmb_row, source, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_row, pass, INTEGER),
    PMB_FIELD(struct pmb_row, unit, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_row, per, TEXT),
    PMB_FIELD(struct pmb_row, better, ENUM, .names = pmb_better_names),
    PMB_FIELD(struct pmb_row, divisor, NUMBER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_row, repeats, INTEGER),
    PMB_FIELD(struct pmb_row, one_by_one, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, value, NUMBER),
    PMB_FIELD(struct pmb_row, low, NUMBER),
    PMB_FIELD(struct pmb_row, high, NUMBER),
    PMB_FIELD(struct pmb_row, overhead, NUMBER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_row, resolution, NUMBER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, samples, NUMBERS),
    PMB_FIELD(struct pmb_row, totals, NUMBERS, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, startup, INTEGER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, may_vary, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, functions, OBJECT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_row, reason, RECORD, .record = &pmb_reason_record),
    PMB_FIELD(struct pmb_row, series, RECORD, .flags = PMB_SPARSE, .record = &pmb_intervals_record),
    {0},
};
const struct pmb_record pmb_row_record = {sizeof(struct pmb_row), row_fields};

struct pmb_row pmb_row_blank(void)
{
    struct pmb_row row;
    pmb_record_init(&pmb_row_record, &row);
    row.key.phase = "main";
    row.key.mode = PMB_MODE_ALL;
    row.divisor = 1;
    row.repeats = 1;
    row.overhead = 0;
    return row;
}

bool pmb_source_is_simulated(const char *source)
{
    return source && strcmp(source, PMB_SIMULATED) == 0;
}

bool pmb_row_is_simulated_once(const struct pmb_row *row)
{
    return pmb_source_is_simulated(row->source) && row->samples.count == 1;
}

static double scaled(const struct pmb_row *row, double raw)
{
    return (raw - row->overhead) / row->divisor;
}

double pmb_row_sample(const struct pmb_row *row, size_t i)
{
    return scaled(row, row->samples.items[i]);
}

double pmb_row_quickest(const struct pmb_row *time)
{
    double quickest = NAN;
    for (size_t i = 0; i < time->samples.count; i++)
        quickest = fmin(quickest, pmb_row_sample(time, i));
    return quickest;
}

bool pmb_row_summarize(struct pmb_row *row)
{
    double *copy = calloc(row->samples.count + 1, sizeof *copy);
    if (!copy)
        return false;
    for (size_t i = 0; i < row->samples.count; i++)
        copy[i] = row->samples.items[i];
    struct pmb_summary summary = pmb_summarize(copy, row->samples.count);
    free(copy);
    row->value = scaled(row, summary.median);
    row->low = scaled(row, summary.low);
    row->high = scaled(row, summary.high);
    return true;
}

bool pmb_key_same_case(const struct pmb_key *a, const struct pmb_key *b)
{
    return !strcmp(a->benchmark, b->benchmark) && !strcmp(a->phase, b->phase) &&
           (a->variant && b->variant ? !strcmp(a->variant, b->variant)
                                     : a->variant == b->variant) &&
           a->thread == b->thread && (a->params == b->params || json_equal(a->params, b->params));
}

/* With its length in front, so that no name can pass for a separator. */
static void put_text(FILE *stream, const char *text)
{
    if (text)
        fprintf(stream, "%zu:%s ", strlen(text), text);
    else
        fputs("- ", stream);
}

char *pmb_key_identity(const struct pmb_key *key)
{
    size_t count, length;
    char *identity = NULL;
    struct pmb_param *params = pmb_params_list(key->params, 0, &count);
    FILE *stream = params ? open_memstream(&identity, &length) : NULL;
    if (stream) {
        put_text(stream, key->benchmark);
        put_text(stream, key->variant);
        put_text(stream, key->phase);
        put_text(stream, key->event);
        fprintf(stream, "%d %" PRId64 " ", key->mode, key->thread);
        for (size_t i = 0; i < count; i++) {
            if (pmb_param_is_default(&params[i], 0))
                continue;
            put_text(stream, params[i].name);
            put_text(stream, params[i].text);
            fprintf(stream, "%d %a ", params[i].user, params[i].number + 0.0); /* -0 is 0 */
        }
        fclose(stream);
    }
    free(params);
    return identity;
}
