/* An interval for a median that may be looked at after every sample: the chance that it misses at
 * any look, however many there are, is at most `alpha`. It assumes no distribution. */
#pragma once

#include "stats/interval.h"

/* The fewest samples that give an interval. */
size_t pmb_sequential_minimum(double alpha);

/* For paired ratios, give it each pair's pmb_relative. Leaves out NaN; reorders `samples`. */
struct pmb_interval pmb_sequential_median(double *samples, size_t count, double alpha);
