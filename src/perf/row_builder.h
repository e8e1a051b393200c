/* The one builder of rows from samples. A cell is the rows that differ only in event and mode: a
 * phase of a kernel, a whole program, or a region. */
#pragma once

#include "perf/schedule.h"

struct pmb_row_builder {
    const struct pmb_schedule *schedule;
    struct pmb_key key; /* without the event and mode */
    const char *per;
    double divisor;
    pmb_numbers samples; /* room for a number for each round */
    /* If set, cpu-time that was asked for in both modes is one row, of mode `all`. A mode that was
     * asked for alone keeps its row, with a value or a reason. */
    bool whole_cpu_time;
    const char *whole_source, *split_source; /* of cpu-time's rows */
};

/* Sets the row's samples, which are NaN so far, and any overhead or reason; `measurand` is NULL for
 * the time. Returns false to leave the row out. */
typedef bool pmb_row_filler(void *data, const struct pmb_measurand *measurand, struct pmb_row *row);

/* Adds the time's row, and then those of the schedule. False when out of memory. */
bool pmb_row_builder_add(const struct pmb_row_builder *builder, pmb_row_filler *fill, void *data,
                         struct pmb_result *result);

/* A row of the first pass, for a quantity that is not in the schedule. Its samples are NaN. */
struct pmb_row pmb_row_builder_row(const struct pmb_row_builder *builder, const char *event,
                                   const char *source, const char *unit);
