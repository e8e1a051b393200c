/* Where a worker writes its samples: memory that outlives it. */
#pragma once

#include "select/simulated.h"
#include "source/kernel/overhead.h"
#include "source/kernel/plan.h"

/* From this share on, a buffer counts as being on huge pages. */
#define PMB_HUGE_ENOUGH 0.9

/* What a point's rounds showed, besides their samples. */
struct pmb_point_stats {
    int64_t repeats;        /* of `main`; 0 until known */
    double huge_share;      /* the least seen */
    double zero_page_share; /* before `main` */
    double zero_page_share_after;
    double touched_share; /* of the buffer, by one call of a user's kernel */
    gboolean unexplained; /* a compiler may be the cause, if that is 0 */
    gboolean untouched;   /* it neither reads nor writes its buffer, perhaps on purpose */
    gboolean skips_bytes; /* a --call leaves much of its buffers alone, so n is not its work */
    int64_t samples, disturbed;
    int64_t short_counts; /* samples lost as the counters did not run throughout */
    int64_t no_overlap;   /* samples lost as the threads did not overlap */
    uint64_t contents[2]; /* in `ab`, a hash of the buffer after `main`, in the first two rounds */
    int failure;          /* 1 + the index of its failure among the result's, or 0 */
    size_t first;         /* of its series */
};

/* One count of the simulator's, or the reason why there is none. */
struct pmb_simulated {
    double count, overhead;
    int64_t repeats;
    struct pmb_reason reason; /* borrowed */
};

struct pmb_progress {
    volatile size_t step; /* round * points + point: the one under way */
    size_t end;           /* the step before which the worker stops */
    gboolean mapping;     /* a failure now is the buffer's and not the kernel's */
};

struct pmb_sample_store {
    const struct pmb_plan *plan;
    const struct pmb_measurands *measurands;
    size_t rounds;
    struct pmb_progress *progress;
    struct pmb_point_stats *stats;       /* for each point */
    double (*costs)[PMB_OVERHEAD_KINDS]; /* for each round, for each measurand */
    double *series;
    size_t size;
    struct pmb_simulated *simulated; /* NULL if no event is simulated */
    /* NULL, unless each sample is the middle one of several runs; then, the rows' `totals`. */
    struct pmb_sample_store *totals;
};
typedef struct pmb_sample_store PmbSampleStore;

/* Refuses a run whose result would not fit in memory. */
struct pmb_sample_store *pmb_sample_store_new(const struct pmb_plan *plan,
                                              const struct pmb_measurands *measurands,
                                              size_t rounds, GError **error);
void pmb_sample_store_free(struct pmb_sample_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSampleStore, pmb_sample_store_free)

/* A sample for each round, NaN until written. `thread` is PMB_NONE for the total, which is also the
 * only series of a phase with one thread. */
double *pmb_sample_store_series(const struct pmb_sample_store *store, size_t point,
                                enum pmb_phase phase, int64_t thread, size_t id);

struct pmb_simulated *pmb_sample_store_simulated(const struct pmb_sample_store *store, size_t point,
                                                 enum pmb_phase phase, enum pmb_mode mode,
                                                 enum pmb_sim_event event);

/* Writes each thread's values for the pass, and their total. */
void pmb_sample_store_write(const struct pmb_sample_store *store, size_t point,
                            enum pmb_phase phase, size_t pass, size_t round,
                            const struct pmb_sample *samples);
