/* The shared memory (shm) that says what regions are to count, and in which every thread and
 * process of a program keeps its totals. Nothing has to be written at exit, so _exit, exec and
 * threads that are still running lose nothing. Slots fill it from the start, and their durations
 * from the end.
 *
 * `pmubench stat` hands one over by the path in $PMUBENCH_LEDGER. The program may hold another
 * release of the library, so any change that either side could misread needs a new version; the
 * first three fields stay as they are in all of them. */
#pragma once

#include "perf/group_set.h"
#include "perf/schedule.h"
#include "region/durations.h"

#include <stdatomic.h>

#define PMB_SHM_VARIABLE "PMUBENCH_LEDGER"
#define PMB_SHM_MAGIC 0x72656764656c6d70 /* "pmledger" */
#define PMB_SHM_VERSION 1
#define PMB_SHM_SIZE ((size_t)256 << 20) /* of address space; only what is used takes memory */
#define PMB_SHM_COUNTERS 65              /* a pass, and the slots event that may lead it */
#define PMB_REGION_NAME_SIZE 128

/* A slot's values: these, and then the counters. */
enum pmb_slot_value {
    PMB_SLOT_TIME,
    PMB_SLOT_CPU_TIME,
    PMB_SLOT_MINOR_FAULTS, /* this and the next two come from getrusage */
    PMB_SLOT_MAJOR_FAULTS,
    PMB_SLOT_SWITCHES,
    PMB_SLOT_COUNTERS,
};
#define PMB_SLOT_LIMIT (PMB_SLOT_COUNTERS + PMB_SHM_COUNTERS)

enum pmb_shm_request {
    PMB_SHM_MEASURE = 1, /* without it, a library only says that it is there */
    PMB_SHM_CPU_TIME = 2,
    PMB_SHM_RUSAGE = 4,
    PMB_SHM_USER_READS = 8,
};

enum pmb_shm_trouble {
    PMB_SHM_FULL = 1, /* or the program ran out of memory: calls went unrecorded */
    PMB_SHM_BAD_NAME = 2,
};

struct pmb_shm_counter {
    int64_t type, bp_type;
    uint64_t config, config1, config2;
    uint8_t mode, hardware, no_exclude, user_access, needs_slots;
    uint8_t others; /* its encodings on other PMUs; those of all counters follow the last one */
    uint8_t unused[2];
};

struct pmb_shm {
    uint64_t magic;
    uint32_t version;
    uint32_t library_version; /* a library sets it when the program first calls it */
    uint32_t request;
    uint32_t counter_count;
    struct pmb_shm_counter counters[PMB_SHM_COUNTERS];
    _Atomic uint64_t slot_count;
    _Atomic uint32_t trouble;
    _Atomic int32_t open_errno; /* from a thread that could not open the counters */
    _Atomic uint64_t durations_size;
};

enum pmb_slot_flag {
    PMB_SLOT_PARTIAL = 1,        /* the counters missed part of a call */
    PMB_SLOT_STRAY_END = 2,      /* it was ended without having begun */
    PMB_SLOT_BAD_UNIT = 4,       /* its work came in two units, or in an unknown one */
    PMB_SLOT_SOFTWARE_WHOLE = 8, /* whatever the other counters missed, software ones did not */
};

/* One region in one thread, which alone writes to it. */
struct pmb_slot {
    char name[PMB_REGION_NAME_SIZE];
    _Atomic uint32_t ready;
    int32_t thread; /* its number, or -1 */
    uint32_t flags : 8;
    uint32_t durations : 24; /* where they are; 0 from a library that keeps none */
    uint32_t unit;           /* enum pmb_work, or 0 */
    uint64_t depth, calls, work;
    uint64_t inner_marks; /* markers of any region that ran inside its calls */
    struct {
        uint64_t total;
        uint64_t empty; /* what an empty call reads */
        uint64_t pair;  /* what two markers add to a region around them */
    } values[];
};

/* Maps the file, or fresh memory given -1. NULL with errno on failure. */
struct pmb_shm *pmb_shm_map(int fd);
void pmb_shm_unmap(struct pmb_shm *shm);

/* Fills in a zeroed shm to measure one pass. The first pass, which need not exist, also takes
 * the measurands that have no counter. Without a schedule it asks for nothing. */
void pmb_shm_init(struct pmb_shm *shm, const struct pmb_schedule *schedule, size_t pass);

/* Opens the shm's counters on the calling thread. NULL with errno on failure. */
struct pmb_group_set *pmb_shm_open_counters(const struct pmb_shm *shm);

size_t pmb_slot_size(size_t counter_count);
/* A zeroed slot, for the caller to name and mark ready; NULL when the shm is full. */
struct pmb_slot *pmb_shm_claim(struct pmb_shm *shm);
/* Gives a slot its durations, in memory that has been touched; NULL when the shm is full. */
struct pmb_durations *pmb_shm_claim_durations(struct pmb_shm *shm, struct pmb_slot *slot);

/* These take the number of counters from the caller, since a faulty program can overwrite the
 * shm's own. A slot that is not ready comes back as NULL. */
size_t pmb_shm_count(const struct pmb_shm *shm, size_t counter_count);
const struct pmb_slot *pmb_shm_slot(const struct pmb_shm *shm, size_t counter_count, size_t index);
/* NULL if the slot has none. */
const struct pmb_durations *pmb_shm_durations(const struct pmb_shm *shm,
                                              const struct pmb_slot *slot);
