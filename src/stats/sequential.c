/* The sign test as a confidence sequence.
 *
 * A sample falls below the true median as a fair coin falls heads. Against a coin of unknown,
 * uniformly drawn bias, k heads in n tosses have the likelihood ratio 1 / ((n + 1) C(n, k) 2^-n).
 * For a fair coin that is a martingale of mean 1, so by Ville's inequality the chance that it ever
 * reaches 1 / alpha is at most alpha. The interval holds the values for which it has not. */
#include "stats/sequential.h"

#include "stats/median.h"

#include <math.h>

/* The k for which the k-th smallest and k-th largest of `count` samples bound the median; 0 while
 * not even the extremes do. */
static size_t bounding_rank(size_t count, double alpha)
{
    double n = (double)count, log_term = log(n + 1) - n * M_LN2, limit = log(alpha);
    size_t k = 0;
    while (log_term <= limit && 2 * k < count) {
        log_term += log((double)(count - k) / (double)(k + 1));
        k++;
    }
    return k;
}

size_t pmb_sequential_minimum(double alpha)
{
    size_t count = 1;
    while (!bounding_rank(count, alpha))
        count++;
    return count;
}

struct pmb_interval pmb_sequential_median(double *samples, size_t count, double alpha)
{
    size_t n = pmb_sort(samples, count), k = bounding_rank(n, alpha);
    return (struct pmb_interval){.estimate = n ? (samples[(n - 1) / 2] + samples[n / 2]) / 2 : NAN,
                                 .low = k ? samples[k - 1] : -INFINITY,
                                 .high = k ? samples[n - k] : INFINITY};
}
