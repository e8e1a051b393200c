/* The counters of one pass, for a thread or program that may run on any CPU. */
#include "perf/group_set.h"

#include <stdlib.h>
#include <string.h>

/* What the PMUs' times may fall short by, if the work goes on between their reads. */
#define SKEW_SHARE 0.01
#define SKEW_NS 200e3

struct part {
    struct pmb_group *group;
    struct pmb_reading *reading; /* the latest */
};

/* The clocks of the hardware groups, which are read one after another. */
struct clocks {
    uint64_t first_enabled, last_enabled, most_enabled;
    uint64_t running, restarts; /* of them all */
    bool failed;
};

struct pmb_group_set {
    size_t hardware_count, software_count, pmu_count;
    bool inherited, attached;
    bool busy; /* it has been read while another process's work went on */
    struct part software;
    /* These two rise with each read that finds a gap since the read before it. */
    uint64_t software_gaps, hardware_gaps;
    struct clocks clocks; /* at the latest read */
    int64_t lead;         /* the most that the first group's time enabled is ahead of the last's */
    struct part pmus[];
};

static void close_part(struct part *part)
{
    pmb_group_close(part->group);
    free(part->reading);
}

void pmb_group_set_close(struct pmb_group_set *set)
{
    if (!set)
        return;
    close_part(&set->software);
    for (size_t pmu = 0; pmu < set->pmu_count; pmu++)
        close_part(&set->pmus[pmu]);
    free(set);
}

static bool open_part(struct part *part, const struct pmb_counter *counters, size_t count,
                      size_t pmu, const struct pmb_group_options *options)
{
    struct pmb_event events[count];
    struct pmb_counter there[count];
    pmb_counters_on_pmu(counters, count, pmu, events, there);
    part->reading = pmb_reading_new(count);
    part->group = part->reading ? pmb_group_open(there, count, options) : NULL;
    return part->group != NULL;
}

/* Always in one order. The counts of each PMU then hold as many reads as those of any other, so the
 * cost of an empty region does not depend on the kind of core that it was measured on. */
static struct clocks read_pmus(struct pmb_group_set *set)
{
    struct clocks clocks = {0};
    for (size_t pmu = 0; pmu < set->pmu_count; pmu++)
        pmb_group_end(set->pmus[pmu].group, set->pmus[pmu].reading);
    for (size_t pmu = 0; pmu < set->pmu_count; pmu++) {
        const struct pmb_reading *reading = set->pmus[pmu].reading;
        clocks.running += reading->running;
        clocks.restarts += pmb_group_restarts(set->pmus[pmu].group);
        clocks.failed |= set->attached ? reading->failures != 0 : reading->enabled == 0;
        clocks.last_enabled = reading->enabled;
        if (reading->enabled > clocks.most_enabled)
            clocks.most_enabled = reading->enabled;
    }
    clocks.first_enabled = set->pmus[0].reading->enabled;
    return clocks;
}

/* The groups of a thread are enabled one by one, so their clocks stand apart. */
static void measure_lead(struct pmb_group_set *set)
{
    struct clocks before = read_pmus(set);
    set->clocks = read_pmus(set);
    set->clocks.failed |= before.failed || before.restarts != set->clocks.restarts;
    set->lead = (int64_t)(set->clocks.first_enabled - before.last_enabled);
}

struct pmb_group_set *pmb_group_set_open(const struct pmb_counter *counters, size_t count,
                                         const struct pmb_group_options *options)
{
    size_t hardware = 0;
    while (hardware < count && counters[hardware].event->kind == PMB_EVENT_HARDWARE)
        hardware++;
    size_t pmu_count = hardware ? 1 + counters->event->others.count : 0;
    struct pmb_group_set *set = calloc(1, sizeof *set + pmu_count * sizeof *set->pmus);
    if (!set)
        return NULL;
    *set = (struct pmb_group_set){.hardware_count = hardware,
                                  .software_count = count - hardware,
                                  .pmu_count = pmu_count,
                                  .inherited = options->pid != 0,
                                  .attached = options->attach};
    struct pmb_group_options own = *options;
    if (pmu_count > 1)
        own.path = PMB_READ_SYSCALL;
    bool opened = hardware == count ||
                  open_part(&set->software, counters + hardware, count - hardware, 0, &own);
    for (size_t pmu = 0; opened && pmu < pmu_count; pmu++)
        opened = open_part(&set->pmus[pmu], counters, hardware, pmu, &own);
    if (!opened) {
        pmb_group_set_close(set);
        return NULL;
    }
    if (pmu_count > 1 && !set->inherited)
        measure_lead(set);
    return set;
}

struct pmb_group *pmb_group_set_only(const struct pmb_group_set *set)
{
    return set->pmu_count == 1 && !set->software_count ? set->pmus[0].group : NULL;
}

static void read_software(struct pmb_group_set *set, struct pmb_reading *snapshot)
{
    struct pmb_reading *reading = set->software.reading;
    const struct pmb_reading before = *reading;
    pmb_group_end(set->software.group, reading);
    set->software_gaps += !pmb_readings_whole(&before, reading);
    snapshot->software_missed = set->software_gaps;
    memcpy(snapshot->values + set->hardware_count, reading->values,
           set->software_count * sizeof *reading->values);
}

/* A time for which the work is known to have run between two reads. For a thread, that is from the
 * last group's earlier read to the first group's later one, which lies within the two reads of
 * every group. A program's groups start together, and are mostly read while it is not running. */
static int64_t time_between(const struct pmb_group_set *set, const struct clocks *before,
                            const struct clocks *after)
{
    int64_t enabled = (int64_t)(after->most_enabled - before->most_enabled);
    if (set->inherited)
        return set->busy ? (int64_t)((double)enabled * (1 - SKEW_SHARE) - SKEW_NS) : enabled;
    return (int64_t)(after->first_enabled - before->last_enabled) - set->lead;
}

/* Each group runs only while the work is on its kind of core. Together they must leave no gap. */
static void add_up_pmus(struct pmb_group_set *set, struct pmb_reading *snapshot)
{
    const struct clocks before = set->clocks;
    const struct clocks *after = &set->clocks;
    set->clocks = read_pmus(set);
    bool broken = before.failed || after->failed || before.restarts != after->restarts;
    set->hardware_gaps +=
        broken || (int64_t)(after->running - before.running) < time_between(set, &before, after);
    if (broken && !set->inherited)
        measure_lead(set);

    snapshot->missed = set->hardware_gaps;
    snapshot->failures = after->failed || (after->running == 0 && !set->attached);
    snapshot->enabled = after->most_enabled;
    snapshot->running = after->running;
    for (size_t i = 0; i < set->hardware_count; i++) {
        snapshot->values[i] = 0;
        for (size_t pmu = 0; pmu < set->pmu_count; pmu++)
            snapshot->values[i] += set->pmus[pmu].reading->values[i];
    }
}

void pmb_group_set_begin(struct pmb_group_set *set, struct pmb_reading *snapshot)
{
    if (set->software_count)
        read_software(set, snapshot);
    if (set->pmu_count > 1)
        add_up_pmus(set, snapshot);
    else if (set->pmu_count)
        pmb_group_begin(set->pmus[0].group, snapshot);
}

void pmb_group_set_end(struct pmb_group_set *set, struct pmb_reading *snapshot)
{
    if (set->pmu_count > 1)
        add_up_pmus(set, snapshot);
    else if (set->pmu_count)
        pmb_group_end(set->pmus[0].group, snapshot);
    if (set->software_count)
        read_software(set, snapshot);
}

void pmb_group_set_peek(struct pmb_group_set *set, struct pmb_reading *snapshot)
{
    set->busy = true;
    pmb_group_set_end(set, snapshot);
}
