/* The loop of rounds, on a fake source whose rounds take no real time. */
#include "experiment/loop.h"
#include "test.h"

enum {
    ROOM = 400
};

/* What the source will do, and then what it did. */
static struct fake {
    size_t sides;
    double change, noise; /* of the new side's time: a factor, and a share of it either way */
    double seconds;       /* that each round is said to take */
    size_t stops_at;      /* the round, from 1, that fails; SIZE_MAX for the warm-up */
    enum pmb_error_kind stops_with;
    size_t spare_parts; /* failures that it can get over */

    size_t warm_ups, calls, progress_calls;
    double progress, samples[2][ROOM];
} fake;

static gboolean warm_up(G_GNUC_UNUSED struct pmb_source *source, GError **error)
{
    fake.warm_ups++;
    return fake.stops_at != SIZE_MAX || pmb_fail(error, fake.stops_with, "it broke early");
}

static gboolean take_rounds(struct pmb_source *source, struct pmb_experiment *experiment,
                            size_t most, GError **error)
{
    fake.calls++;
    for (size_t end = source->rounds + most; source->rounds < end; source->rounds++) {
        if (source->rounds + 1 == fake.stops_at)
            return pmb_fail(error, fake.stops_with, "it broke");
        double jitter = (double)pmb_random_below(&experiment->random, 1000) * 1e-6;
        fake.samples[PMB_OLD][source->rounds] = 1e6;
        fake.samples[PMB_NEW][source->rounds] =
            1e6 * fake.change * (1 + (source->rounds % 2 ? fake.noise : -fake.noise)) + jitter;
        experiment->started -= (int64_t)(fake.seconds * 1e9);
    }
    return TRUE;
}

static gboolean drop_failed(G_GNUC_UNUSED struct pmb_source *source,
                            G_GNUC_UNUSED const GError *cause)
{
    fake.stops_at += 2;
    return fake.spare_parts-- > 0;
}

static GPtrArray *results(struct pmb_source *source, G_GNUC_UNUSED GError **error)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(pmb_document_free);
    for (size_t side = 0; side < fake.sides; side++) {
        struct pmb_result *result = pmb_document_new(&pmb_result_type);
        struct pmb_row row = pmb_row_blank();
        row.key.benchmark = "fake";
        row.key.event = "time";
        row.source = "clock";
        row.unit = "ns";
        row.samples = (pmb_numbers){fake.samples[side], source->rounds};
        assert_true(!source->rounds || pmb_result_add_row(result, &row));
        g_ptr_array_add(all, result);
    }
    return all;
}

static void note_progress(double done)
{
    assert_true(done >= fake.progress && fake.progress < 1);
    fake.progress = done;
    fake.progress_calls++;
}

static struct pmb_job job;
static struct pmb_source_ops ops;
static struct pmb_source source;
static struct pmb_experiment experiment;
static GError *error;

static int reset(G_GNUC_UNUSED void **state)
{
    fake = (struct fake){.sides = 1, .change = 1, .stops_with = PMB_ERROR_MEASURE};
    job = (struct pmb_job)PMB_JOB_INIT;
    ops = (struct pmb_source_ops){.failure_code = "fake-failed",
                                  .warm_up = warm_up,
                                  .take_rounds = take_rounds,
                                  .results = results};
    source = (struct pmb_source){&ops, PMB_DESIGN_UNPAIRED, .limit = 7};
    g_clear_error(&error);
    return 0;
}

static void run(void)
{
    pmb_experiment_clear(&experiment);
    source.rounds = 0;
    fake.progress = 0;
    experiment = pmb_experiment_begin(&job, &(struct pmb_observer){.progress = note_progress});
    pmb_experiment_run(&experiment, &source);
    assert_true(fake.progress == 1);
}

static struct pmb_result *measure(void)
{
    run();
    return pmb_experiment_result(&experiment, &error);
}

static struct pmb_comparison *compare(void)
{
    fake.sides = 2;
    source.design = PMB_DESIGN_PAIRED;
    source.limit = job.rounds ? (size_t)job.rounds : ROOM;
    run();
    return pmb_experiment_comparison(&experiment, &error);
}

static enum pmb_verdict verdict(void)
{
    g_autoptr(PmbComparison) comparison = compare();
    assert_non_null(comparison);
    return comparison->rows.items[0].verdict;
}

TEST_WITH(fixed_rounds_are_taken_in_one_go_after_one_warm_up, reset, NULL)
{
    fake.seconds = 1000;
    g_autoptr(PmbResult) result = measure();
    assert_int_equal(result->rows.items[0].samples.count, 7);
    assert_int_equal(fake.warm_ups, 1);
    assert_int_equal(fake.calls, 1);
    assert_false(result->header.partial);
    assert_int_equal(result->header.notes.count + result->header.failures.count, 0);
}

TEST_WITH(pairs_stop_once_the_verdict_is_clear, reset, NULL)
{
    assert_int_equal(verdict(), PMB_UNCHANGED);
    assert_in_range(source.rounds, 6, 16);
    assert_true(fake.progress_calls >= source.rounds);
    fake.change = 1.5;
    assert_int_equal(verdict(), PMB_REGRESSED);
    assert_in_range(source.rounds, 6, 16);
}

TEST_WITH(given_rounds_are_taken_whatever_the_verdict_or_time, reset, NULL)
{
    job.rounds = 50;
    fake.seconds = 60;
    assert_int_equal(verdict(), PMB_UNCHANGED);
    assert_int_equal(source.rounds, 50);
}

TEST_WITH(an_unclear_verdict_uses_up_the_time_or_the_room, reset, NULL)
{
    fake.noise = 0.2;
    assert_int_equal(verdict(), PMB_INCONCLUSIVE);
    assert_int_equal(source.rounds, ROOM);
    job.max_time = 1000;
    fake.seconds = 30;
    assert_int_equal(verdict(), PMB_INCONCLUSIVE);
    assert_int_equal(source.rounds, 34);
}

TEST_WITH(only_the_default_budget_stretches_to_a_verdict, reset, NULL)
{
    fake.seconds = 60;
    fake.change = 1.5;
    assert_int_equal(verdict(), PMB_REGRESSED);
    job.max_time = 100;
    assert_int_equal(verdict(), PMB_INCONCLUSIVE);
    assert_int_equal(source.rounds, 2);
    source.fewest = 4;
    assert_int_equal(verdict(), PMB_INCONCLUSIVE);
    assert_int_equal(source.rounds, 4);
}

TEST_WITH(the_recorded_seed_repeats_the_run, reset, NULL)
{
    g_autoptr(PmbComparison) first = compare();
    const struct fake before = fake;
    job.seed = first->seed;
    verdict();
    assert_memory_equal(fake.samples, before.samples, sizeof fake.samples);
    job.seed++;
    verdict();
    assert_memory_not_equal(fake.samples, before.samples, sizeof fake.samples);
}

TEST_WITH(a_failure_keeps_the_finished_rounds, reset, NULL)
{
    fake.stops_at = 4;
    g_autoptr(PmbResult) result = measure();
    assert_int_equal(result->rows.items[0].samples.count, 3);
    assert_false(result->header.partial);
    assert_string_equal(result->header.failures.items[0].code, "fake-failed");
    assert_string_equal(result->header.notes.items[0].message, "stopped after 3 of 7 rounds");
    g_autoptr(PmbComparison) comparison = compare();
    assert_string_equal(comparison->header.failures.items[0].message, "it broke");
}

TEST_WITH(a_failure_before_any_round_gives_no_figure, reset, NULL)
{
    fake.stops_at = SIZE_MAX;
    g_autoptr(PmbResult) result = measure();
    assert_int_equal(fake.calls + result->rows.count, 0);
    assert_string_equal(result->header.failures.items[0].message, "it broke early");
    assert_null(compare());
    assert_true(g_error_matches(error, PMB_ERROR, PMB_ERROR_MEASURE));
}

TEST_WITH(a_source_goes_on_while_it_has_parts_left, reset, NULL)
{
    ops.drop_failed = drop_failed;
    fake.stops_at = 2;
    fake.spare_parts = 3;
    run();
    assert_int_equal(source.rounds, 7);
    fake.stops_at = 2;
    fake.spare_parts = 1;
    run();
    assert_int_equal(source.rounds, 3);
}

TEST_WITH(an_interrupt_is_partial_and_no_failure, reset, NULL)
{
    ops.drop_failed = drop_failed;
    fake.spare_parts = 9;
    fake.stops_with = PMB_ERROR_INTERRUPTED;
    fake.stops_at = 3;
    g_autoptr(PmbResult) result = measure();
    g_autoptr(PmbComparison) comparison = compare();
    assert_int_equal(result->rows.items[0].samples.count, 2);
    assert_true(result->header.partial && comparison->header.partial);
    assert_int_equal(result->header.failures.count + comparison->header.failures.count, 0);

    struct pmb_source later = {&ops, PMB_DESIGN_UNPAIRED, .limit = 1};
    fake.progress = 0;
    pmb_experiment_run(&experiment, &later);
    assert_int_equal(later.rounds, 0);
    assert_ptr_equal(experiment.source, &source);
}

TEST_WITH(an_interrupt_in_the_first_round_gives_no_document, reset, NULL)
{
    fake.stops_with = PMB_ERROR_INTERRUPTED;
    fake.stops_at = 1;
    assert_null(measure());
    assert_true(g_error_matches(error, PMB_ERROR, PMB_ERROR_INTERRUPTED));
    g_clear_error(&error);
    assert_null(compare());
    assert_true(g_error_matches(error, PMB_ERROR, PMB_ERROR_INTERRUPTED));
}
