/* The one loop of rounds. It owns the seed, the time budget, the stopping rule and progress, and
 * decides what an interrupt or a failure does: the finished rounds are always kept. */
#pragma once

#include "experiment/job.h"
#include "experiment/source.h"
#include "stats/random.h"

/* How the command line hears of an experiment under way. Any may be NULL. */
struct pmb_observer {
    void (*progress)(double done);  /* from 0 to 1; 1 only when a source has ended */
    void (*warn)(const char *text); /* a compiler's warnings */
    void (*step)(const char *text); /* what a suite does now; NULL when that has ended */
};

struct pmb_experiment {
    const struct pmb_job *job;
    struct pmb_observer observer;
    int64_t seed; /* the job's, or drawn */
    struct pmb_random random;
    struct pmb_source *source; /* the last that was run; borrowed */
    int64_t started;
    GError *cause; /* the interrupt or the failure that ended the rounds */
};
typedef struct pmb_experiment PmbExperiment;

/* `observer` may be NULL. From here on, Ctrl-C asks the experiment to stop. */
struct pmb_experiment pmb_experiment_begin(const struct pmb_job *job,
                                           const struct pmb_observer *observer);
void pmb_experiment_clear(struct pmb_experiment *experiment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbExperiment, pmb_experiment_clear)

/* Warms the source up, and takes its rounds until they are done or something ends them. Once a
 * source has been stopped, it does nothing, and the documents are that source's. */
void pmb_experiment_run(struct pmb_experiment *experiment, struct pmb_source *source);

/* For a source at work: `rounds` is how far it has got, with a fraction for the one under way. */
void pmb_experiment_tick(const struct pmb_experiment *experiment, double rounds);

/* Keeps the time of one-off work out of the default budget. */
void pmb_experiment_excuse(struct pmb_experiment *experiment, int64_t nanoseconds);
/* The matches of each later side of a source's results with the first. */
GArray *pmb_results_match(const GPtrArray *results);

/* Fails with what ended the rounds, if none of them had finished. */
gboolean pmb_experiment_check(const struct pmb_experiment *experiment, GError **error);
/* Says in a document what cut the rounds short, if anything did. */
void pmb_experiment_record(const struct pmb_experiment *experiment, struct pmb_document *document);

/* The document of a source with one side. A failure in the first round gives one without rows. */
struct pmb_result *pmb_experiment_result(const struct pmb_experiment *experiment, GError **error);
/* The document of a source with several: each later side against the first. */
struct pmb_comparison *pmb_experiment_comparison(const struct pmb_experiment *experiment,
                                                 GError **error);
