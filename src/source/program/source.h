/* Compares commands: runs them in random order until there is a verdict. */
#pragma once

#include "compare/compare.h"
#include "source/program/program.h"
#include "stats/random.h"

struct pmb_contest {
    const GPtrArray *programs; /* of struct pmb_program: the old side, then the candidates */
    const struct pmb_rules *rules;
    struct pmb_random random;
    int64_t warmups;
    int64_t pairs; /* exactly this many; 0 for as many as a verdict takes */
    void (*progress)(double done);
};

/* The whole of it. A command that fails is an error, with no verdict from the pairs before it; an
 * interrupt gives a partial comparison. */
struct pmb_comparison *pmb_contest_run(struct pmb_contest *contest, GError **error);

/* Its steps, for a caller that has more to do between them. */
gboolean pmb_contest_warm_up(const struct pmb_contest *contest, GError **error);
gboolean pmb_contest_pair(struct pmb_contest *contest, GError **error);
/* A struct pmb_result for each program. */
GPtrArray *pmb_contest_results(const struct pmb_contest *contest);
struct pmb_comparison *pmb_contest_judge(const struct pmb_contest *contest,
                                         const GPtrArray *results, enum pmb_design design,
                                         gboolean interrupted);
