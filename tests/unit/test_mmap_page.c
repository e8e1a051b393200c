/* The user-space read protocol, against a fake page and a fake counter. */
#include "perf/mmap_page.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static struct perf_event_mmap_page page;
static uint64_t raw;
static uint32_t last_index;
static int reads;

static uint64_t read_raw(uint32_t index)
{
    last_index = index;
    reads++;
    return raw;
}

static void set_page(uint32_t index, uint16_t width, int64_t offset, uint64_t counter)
{
    page = (struct perf_event_mmap_page){
        .cap_user_rdpmc = 1, .index = index, .pmc_width = width, .offset = offset};
    raw = counter;
    reads = 0;
}

static uint64_t value(uint64_t (*counter)(uint32_t))
{
    uint64_t total = 0;
    assert_true(pmb_mmap_page_read(&page, counter, &total, NULL));
    return total;
}

static void a_counter_that_starts_negative_is_sign_extended(void **state)
{
    (void)state;
    set_page(3, 48, (1LL << 47) - 1, (1ULL << 47) + 1 + 1000);
    assert_int_equal(value(read_raw), 1000);
    assert_int_equal(last_index, 2);
}

static void every_width_counts_on_through_its_wrap(void **state)
{
    (void)state;
    for (uint16_t width = 32; width <= 64; width++) {
        set_page(1, width, 500, UINT64_MAX >> (64 - width));
        assert_int_equal(value(read_raw), 499);
        raw = 7;
        assert_int_equal(value(read_raw), 507);
    }
}

static void bits_above_the_width_are_ignored(void **state)
{
    (void)state;
    set_page(1, 32, 0, 0xdead00000005);
    assert_int_equal(value(read_raw), 5);
}

static void no_counter_is_read_without_an_index_or_the_capability(void **state)
{
    (void)state;
    uint64_t total = 42;
    set_page(0, 48, (1LL << 47) - 1, 0);
    assert_false(pmb_mmap_page_read(&page, read_raw, &total, NULL));
    page.index = 1;
    page.cap_user_rdpmc = 0;
    assert_false(pmb_mmap_page_read(&page, read_raw, &total, NULL));
    assert_int_equal(reads, 0);
    assert_int_equal(total, 42);
}

static uint32_t next_index;

static uint64_t read_while_rescheduled(uint32_t index)
{
    if (reads == 0) {
        page.lock += 2;
        page.index = next_index;
        page.offset = 9000;
    }
    return read_raw(index);
}

static void a_changed_lock_starts_over_with_the_new_index(void **state)
{
    (void)state;
    set_page(1, 48, 100, 5);
    next_index = 4;
    assert_int_equal(value(read_while_rescheduled), 9005);
    assert_int_equal(reads, 2);
    assert_int_equal(last_index, 3);
}

static void losing_the_counter_during_a_read_gives_no_value(void **state)
{
    (void)state;
    uint64_t total;
    set_page(1, 48, 100, 5);
    next_index = 0;
    assert_false(pmb_mmap_page_read(&page, read_while_rescheduled, &total, NULL));
}

static void missed_time_comes_from_the_page(void **state)
{
    (void)state;
    uint64_t total, missed = 0;
    set_page(1, 48, 0, 0);
    page.time_enabled = 900;
    page.time_running = 650;
    assert_true(pmb_mmap_page_read(&page, read_raw, &total, &missed));
    assert_int_equal(missed, 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_that_starts_negative_is_sign_extended),
        cmocka_unit_test(every_width_counts_on_through_its_wrap),
        cmocka_unit_test(bits_above_the_width_are_ignored),
        cmocka_unit_test(no_counter_is_read_without_an_index_or_the_capability),
        cmocka_unit_test(a_changed_lock_starts_over_with_the_new_index),
        cmocka_unit_test(losing_the_counter_during_a_read_gives_no_value),
        cmocka_unit_test(missed_time_comes_from_the_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
