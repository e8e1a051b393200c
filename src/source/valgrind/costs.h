/* Reads the files that Cachegrind and Callgrind write. */
#pragma once

#include "select/simulated.h"
#include "util/failure.h"

/* Sums over any number of files. Each array of counts is indexed by enum pmb_sim_event. */
struct pmb_costs {
    double totals[PMB_SIM_EVENTS];
    GHashTable *functions; /* from a name to its counts; code without a symbol is "???" */
};
typedef struct pmb_costs PmbCosts;

struct pmb_costs *pmb_costs_new(void);
void pmb_costs_free(struct pmb_costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbCosts, pmb_costs_free)

/* Adds one file, or refuses it as malformed or cut short, after which `costs` is of no use. Sets
 * `trigger` to the function at whose entry Callgrind wrote it, or to NULL for a process's end. */
gboolean pmb_costs_add(struct pmb_costs *costs, const char *text, char **trigger, GError **error);

/* Whether a column of these files stands for the event. */
gboolean pmb_costs_cover(enum pmb_sim_event event);
