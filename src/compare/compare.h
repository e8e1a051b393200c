/* Gives verdicts on matched rows. docs/compare.md explains the method. */
#pragma once

#include "compare/match.h"
#include "compare/rules.h"

/* What a row's samples are. */
enum pmb_design {
    PMB_DESIGN_PAIRED,      /* sample i of both sides was taken together, in random order */
    PMB_DESIGN_FIXED_PAIRS, /* likewise, but their number was fixed beforehand */
    PMB_DESIGN_UNPAIRED,    /* each side had runs of its own, whose samples share the run's drift */
};

/* The stopping rule may be tested after every pair, but that takes time. This spaces the tests by
 * about 6% of the pairs so far. */
gboolean pmb_look_due(size_t pairs);

/* How far paired sampling has got. */
struct pmb_standing {
    /* Every gated row has a verdict, or one has regressed and every gated time has a verdict; and
     * there are enough pairs for every row to have an interval. */
    gboolean settled;
    gboolean undecided;             /* to stop now would give neither a pass nor a failure */
    gboolean settled_by_simulation; /* likewise, but only simulated rows are gated: any pairs do */
    gboolean simulation_open,
        simulation_fails; /* a gated simulated row is unclear; has regressed */
    size_t fewest_pairs;  /* from which a gated time can have a verdict */
};
struct pmb_standing pmb_compare_standing(const GArray *matches, const struct pmb_rules *rules);

/* Gives each comparable match a verdict, lists the others as unmatched, and says which counters
 * moved with the time. The comparison borrows nothing, and still needs pmb_gate_decide. */
struct pmb_comparison *pmb_compare(const GArray *matches, enum pmb_design design,
                                   const struct pmb_rules *rules);

/* Takes over a measured side's machine and findings, and those of its events, notes and failures
 * that the comparison lacks. A partial result makes it partial. */
void pmb_compare_describe(struct pmb_comparison *comparison, const struct pmb_result *result,
                          enum pmb_side side);
/* Records how the side was typed. */
void pmb_compare_label(struct pmb_comparison *comparison, enum pmb_side side, const char *label);
/* Takes over only the events, and the simulator that counted any. */
void pmb_compare_add_events(struct pmb_comparison *comparison, const struct pmb_result *result);
