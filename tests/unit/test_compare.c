/* Verdicts, the gate and the stopping rule, on made-up samples and by seeded simulation. */
#include "compare/compare.h"
#include "compare/gate.h"
#include "simulation.h"
#include "test.h"

enum {
    MOST_PAIRS = 200,
    MOST_ROWS = 20
};

/* Rows of both sides, with room for their samples. The first is the time; the others are counts. */
struct experiment {
    struct pmb_row rows[MOST_ROWS][2];
    double samples[MOST_ROWS][2][MOST_PAIRS];
    GArray *matches;
};

static struct experiment *experiment_new(size_t rows)
{
    struct experiment *experiment = g_new0(struct experiment, 1);
    experiment->matches = pmb_matches_new();
    for (size_t i = 0; i < rows; i++) {
        struct pmb_match match = {.rows = {g_ptr_array_new(), g_ptr_array_new()}};
        g_array_append_val(experiment->matches, match);
        for (int side = 0; side < 2; side++) {
            struct pmb_row *row = &experiment->rows[i][side];
            *row = pmb_row_blank();
            row->key.benchmark = "kernel";
            row->key.event = i ? "misses" : "time";
            row->source = i ? "counted" : "clock";
            row->unit = i ? "events" : "ns";
            row->value = 1;
            row->samples.items = experiment->samples[i][side];
            g_ptr_array_add(match.rows[side], row);
        }
    }
    return experiment;
}

typedef struct experiment Experiment;

static void experiment_free(struct experiment *experiment)
{
    g_array_unref(experiment->matches);
    g_free(experiment);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

static void add_pair(struct experiment *experiment, size_t row, double old, double new)
{
    struct pmb_row *sides = experiment->rows[row];
    sides[PMB_OLD].samples.items[sides[PMB_OLD].samples.count++] = old;
    sides[PMB_NEW].samples.items[sides[PMB_NEW].samples.count++] = new;
}

static void add_pairs(struct experiment *experiment, size_t row, int count, double old, double new)
{
    while (count--)
        add_pair(experiment, row, old, new);
}

static const struct pmb_rules usual = {.threshold = 0.01};

static struct pmb_comparison *judge(const GArray *matches, enum pmb_design design,
                                    const struct pmb_rules *rules)
{
    struct pmb_comparison *comparison = pmb_compare(matches, design, rules);
    pmb_gate_decide(comparison, matches, rules);
    return comparison;
}

TEST(verdicts_need_the_whole_interval)
{
    static const struct {
        double low, high;
        enum pmb_better better;
        enum pmb_verdict verdict;
    } cases[] = {
        {1.011, 1.5, PMB_BETTER_LOWER, PMB_REGRESSED},
        {1.009, 1.5, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
        {0.5, 0.989, PMB_BETTER_LOWER, PMB_IMPROVED},
        {0.5, 0.991, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
        {0.991, 1.009, PMB_BETTER_LOWER, PMB_UNCHANGED},
        {0.991, 1.011, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
        {0.989, 1.009, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
        {0.099 / 0.1, 0.303 / 0.3, PMB_BETTER_LOWER, PMB_UNCHANGED},
        {1.011, 1.5, PMB_BETTER_HIGHER, PMB_IMPROVED},
        {0.5, 0.989, PMB_BETTER_HIGHER, PMB_REGRESSED},
        {1.011, 1.5, PMB_BETTER_NONE, PMB_REGRESSED},
        {0.5, 0.989, PMB_BETTER_NONE, PMB_REGRESSED},
        {INFINITY, INFINITY, PMB_BETTER_LOWER, PMB_REGRESSED},
        {-INFINITY, INFINITY, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
        {NAN, NAN, PMB_BETTER_LOWER, PMB_INCONCLUSIVE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct pmb_interval ratio = {1, cases[i].low, cases[i].high};
        assert_int_equal(pmb_rules_verdict(&usual, ratio, cases[i].better), cases[i].verdict);
    }
}

TEST(gate_entries_take_modes_patterns_and_any_case)
{
    const struct pmb_key key = {.event = "L2_RQSTS:MISS", .mode = PMB_MODE_USER};
    assert_true(pmb_gate_matches("l2_rqsts:miss", &key));
    assert_true(pmb_gate_matches("L2_RQSTS:MISS:U", &key));
    assert_true(pmb_gate_matches("l2_*:uk", &key));
    assert_false(pmb_gate_matches("L2_RQSTS:MISS:k", &key));
    assert_false(pmb_gate_matches("L2_RQSTS", &key));
}

TEST(lost_samples_drop_their_pair)
{
    g_autoptr(Experiment) experiment = experiment_new(1);
    add_pair(experiment, 0, NAN, 1);
    add_pairs(experiment, 0, 8, 100, 110);
    add_pair(experiment, 0, 1000, NAN);
    g_autoptr(PmbComparison) comparison = judge(experiment->matches, PMB_DESIGN_PAIRED, &usual);
    const struct pmb_change *row = &comparison->rows.items[0];
    assert_int_equal(row->count, 8);
    assert_int_equal(row->new_samples.count, 8);
    assert_string_equal(row->method, "paired");
    assert_int_equal(row->verdict, PMB_REGRESSED);
    assert_false(comparison->passed);
}

TEST(noise_around_the_overhead_is_no_change)
{
    g_autoptr(Experiment) experiment = experiment_new(2);
    experiment->rows[1][PMB_OLD].overhead = experiment->rows[1][PMB_NEW].overhead = 10;
    add_pairs(experiment, 0, 12, 100, 100);
    add_pairs(experiment, 1, 12, 8, 9);
    g_autoptr(PmbComparison) comparison = judge(experiment->matches, PMB_DESIGN_PAIRED, &usual);
    assert_int_equal(comparison->rows.items[1].verdict, PMB_UNCHANGED);
}

TEST(a_few_equal_counts_do_not_end_the_sampling)
{
    g_autoptr(Experiment) experiment = experiment_new(2);
    const struct pmb_rules counts = {.threshold = 0.01, .gate = (char *[]){"misses", NULL}};
    add_pairs(experiment, 0, 7, 100, 100);
    add_pairs(experiment, 1, 7, 0, 1);
    assert_false(pmb_compare_standing(experiment->matches, &counts).settled);
    add_pair(experiment, 1, 0, 1);
    assert_true(pmb_compare_standing(experiment->matches, &counts).settled);
}

TEST(a_history_samples_past_a_clear_verdict_until_the_interval_is_narrow)
{
    g_autoptr(Experiment) experiment = experiment_new(1);
    const struct pmb_rules narrow = {.threshold = 0.01, .narrow = TRUE};
    add_pairs(experiment, 0, 6, 100, 128);
    add_pairs(experiment, 0, 6, 100, 132);
    assert_true(pmb_compare_standing(experiment->matches, &usual).settled);
    assert_false(pmb_compare_standing(experiment->matches, &narrow).settled);
    add_pairs(experiment, 0, 20, 100, 130);
    assert_true(pmb_compare_standing(experiment->matches, &narrow).settled);
}

TEST(sampling_goes_on_until_rows_outside_the_gate_have_intervals)
{
    g_autoptr(Experiment) experiment = experiment_new(6);
    const struct pmb_rules time = {.threshold = 0.01, .gate = (char *[]){"time", NULL}};
    for (int pairs = 1; pairs <= 11; pairs++) {
        for (size_t row = 0; row < 6; row++)
            add_pair(experiment, row, 100, 200 + pairs);
        assert_int_equal(pmb_compare_standing(experiment->matches, &time).settled, pairs == 11);
    }
    g_autoptr(PmbComparison) comparison = judge(experiment->matches, PMB_DESIGN_PAIRED, &time);
    assert_int_equal(comparison->rows.items[5].verdict, PMB_REGRESSED);
}

/* A time and a bandwidth, whose samples are all alike. */
static struct pmb_result *steady_result(double ns)
{
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    double samples[12];
    for (int rate = 0; rate < 2; rate++) {
        struct pmb_row row = pmb_row_blank();
        row.key.benchmark = "kernel";
        row.key.event = rate ? "bandwidth" : "time";
        row.source = rate ? "derived" : "clock";
        row.unit = rate ? "GB/s" : "ns";
        row.better = rate ? PMB_BETTER_HIGHER : PMB_BETTER_LOWER;
        row.divisor = rate ? 1 : 64;
        row.samples = (pmb_numbers){samples, G_N_ELEMENTS(samples)};
        for (size_t i = 0; i < row.samples.count; i++)
            samples[i] = rate ? 4096 / fmax(ns, 1) : ns;
        assert_true(pmb_result_add_row(result, &row));
    }
    return result;
}

TEST(times_within_a_step_of_the_clock_get_no_verdict)
{
    static const struct {
        double old, new;
        enum pmb_verdict verdict;
    } cases[] = {
        {100, 100, PMB_INCONCLUSIVE}, {100, 110, PMB_INCONCLUSIVE}, {0, 10, PMB_INCONCLUSIVE},
        {100, 300, PMB_REGRESSED},    {0, 300, PMB_REGRESSED},      {300, 0, PMB_IMPROVED},
        {1e4, 1e4, PMB_UNCHANGED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PmbResult) old = steady_result(cases[i].old);
        g_autoptr(PmbResult) new = steady_result(cases[i].new);
        g_autoptr(GArray) matches = pmb_matches_new();
        pmb_matches_add_results(matches, old, NULL, new, NULL);
        g_autoptr(PmbComparison) comparison = judge(matches, PMB_DESIGN_PAIRED, &usual);
        for (size_t row = 0; row < 2; row++) {
            assert_int_equal(comparison->rows.items[row].verdict, cases[i].verdict);
            if (cases[i].verdict == PMB_INCONCLUSIVE)
                assert_string_equal(comparison->rows.items[row].reason.code, "too-short");
        }
    }
}

TEST(only_a_regression_ends_sampling_while_a_count_is_unclear)
{
    for (int slower = 0; slower < 2; slower++) {
        g_autoptr(Experiment) experiment = experiment_new(2);
        add_pairs(experiment, 0, 20, 100, slower ? 110 : 100);
        add_pairs(experiment, 1, 10, 3, 5);
        add_pairs(experiment, 1, 10, 5, 3);
        assert_int_equal(pmb_compare_standing(experiment->matches, &usual).settled, slower);
    }
}

TEST(more_rows_need_more_pairs)
{
    for (size_t rows = 1; rows <= MOST_ROWS; rows += MOST_ROWS - 1) {
        g_autoptr(Experiment) experiment = experiment_new(rows);
        for (size_t row = 0; row < rows; row++)
            add_pairs(experiment, row, 9, 100, row ? 100 : 110);
        g_autoptr(PmbComparison) comparison = judge(experiment->matches, PMB_DESIGN_PAIRED, &usual);
        assert_int_equal(comparison->rows.items[0].verdict,
                         rows > 1 ? PMB_INCONCLUSIVE : PMB_REGRESSED);
        assert_int_equal(comparison->header.failures.count, rows > 1);
        assert_false(comparison->passed);
    }
}

TEST(fixed_pairs_decide_from_few)
{
    g_autoptr(Experiment) experiment = experiment_new(1);
    for (int i = 1; i <= 4; i++)
        add_pair(experiment, 0, 100 * i, 120 * i + i % 2);
    g_autoptr(PmbComparison) comparison =
        judge(experiment->matches, PMB_DESIGN_FIXED_PAIRS, &usual);
    assert_string_equal(comparison->rows.items[0].method, "paired-t");
    assert_int_equal(comparison->rows.items[0].verdict, PMB_REGRESSED);
}

/* Samples as ab does, on a machine whose speed wanders. Counts the trials that end with some row
 * of the given verdict. */
static int simulate(int trials, size_t rows, double change, double threshold,
                    enum pmb_verdict verdict)
{
    const struct pmb_rules rules = {.threshold = threshold};
    struct pmb_random random = {rows};
    int found = 0;
    while (trials--) {
        g_autoptr(Experiment) experiment = experiment_new(rows);
        double speed = 100;
        for (size_t pairs = 1; pairs <= MOST_PAIRS; pairs++) {
            speed *= exp(0.05 * normal(&random));
            for (size_t row = 0; row < rows; row++) {
                double old = speed * disturbance(&random);
                add_pair(experiment, row, old, change * speed * disturbance(&random));
            }
            if (pmb_look_due(pairs) && pmb_compare_standing(experiment->matches, &rules).settled)
                break;
        }
        g_autoptr(PmbComparison) comparison = judge(experiment->matches, PMB_DESIGN_PAIRED, &rules);
        bool any = false;
        for (size_t row = 0; row < rows; row++)
            any |= comparison->rows.items[row].verdict == verdict;
        found += any;
    }
    return found;
}

TEST(simulated_pairs_find_a_change_and_clear_a_copy)
{
    assert_in_range(simulate(200, 1, 1.01, 0.005, PMB_REGRESSED), 198, 200);
    assert_in_range(simulate(200, 1, 1, 0.005, PMB_UNCHANGED), 198, 200);
}

/* The worst case: a change of exactly the threshold, where a regression is one side of the 5%. */
TEST(simulated_false_alarms_stay_within_their_share)
{
    assert_in_range(simulate(400, 1, 1.005, 0.005, PMB_REGRESSED), 0, 10);
    assert_in_range(simulate(80, MOST_ROWS, 1.005, 0.005, PMB_REGRESSED), 0, 2);
}
