/* A source: something that is measured round by round. Each kind has a function that opens it, and
 * a struct that starts with a struct pmb_source. experiment/loop.h drives them all. */
#pragma once

#include "compare/compare.h"

struct pmb_experiment;
struct pmb_source;

struct pmb_source_ops {
    const char *failure_code; /* under which the loop records a failure that ends the rounds */
    const char *rounds_name;  /* optional: what users call its rounds */
    /* Optional. Runs before the first round, and keeps no sample. */
    gboolean (*warm_up)(struct pmb_source *source, GError **error);
    /* Takes at least one round and at most `most`, and adds those that it finishes to `rounds`.
     * It draws on the experiment's `random`, and calls pmb_experiment_tick while it waits. */
    gboolean (*take_rounds)(struct pmb_source *source, struct pmb_experiment *experiment,
                            size_t most, GError **error);
    /* Optional, for a source of parts that can fail alone. Gives up the part that has just failed,
     * records that in its own result, and says whether any part is left. */
    gboolean (*drop_failed)(struct pmb_source *source, const GError *cause);
    /* A struct pmb_result for each side, the old one first, whose rows have a sample for each
     * finished round. An error says that those rounds are worthless. Only a source of
     * PMB_DESIGN_PAIRED is asked more than once, and it never fails. NULL for a source whose
     * samples are not rows. */
    GPtrArray *(*results)(struct pmb_source *source, GError **error);
    /* Optional. Frees what the source holds, but not the struct. */
    void (*close)(struct pmb_source *source);
};

struct pmb_source {
    const struct pmb_source_ops *ops;
    /* PMB_DESIGN_PAIRED samples until a verdict, unless the job fixes the number of rounds. */
    enum pmb_design design;
    size_t limit;  /* the rounds to take; with PMB_DESIGN_PAIRED, those that it has room for */
    size_t fewest; /* the rounds that it takes even when time is up */
    size_t rounds; /* finished */
};
typedef struct pmb_source PmbSource;

void pmb_source_close(struct pmb_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSource, pmb_source_close)

/* For `results`: an array that frees them, holding the first. */
GPtrArray *pmb_results_new(struct pmb_result *first);
