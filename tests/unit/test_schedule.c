/* Groups, passes and the causes of refusals, on a fake PMU. */
#include "fake_pmu.h"
#include "perf/cause.h"
#include "perf/group_set.h"
#include "perf/schedule.h"
#include "test.h"

#include <errno.h>
#include <glib.h>

static struct pmb_event events[64];
static pmb_events list;
static struct pmb_schedule *schedule;
static struct pmb_result *result;

static int forget(void **state)
{
    (void)state;
    g_clear_pointer(&schedule, pmb_schedule_free);
    g_clear_pointer(&result, pmb_document_free);
    list = (pmb_events){events, 0};
    int left_open = fake_pmu.open_events;
    fake_pmu_reset(4);
    return left_open;
}

/* Its low byte, and so its count, is its place in the list, from 1. */
static struct pmb_event *add(uint64_t flags)
{
    g_autofree char *name = g_strdup_printf("e%zu", list.count + 1);
    events[list.count] = (struct pmb_event){.info = {.name = g_intern_string(name),
                                                     .type = PERF_TYPE_RAW,
                                                     .config = flags | (list.count + 1)},
                                            .kind = PMB_EVENT_HARDWARE,
                                            .modes = {true, true}};
    return &events[list.count++];
}

static struct pmb_event *add_page_faults(void)
{
    struct pmb_event *event = add(0);
    event->info = (struct pmb_event_info){
        .name = "page-faults", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};
    event->kind = PMB_EVENT_SOFTWARE;
    return event;
}

static void plan(void)
{
    schedule = pmb_schedule_new(&list, &fake_pmu_backend);
    result = pmb_document_new(&pmb_result_type);
    assert_true(pmb_schedule_describe(schedule, result));
}

struct region {
    struct pmb_group *group;
    struct pmb_reading *begin, *end;
};

static struct region open_pass(size_t index)
{
    const struct pmb_pass *pass = &schedule->passes[index];
    struct pmb_group_options options = {.backend = &fake_pmu_backend, .path = pass->path};
    struct region region = {pmb_group_open(pass->counters, pass->count, &options),
                            pmb_reading_new(pass->count), pmb_reading_new(pass->count)};
    assert_non_null(region.group);
    pmb_group_begin(region.group, region.begin);
    return region;
}

static bool end(struct region region)
{
    pmb_group_end(region.group, region.end);
    return pmb_readings_whole(region.begin, region.end);
}

static void close_pass(struct region region)
{
    pmb_group_close(region.group);
    free(region.begin);
    free(region.end);
}

static void assert_every_measurand_counts(void)
{
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        const struct pmb_measurand *measurand = &schedule->measurands[i];
        assert_int_equal(measurand->instrument, PMB_BY_COUNTER);
        struct region region = open_pass(measurand->pass);
        fake_pmu_work(10);
        assert_true(end(region));
        assert_int_equal(region.end->values[measurand->position] -
                             region.begin->values[measurand->position],
                         10 * (measurand->counter.event->info.config & 0xff) *
                             (measurand->counter.mode == PMB_MODE_USER ? 1 : 1000));
        close_pass(region);
    }
}

TEST_WITH(more_events_than_counters_take_more_passes, forget, forget)
{
    for (int i = 0; i < 9; i++)
        add(0);
    add_page_faults();
    plan();
    assert_int_equal(schedule->pass_count, 5);
    assert_every_measurand_counts();
    for (size_t i = 0; i < schedule->measurand_count; i += 2)
        assert_int_equal(schedule->measurands[i].pass, schedule->measurands[i + 1].pass);
    assert_int_equal(result->header.notes.count, 0);
}

TEST_WITH(a_group_that_opens_but_never_runs_is_split, forget, forget)
{
    for (int silently = 0; silently < 2; silently++) {
        forget(state);
        fake_pmu.held = 1;
        fake_pmu.starves_silently = silently;
        add(0);
        add(0);
        plan();
        assert_int_equal(schedule->pass_count, 2);
        assert_every_measurand_counts();
    }
}

TEST_WITH(counter_constraints_are_found_by_trial, forget, forget)
{
    fake_pmu.counters = 8;
    fake_pmu.held = 1;
    for (int i = 0; i < 4; i++)
        add(FAKE_LOW_FOUR)->modes[PMB_MODE_KERNEL] = false;
    plan();
    assert_int_equal(schedule->pass_count, 2);
    assert_every_measurand_counts();
}

TEST_WITH(any_mix_of_events_is_counted_whole, forget, forget)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 40; trial++) {
        forget(state);
        fake_pmu.counters = g_rand_int_range(random, 4, 9);
        fake_pmu.held = g_rand_int_range(random, 0, 4);
        for (int i = g_rand_int_range(random, 1, 20); i > 0; i--) {
            struct pmb_event *event = add((uint64_t)g_rand_int_range(random, 0, 4) * FAKE_LOW_FOUR);
            event->bundle = g_rand_int_range(random, 0, 4);
            event->alone = g_rand_int_range(random, 0, 5) == 0;
        }
        plan();
        assert_every_measurand_counts();
    }
}

TEST_WITH(an_occupied_pmu_gives_a_reason_and_not_a_zero, forget, forget)
{
    fake_pmu.held = 4;
    add(0)->named = true;
    plan();
    assert_int_equal(schedule->pass_count, 0);
    assert_string_equal(schedule->measurands[0].reason.code, "not-counted");
    assert_int_equal(result->header.failures.count, 1);
}

/* A guest's PMU whose host has room for five counters. Time passes with each read. */
static ssize_t read_five_counters(int fd, void *buffer, size_t size)
{
    static uint64_t now;
    ssize_t got = fake_pmu_backend.read(fd, buffer, size);
    uint64_t *reading = buffer;
    now++;
    for (uint64_t i = 0; got > 0 && i < reading[0]; i++)
        reading[3 + i] = i < 5 ? now : 0;
    return got;
}

TEST_WITH(counters_that_stand_still_are_left_unused, forget, forget)
{
    struct pmb_backend guest = fake_pmu_backend;
    guest.read = read_five_counters;
    for (int offered = 5; offered <= 6; offered++) {
        forget(state);
        fake_pmu.counters = offered;
        for (int i = 0; i < 6; i++)
            add(0)->modes[PMB_MODE_KERNEL] = false;
        schedule = pmb_schedule_new(&list, &guest);
        result = pmb_document_new(&pmb_result_type);
        assert_true(pmb_schedule_describe(schedule, result));
        assert_int_equal(schedule->passes[0].count, 5);
        assert_int_equal(result->header.notes.count, offered - 5);
    }
    assert_string_equal(result->header.notes.items[0].code, "dead-counters");
}

TEST_WITH(only_the_region_that_missed_time_is_not_whole, forget, forget)
{
    add(0);
    plan();
    struct region region = open_pass(0);
    fake_pmu_multiplex(1);
    assert_false(end(region));
    pmb_group_begin(region.group, region.begin);
    fake_pmu_work(1);
    assert_true(end(region));
    close_pass(region);
}

TEST_WITH(a_group_that_loses_its_counters_is_not_whole_even_once_revived, forget, forget)
{
    add(0);
    plan();
    struct region region = open_pass(0);
    fake_pmu.held = 4;
    assert_false(end(region));
    fake_pmu.held = 0;
    assert_false(end(region));
    pmb_group_begin(region.group, region.begin);
    assert_true(end(region));
    close_pass(region);
}

TEST_WITH(a_page_without_an_index_means_the_system_call, forget, forget)
{
    add(0);
    plan();
    assert_true(fake_pmu.maps > 0);
    assert_string_equal(result->passes.items[0].read_path, "read");
}

TEST_WITH(halves_part_only_for_a_single_counter_and_it_is_noted, forget, forget)
{
    add(FAKE_ONLY_ONE);
    plan();
    assert_int_equal(schedule->pass_count, 2);
    assert_string_equal(result->header.notes.items[0].code, "modes-apart");
    assert_every_measurand_counts();
}

TEST_WITH(a_bundle_shares_a_pass, forget, forget)
{
    add(0);
    add(0)->bundle = 1;
    add(0)->bundle = 1;
    plan();
    assert_int_equal(schedule->measurands[2].pass, schedule->measurands[4].pass);
    assert_int_not_equal(schedule->measurands[0].pass, schedule->measurands[2].pass);
}

TEST_WITH(braces_that_do_not_fit_are_refused, forget, forget)
{
    for (int i = 0; i < 3; i++) {
        struct pmb_event *event = add(0);
        event->bundle = 1;
        event->must_bundle = event->named = true;
    }
    plan();
    assert_int_equal(result->header.failures.count, 3);
    assert_string_equal(result->header.failures.items[0].code, "does-not-fit");
}

TEST_WITH(alone_events_do_not_meet, forget, forget)
{
    add(0)->alone = true;
    add(0)->alone = true;
    plan();
    assert_int_equal(schedule->pass_count, 2);
}

TEST_WITH(an_alone_event_shares_its_pass_only_with_software_events, forget, forget)
{
    fake_pmu.counters = 8;
    add(0)->alone = true;
    add(0);
    add_page_faults();
    add(0);
    for (size_t i = 0; i < list.count; i++)
        events[i].bundle = 1; /* as a metric's inputs */
    plan();
    const struct pmb_measurand *measurands = schedule->measurands;
    assert_int_equal(schedule->pass_count, 2);
    assert_int_equal(schedule->passes[measurands[0].pass].count, 2);
    assert_int_equal(measurands[2].pass, measurands[6].pass);
    assert_every_measurand_counts();
}

TEST_WITH(braces_may_put_an_event_beside_an_alone_one, forget, forget)
{
    add(0)->alone = true;
    add(0);
    for (size_t i = 0; i < list.count; i++) {
        events[i].bundle = 1;
        events[i].must_bundle = true;
    }
    plan();
    assert_int_equal(schedule->pass_count, 1);
    assert_every_measurand_counts();
}

/* Counts a program through the first pass. */
static struct region count_program(void)
{
    const struct pmb_pass *pass = schedule->passes;
    struct pmb_group_set *set =
        pmb_group_set_open(pass->counters, pass->count,
                           &(struct pmb_group_options){.backend = &fake_pmu_backend, .pid = 1});
    struct region run = {NULL, pmb_reading_new(pass->count), pmb_reading_new(pass->count)};
    fake_pmu_work(10);
    pmb_group_set_end(set, run.end);
    pmb_group_set_close(set);
    return run;
}

TEST_WITH(a_programs_passes_leave_room_for_a_system_wide_profiler, forget, forget)
{
    fake_pmu.held_flexibly = 1;
    add(0);
    add(0);
    plan();
    assert_int_equal(schedule->pass_count, 1);
    pmb_schedule_free(schedule);
    schedule = pmb_schedule_new_flexible(&list, &fake_pmu_backend);
    assert_int_equal(schedule->pass_count, 2);
    struct region run = count_program();
    assert_true(pmb_readings_whole(run.begin, run.end));
    assert_int_equal(run.end->values[0], 10);
    close_pass(run);
}

TEST_WITH(software_counts_outlast_the_loss_of_the_pmu, forget, forget)
{
    add_page_faults();
    add(0);
    plan();
    assert_int_equal(schedule->pass_count, 1);
    fake_pmu.held = 4;
    struct region run = count_program();
    assert_false(pmb_readings_whole(run.begin, run.end));
    assert_true(pmb_readings_software_whole(run.begin, run.end));
    assert_int_equal(run.end->values[schedule->measurands[0].position],
                     10 * PERF_COUNT_SW_PAGE_FAULTS);
    close_pass(run);
}

TEST_WITH(topdown_metrics_are_led_by_slots_of_their_mode_and_never_mapped, forget, forget)
{
    add(FAKE_METRIC)->needs_slots = true;
    add(FAKE_METRIC)->needs_slots = true;
    add(0)->info.config = FAKE_SLOTS;
    for (size_t i = 0; i < list.count; i++)
        events[i].bundle = 1;
    plan();
    assert_int_equal(schedule->pass_count, 2);
    assert_int_equal(schedule->passes[0].count, 3);
    assert_every_measurand_counts();
    assert_int_equal(fake_pmu.maps, 0);
}

TEST_WITH(without_a_pmu_one_note_stands_for_the_missing_events, forget, forget)
{
    fake_pmu.refuse_hardware = ENOENT;
    fake_pmu.refuse_kernel = EACCES; /* permission is checked first, and must not mislead */
    add(0);
    add(0);
    plan();
    assert_int_equal(result->header.notes.count, 1);
    assert_string_equal(result->header.notes.items[0].code, "no-pmu");
    assert_null(strstr(result->header.notes.items[0].message, "e1"));
    assert_int_equal(result->header.failures.count, 0);
}

TEST_WITH(a_forbidden_kernel_mode_leaves_the_user_counts, forget, forget)
{
    fake_pmu.refuse_kernel = EACCES;
    add(0)->named = true;
    plan();
    assert_int_equal(schedule->measurands[0].instrument, PMB_BY_COUNTER);
    assert_string_equal(schedule->measurands[1].reason.code, "kernel-forbidden");
    assert_non_null(strstr(result->header.notes.items[0].message, "e1:k"));
    assert_int_equal(result->header.failures.count, 0);
}

TEST_WITH(seccomp_is_told_from_paranoia_and_faults_come_from_rusage, forget, forget)
{
    fake_pmu.refuse_all = EPERM;
    add_page_faults()->named = true;
    plan();
    assert_int_equal(schedule->measurand_count, 1);
    assert_int_equal(schedule->measurands[0].instrument, PMB_BY_RUSAGE);
    assert_int_equal(schedule->measurands[0].counter.mode, PMB_MODE_ALL);
    assert_string_equal(result->header.notes.items[0].code, "seccomp");
    assert_non_null(strstr(result->header.notes.items[0].message, "container"));
    assert_null(strstr(result->header.notes.items[0].message, "paranoid"));
}

TEST_WITH(each_errno_has_its_own_cause, forget, forget)
{
    const int numbers[] = {ENOENT, EINVAL, EOPNOTSUPP, ENODEV, ENOSPC, EBUSY,  EMFILE,
                           ENFILE, E2BIG,  ESRCH,      ENOMEM, EACCES, ENOSYS, ENXIO};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct pmb_counter counter = {add(0), PMB_MODE_USER};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        fake_pmu.refuse_hardware = numbers[i];
        struct pmb_cause cause = pmb_counter_try(&counter, &fake_pmu_backend);
        assert_non_null(cause.code);
        assert_true(g_hash_table_add(seen, g_strdup(cause.message)));
    }
}

TEST_WITH(a_generic_event_that_x86_calls_invalid_is_unsupported, forget, forget)
{
    struct pmb_event *event = add(0);
    event->info.type = PERF_TYPE_HARDWARE;
    fake_pmu.refuse_hardware = EINVAL;
    fake_pmu.refuse_kernel = EACCES;
    plan();
    assert_string_equal(schedule->measurands[0].reason.code, "unsupported");
    assert_string_equal(schedule->measurands[1].reason.code, "unsupported");
}
