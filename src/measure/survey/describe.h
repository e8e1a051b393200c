/* Turns the runs of a survey into its one result. */
#pragma once

#include "measure/survey/levels.h"
#include "util/failure.h"

/* With fewer, a busy neighbour on the core can pass for a smaller cache. */
#define PMB_SURVEY_FEWEST_ROUNDS 3

enum pmb_survey_run {
    PMB_SURVEY_LINES,     /* chase, over sizes, on huge pages */
    PMB_SURVEY_PAGES,     /* tlb, over sizes, on small pages */
    PMB_SURVEY_HUGE,      /* tlb, on huge pages, past the reach of a first TLB with small ones */
    PMB_SURVEY_FAULT,     /* store_line, once to each new page */
    PMB_SURVEY_BRANCH,    /* branch, taken never, half of the time, and always */
    PMB_SURVEY_BANDWIDTH, /* load, at each level's typical size; NULL if none has one */
    PMB_SURVEY_RUNS,
};

/* From the first three runs. */
struct pmb_curves pmb_survey_curves(struct pmb_result *const *runs);
struct pmb_result *pmb_survey_describe(struct pmb_result *const *runs);
