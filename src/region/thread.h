/* What one thread needs to mark regions: its counters, and its table of those that it has entered.
 */
#pragma once

#include "region/shm.h"

#include <string.h>

/* A region as one thread knows it. */
struct pmb_thread_region {
    struct pmb_slot *slot;
    struct pmb_durations *durations;
    struct pmb_reading *counters;       /* at the beginning of the open call, */
    uint64_t clocks[PMB_SLOT_COUNTERS]; /* like these */
    uint64_t marks;
    uint64_t *set_aside; /* the thread's, then */
};

struct pmb_thread {
    struct pmb_group *only;       /* of `groups`, if they are one */
    struct pmb_group_set *groups; /* NULL without counters */
    struct pmb_reading *counters;
    struct pmb_shm *shm; /* NULL until the thread's first region */
    uint32_t request, counter_count;
    uint64_t marks;
    uint64_t *set_aside; /* for each value of a slot, what went into first uses of names */
    struct pmb_reading *before, *after; /* around one of those */
    struct pmb_thread_region *slots;    /* open addressing; at most half are taken */
    size_t slot_count, taken;
    struct pmb_slot *blank; /* what each of its slots starts as */
    bool numbered;
    int number;
    struct pmb_thread *next, **link;
};

/* For the calling thread. False when out of memory; it must be closed either way. */
bool pmb_thread_open(struct pmb_thread *thread, struct pmb_shm *shm);
/* Keeps only its number. */
void pmb_thread_close(struct pmb_thread *thread);

/* Enters a new name, with a slot in the shm. On failure the shm has the trouble. */
struct pmb_thread_region *pmb_thread_add(struct pmb_thread *thread, const char *name);
/* Enters a slot that the caller keeps. NULL when out of memory. */
struct pmb_thread_region *pmb_thread_insert(struct pmb_thread *thread, struct pmb_slot *slot,
                                            struct pmb_durations *durations);
void pmb_thread_forget_regions(struct pmb_thread *thread);

/* How many values each of its slots has. */
static inline size_t pmb_thread_values(const struct pmb_thread *thread)
{
    return PMB_SLOT_COUNTERS + thread->counter_count;
}

static inline size_t pmb_name_hash(const char *name)
{
    size_t sum = 0;
    for (; *name; name++)
        sum = sum * 33 + (unsigned char)*name;
    return sum * 0x9e3779b97f4a7c15 >> 32;
}

/* The slot that holds the name, or the empty one where it belongs. */
static inline struct pmb_thread_region *pmb_thread_find(struct pmb_thread_region *slots,
                                                        size_t count, const char *name)
{
    for (size_t i = pmb_name_hash(name);; i++) {
        struct pmb_thread_region *slot = &slots[i & (count - 1)];
        if (!slot->slot || strcmp(slot->slot->name, name) == 0)
            return slot;
    }
}
