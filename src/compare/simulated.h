/* The rules for simulated rows of whole programs, and for simulated instructions anywhere. */
#pragma once

#include "compare/judge.h"

/* A program's count is exact only if so many runs of each side agree. */
#define PMB_RUNS_FOR_EXACT 3

gboolean pmb_row_is_simulated_program(const struct pmb_row *row);

/* Whether such a row shows that its program took a locale from the C library. */
gboolean pmb_simulated_loads_locale(const struct pmb_row *row);

/* For such rows. False, with `estimate` untouched, if there are pairs enough for the paired test.
 */
gboolean pmb_simulated_estimate(struct pmb_estimate *estimate, const struct pmb_match *match,
                                enum pmb_design design, double alpha);
/* Stretches the interval to 1, if the sides' paths and environments can explain the change. */
void pmb_simulated_allow_for_startup(struct pmb_estimate *estimate, const struct pmb_match *match);

/* The threshold for a match with this estimate: the rules' finer one where that applies. */
double pmb_simulated_threshold(const struct pmb_match *match, const struct pmb_estimate *estimate,
                               const struct pmb_rules *rules);

/* Whether an inconclusive row is a program's, with too few runs to rule out a regression. `change`
 * is the share by which it got worse. */
gboolean pmb_simulated_in_doubt(const struct pmb_match *match,
                                const struct pmb_judgement *judgement, double change,
                                const struct pmb_rules *rules);

/* The default gate for stored runs that are all of simulated programs; otherwise NULL. */
GStrv pmb_simulated_stored_gate(const GPtrArray *const sides[2]);
