/* The user-space read protocol, against a fake page and a fake counter. */
#include "perf/mmap_page.h"
#include "test.h"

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

TEST(a_counter_that_starts_negative_is_sign_extended)
{
    set_page(3, 48, (1LL << 47) - 1, (1ULL << 47) + 1 + 1000);
    assert_int_equal(value(read_raw), 1000);
    assert_int_equal(last_index, 2);
}

TEST(every_width_counts_on_through_its_wrap)
{
    for (uint16_t width = 32; width <= 64; width++) {
        set_page(1, width, 500, UINT64_MAX >> (64 - width));
        assert_int_equal(value(read_raw), 499);
        raw = 7;
        assert_int_equal(value(read_raw), 507);
    }
}

TEST(bits_above_the_width_are_ignored)
{
    set_page(1, 32, 0, 0xdead00000005);
    assert_int_equal(value(read_raw), 5);
}

TEST(no_counter_is_read_without_an_index_or_the_capability)
{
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

TEST(a_changed_lock_starts_over_with_the_new_index)
{
    set_page(1, 48, 100, 5);
    next_index = 4;
    assert_int_equal(value(read_while_rescheduled), 9005);
    assert_int_equal(reads, 2);
    assert_int_equal(last_index, 3);
}

TEST(losing_the_counter_during_a_read_gives_no_value)
{
    uint64_t total;
    set_page(1, 48, 100, 5);
    next_index = 0;
    assert_false(pmb_mmap_page_read(&page, read_while_rescheduled, &total, NULL));
}

TEST(missed_time_comes_from_the_page)
{
    uint64_t total, missed = 0;
    set_page(1, 48, 0, 0);
    page.time_enabled = 900;
    page.time_running = 650;
    assert_true(pmb_mmap_page_read(&page, read_raw, &total, &missed));
    assert_int_equal(missed, 250);
}
