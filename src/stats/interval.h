/* Intervals from a fixed number of independent values, such as one per run or per layout.
 * `alpha` is the chance that an interval misses. NaN stands for a lost value and is left out. */
#pragma once

#include <stddef.h>

/* The chance that any interval of a family misses. */
#define PMB_ALPHA 0.05

/* An end that the values do not bound is infinite. Without values the estimate is NaN. */
struct pmb_interval {
    double estimate, low, high;
};

/* Each interval's share of PMB_ALPHA in a family of `rows` (Bonferroni), however they are related.
 */
double pmb_alpha_per_row(size_t rows);

/* New over old, extended so that it is above 1 exactly when `new` is the greater: 1 plus the change
 * over the size of `old`. From 0 it is 1 to 0, and infinite to anything else. */
double pmb_relative(double old, double new);

/* The mean, by Student's t. Give it the differences of pairs for a paired test. */
struct pmb_interval pmb_mean_interval(const double *values, size_t count, double alpha);

/* New over old: the ratio of geometric means, by Welch's t on logarithms. Where a value is not
 * above 0, it is the difference's interval relative to the old mean. */
struct pmb_interval pmb_ratio_interval(const double *old, size_t old_count, const double *new,
                                       size_t new_count, double alpha);

/* The same ratio from pairs, by Student's t on each pair's change. No value may be NaN. */
struct pmb_interval pmb_paired_ratio_interval(const double *old, const double *new, size_t count,
                                              double alpha);
