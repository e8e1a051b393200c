/* Where the CPU time of one phase of one point went, by sampling. */
#pragma once

#include "result/row.h"

#define PMB_LINUX "[kernel]" /* as a library */
#define PMB_FEW_SAMPLES 100  /* with fewer, a share may be off by over 10 points */

struct pmb_profile_function {
    const char *name;
    const char *library; /* a file's name, "[kernel]" or a module; NULL for the benchmark's own */
    enum pmb_mode mode;
    int64_t samples;
    double share;
    bool estimated;    /* kernel mode was not sampled; these are the periods that left no sample */
    bool ends_irq_off; /* it turns interrupts on, so it also gets the samples that were held up */
    bool clears_pages;
};

struct pmb_phase_profile {
    struct pmb_key key; /* the event that was sampled, and in which modes */
    const char *source;
    int64_t period;  /* ns */
    int64_t runs;    /* of the phase */
    int64_t samples; /* of all threads, with any that are estimated */
    double kernel_share;
    PMB_LIST(struct pmb_profile_function) functions; /* the top ones, most samples first */
    struct pmb_reason reason;                        /* why there are none */
};

extern const struct pmb_record pmb_profile_function_record, pmb_phase_profile_record;
