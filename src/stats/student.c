/* Student's t distribution, through the regularized incomplete beta function. */
#include "stats/student.h"

#include <math.h>

/* I_x(a, b) by its continued fraction (DLMF 8.17.22), which converges quickly for x below
 * (a + 1) / (a + b + 2). It is summed from its tail, at a depth that doubles until two agree. */
static double beta_by_fraction(double x, double a, double b)
{
    double value = 0, previous;
    int depth = 4;
    do {
        previous = value;
        value = 1;
        depth *= 2;
        for (int m = depth; m >= 0; m--) {
            value = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / value;
            if (m)
                value = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / value;
        }
    } while (fabs(value - previous) > 1e-13 * fabs(value) && depth < 4096);
    double log_front = a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b);
    return exp(log_front) / (a * value);
}

/* P(|T| > t), for t >= 0. */
static double two_tails(double t, double freedom)
{
    double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t);
    if (x < (a + 1) / (a + b + 2))
        return beta_by_fraction(x, a, b);
    return 1 - beta_by_fraction(t * t / (freedom + t * t), b, a);
}

double pmb_student_critical(double alpha, double freedom)
{
    double low = 1e-6, high = 1e15;
    while (high > low * (1 + 1e-10)) {
        double middle = sqrt(low * high);
        if (two_tails(middle, freedom) > alpha)
            low = middle;
        else
            high = middle;
    }
    return high;
}
