/* One perf_event group: opened, left running, and read before and after the work. */
#pragma once

#include "event/event.h"
#include "perf/backend.h"

/* One mode of one event. */
struct pmb_counter {
    const struct pmb_event *event;
    enum pmb_mode mode;
};

/* The attr that counts it, with none of a group's settings. */
struct perf_event_attr pmb_counter_attr(const struct pmb_counter *counter);

/* Fills `there` with the counters as PMU number `pmu` takes them, and `events` with what those
 * point to. */
void pmb_counters_on_pmu(const struct pmb_counter *counters, size_t count, size_t pmu,
                         struct pmb_event *events, struct pmb_counter *there);

enum pmb_read_path {
    PMB_READ_SYSCALL,
    PMB_READ_USER, /* rdpmc or mrs for hardware members; any others by read(2) outside those */
};
const char *pmb_read_path_name(enum pmb_read_path path);

struct pmb_group_options {
    const struct pmb_backend *backend; /* NULL for Linux itself */
    enum pmb_read_path path;           /* the one wanted */
    pid_t pid;   /* 0 counts the calling thread from now on; any other process is counted from its
                    next exec, with its threads and children */
    bool attach; /* `pid` is one running thread, counted from now on with all that it starts */
    /* Flexible, as another process's group always is, where it would be pinned. Linux serves pinned
     * groups, then every flexible one of the CPU, and a thread's flexible ones last. */
    bool flexible;
    /* The descriptors are in a program that may close them and reuse their numbers. Each is checked
     * before it is used, and a group that has lost one is opened again. */
    bool guarded;
};

/* The group's totals at one moment. All zeros is the state of a group that has not started. */
struct pmb_reading {
    uint64_t missed;   /* time enabled but not running */
    uint64_t failures; /* nonzero if the read gave nothing, or has never run and is not attached */
    /* Only read(2) sets these; a read that gave nothing leaves them 0. */
    uint64_t enabled, running;
    uint64_t software_missed; /* of a group set: as `missed`, for its software counters alone */
    uint64_t values[];
};

struct pmb_group;

/* The first counter leads. The counters need not outlive the call. NULL with errno on failure. */
struct pmb_group *pmb_group_open(const struct pmb_counter *counters, size_t count,
                                 const struct pmb_group_options *options);
void pmb_group_close(struct pmb_group *group);
/* The path that it got. */
enum pmb_read_path pmb_group_path(const struct pmb_group *group);

/* How often it has had to be enabled or opened again. */
uint64_t pmb_group_restarts(const struct pmb_group *group);

/* Both zeroed and already touched, so that filling them takes no page fault. The caller frees. */
void *pmb_allocate_touched(size_t size);
struct pmb_reading *pmb_reading_new(size_t count);

/* The opening and closing reads. Both are fenced, and the closing one drains stores first. */
void pmb_group_begin(struct pmb_group *group, struct pmb_reading *snapshot);
void pmb_group_end(struct pmb_group *group, struct pmb_reading *snapshot);

/* Whether the group counted the whole time between two snapshots. Only then is a difference of
 * their values a count. */
static inline bool pmb_readings_whole(const struct pmb_reading *begin,
                                      const struct pmb_reading *end)
{
    return !begin->failures && !end->failures && begin->missed == end->missed;
}

/* The trial run that proves a group: 0 if it opens and counts, -1 if it opens but gets no counters,
 * and otherwise the errno of the open. */
int pmb_group_try(const struct pmb_counter *counters, size_t count,
                  const struct pmb_backend *backend);
/* The same, for a group that will be flexible. */
int pmb_group_try_flexible(const struct pmb_counter *counters, size_t count,
                           const struct pmb_backend *backend);

/* How many hardware counters of one group really count, if the PMU runs larger groups than that; or
 * else SIZE_MAX. */
size_t pmb_group_live_counters(const struct pmb_backend *backend);

/* The read path that is available and cheaper for these counters, by timing both: a hypervisor may
 * trap every user-space read. */
enum pmb_read_path pmb_group_choose_path(const struct pmb_counter *counters, size_t count,
                                         const struct pmb_backend *backend);
