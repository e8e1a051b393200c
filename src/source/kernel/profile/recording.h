/* Runs one point again and again in a worker, and samples where its threads are in each phase. */
#pragma once

#include "source/kernel/sample_store.h"

#include <limits.h>

#define PMB_RECORDED_OBJECTS 512

struct pmb_recorded_sample {
    uint64_t address;
    gboolean in_kernel;
};

struct pmb_recorded_phase {
    struct pmb_recorded_sample *samples;
    size_t count, room;
    int64_t runs;
    double cpu_ns; /* of all threads */
    gboolean lost; /* Linux dropped samples */
};

/* A file that the worker had loaded, and the addresses that its segments span. */
struct pmb_recorded_object {
    uint64_t begin, end, bias;
    char path[PATH_MAX]; /* empty for this program */
};

/* It is shared with the worker. */
struct pmb_recording {
    const struct pmb_sample_store *store;
    size_t index;    /* of the point */
    uint64_t period; /* ns */
    gboolean sees_kernel;
    struct pmb_recorded_phase phases[PMB_PHASES];
    uint64_t entry; /* of the kernel */
    size_t object_count;
    struct pmb_recorded_object objects[PMB_RECORDED_OBJECTS];
    size_t size;
    struct pmb_recorded_sample samples[];
};
typedef struct pmb_recording PmbRecording;

/* For a point that has had `rounds` rounds, whose times set the period. */
struct pmb_recording *pmb_recording_new(const struct pmb_sample_store *store, size_t index,
                                        size_t rounds, gboolean sees_kernel);
void pmb_recording_free(struct pmb_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbRecording, pmb_recording_free)

gboolean pmb_recording_take(struct pmb_recording *recording, GError **error);

/* Warm's `init` only prepares the buffer, and is not sampled. */
gboolean pmb_recording_has_phase(const struct pmb_recording *recording, enum pmb_phase phase);
