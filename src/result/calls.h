/* The rows that say how long a region's single calls took, and its rate. */
#pragma once

#include "result/row.h"

#include <string.h>

#define PMB_SLOWEST "time.max"
#define PMB_BANDWIDTH "bandwidth"

/* A figure is the time that all but one call in `one_in` kept to; 0 stands for all calls. */
static const struct pmb_call_figure {
    const char *event;
    unsigned one_in;
} pmb_call_figures[] = {
    {"time.p50", 2}, {"time.p90", 10}, {"time.p99", 100}, {"time.p99.9", 1000}, {PMB_SLOWEST, 0}};

#define PMB_CALL_FIGURES (sizeof pmb_call_figures / sizeof *pmb_call_figures)

static inline bool pmb_key_is_call_figure(const struct pmb_key *key)
{
    for (size_t i = 0; !key->variant && i < PMB_CALL_FIGURES; i++)
        if (strcmp(key->event, pmb_call_figures[i].event) == 0)
            return true;
    return false;
}

/* Whether it only tells more about a region's `time`, which stands for it unless it is asked for.
 */
static inline bool pmb_key_is_time_detail(const struct pmb_key *key)
{
    return pmb_key_is_call_figure(key) || (!key->variant && strcmp(key->event, PMB_BANDWIDTH) == 0);
}
