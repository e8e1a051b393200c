/* A region's histogram, and its place in the shared memory. */
#include "region/totals.h"
#include "test.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum {
    P50,
    P90,
    P99,
    P999,
    SLOWEST
};

static struct pmb_durations *durations_new(void)
{
    struct pmb_durations *durations = g_malloc0(pmb_durations_size(PMB_BUCKETS));
    durations->last_bucket = PMB_BUCKETS - 1;
    return durations;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(percentiles_of_two_threads_agree_with_sorting)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t calls = 1; calls < 3000; calls += 1 + calls / 8) {
        g_autofree uint64_t *times = g_new(uint64_t, calls);
        g_autofree struct pmb_durations *even = durations_new(), *odd = durations_new();
        double widest = g_rand_double_range(random, 1, 41.9);
        for (size_t i = 0; i < calls; i++) {
            times[i] = (uint64_t)exp2(g_rand_double_range(random, -1, widest));
            pmb_durations_add(i % 2 ? odd : even, times[i]);
        }
        struct pmb_histogram histogram = {0};
        pmb_histogram_add(&histogram, even, (calls + 1) / 2);
        pmb_histogram_add(&histogram, odd, calls / 2);
        qsort(times, calls, sizeof *times, ascending);

        static const size_t per_mille[] = {500, 900, 990, 999, 1000};
        for (size_t i = 0; i < PMB_CALL_FIGURES; i++) {
            const struct pmb_reason *reason;
            double got = pmb_histogram_figure(&histogram, &pmb_call_figures[i], &reason);
            size_t rank = (calls * per_mille[i] + 999) / 1000;
            double exact = (double)times[rank - 1];
            if (i == SLOWEST)
                assert_true(got == exact);
            else if (rank == calls)
                assert_true(isnan(got) && g_str_equal(reason->code, "too-few-calls"));
            else
                assert_true(fabs(got - exact) <= PMB_BUCKET_RESOLUTION * exact);
        }
    }
}

TEST(what_a_histogram_cannot_hold_has_no_percentile)
{
    g_autofree struct pmb_durations *slow = durations_new(), *wrapped = durations_new();
    for (int i = 0; i < 2; i++) {
        pmb_durations_add(slow, UINT64_MAX / 2);
        pmb_durations_add(wrapped, 5);
    }
    struct pmb_histogram histograms[2] = {0};
    pmb_histogram_add(&histograms[0], slow, 2);
    pmb_histogram_add(&histograms[1], wrapped, 2 + ((uint64_t)1 << 32));
    for (size_t i = 0; i < 2; i++) {
        const struct pmb_reason *reason;
        assert_true(isnan(pmb_histogram_figure(&histograms[i], &pmb_call_figures[P50], &reason)));
        assert_string_equal(reason->code, "no-histogram");
        assert_true(pmb_histogram_figure(&histograms[i], &pmb_call_figures[SLOWEST], &reason) >= 5);
    }
}

/* The rows of a region that was called twice, for 10 and 30 ns, once `taken` bytes of durations
 * were in use. With no `taken`, its library keeps none. */
static struct pmb_result *rows_after(size_t taken)
{
    const struct pmb_schedule schedule = {0};
    struct pmb_shm *shm = pmb_shm_map(-1);
    struct pmb_slot *slot = pmb_shm_claim(shm);
    *slot = (struct pmb_slot){"r", .ready = 1, .thread = -1, .calls = 2};
    slot->values[PMB_SLOT_TIME].total = 40;
    shm->durations_size = taken;
    struct pmb_durations *durations = taken ? pmb_shm_claim_durations(shm, slot) : NULL;
    for (uint64_t ns = 10; durations && ns <= 30; ns += 20)
        pmb_durations_add(durations, ns);
    struct pmb_totals *totals = pmb_totals_new(&schedule);
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    assert_true(pmb_totals_add(totals, shm, 0, 0) && pmb_totals_add_rows(totals, 0, 1, result));
    assert_true(result->rows.count == 2 + PMB_CALL_FIGURES && result->rows.items->value == 20);
    pmb_totals_free(totals);
    pmb_shm_unmap(shm);
    return result;
}

TEST(the_slowest_call_outlasts_the_room_for_histograms)
{
    struct pmb_result *roomy = rows_after(128), *full = rows_after(100 << 20);
    assert_true(roomy->rows.items[2 + P50].value == 10);
    assert_string_equal(full->rows.items[2 + P50].reason.code, "no-histogram");
    assert_true(full->rows.items[2 + SLOWEST].value == 30);
    pmb_document_free(roomy);
    pmb_document_free(full);
}

TEST(a_library_that_keeps_no_durations_keeps_its_other_rows)
{
    struct pmb_result *result = rows_after(0);
    for (size_t i = 0; i < PMB_CALL_FIGURES; i++)
        assert_string_equal(result->rows.items[2 + i].reason.code, "old-library");
    pmb_document_free(result);
}

TEST(slots_and_durations_do_not_meet)
{
    struct pmb_shm *shm = pmb_shm_map(-1);
    shm->durations_size = PMB_SHM_SIZE - (64 << 10);
    const char *slots_end = NULL, *durations_start = NULL;
    struct pmb_durations *durations;
    for (struct pmb_slot *slot;
         (slot = pmb_shm_claim(shm)) && (durations = pmb_shm_claim_durations(shm, slot));) {
        slots_end = (char *)slot + pmb_slot_size(0);
        durations_start = (char *)durations;
    }
    assert_true(slots_end && slots_end <= durations_start && durations_start - slots_end < 1024);
    pmb_shm_unmap(shm);
}
