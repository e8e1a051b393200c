/* One match's verdict, from its estimate, the rules, and what is negligible for it. */
#pragma once

#include "compare/estimate.h"

struct pmb_judgement {
    struct pmb_estimate estimate; /* as it is shown, with the reason if it is inconclusive */
    enum pmb_verdict verdict;
    double negligible;  /* the change that counts as none, if above the threshold's share; or NaN */
    double threshold;   /* that it was held to */
    double at_worst;    /* by how much the interval allows it to be worse, as a share */
    double margin;      /* how far the interval reaches, as a share of the new figure */
    gboolean undecided; /* inconclusive in a way that no gate may pass */
};
typedef struct pmb_judgement PmbJudgement;

/* `match` is comparable. */
struct pmb_judgement pmb_judge(const struct pmb_match *match, enum pmb_design design, double alpha,
                               const struct pmb_rules *rules);
void pmb_judgement_clear(struct pmb_judgement *judgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbJudgement, pmb_judgement_clear)
