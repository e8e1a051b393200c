/* Findings on sweeps, from made-up times. */
#include "source/kernel/findings/findings.h"
#include "test.h"

#include <math.h>

enum {
    K = 1024,
    MOST = 64
};

static double ghz; /* if set, each point has est.cycles too */
static enum pmb_per per;
static gboolean untouched;
static int64_t disturbed; /* of the last point's three samples */

/* Explains a sweep of `axis` whose i-th point took times[i], and `quickest` in one of its rounds.
 * Sizes double from 4 KiB, on a machine with a 32 KiB L1d and a 1 MiB L2. */
static char *explain(enum pmb_axis axis, const double *times, size_t count, double quickest)
{
    struct pmb_kernel kernel = {.name = "k", .per = per};
    struct pmb_point points[MOST];
    struct pmb_point_stats stats[MOST];
    g_autoptr(PmbRequest) request = pmb_request_new(&(struct pmb_job){0});
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    g_autoptr(GArray) measured_points = g_array_new(FALSE, FALSE, sizeof(struct pmb_point_rows));
    const struct pmb_cache_info caches[] = {
        {1, "data", 32L * K}, {1, "instruction", 32L * K}, {2, "unified", 1024L * K}};
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        assert_true(
            pmb_record_append(&pmb_cache_info_record, &result->header.machine.caches, &caches[i]));
    result->header.machine.line_size = 64;

    request->sweep.axes[axis] = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (size_t i = 0; i < count; i++) {
        int64_t size = axis == PMB_AXIS_SIZE ? 4L * K << i : 4L * K,
                offset = axis == PMB_AXIS_SIZE ? 0 : (int64_t)i;
        points[i] = (struct pmb_point){.kernel = &kernel,
                                       .variant = PMB_WARM,
                                       .size = size,
                                       .length = size,
                                       .stride = 64,
                                       .threads = 1,
                                       .align = axis == PMB_AXIS_ALIGN ? offset : 0,
                                       .code_offset = axis == PMB_AXIS_ALIGN ? 0 : offset};
        stats[i] = (struct pmb_point_stats){
            .untouched = untouched, .samples = 3, .disturbed = i + 1 == count ? disturbed : 0};
        g_array_append_vals(request->sweep.axes[axis], axis == PMB_AXIS_SIZE ? &size : &offset, 1);
        struct pmb_row row = pmb_row_blank();
        row.key.event = "time";
        row.samples = (pmb_numbers){(double[]){times[i], fmin(times[i], quickest), times[i]}, 3};
        size_t first = result->rows.count;
        assert_true(pmb_result_add_row(result, &row));
        row.key.event = PMB_EST_CYCLES;
        row.samples = (pmb_numbers){&(double){times[i] * ghz}, 1};
        assert_true(ghz == 0 || pmb_result_add_row(result, &row));
        g_array_append_vals(
            measured_points,
            &(struct pmb_point_rows){&points[i], &stats[i], first, result->rows.count}, 1);
    }
    struct pmb_machine machine = {.cpu = 1};
    pmb_findings_add(&(struct pmb_plan){.request = request, .machine = &machine}, measured_points,
                     result);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < result->header.findings.count; i++)
        g_string_append(text, result->header.findings.items[i].message);
    return g_string_free(text, FALSE);
}

TEST(knees_stand_beside_their_caches)
{
    const double times[] = {1, 1, 1, 1.1, 4, 4, 4, 4, 6, 20, 20, 30, 45};
    g_autofree char *text = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    assert_string_equal(
        text, "Under Warm the time per line rises from 1 ns at 16 KiB to 4 at 64 KiB, "
              "across the 32 KiB L1d; from 4 ns at 512 KiB to 20 at 2 MiB, across the "
              "1 MiB L2; from 20 ns at 4 MiB to 45 at 16 MiB. A rise at no cache's size may be a "
              "TLB's reach, or the end of this CPU's part of a shared cache.");
}

TEST(knees_come_in_the_order_of_their_sizes)
{
    const double times[] = {1, 2, 2, 2, 8};
    g_autofree char *text = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    assert_non_null(strstr(text, "to 2 at 8 KiB; from 2 ns at 16 KiB to 8 at 64 KiB, across"));
}

TEST(knees_are_given_in_cycles_too)
{
    const double times[] = {1, 1, 1, 1, 8};
    ghz = 4;
    g_autofree char *text = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    ghz = 0;
    assert_non_null(strstr(text, "to 8 at 64 KiB (about 4.0 to 32 cycles), across"));
}

TEST(calls_have_a_knee_only_where_their_time_per_line_rises)
{
    const double times[] = {64, 128, 256, 512, 4096, 8192};
    per = PMB_PER_CALL;
    g_autofree char *text = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    per = PMB_PER_LINE;
    assert_string_equal(text, "Under Warm the time per line rises from 1 ns at 16 KiB to 4 at 64 "
                              "KiB, across the 32 KiB L1d.");
}

TEST(slow_alignments_are_listed)
{
    const double times[] = {1, 1, 1, 2, 2};
    g_autofree char *text = explain(PMB_AXIS_ALIGN, times, G_N_ELEMENTS(times), INFINITY);
    assert_non_null(strstr(text, "Alignment matters (Warm, 4 KiB): at buffer offsets 3-4 "));
}

TEST(most_offsets_may_be_slow)
{
    const double times[] = {1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2};
    g_autofree char *text = explain(PMB_AXIS_CODE_OFFSET, times, G_N_ELEMENTS(times), INFINITY);
    assert_non_null(strstr(text, "offsets 3-15 "));
}

TEST(a_flat_or_merely_noisy_sweep_has_no_knee)
{
    const double flat[] = {1, 1, 1.1, 1, 1.2, 1.1}, noisy[] = {1, 1, 1, 1, 4, 4};
    g_autofree char *of_flat = explain(PMB_AXIS_SIZE, flat, G_N_ELEMENTS(flat), INFINITY);
    g_autofree char *of_noisy = explain(PMB_AXIS_SIZE, noisy, G_N_ELEMENTS(noisy), 1);
    assert_string_equal(of_flat, "");
    assert_string_equal(of_noisy, "");
}

TEST(one_disturbed_point_of_a_calm_sweep_is_reported)
{
    const double times[] = {1, 1, 1, 1, 1, 100};
    disturbed = 2;
    g_autofree char *of_most = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    disturbed = 1;
    g_autofree char *of_few = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    disturbed = 0;
    assert_non_null(strstr(of_most, "1 of the 6 points was disturbed"));
    assert_null(strstr(of_few, "disturbed"));
}

TEST(slow_offsets_are_listed)
{
    double times[MOST];
    for (size_t i = 0; i < MOST; i++)
        times[i] = i == 29 || i >= 60 ? 0.6 : 0.3;
    g_autofree char *text = explain(PMB_AXIS_CODE_OFFSET, times, MOST, INFINITY);
    g_autofree char *of_noisy = explain(PMB_AXIS_CODE_OFFSET, times, MOST, 0.3);
    assert_non_null(
        strstr(text, "offsets 29, 60-63 the same instructions take 0.6 ns per line, 2.00 times"));
    assert_non_null(strstr(text, "fit in the 32 KiB L1d cache"));
    assert_null(strstr(of_noisy, "offset"));
}

/* Explains a NoInit loop that took a fault for each page, with these misses for each line. */
static char *explain_faults(double user, double kernel)
{
    const struct pmb_point point = {.kernel = &(struct pmb_kernel){.name = "k"},
                                    .variant = PMB_NO_INIT,
                                    .size = 4096L * K,
                                    .length = 4096L * K,
                                    .stride = 64,
                                    .threads = 1};
    const struct pmb_point_stats stats = {.huge_share = 0};
    const struct {
        const char *event;
        enum pmb_mode mode;
        double value;
    } rows[] = {{"page-faults", PMB_MODE_USER, K},
                {"l2_rfo_miss", PMB_MODE_USER, user},
                {"l2_rfo_miss", PMB_MODE_KERNEL, kernel}};
    g_autoptr(PmbRequest) request = pmb_request_new(&(struct pmb_job){0});
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    result->header.machine.line_size = 64;
    result->header.machine.page_size = 4096;
    assert_true(pmb_record_append(&pmb_event_info_record, &result->events,
                                  &(struct pmb_event_info){.name = "l2_rfo_miss"}));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct pmb_row row = pmb_row_blank();
        row.key.event = rows[i].event;
        row.key.mode = rows[i].mode;
        row.key.phase = pmb_phase_names[PMB_PHASE_MAIN];
        row.source = "counted";
        row.samples = (pmb_numbers){(double[]){rows[i].value}, 1};
        assert_true(pmb_result_add_row(result, &row));
    }
    g_autoptr(GArray) measured = g_array_new(FALSE, FALSE, sizeof(struct pmb_point_rows));
    g_array_append_vals(measured, &(struct pmb_point_rows){&point, &stats, 0, G_N_ELEMENTS(rows)},
                        1);
    pmb_findings_add(&(struct pmb_plan){.request = request}, measured, result);
    assert_int_equal(result->header.findings.count, 1);
    assert_string_equal(result->header.findings.items->code, "fault-per-page");
    return g_strdup(result->header.findings.items->message);
}

TEST(misses_are_said_to_land_in_the_kernel_only_if_the_counts_show_it)
{
    g_autofree char *shown = explain_faults(0.02, 1);
    assert_non_null(strstr(shown, "land in the kernel column (K): l2_rfo_miss is 1.00"));
    const double others[][2] = {{0, 0}, {0.01, 0.1}, {1, 0.02}, {1, 1}, {0.02, NAN}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *text = explain_faults(others[i][0], others[i][1]);
        assert_null(strstr(text, "kernel column"));
    }
}

TEST(a_buffer_is_said_to_fit_a_cache_only_if_it_is_quicker_than_memory)
{
    g_autofree char *quick = explain(PMB_AXIS_SIZE, (double[]){4}, 1, INFINITY);
    g_autofree char *slow = explain(PMB_AXIS_SIZE, (double[]){165}, 1, INFINITY);
    assert_non_null(strstr(quick, "fit in the 32 KiB L1d"));
    assert_string_equal(slow, "");
}

TEST(caches_explain_nothing_of_a_kernel_that_touches_no_memory)
{
    const double times[] = {1, 1, 1, 1, 8};
    untouched = TRUE;
    g_autofree char *one = explain(PMB_AXIS_SIZE, times, 1, INFINITY);
    g_autofree char *sweep = explain(PMB_AXIS_SIZE, times, G_N_ELEMENTS(times), INFINITY);
    untouched = FALSE;
    assert_string_equal(one, "");
    assert_string_equal(sweep,
                        "Under Warm the time per line rises from 1 ns at 32 KiB to 8 at 64 KiB.");
}
