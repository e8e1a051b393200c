/* What decides a comparison: the threshold and the gate. */
#pragma once

#include "stats/interval.h"
#include "util/failure.h"

/* Rounding must not push a change of exactly the threshold beyond it. */
#define PMB_ROUNDING 1e-12

struct pmb_rules {
    double threshold; /* a fraction: 0.01 is 1% */
    GStrv gate;       /* event names or patterns, perhaps with :u or :k; NULL for the default */
    gboolean strict;
    double fine_threshold; /* for simulated instructions that repeat; 0 if a threshold was given */
    gboolean narrow;       /* sampling ends at narrow intervals, and not at a verdict */
    double alpha;          /* the chance that any gated row's interval misses; 0 for PMB_ALPHA */
    gboolean in_suite;     /* remedies such as --duet go in the suite file */
};

/* Whether the row counts towards the exit status. By default every row does that has a better
 * direction, but for the harness's own `init`, estimates from sampling, and metrics and the details
 * of a region's time, whose inputs decide instead. */
gboolean pmb_rules_gate(const struct pmb_rules *rules, const struct pmb_row *row);

/* Whether a gate was given that chooses some mode of the event. */
gboolean pmb_rules_name(const struct pmb_rules *rules, const char *event);

/* Whether a gate was given that names the row with its mode, as instructions:k does. */
gboolean pmb_rules_single_out(const struct pmb_rules *rules, const struct pmb_key *key);

/* Whether one entry of a gate chooses the row. */
gboolean pmb_gate_matches(const char *entry, const struct pmb_key *key);

/* Refuses a gate with an entry that chooses none of `events`, a list of names that ends with NULL.
 * A command that measures calls this first, so that a typo fails early. */
gboolean pmb_rules_check_gate(const struct pmb_rules *rules, const char *const *events,
                              GError **error);

/* The verdict on an interval of new over old. Where neither direction is better, any move is a
 * regression. */
enum pmb_verdict pmb_rules_verdict(const struct pmb_rules *rules, struct pmb_interval ratio,
                                   enum pmb_better better);
