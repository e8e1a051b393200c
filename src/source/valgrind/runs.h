/* One program's simulated runs, and the rows that they give. */
#pragma once

#include "source/valgrind/costs.h"
#include "source/valgrind/valgrind.h"

struct pmb_simulated_runs {
    const struct pmb_valgrind *valgrind;
    GArray *samples[PMB_SIM_EVENTS];   /* of double, one for each run */
    json_t *functions[PMB_SIM_EVENTS]; /* of the first run */
    gboolean may_vary;
    int64_t startup;
    struct pmb_reason gap; /* why none of its rows has a value; borrowed */
};

struct pmb_simulated_runs *pmb_simulated_runs_new(const struct pmb_valgrind *valgrind);
void pmb_simulated_runs_free(struct pmb_simulated_runs *runs);

static inline size_t pmb_simulated_runs_count(const struct pmb_simulated_runs *runs)
{
    return runs->samples[PMB_SIM_INSTRUCTIONS]->len;
}
void pmb_simulated_runs_add(struct pmb_simulated_runs *runs, const struct pmb_costs *costs);
/* Whether all have retired the same number of instructions. */
gboolean pmb_simulated_runs_agree(const struct pmb_simulated_runs *runs);

/* Gives a simulated event's row its samples, which it borrows, or its reason. */
void pmb_simulated_runs_fill(const struct pmb_simulated_runs *runs, const struct pmb_event *event,
                             struct pmb_row *row);
/* Adds the engine, how its counts differ from the events' names, and what has no value. */
void pmb_simulated_runs_describe(const struct pmb_simulated_runs *runs, const pmb_events *events,
                                 const char *benchmark, struct pmb_result *result);
