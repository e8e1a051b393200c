/* Work that moves between two kinds of core: on the fake PMU, and on Linux itself. */
#include "base/clock.h"
#include "event/hybrid.h"
#include "fake_pmu.h"
#include "fake_root.h"
#include "perf/cause.h"
#include "region/shm.h"
#include "select/metric.h"
#include "source/hybrid_selection.h"
#include "test.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static struct pmb_selection *selection;
static struct pmb_schedule *schedule;
static struct pmb_cpus allowed;
static GStrv typed_metrics;

static int set_up(void **state)
{
    int failed = make_root(state);
    put(DEVICES "cpu_core/type", "4");
    put(DEVICES "cpu_core/cpus", "0");
    put(DEVICES "cpu_core/format/event", "config:0-7");
    put(DEVICES "cpu_core/format/frontend", "config1:0-23");
    put(DEVICES "cpu_atom/type", G_STRINGIFY(FAKE_SMALL_CORE));
    put(DEVICES "cpu_atom/cpus", "1");
    put(DEVICES "cpu_atom/format/event", "config:0-7");
    fake_pmu_reset(8);
    typed_metrics = NULL;
    fake_pmu.small_counters = 4;
    allowed = (struct pmb_cpus){0};
    pmb_cpus_add(&allowed, 0);
    pmb_cpus_add(&allowed, 1);
    return failed;
}

static int tear_down(void **state)
{
    g_clear_pointer(&schedule, pmb_schedule_free);
    g_clear_pointer(&selection, pmb_selection_free);
    return remove_root(state) || fake_pmu.open_events;
}

#define HYBRID_TEST(name) TEST_WITH(name, set_up, tear_down)

/* On Alder Lake, from a P-core. Either list may be NULL. */
static void choose(const char *events, const char *sets)
{
    const struct pmb_selection_request request = {.events = (char *[]){(char *)events, NULL},
                                                  .sets = (char *[]){(char *)sets, NULL},
                                                  .metrics = typed_metrics};
    struct pmb_target home = target_of("GenuineIntel-6-97-2", 0);
    home.user_only = pmb_target_for_caller(root, 0, &fake_pmu_backend).user_only;
    g_autoptr(PmbNames) names = pmb_names_new(&home, NULL, NULL);
    selection = pmb_selection_gather(&request, names, NULL);
    assert_non_null(selection);
    assert_true(
        pmb_selection_cover_pmus(selection, &request, &home, &allowed, &fake_pmu_backend, NULL));
    schedule = pmb_schedule_new_flexible(&selection->events, &fake_pmu_backend);
}

static void assert_small_core_code(const char *name, int64_t type, uint64_t config)
{
    const struct pmb_event *event = pmb_events_find(&selection->events, name);
    assert_null(event->unavailable.code);
    assert_int_equal(event->others.count, 1);
    assert_int_equal(event->others.items->type, type);
    assert_int_equal(event->others.items->config, config);
}

ROOTED_TEST(two_kinds_of_core_under_one_pmu_get_only_codes_that_they_share)
{
    put(DEVICES "cpu/type", "4");
    struct pmb_target target = target_of("GenuineIntel-6-B7-1", 0);
    for (int mixed = 0; mixed < 2; mixed++) {
        target.mixed = mixed;
        g_autoptr(PmbNames) names = pmb_names_new(&target, NULL, NULL);
        g_auto(pmb_events) events = {0};
        assert_true(pmb_names_resolve(names, &events, "l1d_fill,r151,llc_miss,cycles", NULL));
        for (size_t i = 0; i < events.count; i++)
            assert_int_equal(events.items[i].unavailable.code != NULL, mixed && i < 2);
    }
}

static const struct pmb_measurand *measurand_of(const char *name, enum pmb_mode mode)
{
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        const struct pmb_counter *counter = &schedule->measurands[i].counter;
        if (counter->mode == mode && g_str_equal(counter->event->info.name, name))
            return &schedule->measurands[i];
    }
    fail_msg("%s has no measurand of that mode", name);
    return NULL;
}

static void assert_not_added_up(const char *name)
{
    const struct pmb_measurand *measurand = measurand_of(name, PMB_MODE_USER);
    assert_int_equal(measurand->instrument, PMB_BY_NOTHING);
    assert_string_equal(measurand->reason.code, "mixed-cores");
    assert_non_null(strstr(measurand->reason.message, "cpu_atom"));
}

static const struct pmb_metric *metric_called(const char *name)
{
    for (guint i = 0; i < selection->metrics->len; i++)
        if (g_str_equal(((struct pmb_metric *)selection->metrics->pdata[i])->info.name, name))
            return selection->metrics->pdata[i];
    fail_msg("there is no metric %s", name);
    return NULL;
}

HYBRID_TEST(events_that_mean_the_same_get_a_code_for_each_pmu)
{
    choose("instructions,rc0,branch_conditional", "branch");
    assert_small_core_code("instructions", PERF_TYPE_HARDWARE,
                           (uint64_t)FAKE_SMALL_CORE << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_small_core_code("rc0", FAKE_SMALL_CORE, 0xc0);
    assert_small_core_code("branch_conditional", FAKE_SMALL_CORE, 0x7ec4);
    assert_small_core_code("branch_taken", FAKE_SMALL_CORE, 0xc0c4);
    assert_null(metric_called("branch_mpki")->unavailable.code);
}

HYBRID_TEST(other_events_have_a_reason_and_spoil_nothing_else)
{
    choose("r151,cpu/event=0x51/,cpu_core/event=0x52/,L1-dcache-load-misses,l1i_miss,l2_rfo_hit,"
           "branches,page-faults",
           NULL);
    assert_not_added_up("r151");
    assert_not_added_up("cpu/event=0x51/");
    assert_not_added_up("cpu_core/event=0x52/");
    assert_not_added_up("L1-dcache-load-misses");
    assert_not_added_up("l1i_miss"); /* retired instructions on one, fetches on the other */
    assert_not_added_up("l2_rfo_hit");
    assert_int_equal(measurand_of("branches", PMB_MODE_USER)->instrument, PMB_BY_COUNTER);
    assert_int_equal(measurand_of("page-faults", PMB_MODE_USER)->instrument, PMB_BY_COUNTER);
}

HYBRID_TEST(a_users_set_keeps_its_own_meaning_and_its_formulas_must_agree)
{
    put("/mine.json",
        "{\"format\": \"pmubench-events\", \"version\": 1, \"name\": \"mine\", \"events\": ["
        "{\"name\": \"branch\", \"on\": [{\"cpus\": [\"alderlake-p\"], \"config\": \"0x21\"},"
        "                                {\"cpus\": [\"alderlake-e\"], \"config\": \"0x22\"}]},"
        "{\"name\": \"branch_taken\", \"optional\": true,"
        " \"on\": [{\"cpus\": [\"alderlake-p\"], \"config\": \"0x23\"}]}],"
        "\"metrics\": [{\"name\": \"share\", \"on\": ["
        "{\"cpus\": [\"alderlake-p\"], \"formula\": \"branch / (6 * cycles)\"},"
        "{\"cpus\": [\"alderlake-e\"], \"formula\": \"branch / (5 * cycles)\"}]}]}");
    g_autofree char *path = g_strconcat(root, "/mine.json", NULL);
    choose(NULL, path);
    assert_small_core_code("branch", FAKE_SMALL_CORE, 0x22);
    assert_not_added_up("branch_taken");
    assert_string_equal(metric_called("share")->unavailable.code, "mixed-cores");
}

HYBRID_TEST(a_typed_metric_may_not_depend_on_the_width_of_the_core)
{
    put(DEVICES "cpu_core/caps/slots", "6");
    put(DEVICES "cpu_atom/caps/slots", "5");
    typed_metrics = (char *[]){"use=instructions/(#slots*cycles)", "two=2*cycles", NULL};
    choose("cycles", NULL);
    assert_string_equal(metric_called("use")->unavailable.code, "mixed-cores");
    assert_null(metric_called("two")->unavailable.code);
}

HYBRID_TEST(a_program_that_is_kept_to_one_kind_has_all_of_its_events)
{
    allowed = (struct pmb_cpus){0};
    pmb_cpus_add(&allowed, 0);
    choose("r151", NULL);
    assert_int_equal(schedule->pmu_count, 1);
    assert_int_equal(measurand_of("r151", PMB_MODE_USER)->instrument, PMB_BY_COUNTER);
}

HYBRID_TEST(passes_fit_the_smaller_pmu)
{
    choose("branch,branch_miss,branch_taken,branch_conditional", NULL);
    assert_int_equal(schedule->pass_count, 2);
}

HYBRID_TEST(without_kernel_mode_a_single_counter_counts_user_mode)
{
    fake_pmu.refuse_kernel = EACCES;
    allowed = (struct pmb_cpus){0};
    choose("ref-cycles", "topdown");
    assert_int_equal(measurand_of("ref-cycles", PMB_MODE_USER)->instrument, PMB_BY_COUNTER);
    assert_string_equal(measurand_of("ref-cycles", PMB_MODE_KERNEL)->reason.code,
                        "kernel-forbidden");
    assert_int_equal(measurand_of("slots_retired", PMB_MODE_USER)->instrument, PMB_BY_COUNTER);
    assert_true(metric_called("retiring")->modes[PMB_MODE_USER]);
}

struct count {
    struct pmb_group_set *set;
    struct pmb_reading *begin, *end;
};

static struct count open_count(const struct pmb_counter *counters, size_t count,
                               struct pmb_group_options options)
{
    struct pmb_group_set *set = pmb_group_set_open(counters, count, &options);
    assert_non_null(set);
    return (struct count){set, pmb_reading_new(count), pmb_reading_new(count)};
}

static bool end(struct count count)
{
    pmb_group_set_end(count.set, count.end);
    assert_true(pmb_readings_software_whole(count.begin, count.end));
    return pmb_readings_whole(count.begin, count.end);
}

static uint64_t gain(struct count count, size_t position)
{
    return count.end->values[position] - count.begin->values[position];
}

static void close_count(struct count count)
{
    pmb_group_set_close(count.set);
    free(count.begin);
    free(count.end);
}

static void work_on(int cpu, uint64_t units)
{
    fake_pmu.cpu = cpu;
    fake_pmu_work(units);
}

/* BACLEARS.ANY is event 0x60 on the P-cores, and 0xe6 on the E-cores. */
static struct count open_resteers(pid_t pid)
{
    choose("branch_resteer:u,page-faults:u", NULL);
    return open_count(schedule->passes->counters, 2,
                      (struct pmb_group_options){.backend = &fake_pmu_backend, .pid = pid});
}

HYBRID_TEST(a_programs_count_is_the_sum_over_both_pmus)
{
    struct count count = open_resteers(1);
    work_on(0, 1000);
    work_on(1, 300);
    assert_true(end(count));
    assert_int_equal(gain(count, 0), 1000 * 0x60 + 300 * 0xe6);
    assert_int_equal(gain(count, 1), 1300 * PERF_COUNT_SW_PAGE_FAULTS);

    pmb_group_set_begin(count.set, count.begin);
    fake_pmu.held_flexibly = 4;
    work_on(0, 1000);
    work_on(1, 1);
    assert_false(end(count));
    close_count(count);
}

HYBRID_TEST(an_attached_thread_may_be_idle_but_may_not_leave_a_gap)
{
    choose("branch_resteer:u,page-faults:u", NULL);
    struct count count = open_count(
        schedule->passes->counters, 2,
        (struct pmb_group_options){.backend = &fake_pmu_backend, .pid = 1, .attach = true});
    pmb_group_set_peek(count.set, count.begin);
    pmb_group_set_peek(count.set, count.end);
    assert_true(pmb_readings_whole(count.begin, count.end));

    work_on(0, 10000000);
    work_on(1, 3000000);
    pmb_group_set_peek(count.set, count.end);
    assert_true(pmb_readings_whole(count.begin, count.end));
    assert_int_equal(gain(count, 0), 10000000ULL * 0x60 + 3000000ULL * 0xe6);

    work_on(0, 10000000);
    work_on(2, 1000000);
    pmb_group_set_peek(count.set, count.end);
    assert_false(pmb_readings_whole(count.begin, count.end));
    close_count(count);
}

HYBRID_TEST(a_thread_is_counted_across_any_moves_but_never_across_a_gap)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct count count = open_resteers(0);
    for (int call = 0; call < 500; call++) {
        static const uint64_t weights[] = {0x60, 0xe6, 0};
        uint64_t expected = 0, all = 0;
        bool gap = false;
        pmb_group_set_begin(count.set, count.begin);
        for (int step = g_rand_int_range(random, 0, 4); step > 0; step--) {
            int cpu = g_rand_int_range(random, 0, 3), units = g_rand_int_range(random, 10, 100);
            fake_pmu.held = g_rand_int_range(random, 0, 8) ? 0 : 8;
            gap |= cpu == 2 || fake_pmu.held;
            work_on(cpu, (uint64_t)units);
            expected += (uint64_t)units * weights[cpu];
            all += (uint64_t)units;
        }
        fake_pmu.held = 0;
        fake_pmu.cpu = g_rand_int_range(random, 0, 2);
        assert_int_equal(end(count), !gap);
        assert_true(gap || gain(count, 0) == expected);
        assert_int_equal(gain(count, 1), all * PERF_COUNT_SW_PAGE_FAULTS);
    }
    close_count(count);
}

/* Linux passes over an event that is bound to another CPU just as over one of another PMU. So page
 * faults on each of two CPUs can stand for hardware events; config1 says which. */
static int cpus[2];

static int open_bound(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
    (void)cpu;
    return pmb_linux_backend.open(attr, pid, cpus[attr->config1], leader);
}

static struct pmb_encoding second_cpu = {
    .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, .config1 = 1};
static const struct pmb_event faults = {
    .info = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
    .kind = PMB_EVENT_HARDWARE,
    .others = {&second_cpu, 1}};
static const struct pmb_counter user_faults = {&faults, PMB_MODE_USER};

static void need_linux(int cpu_count)
{
    const struct pmb_cpus mine = pmb_cpus_allowed();
    int found = 0;
    for (int cpu = 0; cpu < PMB_CPU_LIMIT && found < 2; cpu++)
        if (pmb_cpus_has(&mine, cpu))
            cpus[found++] = cpu;
    if (found < cpu_count || pmb_group_try(&user_faults, 1, NULL) != 0)
        skip();
}

enum {
    PAGES = 100,
    MOVES = 20
};

static void touch_pages(void *unused)
{
    (void)unused;
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page] = 1;
    munmap((void *)pages, PAGES * page);
}

TEST(on_linux_the_times_of_two_groups_add_up)
{
    need_linux(2);
    struct pmb_backend bound = pmb_linux_backend;
    bound.open = open_bound;
    g_autoptr(PmbAffinityGuard) guard = pmb_affinity_guard_new(cpus[0], NULL);
    assert_non_null(guard);
    struct count count =
        open_count(&user_faults, 1, (struct pmb_group_options){.backend = &bound, .guarded = true});
    for (int move = 0; move < MOVES; move++) {
        pmb_group_set_begin(count.set, count.begin);
        touch_pages(NULL);
        assert_true(pmb_pin(cpus[move % 2], NULL));
        touch_pages(NULL);
        assert_true(end(count));
        assert_in_range(gain(count, 0), 2 * PAGES, 3 * PAGES - 1);
    }
    close_count(count);

    /* Now neither group is for the CPU that it moves to. */
    int uncovered = cpus[1];
    cpus[1] = cpus[0];
    assert_true(pmb_pin(cpus[0], NULL));
    count = open_count(&user_faults, 1, (struct pmb_group_options){.backend = &bound});
    pmb_group_set_begin(count.set, count.begin);
    assert_true(pmb_pin(uncovered, NULL));
    for (int64_t start = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID);
         pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < 100000000;)
        continue;
    assert_false(end(count));
    close_count(count);
}

/* Unbound, both groups run at once, so a count that is doubled shows that both were opened. */
TEST(a_programs_library_gets_every_encoding)
{
    need_linux(1);
    struct pmb_counter counter = user_faults;
    struct pmb_pass pass = {.counters = &counter, .count = 1};
    struct pmb_shm *shm = pmb_shm_map(-1);
    pmb_shm_init(shm, &(struct pmb_schedule){.passes = &pass, .pass_count = 1}, 0);
    struct count count = {pmb_shm_open_counters(shm), pmb_reading_new(1), pmb_reading_new(1)};
    pmb_group_set_begin(count.set, count.begin);
    touch_pages(NULL);
    assert_true(end(count));
    assert_in_range(gain(count, 0), 2 * PAGES, 3 * PAGES - 1);
    close_count(count);
    pmb_shm_unmap(shm);
}
