/* Turns perf_event records into a profile: replays mappings, forks and execs in order of time, so
 * that each sample's address is looked up in what its process had mapped just then. */
#pragma once

#include "source/profile/sampler.h"

#define PMB_TIMELINE_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

typedef struct pmb_timeline PmbTimeline;

struct pmb_timeline *pmb_timeline_new(void);
void pmb_timeline_free(struct pmb_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbTimeline, pmb_timeline_free)

/* For pmb_ring_drain: `data` is the timeline. The event has PMB_TIMELINE_SAMPLE_TYPE and
 * sample_id_all. */
void pmb_timeline_add(const struct perf_event_header *record, void *data);
/* Says that every CPU's ring has been drained once more. */
void pmb_timeline_advance(struct pmb_timeline *timeline);
/* Replays the rest, and hands over the profile. */
struct pmb_profile *pmb_timeline_finish(struct pmb_timeline *timeline);
