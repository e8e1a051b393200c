/* What marks the rows of `survey` in a result. */
#pragma once

#include "result/row.h"

#include <string.h>

/* The figures, whose benchmark is a part of the machine. */
#define PMB_VARIANT_SURVEY "Survey"
/* The sweeps in which the sizes were found. */
#define PMB_VARIANT_CURVE "Curve"
/* The events of a cache's measured size, and of a TLB's reach on small pages. */
#define PMB_CAPACITY "capacity"
#define PMB_REACH "reach"
/* That of the time that a mispredicted branch adds. */
#define PMB_PENALTY "penalty"

static inline bool pmb_key_is_survey_figure(const struct pmb_key *key)
{
    return key->variant && strcmp(key->variant, PMB_VARIANT_SURVEY) == 0;
}

static inline bool pmb_key_is_survey_curve(const struct pmb_key *key)
{
    return key->variant && strcmp(key->variant, PMB_VARIANT_CURVE) == 0;
}
