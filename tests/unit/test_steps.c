/* Step detection, on histories that are drawn from a seed and measured as `ab` measures. */
#include "stats/random.h"
#include "stats/sequential.h"
#include "suite/steps.h"
#include "test.h"

#include <math.h>

#define MOST 400
#define PAIRS 40

struct history {
    struct pmb_interval points[MOST];
    size_t count;
};

static double uniform(struct pmb_random *random)
{
    return ((double)(pmb_random_next(random) >> 11) + 0.5) / 0x1p53;
}

static double normal(struct pmb_random *random)
{
    double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

/* One pair in ten is disturbed. The interval reaches about 0.7 times `noise` each way. */
static struct pmb_interval measured(struct pmb_random *random, double truth, double noise)
{
    double ratios[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        double size = uniform(random) < 0.1 ? 10 * noise : noise;
        ratios[i] = truth * exp(size * normal(random));
    }
    return pmb_sequential_median(ratios, PAIRS, PMB_ALPHA);
}

static void extend(struct history *history, struct pmb_random *random, size_t count, double truth,
                   double noise)
{
    while (count--)
        history->points[history->count++] = measured(random, truth, noise);
}

static struct history exact(const double *values, size_t count)
{
    struct history history = {.count = count};
    for (size_t i = 0; i < count; i++)
        history.points[i] = (struct pmb_interval){values[i], values[i], values[i]};
    return history;
}
#define EXACT(...) exact((double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__})))

static GArray *find_by(const struct history *history, struct pmb_step_rules rules)
{
    double levels[MOST];
    return pmb_steps_find(history->points, history->count, &rules, levels);
}

static GArray *find(const struct history *history)
{
    return find_by(history, (struct pmb_step_rules){0.01, NAN, 10});
}

static const struct pmb_step *at(const GArray *steps, guint index)
{
    return &g_array_index(steps, struct pmb_step, index);
}

static void assert_steps(struct history history, struct pmb_step_rules rules, const char *expected)
{
    static const char *const kinds[] = {"step", "spike", "creep"};
    g_autoptr(GArray) steps = find_by(&history, rules);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++)
        g_string_append_printf(text, "%s%s %d-%d %g>%g", i ? ", " : "", kinds[at(steps, i)->kind],
                               (int)at(steps, i)->first, (int)at(steps, i)->last,
                               at(steps, i)->before, at(steps, i)->after);
    assert_string_equal(text->str, expected);
}

static const struct pmb_step_rules usual = {0.01, NAN, 1};

TEST(exact_counts_step_spike_and_creep)
{
    assert_steps(EXACT(100, 100, 102, 102), usual, "step 2-2 100>102");
    assert_steps(EXACT(100, 110, 120, 90), usual,
                 "step 1-1 100>110, step 2-2 110>120, step 3-3 120>90");
    assert_steps(EXACT(100, 100, 150, 100), usual, "spike 2-2 100>150");
    assert_steps(EXACT(100, 150, 120), usual, "step 1-1 100>150, step 2-2 150>120");
    assert_steps(EXACT(100, 100, 100.5, 101, 101.5, 101.5), usual, "creep 2-4 100>101.5");
    assert_steps(EXACT(100, 100.8, 101.6, 101.6, 100.8, 100, 120), usual,
                 "creep 1-2 100>101.6, creep 4-5 101.6>100, step 6-6 100>120");
    assert_steps(EXACT(0, 0, 3, 3), usual, "step 2-2 0>3");
}

TEST(a_change_within_the_threshold_or_negligible_is_none)
{
    assert_steps(EXACT(100, 101, 100, 100.5), usual, "");
    assert_steps(EXACT(100, 100.6, 100.6, 101.4, 100.6), usual, "");
    assert_steps(EXACT(0, 2, 0, 0, 5), (struct pmb_step_rules){0.01, 2, 1}, "step 4-4 0>5");
    assert_steps(EXACT(1e9, 1e9, 1e9 + 1), (struct pmb_step_rules){0, NAN, 1},
                 "step 2-2 1e+09>1e+09");
    assert_steps(EXACT(0, 0, 0), usual, "");
    assert_steps(EXACT(NAN, NAN), usual, "");
    assert_steps(EXACT(7), usual, "");
}

TEST(commits_that_say_nothing_are_suspects)
{
    assert_steps(EXACT(NAN, 100, NAN, NAN, 105, NAN), usual, "step 2-4 100>105");
    struct history history = EXACT(100, 100, 100, 105, 105);
    history.points[2] = (struct pmb_interval){100, 90, 110};
    g_autoptr(GArray) steps = find(&history);
    assert_int_equal(steps->len, 1);
    assert_int_equal(at(steps, 0)->first, 2);
    assert_int_equal(at(steps, 0)->last, 3);
}

TEST(unchanged_histories_have_no_steps_at_any_noise)
{
    struct pmb_random random = {1};
    guint found = 0;
    for (int trial = 0; trial < 60; trial++) {
        struct history history = {0};
        double noise = 0.005 * (1 << trial % 6);
        while (history.count < MOST) /* the machine is busier at some commits */
            extend(&history, &random, 1, 1, noise * (uniform(&random) < 0.2 ? 4 : 1));
        g_autoptr(GArray) steps = find(&history);
        found += steps->len;
    }
    assert_int_equal(found, 0);
}

TEST(the_luck_of_each_build_is_no_step)
{
    struct pmb_random random = {2};
    guint found = 0;
    for (int trial = 0; trial < 20; trial++) {
        struct history history = {0};
        while (history.count < 200)
            extend(&history, &random, 1, 1 + 0.007 * normal(&random), 0.002);
        g_autoptr(GArray) steps = find(&history);
        found += steps->len;
    }
    assert_in_range(found, 0, 1);
}

/* Plants 2% after a step of 30%. Counts the trials that name a range with its commit in it. */
static void plant(double noise, guint *found, guint *pinned, guint *wrong)
{
    struct pmb_random random = {3};
    *found = *pinned = *wrong = 0;
    for (int trial = 0; trial < 100; trial++) {
        struct history history = {0};
        extend(&history, &random, 10, 1, noise);
        extend(&history, &random, 10 + pmb_random_below(&random, 20), 1.3, noise);
        int64_t culprit = (int64_t)history.count;
        extend(&history, &random, 10 + pmb_random_below(&random, 20), 1.3 * 1.02, noise);
        g_autoptr(GArray) steps = find(&history);
        assert_true(steps->len && at(steps, 0)->first == 10 && at(steps, 0)->last == 10);
        for (guint i = 1; i < steps->len; i++) {
            const struct pmb_step *step = at(steps, i);
            gboolean holds = step->first <= culprit && culprit <= step->last;
            *found += holds;
            *pinned += holds && step->first == step->last;
            *wrong += !holds;
        }
    }
    print_message("noise %g: %u found, %u pinned, %u wrong\n", noise, *found, *pinned, *wrong);
}

TEST(a_small_step_is_pinned_by_narrow_intervals_and_bracketed_by_wide_ones)
{
    guint found, pinned, wrong;
    plant(0.006, &found, &pinned, &wrong);
    assert_int_equal(pinned, 100);
    assert_int_equal(wrong, 0);
    plant(0.02, &found, &pinned, &wrong);
    assert_in_range(found, 85, 100);
    assert_in_range(pinned, 0, 50);
    assert_int_equal(wrong, 0);
}

TEST(a_noisy_spike_is_one_spike)
{
    struct pmb_random random = {4};
    for (int trial = 0; trial < 50; trial++) {
        struct history history = {0};
        extend(&history, &random, 20, 1, 0.006);
        extend(&history, &random, 1, 1.05, 0.006);
        extend(&history, &random, 20, 1, 0.006);
        g_autoptr(GArray) steps = find(&history);
        assert_int_equal(steps->len, 1);
        assert_true(at(steps, 0)->kind == PMB_SPIKE && at(steps, 0)->first == 20);
    }
}

TEST(a_slope_is_creep_and_is_blamed_on_no_commit)
{
    struct pmb_random random = {5};
    guint creeps = 0, others = 0, pinned = 0;
    for (int trial = 0; trial < 100; trial++) {
        struct history history = {0};
        double noise = trial % 2 ? 0.006 : 0.015, slope = trial % 4 < 2 ? 0.001 : 0.003;
        extend(&history, &random, 20, 1, noise);
        for (int i = 1; i <= 60; i++)
            extend(&history, &random, 1, 1 + slope * i, noise);
        extend(&history, &random, 20, 1 + slope * 60, noise);
        g_autoptr(GArray) steps = find(&history);
        for (guint i = 0; i < steps->len; i++) {
            creeps += at(steps, i)->kind == PMB_CREEP;
            others += at(steps, i)->kind != PMB_CREEP;
            pinned += at(steps, i)->first == at(steps, i)->last;
        }
    }
    print_message("%u creeps, %u steps, %u pinned\n", creeps, others, pinned);
    assert_in_range(creeps, 95, 110);
    assert_in_range(others, 0, 10);
    assert_in_range(pinned, 0, 1);
}
