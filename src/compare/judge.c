/* Gives a match its verdict. docs/compare.md explains the rules. */
#include "compare/judge.h"

#include "compare/simulated.h"
#include "compare/stalls.h"
#include "stats/median.h"

#include <math.h>

/* An unclear row that is worse by more than this may well have regressed. */
#define SUSPECT 0.10
/* What is negligible holds in full from this threshold up, and shrinks with a lower one. */
#define USUAL_THRESHOLD 0.01
/* A count is steady if this share of its samples are equal. */
#define STEADY 0.75

/* The figure that nearly all of a side's samples have, or NaN. */
static double steady_figure(const GPtrArray *rows)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < rows->len; i++)
        pmb_samples_append(samples, rows->pdata[i], 0);
    double median = pmb_median((double *)(void *)samples->data, samples->len), equal = 0;
    for (guint i = 0; i < samples->len; i++)
        equal += g_array_index(samples, double, i) == median;
    return equal >= STEADY * samples->len ? median : NAN;
}

/* Strays come and go, so a steady step is none of theirs. Warm's number of calls follows the
 * kernel's speed, and makes a step of any fixed cost of a sample. */
static double strays_of(const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    double strays = match->negligible.strays;
    if (old->repeats != new->repeats)
        return strays * fmax(old->divisor / new->divisor, 1);
    return strays > 0 && islessgreater(steady_figure(match->rows[PMB_OLD]),
                                       steady_figure(match->rows[PMB_NEW]))
               ? 0
               : strays;
}

/* The least figure that a change is measured against. */
static double base_of(const struct pmb_match *match, const struct pmb_rules *rules)
{
    double least = fmax(match->negligible.work, strays_of(match));
    gboolean alone = pmb_rules_single_out(rules, &pmb_match_any_row(match)->key);
    return fmax(least / fmax(rules->threshold, USUAL_THRESHOLD),
                alone ? 0 : match->negligible.whole);
}

/* By how much a range of ratios reaches to the worse side. */
static double worse_by(double low, double high, enum pmb_better better)
{
    if (better == PMB_BETTER_NONE)
        return fmax(high - 1, 1 - low);
    return better == PMB_BETTER_LOWER ? high - 1 : 1 - low;
}

struct pmb_judgement pmb_judge(const struct pmb_match *match, enum pmb_design design, double alpha,
                               const struct pmb_rules *rules)
{
    enum pmb_better better = pmb_match_any_row(match)->better;
    struct pmb_judgement judgement = {pmb_estimate(match, design, alpha, 0), .negligible = NAN};
    struct pmb_estimate *estimate = &judgement.estimate;
    struct pmb_interval ratio = estimate->ratio;
    double base = base_of(match, rules);
    double pad = base > 0 ? fmax(base - estimate->values[PMB_OLD], 0) : 0;
    if (pad > 0) {
        g_auto(PmbEstimate) padded = pmb_estimate(match, design, alpha, pad);
        ratio = padded.ratio;
        judgement.negligible = base * rules->threshold;
    }
    judgement.verdict = pmb_rules_verdict(rules, ratio, better);
    judgement.threshold = pmb_simulated_threshold(match, estimate, rules);
    enum pmb_verdict fine =
        pmb_rules_verdict(&(struct pmb_rules){.threshold = judgement.threshold}, ratio, better);
    if (fine == PMB_REGRESSED || fine == PMB_IMPROVED)
        judgement.verdict = fine;
    judgement.at_worst = worse_by(ratio.low, ratio.high, better);
    double reach = fmax(ratio.high - ratio.estimate, ratio.estimate - ratio.low);
    judgement.margin = ratio.low == ratio.high ? 0 : reach / fabs(ratio.estimate);
    if (judgement.verdict == PMB_REGRESSED)
        return judgement;

    double tolerated = fmax(fmax(SUSPECT, rules->threshold), estimate->drift) + PMB_ROUNDING;
    double change = worse_by(ratio.estimate, ratio.estimate, better);
    judgement.undecided = judgement.verdict == PMB_INCONCLUSIVE &&
                          (!(judgement.at_worst < INFINITY && change <= tolerated) ||
                           pmb_simulated_in_doubt(match, &judgement, change, rules));
    if (!judgement.undecided && pmb_new_side_stalls(match, design, pad, tolerated)) {
        judgement.verdict = PMB_INCONCLUSIVE;
        judgement.undecided = TRUE;
        estimate->reason = (struct pmb_reason){
            "stalls", "most samples show no regression, but a few make the new side's total far "
                      "worse; find what stalls it, or measure for longer on an idle machine"};
    }
    return judgement;
}

void pmb_judgement_clear(struct pmb_judgement *judgement)
{
    pmb_estimate_clear(&judgement->estimate);
}
