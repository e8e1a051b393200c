/* Student's and Welch's intervals. */
#include "stats/interval.h"

#include "stats/student.h"

#include <math.h>
#include <stdbool.h>

struct moments {
    double count, total, mean;
    double squares; /* of the deviations from the mean, summed */
};

double pmb_alpha_per_row(size_t rows)
{
    return PMB_ALPHA / (double)(rows ? rows : 1);
}

double pmb_relative(double old, double new)
{
    if (old == new)
        return 1;
    return old > 0 ? new / old : 1 + (new - old) / fabs(old);
}

/* Welford's update, which leaves exactly no spread among equal values. */
static void add_value(struct moments *sum, double value)
{
    if (isnan(value))
        return;
    double step = sum->count > 0 ? value - sum->mean : 0;
    sum->count++;
    sum->total += value;
    sum->mean = sum->count > 1 ? sum->mean + step / sum->count : value;
    sum->squares += step * (value - sum->mean);
}

static struct moments moments_of(const double *values, size_t count, bool logarithms)
{
    struct moments sum = {.mean = NAN};
    for (size_t i = 0; i < count; i++)
        add_value(&sum, logarithms ? log(values[i]) : values[i]);
    return sum;
}

static struct pmb_interval around(double estimate, double variance, double freedom, double alpha)
{
    if (isnan(estimate) || freedom < 1 || !isfinite(variance))
        return (struct pmb_interval){estimate, -INFINITY, INFINITY};
    double margin = variance > 0 ? pmb_student_critical(alpha, freedom) * sqrt(variance) : 0;
    return (struct pmb_interval){estimate, estimate - margin, estimate + margin};
}

static double variance_of_mean(struct moments side)
{
    return side.squares / (side.count - 1) / side.count;
}

struct pmb_interval pmb_mean_interval(const double *values, size_t count, double alpha)
{
    struct moments all = moments_of(values, count, false);
    /* The running mean of counts that cancel is not quite 0, but their total is. */
    return around(all.total / all.count, variance_of_mean(all), all.count - 1, alpha);
}

/* The new mean less the old, by Welch's t. A side of under 3 values shows too little of its own
 * spread, so the two sides' is then pooled. */
static struct pmb_interval difference(struct moments old, struct moments new, double alpha)
{
    double freedom = old.count + new.count - 2;
    if (old.count < 3 || new.count < 3) {
        double pooled = (old.squares + new.squares) / freedom;
        return around(new.mean - old.mean, pooled / old.count + pooled / new.count, freedom, alpha);
    }
    double variance = variance_of_mean(old) + variance_of_mean(new);
    if (variance > 0) {
        double share = variance_of_mean(old) / variance;
        freedom = 1 / (pow(share, 2) / (old.count - 1) + pow(1 - share, 2) / (new.count - 1));
    }
    return around(new.mean - old.mean, variance, freedom, alpha);
}

static bool positive(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] <= 0)
            return false;
    return true;
}

/* From a change of the logarithms, or else of the values, whose old mean is `base`. */
static struct pmb_interval as_ratio(struct pmb_interval change, double base, bool logarithms)
{
    if (isnan(change.estimate))
        return change;
    if (logarithms)
        return (struct pmb_interval){exp(change.estimate), exp(change.low), exp(change.high)};
    return (struct pmb_interval){pmb_relative(base, base + change.estimate),
                                 pmb_relative(base, base + change.low),
                                 pmb_relative(base, base + change.high)};
}

struct pmb_interval pmb_ratio_interval(const double *old, size_t old_count, const double *new,
                                       size_t new_count, double alpha)
{
    bool logarithms = positive(old, old_count) && positive(new, new_count);
    struct moments base = moments_of(old, old_count, logarithms);
    return as_ratio(difference(base, moments_of(new, new_count, logarithms), alpha), base.mean,
                    logarithms);
}

struct pmb_interval pmb_paired_ratio_interval(const double *old, const double *new, size_t count,
                                              double alpha)
{
    bool logarithms = positive(old, count) && positive(new, count);
    struct moments changes = {.mean = NAN};
    for (size_t i = 0; i < count; i++)
        add_value(&changes, logarithms ? log(new[i] / old[i]) : new[i] - old[i]);
    return as_ratio(around(changes.mean, variance_of_mean(changes), changes.count - 1, alpha),
                    moments_of(old, count, false).mean, logarithms);
}
