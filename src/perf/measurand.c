/* Turns a schedule's measurands into a result's passes, events, notes and failures. */
#include "perf/schedule.h"

#include "event/hybrid.h"
#include "perf/cause.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    NAMES_SHOWN = 16
};

static double rusage_total(const struct pmb_event *event, const struct rusage *usage)
{
    if (event->kind != PMB_EVENT_SOFTWARE || event->info.type != PERF_TYPE_SOFTWARE)
        return NAN;
    switch (event->info.config) {
    case PERF_COUNT_SW_PAGE_FAULTS:
        return (double)(usage->ru_minflt + usage->ru_majflt);
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return (double)usage->ru_minflt;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return (double)usage->ru_majflt;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return (double)(usage->ru_nvcsw + usage->ru_nivcsw);
    default:
        return NAN;
    }
}

bool pmb_event_in_rusage(const struct pmb_event *event)
{
    return !isnan(rusage_total(event, &(struct rusage){0}));
}

double pmb_measurand_rusage(const struct pmb_measurand *measurand, const struct rusage *usage)
{
    return rusage_total(measurand->counter.event, usage);
}

/* The measurands of one event are neighbours. */
static size_t event_measurands(const struct pmb_schedule *schedule, size_t first)
{
    size_t end = first;
    while (end < schedule->measurand_count &&
           schedule->measurands[end].counter.event == schedule->measurands[first].counter.event)
        end++;
    return end - first;
}

static bool describe_event(const struct pmb_measurand *measurands, size_t count,
                           struct pmb_result *result)
{
    const struct pmb_event *event = measurands->counter.event;
    struct pmb_event_info info = event->info;
    bool measured = false, parted = false;
    info.pass = PMB_NONE;
    for (size_t i = 0; i < count; i++) {
        measured |= measurands[i].instrument != PMB_BY_NOTHING;
        if (measurands[i].instrument != PMB_BY_COUNTER)
            continue;
        if (info.pass == PMB_NONE)
            info.pass = (int64_t)measurands[i].pass;
        parted |= info.pass != (int64_t)measurands[i].pass;
    }
    if (event->kind == PMB_EVENT_CPU_TIME || event->kind == PMB_EVENT_ESTIMATED)
        info.type = PMB_NONE;
    if (parted && !event->needs_slots && event->bundle <= 0 &&
        !pmb_messages_add(&result->header.notes, "modes-apart", NULL,
                          "only one counter can take %s, so its user and kernel counts come from "
                          "different passes",
                          info.name))
        return false;
    if (!measured && event->named &&
        !pmb_messages_add(&result->header.failures, measurands->reason.code, NULL,
                          "cannot count %s: %s", info.name, measurands->reason.message))
        return false;
    return pmb_record_append(&pmb_event_info_record, &result->events, &info);
}

/* A named event that gets nothing is a failure, and needs no note as well. */
static bool needs_note(const struct pmb_measurand *measurands, size_t count, size_t i)
{
    bool measured = false;
    for (size_t j = 0; j < count; j++)
        measured |= measurands[j].instrument != PMB_BY_NOTHING;
    return measurands[i].reason.code && (measured || !measurands->counter.event->named);
}

static bool same_cause(const struct pmb_measurand *a, const struct pmb_measurand *b)
{
    return b->reason.code && strcmp(a->reason.message, b->reason.message) == 0;
}

/* Lists the events that have a measurand of this source and cause, and marks those measurands done.
 */
static void list_events(const struct pmb_schedule *schedule, const struct pmb_measurand *cause,
                        enum pmb_instrument source, bool *done, FILE *text)
{
    bool only_named = source == PMB_BY_NOTHING && pmb_cause_is_general(cause->reason.code);
    size_t listed = 0;
    for (size_t first = 0, count; first < schedule->measurand_count; first += count) {
        const struct pmb_measurand *measurands = &schedule->measurands[first], *last = NULL;
        size_t matches = 0;
        count = event_measurands(schedule, first);
        for (size_t i = 0; i < count; i++) {
            if (measurands[i].instrument == source && needs_note(measurands, count, i) &&
                same_cause(cause, &measurands[i])) {
                done[first + i] = true;
                last = &measurands[i];
                matches++;
            }
        }
        if (!last || (only_named && !last->counter.event->named) || listed++ >= NAMES_SHOWN)
            continue;
        const char *lead = source == PMB_BY_NOTHING ? ". Not counted: "
                                                    : ". Taken from getrusage, with no split: ";
        fprintf(text, "%s%s", listed > 1 ? ", " : lead, last->counter.event->info.name);
        if (matches < count)
            fputs(last->counter.mode == PMB_MODE_USER ? ":u" : ":k", text);
    }
    if (listed > NAMES_SHOWN)
        fprintf(text, " and %zu more", listed - NAMES_SHOWN);
}

static bool add_note(const struct pmb_schedule *schedule, const struct pmb_measurand *cause,
                     bool *done, struct pmb_result *result)
{
    char *events = NULL;
    size_t length;
    FILE *text = open_memstream(&events, &length);
    if (!text)
        return false;
    list_events(schedule, cause, PMB_BY_NOTHING, done, text);
    list_events(schedule, cause, PMB_BY_RUSAGE, done, text);
    bool added = fclose(text) == 0 && pmb_messages_add(&result->header.notes, cause->reason.code,
                                                       NULL, "%s%s", cause->reason.message, events);
    free(events);
    return added;
}

static bool has_suspects(const struct pmb_schedule *schedule)
{
    for (size_t i = 0; i < schedule->measurand_count; i++)
        if (schedule->measurands[i].instrument == PMB_BY_COUNTER &&
            schedule->measurands[i].counter.event->suspect)
            return true;
    return false;
}

bool pmb_schedule_describe(const struct pmb_schedule *schedule, struct pmb_result *result)
{
    bool *done = calloc(schedule->measurand_count + 1, sizeof *done), ok = done != NULL;
    for (size_t i = 0; ok && i < schedule->pass_count; i++)
        ok = pmb_record_append(
            &pmb_pass_info_record, &result->passes,
            &(struct pmb_pass_info){pmb_read_path_name(schedule->passes[i].path)});
    for (size_t first = 0, count; ok && first < schedule->measurand_count; first += count) {
        const struct pmb_measurand *measurands = &schedule->measurands[first];
        count = event_measurands(schedule, first);
        ok = describe_event(measurands, count, result);
        for (size_t i = 0; ok && i < count; i++)
            if (!done[first + i] && needs_note(measurands, count, i))
                ok = add_note(schedule, &measurands[i], done, result);
    }
    free(done);
    if (ok && has_suspects(schedule))
        ok = pmb_messages_add(&result->header.notes, "filtered", NULL,
                              "the hypervisor filters events, so those that stood still in a "
                              "trial have no value where they count 0");
    if (ok && schedule->pmu_count > 1)
        ok = pmb_messages_add(
            &result->header.notes, "summed-cores", NULL,
            "hardware counts are sums over %zu kinds of core. Cycles and misses "
            "depend on where Linux ran the program; to compare them, " PMB_ONE_KIND_OF_CORE,
            schedule->pmu_count);
    if (ok && schedule->live_counters != SIZE_MAX)
        ok = pmb_messages_add(&result->header.notes, "dead-counters", NULL,
                              "only %zu of this PMU's counters count at once, though it offers "
                              "more, so no pass uses more; a virtual machine's host may hold the "
                              "rest, as for its NMI watchdog",
                              schedule->live_counters);
    return ok;
}
