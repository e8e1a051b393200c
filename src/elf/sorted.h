/* Arrays of structs that hold an address as their first member, kept in order of it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Stable. */
void pmb_sort_by_address(GArray *array);
/* The number of items at or below `address`. */
guint pmb_count_up_to(GArray *array, uint64_t address);
/* The last item at or below `address`, the first above it, or the last exactly at it; or NULL. */
void *pmb_at_or_below(GArray *array, uint64_t address);
void *pmb_above(GArray *array, uint64_t address);
void *pmb_exactly_at(GArray *array, uint64_t address);
