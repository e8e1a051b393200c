/* Computes a ratio's interval: exact, paired, between runs, or with an allowance for drift. */
#include "compare/estimate.h"

#include "compare/row_kinds.h"
#include "compare/simulated.h"
#include "result/calls.h"
#include "stats/median.h"
#include "stats/sequential.h"

#include <math.h>

/* What two runs of the same code may differ by, beyond what their own samples show. */
#define DRIFT 0.25
/* A count that nearly repeats drifts less: by this many times the width of its samples' range. */
#define DRIFT_PER_SPREAD 20
/* With this many runs of both sides together, their own spread replaces the allowance. */
#define ENOUGH_RUNS 6
/* With fewer samples a side, nothing is known of their spread. */
#define ENOUGH_COUNTS 2
#define ENOUGH_TIMES 3
#define ENOUGH_PAIRS_FOR_EXACT 3

static const struct pmb_reason few_samples = {
    "few-samples", "too few samples to show their spread; measure more rounds"};
static const struct pmb_reason wide_pairs = {"wide-interval", "the interval spans the threshold"};
static const struct pmb_reason wide_fixed_pairs = {
    "wide-interval", "the interval spans the threshold; measure more, or raise --threshold"};
static const struct pmb_reason wide_runs = {
    "wide-interval", "the runs vary by more than the threshold; add runs, or use pmubench ab"};
static const struct pmb_reason too_short = {
    "too-short", "the phase is too short for the clock; use a larger --size or --variant Warm"};
static const struct pmb_reason placement = {
    "drift", "the state of the guest's Linux can move a simulated count this far"};
static const struct pmb_reason drifting = {
    "drift", "separate runs can drift this far apart; use pmubench ab, or several runs a side"};

static gboolean match_is_timed(const struct pmb_match *match)
{
    const struct pmb_row *row = pmb_match_any_row(match);
    return pmb_is_timed(row->source, row->unit);
}

static double *doubles(const GArray *array)
{
    return (double *)(void *)array->data;
}

static GArray *doubles_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

/* A measured figure below zero is only noise in the overhead, and would make nonsense of a ratio.
 */
static double floored(const struct pmb_row *row, double value)
{
    gboolean formula = !g_strcmp0(row->source, "derived") ||
                       (!g_strcmp0(row->source, PMB_ESTIMATED) && pmb_is_metric(row));
    return value < 0 && !formula ? 0 : value;
}

static double sample_of(const struct pmb_row *row, size_t i)
{
    double sample = i < row->samples.count ? pmb_row_sample(row, i) : NAN;
    return isfinite(sample) ? floored(row, sample) : NAN;
}

void pmb_samples_append(GArray *samples, const struct pmb_row *row, double pad)
{
    guint before = samples->len;
    for (size_t i = 0; i < row->samples.count; i++) {
        double sample = sample_of(row, i) + pad;
        if (!isnan(sample))
            g_array_append_val(samples, sample);
    }
    double value = floored(row, row->value) + pad;
    if (samples->len == before)
        g_array_append_val(samples, value);
}

static double median_of(GArray *samples)
{
    g_autoptr(GArray) copy = g_array_copy(samples);
    return pmb_median(doubles(copy), copy->len);
}

static gboolean repeats_exactly(const GArray *samples, guint least)
{
    for (guint i = 1; i < samples->len; i++)
        if (doubles(samples)[i] != doubles(samples)[0])
            return FALSE;
    return samples->len >= least;
}

static void set_values(struct pmb_estimate *estimate)
{
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        estimate->values[side] = median_of(estimate->samples[side]);
    estimate->count = MIN(estimate->samples[PMB_OLD]->len, estimate->samples[PMB_NEW]->len);
    estimate->ratio = (struct pmb_interval){
        pmb_relative(estimate->values[PMB_OLD], estimate->values[PMB_NEW]), -INFINITY, INFINITY};
}

static void set_exact(struct pmb_estimate *estimate)
{
    estimate->method = "exact";
    estimate->ratio.low = estimate->ratio.high = estimate->ratio.estimate;
}

/* Takes the pairs of which neither half was lost. True if they repeat exactly, which settles it. */
static gboolean take_pairs(struct pmb_estimate *estimate, const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    for (size_t i = 0; i < old->samples.count; i++) {
        double before = sample_of(old, i) + estimate->pad;
        double after = sample_of(new, i) + estimate->pad;
        if (isnan(before) || isnan(after))
            continue;
        g_array_append_val(estimate->samples[PMB_OLD], before);
        g_array_append_val(estimate->samples[PMB_NEW], after);
    }
    set_values(estimate);
    gboolean exact = !match_is_timed(match) &&
                     repeats_exactly(estimate->samples[PMB_OLD], ENOUGH_PAIRS_FOR_EXACT) &&
                     repeats_exactly(estimate->samples[PMB_NEW], ENOUGH_PAIRS_FOR_EXACT);
    if (exact)
        set_exact(estimate);
    return exact;
}

/* Between calls that are measured alone, the branch predictor forgets more in one run than in the
 * next. A sort of 16 numbers then takes anything from 40 to 150 ns. */
#define ALONE_NS 100
static const struct pmb_reason alone = {
    "too-short", "calls that are measured alone vary by about 100 ns from run to run; use a larger "
                 "--size, or pmubench ab"};

static double duration(const struct pmb_row *time)
{
    return fmax(time->value * time->divisor, 0);
}

/* Widens the interval of a time, or of a rate derived from it, for an `error` of so many
 * nanoseconds in each side's samples. */
static void allow_for(struct pmb_estimate *estimate, const struct pmb_match *match, double error,
                      struct pmb_reason reason)
{
    const struct pmb_row *old = match->contexts[PMB_OLD].time, *new = match->contexts[PMB_NEW].time;
    const struct pmb_row *row = pmb_match_any_row(match);
    gboolean rate = pmb_is_rate(row);
    if (!old || !new ||
        !(rate || !strcmp(row->key.event, "time") || !strcmp(row->key.event, PMB_EST_CYCLES)))
        return;
    struct pmb_interval *ratio = &estimate->ratio;
    double before = duration(old), after = duration(new);
    if (before > 0 && isnormal(ratio->estimate))
        after = rate ? before / ratio->estimate : before * ratio->estimate;
    double least = fmax(after - error, 0) / (before + error);
    double most = (after + error) / fmax(before - error, 0);
    double low = rate ? 1 / most : least, high = rate ? 1 / least : most;
    if (low < ratio->low || high > ratio->high)
        estimate->reason = reason;
    ratio->low = fmin(ratio->low, low);
    ratio->high = fmax(ratio->high, high);
}

static const struct pmb_reason coarse = {
    "too-coarse", "single calls are told apart only to a clock's step and a histogram's bucket; "
                  "raise --threshold"};

/* Samples that tie may stand for times that differ. */
static void allow_for_steps(struct pmb_estimate *estimate, const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    double share = fmax(old->resolution, 0) + fmax(new->resolution, 0);
    double error = share + PMB_CLOCK_ERROR / fmax(estimate->values[PMB_OLD], 1);
    struct pmb_interval *ratio = &estimate->ratio;
    double low = ratio->estimate / (1 + error), high = ratio->estimate * (1 + error);
    if (low < ratio->low || high > ratio->high)
        estimate->reason = coarse;
    ratio->low = fmin(ratio->low, low);
    ratio->high = fmax(ratio->high, high);
}

static void from_pairs(struct pmb_estimate *estimate, const struct pmb_match *match, double alpha)
{
    if (take_pairs(estimate, match))
        return;
    g_autofree double *ratios = g_new(double, estimate->count);
    for (size_t i = 0; i < estimate->count; i++)
        ratios[i] = pmb_relative(doubles(estimate->samples[PMB_OLD])[i],
                                 doubles(estimate->samples[PMB_NEW])[i]);
    estimate->method = "paired";
    estimate->ratio = pmb_sequential_median(ratios, estimate->count, alpha);
    estimate->reason = wide_pairs;
    /* A clock's steps make short times tie, however many pairs there are. */
    allow_for(estimate, match, PMB_CLOCK_ERROR, too_short);
    size_t fewest = pmb_sequential_minimum(alpha);
    if (estimate->count < fewest) {
        estimate->advice = g_strdup_printf("an interval needs %zu pairs", fewest);
        estimate->reason = (struct pmb_reason){few_samples.code, estimate->advice};
    }
}

static void from_fixed_pairs(struct pmb_estimate *estimate, const struct pmb_match *match,
                             double alpha)
{
    if (take_pairs(estimate, match))
        return;
    estimate->method = "paired-t";
    estimate->ratio =
        pmb_paired_ratio_interval(doubles(estimate->samples[PMB_OLD]),
                                  doubles(estimate->samples[PMB_NEW]), estimate->count, alpha);
    estimate->reason = wide_fixed_pairs;
}

/* What one side's stored runs show. */
struct spread {
    double low, high; /* hold every run's interval for its median */
    size_t samples;
    gboolean exact;
};

/* Also appends each run's median to `medians`. */
static struct spread spread_of(const GPtrArray *rows, double pad, GArray *medians)
{
    struct spread spread = {.low = INFINITY, .high = -INFINITY};
    g_autoptr(GArray) all = doubles_new();
    for (guint i = 0; i < rows->len; i++) {
        guint first = all->len;
        pmb_samples_append(all, rows->pdata[i], pad);
        double *sorted = doubles(all) + first;
        struct pmb_summary run = pmb_summarize(sorted, all->len - first);
        g_array_append_val(medians, run.median);
        spread.low = fmin(spread.low, isnan(run.low) ? sorted[0] : run.low);
        spread.high = fmax(spread.high, isnan(run.high) ? sorted[run.count - 1] : run.high);
    }
    spread.samples = all->len;
    spread.exact = repeats_exactly(all, ENOUGH_COUNTS);
    return spread;
}

static double count_drift(struct spread spread, double pad)
{
    double width = spread.high - spread.low;
    return width > 0 ? fmin(DRIFT, DRIFT_PER_SPREAD * width / fabs(spread.high - pad)) : 0;
}

static double raised(double ratio, double drift)
{
    return ratio > 0 ? ratio * (1 + drift) : ratio / (1 + drift);
}

static void set_interval(struct pmb_estimate *estimate, struct spread old, struct spread new,
                         double drift)
{
    estimate->drift = drift;
    if (estimate->pad > 0) /* which does not drift */
        drift *= 1 - estimate->pad / fmax(old.high, new.high);
    /* Which end of the old range gives the extreme ratio depends on the signs. */
    double least = fmin(pmb_relative(old.high, new.low), pmb_relative(old.low, new.low));
    double most = fmax(pmb_relative(old.low, new.high), pmb_relative(old.high, new.high));
    estimate->ratio.low = -raised(-least, drift);
    estimate->ratio.high = raised(most, drift);
}

static void set_from_drift(struct pmb_estimate *estimate, struct spread old, struct spread new,
                           gboolean timed)
{
    estimate->method = "drift";
    estimate->reason = few_samples;
    if (MIN(old.samples, new.samples) < (timed ? ENOUGH_TIMES : ENOUGH_COUNTS))
        return;
    estimate->reason = drifting;
    double counts = fmax(count_drift(old, estimate->pad), count_drift(new, estimate->pad));
    set_interval(estimate, old, new, timed ? DRIFT : counts);
}

static struct spread with_slack(struct spread spread, double slack, double pad)
{
    spread.low = spread.low < 0 ? spread.low - slack : fmax(spread.low - slack, pad);
    spread.high += slack;
    return spread;
}

/* How far the state of the guest's Linux moves a simulated count: by a share, and by so many
 * events, up to so many per line. */
struct allowance {
    double share, events, per_line;
};

/* One more timer tick can empty a TLB or L1. In L2 or L3, each of its 256 or so lines can make a
 * whole set miss, if the buffer just fills that cache. Linux's own lines may crowd one set of L1,
 * and then miss at every page fault. */
static struct allowance allowance_of(const struct pmb_key *key)
{
    gboolean l1 = g_str_has_prefix(key->event, "sim.l1");
    if (key->mode != PMB_MODE_USER)
        return (struct allowance){0.15, INFINITY, l1 ? 0.25 : 0.05};
    if (g_str_has_suffix(key->event, "tlb_miss"))
        return (struct allowance){0.02, 64, 0.05};
    return l1 ? (struct allowance){0.02, 512, 0.05} : (struct allowance){0.15, 4096, 0.05};
}

/* A simulated run has one sample. What it retired in user mode is the same every time. */
static void set_from_simulation(struct pmb_estimate *estimate, const struct pmb_row *row,
                                struct spread old, struct spread new)
{
    static const char *const retired[] = {"sim.instructions", "sim.loads", "sim.stores",
                                          "sim.branches", NULL};
    if (row->key.mode == PMB_MODE_USER && g_strv_contains(retired, row->key.event) &&
        old.low == old.high && new.low == new.high) {
        set_exact(estimate);
        return;
    }
    estimate->method = "drift";
    estimate->reason = placement;
    struct allowance allowance = allowance_of(&row->key);
    double slack =
        fmin(allowance.per_line * pmb_lines_per_unit(row), allowance.events / row->divisor);
    set_interval(estimate, old, with_slack(new, slack, estimate->pad), allowance.share);
    estimate->drift = INFINITY; /* one sample has no spread: what is unclear is within allowance */
    if (old.low == new.high && old.high == new.low) /* the very same simulation */
        set_exact(estimate);
}

static void from_runs(struct pmb_estimate *estimate, const struct pmb_match *match, double alpha)
{
    struct spread old = spread_of(match->rows[PMB_OLD], estimate->pad, estimate->samples[PMB_OLD]);
    struct spread new = spread_of(match->rows[PMB_NEW], estimate->pad, estimate->samples[PMB_NEW]);
    estimate->drift = DRIFT;
    gboolean timed = match_is_timed(match);
    set_values(estimate);
    const struct pmb_row *row = pmb_match_any_row(match);
    if (pmb_row_is_simulated_once(row)) {
        set_from_simulation(estimate, row, old, new);
    } else if (!timed && old.exact && new.exact) {
        set_exact(estimate);
    } else if (match->rows[PMB_OLD]->len + match->rows[PMB_NEW]->len >= ENOUGH_RUNS) {
        const GArray *before = estimate->samples[PMB_OLD], *after = estimate->samples[PMB_NEW];
        estimate->method = "between-runs";
        estimate->ratio =
            pmb_ratio_interval(doubles(before), before->len, doubles(after), after->len, alpha);
        estimate->reason = wide_runs;
    } else {
        set_from_drift(estimate, old, new, timed);
    }
    const struct pmb_row *before = match->contexts[PMB_OLD].time,
                         *after = match->contexts[PMB_NEW].time;
    if (before && after && (before->one_by_one || after->one_by_one))
        allow_for(estimate, match, ALONE_NS * (double)before->repeats, alone);
}

struct pmb_estimate pmb_estimate(const struct pmb_match *match, enum pmb_design design,
                                 double alpha, double pad)
{
    static void (*const methods[])(struct pmb_estimate *, const struct pmb_match *, double) = {
        [PMB_DESIGN_PAIRED] = from_pairs,
        [PMB_DESIGN_FIXED_PAIRS] = from_fixed_pairs,
        [PMB_DESIGN_UNPAIRED] = from_runs,
    };
    struct pmb_estimate estimate = {.pad = pad, .samples = {doubles_new(), doubles_new()}};
    const struct pmb_row *row = pmb_match_any_row(match);
    if (pmb_row_is_simulated_program(row)) {
        if (!pmb_simulated_estimate(&estimate, match, design, alpha))
            from_pairs(&estimate, match, alpha);
        pmb_simulated_allow_for_startup(&estimate, match);
    } else {
        estimate.final = pmb_row_is_simulated_once(row);
        methods[estimate.final ? PMB_DESIGN_UNPAIRED : design](&estimate, match, alpha);
    }
    if (pmb_key_is_call_figure(&row->key))
        allow_for_steps(&estimate, match);
    /* Two medians can come from different moments, and then contradict the ratio. */
    double scaled = estimate.values[PMB_OLD] * estimate.ratio.estimate;
    if (estimate.values[PMB_OLD] > 0 && isfinite(scaled) &&
        estimate.ratio.estimate != pmb_relative(estimate.values[PMB_OLD], estimate.values[PMB_NEW]))
        estimate.values[PMB_NEW] = scaled;
    return estimate;
}

void pmb_estimate_clear(struct pmb_estimate *estimate)
{
    g_free(estimate->advice);
    g_array_unref(estimate->samples[PMB_OLD]);
    g_array_unref(estimate->samples[PMB_NEW]);
}
