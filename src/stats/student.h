/* Student's t distribution. The degrees of freedom need not be whole. */
#pragma once

/* The t for which P(|T| > t) is `alpha`. */
double pmb_student_critical(double alpha, double freedom);
