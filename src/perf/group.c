/* One perf_event group: opened, left running, and read before and after the work. */
#include "perf/group.h"

#include "perf/mmap_page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ARM_USER_ACCESS = 1 << 1,
    MISMATCH_TRIES = 2000,
    MISMATCH_NAP_US = 100,
};

/* What read(2) gives for our read_format. In a guarded group, each value is followed by its id. */
struct reading {
    uint64_t count, enabled, running;
    uint64_t values[];
};

struct member {
    int fd;      /* -1 while it is not open */
    uint64_t id; /* in a guarded group */
    bool wants_page;
    struct perf_event_attr attr;
};

struct pmb_group {
    const struct pmb_backend *backend;
    size_t count;
    size_t mapped; /* members with a page */
    uint64_t restarts;
    pid_t pid;
    bool guarded, attached;
    struct reading *reading;
    struct member *members;
    struct perf_event_mmap_page *pages[]; /* of each member that is read in user space */
};

static bool is_clock(const struct pmb_event_info *info)
{
    return info->type == PERF_TYPE_SOFTWARE &&
           (info->config == PERF_COUNT_SW_TASK_CLOCK || info->config == PERF_COUNT_SW_CPU_CLOCK);
}

struct perf_event_attr pmb_counter_attr(const struct pmb_counter *counter)
{
    const struct pmb_event *event = counter->event;
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = (uint32_t)event->info.type,
        .config = event->info.config,
        .config1 = event->info.config1,
        .config2 = event->info.config2,
        .bp_type = event->bp_type > 0 ? (uint32_t)event->bp_type : 0,
    };
    if (!event->no_exclude) {
        attr.exclude_user = counter->mode == PMB_MODE_KERNEL;
        /* A counting clock ignores this bit, and with it needs no privilege. */
        attr.exclude_kernel = counter->mode == PMB_MODE_USER ||
                              (counter->mode == PMB_MODE_ALL && is_clock(&event->info));
        attr.exclude_hv = 1;
        attr.exclude_guest = 1; /* Apple's PMU driver insists on it */
    }
    return attr;
}

void pmb_counters_on_pmu(const struct pmb_counter *counters, size_t count, size_t pmu,
                         struct pmb_event *events, struct pmb_counter *there)
{
    for (size_t i = 0; i < count; i++) {
        events[i] = pmb_event_on_pmu(counters[i].event, pmu);
        there[i] = (struct pmb_counter){&events[i], counters[i].mode};
    }
}

const char *pmb_read_path_name(enum pmb_read_path path)
{
    return path == PMB_READ_USER ? PMB_USER_READ_NAME : "read";
}

enum pmb_read_path pmb_group_path(const struct pmb_group *group)
{
    return group->mapped ? PMB_READ_USER : PMB_READ_SYSCALL;
}

uint64_t pmb_group_restarts(const struct pmb_group *group)
{
    return group->restarts;
}

/* calloc may hand out pages that nobody has touched yet. */
void *pmb_allocate_touched(size_t size)
{
    void *memory = malloc(size);
    if (memory)
        explicit_bzero(memory, size);
    return memory;
}

struct pmb_reading *pmb_reading_new(size_t count)
{
    return pmb_allocate_touched(sizeof(struct pmb_reading) + count * sizeof(uint64_t));
}

static size_t words_per_member(const struct pmb_group *group)
{
    return group->guarded ? 2 : 1;
}

static size_t reading_size(const struct pmb_group *group)
{
    return sizeof(struct reading) + group->count * words_per_member(group) * sizeof(uint64_t);
}

static void unmap_members(struct pmb_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->pages[i])
            group->backend->unmap(group->pages[i]);
        group->pages[i] = NULL;
    }
    group->mapped = 0;
}

/* A number that the program has closed may since have gone to another thread's counter, too. */
static bool owns(const struct pmb_group *group, const struct member *member)
{
    return member->fd >= 0 && (!group->guarded || (group->backend->is_counter(member->fd) &&
                                                   group->backend->id(member->fd) == member->id));
}

static void close_members(struct pmb_group *group)
{
    int saved = errno;
    unmap_members(group);
    for (size_t i = group->count; i-- > 0;) {
        if (owns(group, &group->members[i]))
            group->backend->close(group->members[i].fd);
        group->members[i].fd = -1;
    }
    errno = saved;
}

void pmb_group_close(struct pmb_group *group)
{
    if (!group)
        return;
    close_members(group);
    free(group->members);
    free(group->reading);
    free(group);
}

/* Members are opened enabled under a disabled leader: any other order can leave one at 0. */
static struct member plan_member(const struct pmb_counter *counter, bool leads, bool user_reads,
                                 const struct pmb_group_options *options)
{
    struct perf_event_attr attr = pmb_counter_attr(counter);
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                       PERF_FORMAT_TOTAL_TIME_RUNNING | (options->guarded ? PERF_FORMAT_ID : 0);
    attr.disabled = leads;
    attr.inherit = options->pid != 0;
    attr.enable_on_exec = leads && options->pid != 0 && !options->attach;
    /* A pinned group is never multiplexed: it counts, or its reads come back empty. An inherited
     * one is not pinned, since a child's copy could fail without the parent's showing it. */
    attr.pinned = leads && options->pid == 0 && !options->flexible;
    user_reads = user_reads && counter->event->kind == PMB_EVENT_HARDWARE;
    if (user_reads && counter->event->user_access)
        attr.config1 |= ARM_USER_ACCESS;
    return (struct member){.fd = -1, .wants_page = user_reads, .attr = attr};
}

static bool open_member(struct pmb_group *group, size_t index)
{
    const struct pmb_backend *backend = group->backend;
    struct member *member = &group->members[index];
    member->fd = backend->open(&member->attr, group->pid, -1, index ? group->members[0].fd : -1);
    if (member->fd < 0)
        return false;
    member->id = group->guarded ? backend->id(member->fd) : 0;
    group->pages[index] = member->wants_page ? backend->map(member->fd) : NULL;
    group->mapped += group->pages[index] != NULL;
    return true;
}

static bool pages_readable(const struct pmb_group *group)
{
    uint64_t value;
    for (size_t i = 0; i < group->count; i++) {
        const struct perf_event_mmap_page *page = group->pages[i];
        if (group->members[i].wants_page &&
            !(page && pmb_mmap_page_read(page, pmb_cpu_counter, &value, NULL)))
            return false;
    }
    return true;
}

static bool open_members(struct pmb_group *group)
{
    bool opened = true;
    for (size_t i = 0; opened && i < group->count; i++)
        opened = open_member(group, i);
    bool starts_now = group->pid == 0 || group->attached;
    if (!opened || (starts_now && group->backend->enable(group->members[0].fd) != 0)) {
        close_members(group);
        return false;
    }
    if (!pages_readable(group))
        unmap_members(group);
    return true;
}

struct pmb_group *pmb_group_open(const struct pmb_counter *counters, size_t count,
                                 const struct pmb_group_options *options)
{
    struct pmb_group *group = pmb_allocate_touched(sizeof *group + count * sizeof(void *));
    struct member *members = group ? calloc(count, sizeof *members) : NULL;
    if (!members) {
        free(group);
        return NULL;
    }
    *group = (struct pmb_group){.backend = pmb_backend_or_linux(options->backend),
                                .count = count,
                                .pid = options->pid,
                                .guarded = options->guarded,
                                .attached = options->attach,
                                .members = members};
    group->reading = pmb_allocate_touched(reading_size(group));

    /* rdpmc gives top-down metrics as packed fractions; only the kernel turns them into counts. */
    bool user_reads = options->path == PMB_READ_USER && options->pid == 0;
    for (size_t i = 0; i < count; i++)
        user_reads &= !counters[i].event->needs_slots;
    for (size_t i = 0; i < count; i++)
        group->members[i] = plan_member(&counters[i], i == 0, user_reads, options);
    if (group->reading && open_members(group))
        return group;
    pmb_group_close(group);
    return NULL;
}

enum read_outcome {
    READ_WHOLE,
    READ_EMPTY, /* a pinned group has lost its counters */
    READ_FAILED,
};

/* Since Linux 6.6, a read fails with ECHILD while a thread that starts or ends has only a part of
 * its copy of the group. */
static __attribute__((cold, noinline)) ssize_t read_again(struct pmb_group *group)
{
    ssize_t got = -1;
    for (int tries = 0; got < 0 && errno == ECHILD && tries < MISMATCH_TRIES; tries++) {
        usleep(MISMATCH_NAP_US);
        got = group->backend->read(group->members->fd, group->reading, reading_size(group));
    }
    return got;
}

/* The id in the reading saves the system call that owns() spends on it: to have read another
 * thread's counter does no harm. A group that has lost a member reads short. */
static enum read_outcome read_leader(struct pmb_group *group)
{
    const struct member *leader = group->members;
    if (group->guarded && !group->backend->is_counter(leader->fd))
        return READ_FAILED;
    ssize_t got = group->backend->read(leader->fd, group->reading, reading_size(group));
    if (got < 0 && group->pid)
        got = read_again(group);
    if (got == 0)
        return owns(group, leader) ? READ_EMPTY : READ_FAILED;
    return got == (ssize_t)reading_size(group) &&
                   (!group->guarded || group->reading->values[1] == leader->id)
               ? READ_WHOLE
               : READ_FAILED;
}

/* With `all` unset, leaves the values of mapped members as they are. */
static __attribute__((noinline)) void read_by_syscall(struct pmb_group *group,
                                                      struct pmb_reading *snapshot, bool all)
{
    int saved = errno;
    enum read_outcome outcome = read_leader(group);
    if (outcome == READ_FAILED && group->guarded) {
        group->restarts++;
        close_members(group);
        outcome = open_members(group) ? read_leader(group) : READ_FAILED;
    }
    const struct reading *reading = group->reading;
    for (size_t i = 0; i < group->count; i++)
        if (all || !group->pages[i])
            snapshot->values[i] = reading->values[i * words_per_member(group)];
    snapshot->enabled = outcome == READ_WHOLE ? reading->enabled : 0;
    snapshot->running = outcome == READ_WHOLE ? reading->running : 0;
    snapshot->failures = snapshot->running == 0 && !(group->attached && outcome == READ_WHOLE);
    snapshot->missed = snapshot->enabled - snapshot->running + group->restarts;
    if (outcome == READ_EMPTY) {
        /* Its clocks stand still until it is enabled again. */
        group->restarts++;
        group->backend->enable(group->members[0].fd);
    }
    errno = saved;
}

/* For a group whose members are all mapped. False if one is off its counter just now. */
static inline __attribute__((always_inline)) bool read_pages(const struct pmb_group *group,
                                                             struct pmb_reading *snapshot)
{
    struct perf_event_mmap_page *const *page = group->pages, *const *end = page + group->count;
    uint64_t missed, *value = snapshot->values;
    if (!pmb_mmap_page_read(*page, pmb_cpu_counter, value, &missed))
        return false;
    while (++page != end)
        if (!pmb_mmap_page_read(*page, pmb_cpu_counter, ++value, NULL))
            return false;
    snapshot->missed = missed + group->restarts;
    snapshot->failures = 0;
    return true;
}

/* For a group that also has software members, whose pages hold no current value. */
static bool read_some_pages(const struct pmb_group *group, struct pmb_reading *snapshot)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->pages[i] &&
            !pmb_mmap_page_read(group->pages[i], pmb_cpu_counter, &snapshot->values[i], NULL))
            return false;
    return true;
}

/* These two are separate functions so that reads in user space need no stack frame, which would be
 * counted. */
static __attribute__((noinline)) void begin_by_syscall(struct pmb_group *group,
                                                       struct pmb_reading *snapshot)
{
    read_by_syscall(group, snapshot, true);
    pmb_cpu_fence();
    if (group->mapped)
        read_some_pages(group, snapshot);
    pmb_cpu_fence();
}

static __attribute__((noinline)) void end_by_syscall(struct pmb_group *group,
                                                     struct pmb_reading *snapshot)
{
    bool paged = group->mapped && read_some_pages(group, snapshot);
    pmb_cpu_fence();
    read_by_syscall(group, snapshot, !paged);
    pmb_cpu_fence();
}

void pmb_group_begin(struct pmb_group *group, struct pmb_reading *snapshot)
{
    pmb_cpu_drain();
    if (group->mapped == group->count && read_pages(group, snapshot))
        pmb_cpu_fence();
    else
        begin_by_syscall(group, snapshot);
}

void pmb_group_end(struct pmb_group *group, struct pmb_reading *snapshot)
{
    pmb_cpu_drain();
    if (group->mapped == group->count && read_pages(group, snapshot))
        pmb_cpu_fence();
    else
        end_by_syscall(group, snapshot);
}
