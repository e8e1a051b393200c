/* Turns perf_event records into a profile: replays mappings, forks and execs in order of time, so
 * that each sample's address is looked up in what its process had mapped just then. */
#pragma once

#include "source/profile/sampler.h"

#define PMB_REPLAY_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

typedef struct pmb_replay PmbReplay;

struct pmb_replay *pmb_replay_new(void);
void pmb_replay_free(struct pmb_replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbReplay, pmb_replay_free)

/* For pmb_ring_drain: `data` is the replay. The event has PMB_REPLAY_SAMPLE_TYPE and
 * sample_id_all. */
void pmb_replay_add(const struct perf_event_header *record, void *data);
/* Says that every CPU's ring has been drained once more. */
void pmb_replay_advance(struct pmb_replay *replay);
/* Replays the rest, and hands over the profile. */
struct pmb_profile *pmb_replay_finish(struct pmb_replay *replay);
