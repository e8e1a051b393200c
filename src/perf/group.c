/* One perf_event group: opened, left running, and read before and after the work. */
#include "perf/group.h"

#include "perf/mmap_page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARM_USER_ACCESS = 1 << 1
};

/* What read(2) gives for our read_format. */
struct reading {
    uint64_t count, enabled, running;
    uint64_t values[];
};

struct member {
    int fd;
    struct perf_event_mmap_page *page; /* where it is read in user space */
};

struct pmb_group {
    const struct pmb_backend *backend;
    size_t count;
    size_t mapped;     /* members with a page */
    uint64_t revivals; /* times that it was enabled again after losing its counters */
    struct reading *reading;
    struct member members[];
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

const char *pmb_read_path_name(enum pmb_read_path path)
{
    return path == PMB_READ_USER ? PMB_USER_READ_NAME : "read";
}

enum pmb_read_path pmb_group_path(const struct pmb_group *group)
{
    return group->mapped ? PMB_READ_USER : PMB_READ_SYSCALL;
}

/* calloc may hand out pages that nobody has touched yet. */
static void *allocate_touched(size_t size)
{
    void *memory = malloc(size);
    if (memory)
        explicit_bzero(memory, size);
    return memory;
}

struct pmb_reading *pmb_reading_new(size_t count)
{
    return allocate_touched(sizeof(struct pmb_reading) + count * sizeof(uint64_t));
}

static size_t reading_size(size_t count)
{
    return sizeof(struct reading) + count * sizeof(uint64_t);
}

static void unmap_members(struct pmb_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i].page)
            group->backend->unmap(group->members[i].page);
        group->members[i].page = NULL;
    }
    group->mapped = 0;
}

void pmb_group_close(struct pmb_group *group)
{
    if (!group)
        return;
    int saved = errno;
    unmap_members(group);
    while (group->count)
        group->backend->close(group->members[--group->count].fd);
    free(group->reading);
    free(group);
    errno = saved;
}

/* Members are opened enabled under a disabled leader: any other order can leave one at 0. */
static bool open_member(struct pmb_group *group, const struct pmb_counter *counter, pid_t pid,
                        bool user_reads)
{
    bool leads = group->count == 0;
    struct perf_event_attr attr = pmb_counter_attr(counter);
    attr.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = leads;
    attr.inherit = pid != 0;
    attr.enable_on_exec = leads && pid != 0;
    /* A pinned group is never multiplexed: it counts, or its reads come back empty. An inherited
     * one is not pinned, since a child's copy could fail without the parent's showing it. */
    attr.pinned = leads && pid == 0;
    user_reads = user_reads && counter->event->kind == PMB_EVENT_HARDWARE;
    if (user_reads && counter->event->user_access)
        attr.config1 |= ARM_USER_ACCESS;

    int fd = group->backend->open(&attr, pid, -1, leads ? -1 : group->members[0].fd);
    if (fd < 0)
        return false;
    struct member member = {fd, user_reads ? group->backend->map(fd) : NULL};
    group->members[group->count++] = member;
    group->mapped += member.page != NULL;
    return true;
}

static bool pages_readable(const struct pmb_group *group, const struct pmb_counter *counters)
{
    uint64_t value;
    for (size_t i = 0; i < group->count; i++) {
        const struct perf_event_mmap_page *page = group->members[i].page;
        if (counters[i].event->kind == PMB_EVENT_HARDWARE &&
            !(page && pmb_mmap_page_read(page, pmb_cpu_counter, &value, NULL)))
            return false;
    }
    return true;
}

struct pmb_group *pmb_group_open(const struct pmb_counter *counters, size_t count,
                                 const struct pmb_group_options *options)
{
    struct pmb_group *group = allocate_touched(sizeof *group + count * sizeof(struct member));
    if (!group)
        return NULL;
    group->backend = options->backend ? options->backend : &pmb_linux_backend;
    group->reading = allocate_touched(reading_size(count));

    /* rdpmc gives top-down metrics as packed fractions; only the kernel turns them into counts. */
    bool user_reads = options->path == PMB_READ_USER && options->pid == 0;
    for (size_t i = 0; i < count; i++)
        user_reads &= !counters[i].event->needs_slots;

    bool opened = group->reading != NULL;
    for (size_t i = 0; opened && i < count; i++)
        opened = open_member(group, &counters[i], options->pid, user_reads);
    if (!opened || (options->pid == 0 && group->backend->enable(group->members[0].fd) != 0)) {
        pmb_group_close(group);
        return NULL;
    }
    if (user_reads && !pages_readable(group, counters))
        unmap_members(group);
    return group;
}

/* With `all` unset, leaves the values of mapped members as they are. */
static __attribute__((noinline)) void read_by_syscall(struct pmb_group *group,
                                                      struct pmb_reading *snapshot, bool all)
{
    const struct reading *reading = group->reading;
    size_t size = reading_size(group->count);
    ssize_t got = group->backend->read(group->members[0].fd, group->reading, size);
    for (size_t i = 0; i < group->count; i++)
        if (all || !group->members[i].page)
            snapshot->values[i] = reading->values[i];
    snapshot->failures = got != (ssize_t)size || reading->running == 0;
    snapshot->missed = reading->enabled - reading->running + group->revivals;
    if (got == 0) {
        /* It lost its counters, and its clocks stand still until it is enabled again. */
        group->revivals++;
        group->backend->enable(group->members[0].fd);
    }
}

/* For a group whose members are all mapped. False if one is off its counter just now. */
static inline __attribute__((always_inline)) bool read_pages(const struct pmb_group *group,
                                                             struct pmb_reading *snapshot)
{
    const struct member *member = group->members, *end = member + group->count;
    uint64_t missed, *value = snapshot->values;
    if (!pmb_mmap_page_read(member->page, pmb_cpu_counter, value, &missed))
        return false;
    while (++member != end)
        if (!pmb_mmap_page_read(member->page, pmb_cpu_counter, ++value, NULL))
            return false;
    snapshot->missed = missed + group->revivals;
    snapshot->failures = 0;
    return true;
}

/* For a group that also has software members, whose pages hold no current value. */
static bool read_some_pages(const struct pmb_group *group, struct pmb_reading *snapshot)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i].page && !pmb_mmap_page_read(group->members[i].page, pmb_cpu_counter,
                                                          &snapshot->values[i], NULL))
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
