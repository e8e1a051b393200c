/* Asks Linux which pages really back a buffer. Each answer is NaN where /proc does not say. */
#pragma once

#include "source/kernel/buffer.h"

/* The share of the buffer's resident memory that is on huge pages. It reads smaps, which walks the
 * page tables and so must not come before a measurement. */
double pmb_buffer_huge_share(const struct pmb_buffer *buffer);

/* The share of a few evenly spaced pages, among the first `length` bytes of a private anonymous
 * buffer, that map the shared zero page. Light enough to come between two phases. */
double pmb_buffer_zero_share(const struct pmb_buffer *buffer, size_t length);
