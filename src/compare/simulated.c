/* Judges simulated counts of whole programs, which repeat exactly only if the program does.
 * docs/simulation.md explains the rules. */
#include "compare/simulated.h"

#include "compare/row_kinds.h"
#include "stats/median.h"

#include <math.h>

#define INSTRUCTIONS "sim.instructions"
/* What one or two runs may be off by, if the program shows no sign of varying. */
#define UNSEEN_SPREAD 0.05
/* If it does show one, they may be off by any amount; the interval is at least this wide. */
#define SEEDED_SPREAD 0.25
/* Such counts pass only if they agree to this share of the threshold, which noise seldom feigns. */
#define COINCIDENCE 0.1
/* Further runs of a count that varies lie within this many times the range of a few. */
#define SPREAD_FACTOR 20
#define ENOUGH_FOR_WELCH 6
/* What other paths or another environment may cost beyond the rows' `startup`. */
#define STARTUP_EVENTS 200
#define STARTUP_SHARE 1e-3
#define INSTRUCTIONS_PER_MISS 16

static const struct pmb_reason few_runs = {
    "few-samples", "a program's count may vary by itself, which fewer than 3 runs do not show; "
                   "measure both sides with -r 3"};
static const struct pmb_reason varies = {"wide-interval",
                                         "the program's count varies by itself; fix its seed, "
                                         "measure more rounds, or raise --threshold"};
static const struct pmb_reason other_startup = {
    "startup", "the sides' paths, arguments or environments differ in length, which can move a "
               "count this far; make them equally long"};

gboolean pmb_row_is_simulated_program(const struct pmb_row *row)
{
    return pmb_source_is_simulated(row->source) && !row->key.variant;
}

gboolean pmb_simulated_loads_locale(const struct pmb_row *row)
{
    return json_object_get(row->functions, "setlocale") != NULL;
}

struct side {
    double *samples; /* sorted */
    size_t count;
    double median, range;
    gboolean may_vary;
};

static struct side gather(const GPtrArray *rows, double pad, GArray *samples)
{
    gboolean may_vary = FALSE;
    for (guint i = 0; i < rows->len; i++) {
        const struct pmb_row *row = rows->pdata[i];
        pmb_samples_append(samples, row, pad);
        may_vary |= row->may_vary || pmb_is_metric(row);
    }
    size_t count = samples->len;
    double *sorted = g_memdup2(samples->data, count * sizeof *sorted);
    double median = pmb_median(sorted, count);
    pmb_sort(sorted, count);
    return (struct side){sorted, count, median, sorted[count - 1] - sorted[0], may_vary};
}

static void set_interval(struct pmb_estimate *estimate, struct side old, struct side new,
                         double alpha)
{
    double ratio = pmb_relative(old.median, new.median);
    double slack = SPREAD_FACTOR * fmax(old.range, new.range);
    estimate->method = "drift";
    estimate->reason = varies;
    if (estimate->count < PMB_RUNS_FOR_EXACT) {
        estimate->reason = few_runs;
        estimate->unconfirmed = TRUE;
        double change = fabs(new.median - old.median);
        estimate->seeded = old.may_vary || new.may_vary;
        double unseen = estimate->seeded ? fmax(SEEDED_SPREAD * fabs(old.median), change)
                                         : UNSEEN_SPREAD * fabs(old.median);
        slack = change > 0 ? fmax(slack, unseen) : slack;
    } else if (slack == 0) {
        estimate->method = "exact";
        estimate->final = TRUE;
    } else if (estimate->count >= ENOUGH_FOR_WELCH) {
        estimate->method = "between-runs";
        estimate->ratio = pmb_ratio_interval(old.samples, old.count, new.samples, new.count, alpha);
        return;
    }
    estimate->ratio =
        (struct pmb_interval){ratio, fmin(pmb_relative(old.median, new.median - slack), ratio),
                              pmb_relative(old.median, new.median + slack)};
    if (new.median >= 0)
        estimate->ratio.low = fmax(estimate->ratio.low, 0);
}

gboolean pmb_simulated_estimate(struct pmb_estimate *estimate, const struct pmb_match *match,
                                enum pmb_design design, double alpha)
{
    struct side sides[2];
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        sides[side] = gather(match->rows[side], estimate->pad, estimate->samples[side]);
        estimate->values[side] = sides[side].median;
    }
    estimate->count = MIN(sides[PMB_OLD].count, sides[PMB_NEW].count);
    gboolean paired = design == PMB_DESIGN_PAIRED && estimate->count >= ENOUGH_FOR_WELCH &&
                      sides[PMB_OLD].range + sides[PMB_NEW].range > 0;
    if (!paired)
        set_interval(estimate, sides[PMB_OLD], sides[PMB_NEW], alpha);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        g_free(sides[side].samples);
        if (paired)
            g_array_set_size(estimate->samples[side], 0);
    }
    return !paired;
}

void pmb_simulated_allow_for_startup(struct pmb_estimate *estimate, const struct pmb_match *match)
{
    const struct pmb_row *old = pmb_match_row(match, PMB_OLD), *new = pmb_match_row(match, PMB_NEW);
    if (old->startup == new->startup || old->startup == PMB_NONE || new->startup == PMB_NONE)
        return;
    double events = STARTUP_EVENTS + fabs((double)new->startup - (double)old->startup);
    if (g_str_has_suffix(old->key.event, "_miss"))
        events /= INSTRUCTIONS_PER_MISS;
    double share = STARTUP_SHARE + events / old->divisor / estimate->values[PMB_OLD];
    estimate->drift = share;
    struct pmb_interval *ratio = &estimate->ratio;
    double least_change = fmax(ratio->low - 1, 1 - ratio->high);
    if (least_change <= 0 || least_change > share)
        return;
    estimate->method = "drift";
    estimate->reason = other_startup;
    ratio->low = fmin(ratio->low, 1);
    ratio->high = fmax(ratio->high, 1);
}

double pmb_simulated_threshold(const struct pmb_match *match, const struct pmb_estimate *estimate,
                               const struct pmb_rules *rules)
{
    const struct pmb_row *row = pmb_match_any_row(match);
    double old = estimate->values[PMB_OLD], lines = pmb_lines_per_unit(row);
    gboolean noisy =
        g_str_equal(estimate->method, "paired") || g_str_equal(estimate->method, "between-runs");
    if (!rules->fine_threshold || !g_str_equal(row->key.event, INSTRUCTIONS) ||
        row->key.mode != PMB_MODE_USER || noisy || !(old > 0))
        return rules->threshold;
    /* However long a line's work is, one more instruction in it shows. */
    double fine = lines > 0 ? fmin(rules->fine_threshold, lines / 2 / old) : rules->fine_threshold;
    return fmin(fmax(fine, match->negligible.work / old), rules->threshold);
}

gboolean pmb_simulated_in_doubt(const struct pmb_match *match,
                                const struct pmb_judgement *judgement, double change,
                                const struct pmb_rules *rules)
{
    const struct pmb_estimate *estimate = &judgement->estimate;
    double threshold = estimate->unconfirmed ? judgement->threshold : rules->threshold;
    if (!pmb_row_is_simulated_program(pmb_match_any_row(match)) ||
        !g_str_equal(estimate->method, "drift") || judgement->at_worst <= threshold)
        return FALSE;
    double explained = estimate->drift + PMB_ROUNDING;
    return estimate->seeded ? fabs(change) > COINCIDENCE * threshold + explained
                            : change > threshold + explained;
}

/* A program is told from its regions by its row of peak memory. */
static gboolean is_simulated_program(const struct pmb_result *result)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) simulated = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        if (row->key.variant)
            return FALSE;
        if (g_str_equal(row->key.event, "peak-memory"))
            g_hash_table_add(programs, (void *)row->key.benchmark);
        if (g_str_equal(row->key.event, INSTRUCTIONS) && !isnan(row->value))
            g_hash_table_add(simulated, (void *)row->key.benchmark);
    }
    return g_hash_table_size(simulated) &&
           g_hash_table_size(simulated) == g_hash_table_size(programs);
}

GStrv pmb_simulated_stored_gate(const GPtrArray *const sides[2])
{
    static char *gate[] = {INSTRUCTIONS ":u", NULL};
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        for (guint i = 0; i < sides[side]->len; i++)
            if (!is_simulated_program(sides[side]->pdata[i]))
                return NULL;
    return gate;
}
