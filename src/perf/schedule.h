/* Splits events into passes, each of which a trial run has proved to fit the counters. */
#pragma once

#include "perf/group.h"

enum pmb_source {
    PMB_SOURCE_NONE, /* unavailable, for the column's reason */
    PMB_SOURCE_COUNTED,
    PMB_SOURCE_RUSAGE,   /* faults or context switches, where perf_event is forbidden */
    PMB_SOURCE_CPU_TIME, /* left to the measuring code; it has no pass here */
    PMB_SOURCE_SIMULATED,
};

/* One row to be: a mode of an event, and where its figure comes from. */
struct pmb_column {
    struct pmb_counter counter;
    enum pmb_source source;
    size_t pass, slot; /* of a counted column: which pass, and which of its counters */
    struct pmb_reason reason;
};

struct pmb_pass {
    struct pmb_counter *counters;
    size_t count;
    enum pmb_read_path path; /* the cheaper one, as measured */
};

struct pmb_schedule {
    struct pmb_column *columns; /* in the order of the events; user before kernel */
    size_t column_count;
    struct pmb_pass *passes; /* none when nothing can be counted */
    size_t pass_count;
    size_t live_counters;   /* the most in a pass, where further ones would stand still */
    struct pmb_event slots; /* leads passes that hold top-down metrics */
};

/* Runs its trials on the calling thread, which should be on the CPU that will measure. `events`
 * must outlive the schedule. `backend` is NULL for Linux itself. NULL when out of memory. */
struct pmb_schedule *pmb_schedule_new(const pmb_events *events, const struct pmb_backend *backend);
void pmb_schedule_free(struct pmb_schedule *schedule);

/* Adds to `result` its passes and events; a note for each cause of missing columns; and a failure
 * for each named event that has no column to be measured. */
bool pmb_schedule_describe(const struct pmb_schedule *schedule, struct pmb_result *result);

/* A blank row with the column's event, mode, source, pass, unit, direction and reason, borrowed. */
struct pmb_row pmb_column_row(const struct pmb_column *column);

/* Whether getrusage keeps a total of the event. */
bool pmb_event_in_rusage(const struct pmb_event *event);
struct rusage;
/* The running total that stands in for a column of PMB_SOURCE_RUSAGE. */
double pmb_column_rusage(const struct pmb_column *column, const struct rusage *usage);
