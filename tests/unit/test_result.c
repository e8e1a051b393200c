/* Rows: their values, their identity, and their way through a file. */
#include "result/result.h"
#include "stats/median.h"
#include "test.h"
#include "util/failure.h"

#include <math.h>

static struct pmb_row sample_row(double *samples, size_t count)
{
    struct pmb_row row = pmb_row_blank();
    row.key.benchmark = "b";
    row.key.event = "e";
    row.source = "counted";
    row.unit = "events";
    row.samples = (pmb_numbers){samples, count};
    return row;
}

/* The ranks are those of any table for the sign test. */
TEST(the_interval_is_the_sign_tests)
{
    const size_t ranks[][2] = {{6, 1}, {7, 1}, {9, 2}, {10, 2}, {20, 6}, {100, 40}, {2000, 956}};
    double samples[2000];
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        size_t n = ranks[i][0];
        for (size_t j = 0; j < n; j++)
            samples[j] = (double)(n - j);
        struct pmb_summary summary = pmb_summarize(samples, n);
        assert_true(summary.median == (double)(n + 1) / 2);
        assert_int_equal((size_t)summary.low, ranks[i][1]);
        assert_int_equal((size_t)summary.high, n + 1 - ranks[i][1]);
    }
    assert_true(isnan(pmb_summarize(samples, 5).low));
}

TEST(a_value_is_the_median_less_the_overhead_over_the_divisor)
{
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    struct pmb_row row = sample_row((double[]){900, NAN, 10, 50}, 4);
    row.overhead = 10;
    row.divisor = 8;
    row.reason = (struct pmb_reason){"too-short", "unused"};
    assert_true(pmb_result_add_row(result, &row));
    assert_true(result->rows.items[0].value == 5);
    assert_true(isnan(result->rows.items[0].samples.items[1]));
    assert_null(result->rows.items[0].reason.code);
}

TEST(lost_samples_give_a_reason_and_not_a_zero)
{
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    struct pmb_row row = sample_row((double[]){NAN, NAN}, 2);
    assert_true(pmb_result_add_row(result, &row));
    assert_true(isnan(result->rows.items[0].value));
    assert_string_equal(result->rows.items[0].reason.code, "not-counted");
}

static gboolean same_identity(const char *left, const char *right)
{
    g_autoptr(json_t) a = json_loads(left, 0, NULL), b = json_loads(right, 0, NULL);
    g_autofree char *first = pmb_key_identity(&(struct pmb_key){.benchmark = "b", .params = a});
    g_autofree char *second = pmb_key_identity(&(struct pmb_key){.benchmark = "b", .params = b});
    return strcmp(first, second) == 0;
}

TEST(identity_ignores_order_spelling_and_defaults)
{
    assert_true(
        same_identity("{}", "{\"size\": 67108864.0, \"pages\": \"small\", \"code_offset\": 0}"));
    assert_true(
        same_identity("{\"args\": {\"a\": 1, \"b\": 2}}", "{\"args\": {\"b\": 2, \"a\": 1}}"));
    assert_false(same_identity("{}", "{\"threads\": 2}"));
    assert_false(same_identity("{\"n\": 1}", "{\"args\": {\"n\": 1}}"));
}

static char *written(const struct pmb_result *result)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_true(pmb_document_write(&result->header, stream, NULL));
    fclose(stream);
    return text;
}

TEST(a_result_survives_its_file)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    result->header.machine.line_size = 64;
    const struct pmb_event_info event = {.name = "bad \xff byte", .config = UINT64_MAX};
    assert_true(pmb_record_append(&pmb_event_info_record, &result->events, &event));
    for (int i = 0; i < 100; i++) {
        double samples[8];
        for (size_t j = 0; j < G_N_ELEMENTS(samples); j++)
            samples[j] = g_rand_boolean(random) ? NAN : exp(g_rand_double_range(random, -50, 50));
        struct pmb_row row = sample_row(samples, (size_t)i % 9);
        row.key.benchmark = "\"né\"\n<b>";
        row.key.thread = i;
        assert_true(pmb_result_add_row(result, &row));
    }
    g_autofree char *first = written(result);
    g_autoptr(json_t) json = json_loads(first, 0, NULL);
    g_autoptr(PmbResult) back = pmb_document_from_json(json, &pmb_result_type, NULL);
    assert_non_null(back);
    g_autofree char *second = written(back);
    assert_string_equal(first, second);
    assert_true(back->events.items[0].config == UINT64_MAX);
    assert_string_equal(back->events.items[0].name, "bad ? byte");
}

#define HEAD                                                                                       \
    "{\"format\": \"pmubench-result\", \"version\": 1, \"machine\": {\"line_size\": 64}, "         \
    "\"rows\": "
#define ROW                                                                                        \
    "\"benchmark\": \"b\", \"phase\": \"main\", \"event\": \"e\", \"source\": \"counted\", "       \
    "\"unit\": \"events\", \"divisor\": 1, \"overhead\": 0, \"mode\": \"user\", \"value\": 1"

TEST(a_faulty_file_is_refused_with_the_place)
{
    const char *const cases[][2] = {
        {"[]", "no \"format\""},
        {"{\"format\": \"pmubench-result\", \"version\": 2}", "version 2"},
        {HEAD "7}", ".rows: expected an array"},
        {HEAD "[{" ROW "}, {}]}", ".rows[1].benchmark: is missing"},
        {HEAD "[{" ROW ", \"mode\": \"both\"}]}", ".rows[0].mode: expected one of"},
        {HEAD "[{" ROW ", \"samples\": [1, \"2\"]}]}", ".rows[0].samples[1]: expected a number"},
        {HEAD "[{" ROW ", \"value\": null}]}", "neither a value nor a reason"},
        {HEAD "[{" ROW ", \"params\": {\"size\": \"64M\"}}]}", ".rows[0].params"},
        {HEAD "[{" ROW "}, {" ROW ", \"params\": {\"stride\": 64}}]}", "same identity as .rows[0]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct pmb_error error;
        g_autoptr(json_t) json = json_loads(cases[i][0], 0, NULL);
        assert_null(pmb_document_from_json(json, &pmb_result_type, &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("expected '%s' in: %s", cases[i][1], error.message);
    }
}
