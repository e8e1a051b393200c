/* libpmubench through its public header, and the rows made from its shared memory. */
#include "region/totals.h"
#include "test.h"

#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <pmubench/pmubench.h>
#include <pthread.h>

static int close_library(void **state)
{
    (void)state;
    pmb_close();
    return 0;
}

static void call(const char *name)
{
    pmb_region_begin(name);
    pmb_region_end(name);
}

static double calls(const char *name, enum pmb_scope scope)
{
    return pmb_region_read(name, "calls", scope);
}

static struct pmb_result *written(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "result.json", NULL);
    assert_int_equal(pmb_write(path), 0);
    json_t *json = json_load_file(path, 0, NULL);
    struct pmb_result *result = pmb_document_from_json(json, &pmb_result_type, NULL);
    json_decref(json);
    assert_non_null(result);
    g_unlink(path);
    assert_int_equal(g_rmdir(folder), 0);
    return result;
}

TEST_WITH(nothing_is_kept_until_it_is_opened, NULL, close_library)
{
    call("early");
    assert_true(isnan(calls("early", PMB_THIS_THREAD)));
    assert_non_null(strstr(pmb_last_error(), "pmb_open"));
    assert_int_equal(pmb_write("unwritten.json"), -1);

    assert_int_equal(pmb_open(NULL), 0);
    assert_int_equal(pmb_open(NULL), -1);
    assert_true(isnan(calls("early", PMB_ALL_THREADS)));
    call("early");
    assert_true(calls("early", PMB_THIS_THREAD) == 1);
    pmb_close();
    assert_int_equal(pmb_open(""), 0);
    assert_true(isnan(calls("early", PMB_ALL_THREADS)));
}

TEST_WITH(single_calls_and_bandwidth_can_be_read, NULL, close_library)
{
    assert_int_equal(pmb_open(NULL), 0);
    for (int i = 0; i < 10; i++) {
        pmb_region_begin("nap");
        g_usleep(i == 3 ? 5000 : 1);
        pmb_region_end("nap");
    }
    double slowest = pmb_region_read("nap", "time.max", PMB_THIS_THREAD);
    double total = pmb_region_read("nap", "time", PMB_THIS_THREAD);
    assert_true(slowest > 4.9e6 && slowest < total);
    assert_true(pmb_region_read("nap", "Time.P90", PMB_ALL_THREADS) <= slowest);
    assert_true(isnan(pmb_region_read("nap", "time.p99", PMB_THIS_THREAD)));
    assert_non_null(strstr(pmb_last_error(), "p99 100"));
    assert_true(isnan(pmb_region_read("nap", "bandwidth", PMB_THIS_THREAD)));
    pmb_region_work("nap", PMB_WORK_BYTES, 1000);
    assert_true(pmb_region_read("nap", "bandwidth", PMB_THIS_THREAD) == 1000 / total);
}

TEST_WITH(errors_name_the_cause_and_keep_errno, NULL, close_library)
{
    errno = EDOM;
    assert_int_equal(pmb_open("no-such-event"), -1);
    assert_non_null(strstr(pmb_last_error(), "no-such-event"));
    assert_int_equal(pmb_open("cpu-time"), 0);
    call("one");
    assert_true(isnan(pmb_region_read("one", "cycles", PMB_THIS_THREAD)));
    assert_true(isnan(pmb_region_read("one", "cpu-time:u", PMB_THIS_THREAD)));
    assert_true(isnan(pmb_region_read(NULL, NULL, PMB_THIS_THREAD)));
    assert_int_equal(pmb_write("/dev/full"), -1);
    assert_non_null(strstr(pmb_last_error(), "/dev/full"));
    assert_int_equal(errno, EDOM);
}

TEST_WITH(regions_recurse_and_overlap, NULL, close_library)
{
    pmb_open("cpu-time");
    pmb_region_begin("a");
    call("a");
    pmb_region_begin("b");
    pmb_region_end("a");
    g_usleep(50000);
    pmb_region_end("b");
    assert_true(calls("a", PMB_THIS_THREAD) == 1);
    assert_true(pmb_region_read("b", "time", PMB_THIS_THREAD) > 45e6);
    assert_true(pmb_region_read("b", "CPU-time", PMB_THIS_THREAD) < 40e6);
}

TEST_WITH(a_replaced_file_keeps_its_mode, NULL, close_library)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    assert_true(fchmod(fd, 0640) == 0 && g_close(fd, NULL));
    pmb_open(NULL);
    assert_int_equal(pmb_write(path), 0);
    struct stat status;
    assert_true(stat(path, &status) == 0 && g_unlink(path) == 0);
    assert_true(status.st_size > 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
}

static void *call_many_names(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", i % 1000);
        call(name);
    }
    return unused;
}

TEST_WITH(threads_keep_their_own_slots, NULL, close_library)
{
    pthread_t threads[4];
    pmb_open(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, call_many_names, NULL);
    call_many_names(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(calls("n999", PMB_THIS_THREAD) == 2);
    assert_true(calls("n999", PMB_ALL_THREADS) == 10);
    struct pmb_result *result = written();
    assert_int_equal(result->rows.count, (2 + PMB_CALL_FIGURES) * 1000);
    pmb_document_free(result);
}

TEST_WITH(misuse_is_reported_in_the_result, NULL, close_library)
{
    g_autofree char *too_long = g_strnfill(128, 'x');
    pmb_open(NULL);
    call(NULL);
    call("");
    call(too_long);
    call(too_long + 1);
    call("\xff");
    call("\xfe");
    call("mixed");
    pmb_region_work("mixed", PMB_WORK_BYTES, 1);
    pmb_region_work("mixed", PMB_WORK_LINES, 1);
    struct pmb_result *result = written();
    assert_string_equal(result->rows.items[0].key.benchmark, too_long + 1);
    assert_int_equal(result->header.failures.count, 2);
    assert_string_equal(result->header.failures.items[0].code, "bad-region-name");
    assert_string_equal(result->header.failures.items[1].code, "mixed-units");
    pmb_document_free(result);
}

/* A run of one region whose calls each read `each`, of which 5 is the markers'. */
static void add_run(struct pmb_totals *totals, const struct pmb_schedule *schedule, size_t round,
                    uint64_t call_count, uint64_t each, uint32_t flags)
{
    struct pmb_shm *shm = pmb_shm_map(-1);
    pmb_shm_init(shm, schedule, 0);
    struct pmb_slot *slot = pmb_shm_claim(shm);
    *slot = (struct pmb_slot){"r", .ready = 1, .thread = -1, .calls = call_count, .flags = flags};
    slot->values[PMB_SLOT_COUNTERS].total = call_count * each;
    slot->values[PMB_SLOT_COUNTERS].empty = 5;
    shm->counter_count = UINT32_MAX; /* as a stray pointer in the program might leave it */
    assert_true(pmb_totals_add(totals, shm, round, 0));
    pmb_shm_unmap(shm);
}

TEST(partial_runs_are_dropped_and_unequal_ones_compare)
{
    const struct pmb_event event = {.info = {.name = "e"}, .kind = PMB_EVENT_HARDWARE};
    struct pmb_measurand measurand = {.counter = {&event, PMB_MODE_USER},
                                      .instrument = PMB_BY_COUNTER};
    struct pmb_pass pass = {.counters = &measurand.counter, .count = 1};
    const struct pmb_schedule schedule = {
        .measurands = &measurand, .measurand_count = 1, .passes = &pass, .pass_count = 1};
    struct pmb_totals *totals = pmb_totals_new(&schedule);
    add_run(totals, &schedule, 0, 10, 105, 0);
    add_run(totals, &schedule, 1, 10, 50, PMB_SLOT_PARTIAL);
    add_run(totals, &schedule, 3, 40, 105, 0);
    add_run(totals, &schedule, 4, 10, 1, 0);
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    assert_true(pmb_totals_add_rows(totals, 0, 4, result));

    const struct pmb_row *row = &result->rows.items[1];
    assert_string_equal(row->key.event, "e");
    assert_int_equal(row->samples.count, 4);
    assert_true(row->value == 100 && pmb_row_sample(row, 0) == 100 &&
                pmb_row_sample(row, 3) == 100);
    assert_true(isnan(row->samples.items[1]) && isnan(row->samples.items[2]));
    pmb_document_free(result);
    pmb_totals_free(totals);
}
