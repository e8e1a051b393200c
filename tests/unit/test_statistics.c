/* The intervals against values from SciPy 1.10, and their coverage by seeded simulation. */
#include "base/macros.h"
#include "simulation.h"
#include "stats/sequential.h"
#include "stats/student.h"
#include "test.h"

#include <stdbool.h>

static const double old[] = {10.2, 9.8, 10.5, 10.1, 9.9, 10.4};
static const double new[] = {11.0, 10.1, 12.2, 10.9, 11.5, 10.6};

static void assert_close(double actual, double expected)
{
    if (actual != expected && !(fabs(actual / expected - 1) < 2e-8))
        fail_msg("%.15g is not %.15g", actual, expected);
}

static void assert_interval(struct pmb_interval interval, double estimate, double low, double high)
{
    assert_close(interval.estimate, estimate);
    assert_close(interval.low, low);
    assert_close(interval.high, high);
}

static bool misses(struct pmb_interval interval, double truth)
{
    return interval.low > truth || interval.high < truth;
}

TEST(generator_gives_splitmix64s_known_sequence)
{
    struct pmb_random random = {1234567};
    assert_int_equal(pmb_random_next(&random), 6457827717110365317U);
    assert_int_equal(pmb_random_next(&random), 3203168211198807973U);
    assert_int_equal(pmb_random_next(&random), 9817491932198370423U);
}

TEST(every_order_is_as_likely)
{
    struct pmb_random random = {1};
    int seen[3][3] = {{0}};
    for (int i = 0; i < 6000; i++) {
        size_t order[3];
        pmb_random_order(&random, order, 3);
        assert_int_equal(1 << order[0] | 1 << order[1] | 1 << order[2], 7);
        seen[order[0]][order[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int step = 1; step < 3; step++)
            assert_in_range(seen[first][(first + step) % 3], 900, 1100);
}

TEST(student_agrees_with_scipy)
{
    /* 2 * t.sf(x, freedom) */
    static const double tails[][3] = {
        {0.1, 1, 0.936548965138893},      {1, 1, 0.5},
        {2.5, 2.7, 0.0970794144429347},   {0.5, 10, 0.627893605742973},
        {3, 10, 0.0133436550225696},      {8, 4.5, 0.00079609478816454},
        {1.96, 1000, 0.0502731849557487}, {5, 200, 1.25019812777154e-06},
        {40, 3, 3.43806807891585e-05},
    };
    /* t.isf(alpha / 2, freedom) */
    static const double criticals[][3] = {
        {0.05, 1, 12.7062047364321},    {0.05, 2, 4.30265272991128},
        {0.05, 9, 2.26215716274099},    {0.01, 4.37, 4.34847908486852},
        {0.0005, 2, 44.7045872932422},  {1e-06, 30, 6.11907562038427},
        {0.05, 5000, 1.96043855170651}, {0.5, 3, 0.764892328080891},
    };
    for (size_t i = 0; i < PMB_COUNT(tails); i++)
        assert_close(pmb_student_critical(tails[i][2], tails[i][1]), tails[i][0]);
    for (size_t i = 0; i < PMB_COUNT(criticals); i++)
        assert_close(pmb_student_critical(criticals[i][0], criticals[i][1]), criticals[i][2]);
}

/* From t.interval, and from the shifts at which ttest_ind gives a p of alpha. */
TEST(fixed_intervals_agree_with_scipy)
{
    assert_interval(pmb_mean_interval(old, 6, 0.05), 10.15, 9.86260021358016, 10.43739978641984);
    assert_interval(pmb_ratio_interval(old, 6, new, 2, 0.05), 1.038778105, 0.968917905,
                    1.113675313);
    assert_interval(pmb_ratio_interval(old, 6, new, 4, 0.01), 1.08652783, 0.88456651, 1.3346003);
    assert_interval(pmb_paired_ratio_interval(old, new, 6, 0.05), 1.087050632734708, 1.02450184,
                    1.15341821);
}

TEST(counts_that_cancel_have_a_mean_of_exactly_zero)
{
    const double differences[] = {250000, 0, 0, -500000, 0, 0, 250000};
    assert_true(pmb_mean_interval(differences, 7, 0.05).estimate == 0);
}

TEST(too_few_values_bound_nothing)
{
    const double lost[] = {NAN, 3, NAN};
    assert_interval(pmb_mean_interval(lost, 3, 0.05), 3, -INFINITY, INFINITY);
    assert_interval(pmb_ratio_interval(old, 1, new, 1, 0.05), 11 / 10.2, 0, INFINITY);
    assert_interval(pmb_paired_ratio_interval(old, new, 1, 0.05), 11 / 10.2, 0, INFINITY);
    assert_true(isnan(pmb_mean_interval(lost, 1, 0.05).estimate));
    assert_true(isnan(pmb_ratio_interval(lost, 1, new, 6, 0.05).estimate));
    assert_true(isnan(pmb_sequential_median(NULL, 0, 0.05).estimate));
}

TEST(ratios_from_zero_and_below_keep_their_direction)
{
    assert_close(pmb_relative(0, 0), 1);
    assert_close(pmb_relative(0, 2), INFINITY);
    assert_close(pmb_relative(0, -2), -INFINITY);
    assert_close(pmb_relative(4, 0), 0);
    assert_close(pmb_relative(-4, -3), 1.25);
    const double zeros[] = {0, 0, 0}, some[] = {0, 0, 1};
    assert_interval(pmb_ratio_interval(zeros, 3, zeros, 3, 0.05), 1, 1, 1);
    assert_interval(pmb_ratio_interval(zeros, 3, new, 6, 0.05), INFINITY, INFINITY, INFINITY);
    assert_interval(pmb_paired_ratio_interval(zeros, some, 3, 0.05), INFINITY, -INFINITY, INFINITY);
}

/* The rank of the interval's lower end among `count` samples; 0 if it has none. */
static size_t sequential_rank(size_t count, double alpha)
{
    static double samples[100000];
    for (size_t i = 0; i < count; i++)
        samples[i] = (double)(i + 1);
    return (size_t)fmax(pmb_sequential_median(samples, count, alpha).low, 0);
}

/* The number of k below n / 2 with (n + 1) * binom.pmf(k, n, 0.5) <= alpha. */
TEST(sequential_ranks_agree_with_scipy)
{
    static const struct {
        size_t count;
        double alpha;
        size_t rank;
    } cases[] = {{0, 0.05, 0},      {7, 0.05, 0},          {8, 0.05, 1},    {10, 0.01, 0},
                 {11, 0.01, 1},     {20, 0.05, 4},         {100, 0.05, 35}, {100, 0.0005, 29},
                 {1000, 0.05, 445}, {100000, 0.001, 49212}};
    for (size_t i = 0; i < PMB_COUNT(cases); i++)
        assert_int_equal(sequential_rank(cases[i].count, cases[i].alpha), cases[i].rank);
    assert_int_equal(pmb_sequential_minimum(0.05), 8);
    assert_int_equal(pmb_sequential_minimum(0.01), 11);

    double samples[21] = {NAN};
    for (int i = 1; i <= 20; i++)
        samples[i] = 21 - i;
    assert_interval(pmb_sequential_median(samples, 21, 0.05), 10.5, 4, 17);
}

/* The interval misses exactly when fewer than `rank` samples lie on one side of the true median. */
TEST(looking_after_every_sample_keeps_the_coverage)
{
    enum {
        LOOKS = 1000,
        TRIALS = 2000
    };
    size_t ranks[LOOKS + 1];
    for (size_t n = 1; n <= LOOKS; n++)
        ranks[n] = sequential_rank(n, 0.05);
    struct pmb_random random = {2};
    int sequential = 0, naive = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        bool missed = false, naive_missed = false;
        for (size_t n = 1, below = 0; n <= LOOKS; n++) {
            below += pmb_random_next(&random) & 1;
            missed |= below < ranks[n] || n - below < ranks[n];
            naive_missed |= fabs(2.0 * (double)below - (double)n) > 1.96 * sqrt((double)n) + 1;
        }
        sequential += missed;
        naive += naive_missed;
    }
    assert_in_range(sequential, TRIALS * 2 / 100, TRIALS * 5 / 100);
    /* What a fixed-size test would do with the same looks. */
    assert_true(naive > TRIALS * 25 / 100);
}

TEST(fixed_intervals_miss_one_time_in_twenty)
{
    enum {
        TRIALS = 2000
    };
    struct pmb_random random = {3};
    int welch = 0, pooled = 0, paired = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double before[6], like[6], noisier[6];
        for (int i = 0; i < 6; i++) {
            before[i] = exp(0.02 * normal(&random));
            like[i] = 1.1 * exp(0.02 * normal(&random));
            noisier[i] = 1.1 * exp(0.08 * normal(&random));
        }
        welch += misses(pmb_ratio_interval(before, 6, noisier, 4, 0.05), 1.1);
        pooled += misses(pmb_ratio_interval(before, 6, like, 1, 0.05), 1.1);
        paired += misses(pmb_paired_ratio_interval(before, noisier, 6, 0.05), 1.1);
    }
    assert_in_range(welch, 70, 135);
    assert_in_range(pooled, 70, 130);
    assert_in_range(paired, 70, 130);
}
