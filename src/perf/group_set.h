/* The counters of one pass, for a thread or program that may run on any CPU.
 *
 * Linux runs a group whole or not at all, and only on CPUs of its PMU. So the software counters are
 * a group of their own, which nothing can push aside, and the hardware counters are a group on each
 * PMU that their events have an encoding for. A reading has the sum over those. */
#pragma once

#include "perf/group.h"

struct pmb_group_set;

/* Hardware counters come first, as they do in a pass. With several PMUs the path is always
 * read(2). NULL with errno on failure. */
struct pmb_group_set *pmb_group_set_open(const struct pmb_counter *counters, size_t count,
                                         const struct pmb_group_options *options);
void pmb_group_set_close(struct pmb_group_set *set);

/* As for a group. The hardware counters are read inside the software ones. pmb_readings_whole and a
 * reading's times speak of the hardware counters alone. */
void pmb_group_set_begin(struct pmb_group_set *set, struct pmb_reading *snapshot);
void pmb_group_set_end(struct pmb_group_set *set, struct pmb_reading *snapshot);
/* In place of either, for another process that may be running just now. */
void pmb_group_set_peek(struct pmb_group_set *set, struct pmb_reading *snapshot);

/* The hardware group of a set that has no other group, or NULL. To end with that is the same as to
 * end with the set, and puts fewer instructions into the count. */
struct pmb_group *pmb_group_set_only(const struct pmb_group_set *set);

static inline bool pmb_readings_software_whole(const struct pmb_reading *begin,
                                               const struct pmb_reading *end)
{
    return begin->software_missed == end->software_missed;
}
