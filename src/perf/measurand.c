/* Turns a schedule's columns into a result's rows, events, notes and failures. */
#include "perf/schedule.h"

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

double pmb_column_rusage(const struct pmb_column *column, const struct rusage *usage)
{
    return rusage_total(column->counter.event, usage);
}

struct pmb_row pmb_column_row(const struct pmb_column *column)
{
    const struct pmb_event *event = column->counter.event;
    struct pmb_row row = pmb_row_blank();
    row.key.event = event->info.name;
    row.key.mode = column->counter.mode;
    row.source = column->source == PMB_SOURCE_RUSAGE      ? "rusage"
                 : column->source == PMB_SOURCE_SIMULATED ? PMB_SIMULATED
                                                          : "counted";
    row.unit = event->kind == PMB_EVENT_CPU_TIME ? "ns" : event->unit ? event->unit : "events";
    row.better = event->better;
    if (column->source == PMB_SOURCE_COUNTED)
        row.pass = (int64_t)column->pass;
    if (column->source == PMB_SOURCE_NONE)
        row.reason = column->reason;
    return row;
}

/* The columns of one event are neighbours. */
static size_t event_columns(const struct pmb_schedule *schedule, size_t first)
{
    size_t end = first;
    while (end < schedule->column_count &&
           schedule->columns[end].counter.event == schedule->columns[first].counter.event)
        end++;
    return end - first;
}

static bool describe_event(const struct pmb_column *columns, size_t count,
                           struct pmb_result *result)
{
    const struct pmb_event *event = columns->counter.event;
    struct pmb_event_info info = event->info;
    bool measured = false, parted = false;
    info.pass = PMB_NONE;
    for (size_t i = 0; i < count; i++) {
        measured |= columns[i].source != PMB_SOURCE_NONE;
        if (columns[i].source != PMB_SOURCE_COUNTED)
            continue;
        if (info.pass == PMB_NONE)
            info.pass = (int64_t)columns[i].pass;
        parted |= info.pass != (int64_t)columns[i].pass;
    }
    if (event->kind == PMB_EVENT_CPU_TIME)
        info.type = PMB_NONE;
    if (parted && !event->needs_slots &&
        !pmb_messages_add(&result->notes, "modes-apart", NULL,
                          "only one counter can take %s, so its user and kernel counts come from "
                          "different passes",
                          info.name))
        return false;
    if (!measured && event->named &&
        !pmb_messages_add(&result->failures, columns->reason.code, NULL, "cannot count %s: %s",
                          info.name, columns->reason.message))
        return false;
    return pmb_record_append(&pmb_event_info_record, &result->events, &info);
}

/* A named event that gets nothing is a failure, and needs no note as well. */
static bool needs_note(const struct pmb_column *columns, size_t count, size_t i)
{
    bool measured = false;
    for (size_t j = 0; j < count; j++)
        measured |= columns[j].source != PMB_SOURCE_NONE;
    return columns[i].reason.code && (measured || !columns->counter.event->named);
}

static bool same_cause(const struct pmb_column *a, const struct pmb_column *b)
{
    return b->reason.code && strcmp(a->reason.message, b->reason.message) == 0;
}

/* Lists the events that have a column of this source and cause, and marks those columns done. */
static void list_events(const struct pmb_schedule *schedule, const struct pmb_column *cause,
                        enum pmb_source source, bool *done, FILE *text)
{
    size_t listed = 0;
    for (size_t first = 0, count; first < schedule->column_count; first += count) {
        const struct pmb_column *columns = &schedule->columns[first], *last = NULL;
        size_t matches = 0;
        count = event_columns(schedule, first);
        for (size_t i = 0; i < count; i++) {
            if (columns[i].source == source && needs_note(columns, count, i) &&
                same_cause(cause, &columns[i])) {
                done[first + i] = true;
                last = &columns[i];
                matches++;
            }
        }
        if (!last || listed++ >= NAMES_SHOWN)
            continue;
        const char *lead = source == PMB_SOURCE_NONE ? ". Not counted: "
                                                     : ". Taken from getrusage, with no split: ";
        fprintf(text, "%s%s", listed > 1 ? ", " : lead, last->counter.event->info.name);
        if (matches < count)
            fputs(last->counter.mode == PMB_MODE_USER ? ":u" : ":k", text);
    }
    if (listed > NAMES_SHOWN)
        fprintf(text, " and %zu more", listed - NAMES_SHOWN);
}

static bool add_note(const struct pmb_schedule *schedule, const struct pmb_column *cause,
                     bool *done, struct pmb_result *result)
{
    char *events = NULL;
    size_t length;
    FILE *text = open_memstream(&events, &length);
    if (!text)
        return false;
    list_events(schedule, cause, PMB_SOURCE_NONE, done, text);
    list_events(schedule, cause, PMB_SOURCE_RUSAGE, done, text);
    bool added = fclose(text) == 0 && pmb_messages_add(&result->notes, cause->reason.code, NULL,
                                                       "%s%s", cause->reason.message, events);
    free(events);
    return added;
}

bool pmb_schedule_describe(const struct pmb_schedule *schedule, struct pmb_result *result)
{
    bool *done = calloc(schedule->column_count + 1, sizeof *done), ok = done != NULL;
    for (size_t i = 0; ok && i < schedule->pass_count; i++)
        ok = pmb_record_append(
            &pmb_pass_info_record, &result->passes,
            &(struct pmb_pass_info){pmb_read_path_name(schedule->passes[i].path)});
    for (size_t first = 0, count; ok && first < schedule->column_count; first += count) {
        const struct pmb_column *columns = &schedule->columns[first];
        count = event_columns(schedule, first);
        ok = describe_event(columns, count, result);
        for (size_t i = 0; ok && i < count; i++)
            if (!done[first + i] && needs_note(columns, count, i))
                ok = add_note(schedule, &columns[i], done, result);
    }
    free(done);
    if (ok && schedule->live_counters != SIZE_MAX)
        ok = pmb_messages_add(&result->notes, "dead-counters", NULL,
                              "only %zu of this PMU's counters count at once, though it offers "
                              "more, so no pass uses more; a virtual machine's host may hold the "
                              "rest, as for its NMI watchdog",
                              schedule->live_counters);
    return ok;
}
