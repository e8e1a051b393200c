/* Reads a counter without a system call, by the protocol of its perf_event_mmap_page. */
#pragma once

#include "perf/read_instructions.h"

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>

/* False when the counter cannot be read from here just now: then only read(2) knows its value.
 * `missed`, unless NULL, gets the time enabled less the time running. The page's times are stale,
 * but while the event is on a counter both advance alike, so their difference is current.
 * The fences make the compiler load every field afresh, so none needs to be volatile.
 * `read_counter` is pmb_cpu_counter outside tests. */
static inline __attribute__((always_inline)) bool
pmb_mmap_page_read(const struct perf_event_mmap_page *page, uint64_t (*read_counter)(uint32_t),
                   uint64_t *value, uint64_t *missed)
{
    uint32_t lock;
    uint64_t total, gap = 0;
    do {
        lock = page->lock;
        atomic_signal_fence(memory_order_seq_cst);
        /* Index 0 wraps past the limit. Arm sets the capability even while access is switched off.
         */
        uint32_t counter = page->index - 1;
        if (counter >= PMB_COUNTER_INDEXES || !page->cap_user_rdpmc)
            return false;
        /* Counters start negative, and are narrower than 64 bits. */
        unsigned spare = (64U - page->pmc_width) % 64;
        total =
            (uint64_t)page->offset + (uint64_t)((int64_t)(read_counter(counter) << spare) >> spare);
        if (missed)
            gap = page->time_enabled - page->time_running;
        atomic_signal_fence(memory_order_seq_cst);
    } while (page->lock != lock);
    *value = total;
    if (missed)
        *missed = gap;
    return true;
}
