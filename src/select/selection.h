/* What the user chose to measure: -e, --set and --metric, resolved for this machine. */
#pragma once

#include "machine/machine.h"
#include "perf/backend.h"
#include "select/event_names.h"

enum pmb_simulating {
    PMB_SIMULATE_NEVER, /* the subcommand cannot, so naming a simulated event is an error */
    PMB_SIMULATE_NAMED, /* a set's simulated events are left out */
    PMB_SIMULATE_SETS,  /* --simulate */
};

/* What a machine without a PMU is told of the simulator. */
enum pmb_simulate_hint {
    PMB_HINT_OPTION,     /* add --simulate to the command line */
    PMB_HINT_SUITE_FILE, /* add it to the benchmark's line */
    PMB_HINT_NONE,       /* it cannot go with this measurement */
};

/* Each list holds an option's arguments as typed, and may be NULL. */
struct pmb_selection_request {
    GStrv events, sets, metrics, tables;
    const char *default_set; /* for when there are no events and no sets; may be NULL */
    enum pmb_simulating simulating;
    enum pmb_simulate_hint hint;
};

struct pmb_selection {
    pmb_events events;  /* each name once; `time` is never among them */
    GPtrArray *metrics; /* struct pmb_metric */
    pmb_messages notes;
    enum pmb_simulate_hint hint;
};
typedef struct pmb_selection PmbSelection;

/* pmb_selection_gather and pmb_selection_fit, on the machine's CPU. */
struct pmb_selection *pmb_selection_new(const struct pmb_selection_request *request,
                                        const struct pmb_machine *machine, GError **error);
/* Resolves the request with any CPU's names. It opens no event. */
struct pmb_selection *pmb_selection_gather(const struct pmb_selection_request *request,
                                           struct pmb_names *names, GError **error);
/* Marks what this machine cannot count, and bundles each metric's inputs. `backend` is NULL for
 * Linux. */
void pmb_selection_fit(struct pmb_selection *selection, const struct pmb_names *names,
                       const struct pmb_backend *backend);
void pmb_selection_free(struct pmb_selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSelection, pmb_selection_free)

/* Its first simulated event, or NULL. */
const struct pmb_event *pmb_selection_simulated(const struct pmb_selection *selection);

/* Adds the selection's notes to `result`, and an entry in its events for each metric. */
void pmb_selection_describe(const struct pmb_selection *selection, struct pmb_result *result);

/* Appends the derived rows of one cell: the rows from `first_row` on, which differ only in event
 * and mode, and have a sample per round. */
void pmb_selection_derive(const struct pmb_selection *selection, struct pmb_result *result,
                          size_t first_row);
