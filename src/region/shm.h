/* The ledger: shared memory that says what regions are to count, and in which every thread and
 * process of a program keeps its totals. Nothing has to be written at exit, so _exit, exec and
 * threads that are still running lose nothing.
 *
 * `pmubench stat` hands one over by the path in $PMUBENCH_LEDGER. The program may hold another
 * release of the library, so any change to these structs needs a new version; the first three
 * fields stay as they are in all of them. */
#pragma once

#include "perf/schedule.h"

#include <stdatomic.h>

#define PMB_LEDGER_VARIABLE "PMUBENCH_LEDGER"
#define PMB_LEDGER_MAGIC 0x72656764656c6d70 /* "pmledger" */
#define PMB_LEDGER_VERSION 1
#define PMB_LEDGER_SIZE ((size_t)256 << 20) /* of address space; only what is used takes memory */
#define PMB_LEDGER_COUNTERS 65
#define PMB_REGION_NAME_SIZE 128

/* A region's figures: these, and then the counters. */
enum pmb_tally_figure {
    PMB_TALLY_TIME,
    PMB_TALLY_CPU_TIME,
    PMB_TALLY_MINOR_FAULTS, /* this and the next two come from getrusage */
    PMB_TALLY_MAJOR_FAULTS,
    PMB_TALLY_SWITCHES,
    PMB_TALLY_COUNTERS,
};
#define PMB_TALLY_LIMIT (PMB_TALLY_COUNTERS + PMB_LEDGER_COUNTERS)

enum pmb_ledger_request {
    PMB_LEDGER_MEASURE = 1, /* without it, a library only says that it is there */
    PMB_LEDGER_CPU_TIME = 2,
    PMB_LEDGER_RUSAGE = 4,
    PMB_LEDGER_USER_READS = 8,
};

enum pmb_ledger_trouble {
    PMB_LEDGER_FULL = 1, /* or the program ran out of memory: calls went unrecorded */
    PMB_LEDGER_BAD_NAME = 2,
};

struct pmb_ledger_counter {
    int64_t type, bp_type;
    uint64_t config, config1, config2;
    uint8_t mode, hardware, no_exclude, user_access, needs_slots, unused[3];
};

struct pmb_ledger {
    uint64_t magic;
    uint32_t version;
    uint32_t library_version; /* a library sets it when the program first calls it */
    uint32_t request;
    uint32_t counter_count;
    struct pmb_ledger_counter counters[PMB_LEDGER_COUNTERS];
    _Atomic uint64_t tally_count;
    _Atomic uint32_t trouble;
    _Atomic int32_t open_errno; /* from a thread that could not open the counters */
};

enum pmb_tally_flag {
    PMB_TALLY_PARTIAL = 1,   /* the counters missed part of a call */
    PMB_TALLY_STRAY_END = 2, /* it was ended without having begun */
    PMB_TALLY_BAD_UNIT = 4,  /* its work came in two units, or in an unknown one */
};

/* One region in one thread, which alone writes to it. */
struct pmb_tally {
    char name[PMB_REGION_NAME_SIZE];
    _Atomic uint32_t ready;
    int32_t thread; /* its number, or -1 */
    uint32_t flags;
    uint32_t unit; /* enum pmb_work, or 0 */
    uint64_t depth, calls, work;
    uint64_t inner_marks; /* markers of any region that ran inside its calls */
    struct {
        uint64_t total;
        uint64_t empty; /* what an empty call reads */
        uint64_t pair;  /* what two markers add to a region around them */
    } figures[];
};

/* Maps the file, or fresh memory given -1. NULL with errno on failure. */
struct pmb_ledger *pmb_ledger_map(int fd);
void pmb_ledger_unmap(struct pmb_ledger *ledger);

/* Fills in a zeroed ledger to measure one pass. The first pass, which need not exist, also takes
 * the columns that have no counter. Without a schedule it asks for nothing. */
void pmb_ledger_init(struct pmb_ledger *ledger, const struct pmb_schedule *schedule, size_t pass);

/* Opens the ledger's counters on the calling thread. NULL with errno on failure. */
struct pmb_group *pmb_ledger_open_group(const struct pmb_ledger *ledger);

size_t pmb_tally_size(size_t counter_count);
/* A zeroed tally, for the caller to name and mark ready; NULL when the ledger is full. */
struct pmb_tally *pmb_ledger_claim(struct pmb_ledger *ledger);

/* These take the number of counters from the caller, since a faulty program can overwrite the
 * ledger's own. A tally that is not ready comes back as NULL. */
size_t pmb_ledger_count(const struct pmb_ledger *ledger, size_t counter_count);
const struct pmb_tally *pmb_ledger_tally(const struct pmb_ledger *ledger, size_t counter_count,
                                         size_t index);
