/* A comparison: a verdict for each row that two sides share. docs/compare.md describes the file. */
#pragma once

#include "result/result.h"

/* The codes of the failures that a gate leaves when it gives no verdict. */
#define PMB_EMPTY_GATE "empty-gate" /* it has nothing to check */
#define PMB_UNDECIDED "undecided"   /* a gated row may well have regressed */
#define PMB_NO_WORK "no-work"       /* a kernel does not do its work */

enum pmb_verdict {
    PMB_INCONCLUSIVE,
    PMB_UNCHANGED,
    PMB_REGRESSED,
    PMB_IMPROVED,
};
extern const char *const pmb_verdict_names[];

struct pmb_function_change {
    const char *name;
    double old, new;
};

struct pmb_change {
    struct pmb_key key; /* `benchmark` is the new side's name; several candidates differ in it */
    const char *old_benchmark;
    const char *source, *unit, *per;
    enum pmb_better better;
    double old, new;
    double ratio, low, high; /* new over old; NaN for a zero baseline or an unbounded end */
    enum pmb_verdict verdict;
    double threshold;   /* where it was held to a finer one than the others; or NaN */
    double negligible;  /* a change up to this, on the scale of `old`, counts as none; or NaN */
    bool gated;         /* the row counts towards the exit status */
    bool undecided;     /* inconclusive, and either without an interval or far worse */
    const char *method; /* how the interval was made: paired, exact, ... */
    int64_t count;      /* pairs, or the fewer of the two sides' runs */
    pmb_numbers old_samples, new_samples; /* per pair or run, on the scale of `old` and `new` */
    struct pmb_reason reason;             /* why it is inconclusive */
    PMB_LIST(struct pmb_function_change) functions; /* largest difference first */
};

struct pmb_unmatched {
    struct pmb_key key;
    const char *side; /* the one that has a value: old or new */
    bool gated;
    struct pmb_reason reason;
};

/* What makes a comparison one commit of a history, whose base is its old side. */
struct pmb_history_info {
    int64_t position;  /* first parents from the base; negative before it, null outside a history */
    const char *build; /* the suite's command */
    const char *compiler; /* its version and flags; NULL if nothing is compiled */
    bool retried;         /* the commit has been measured again after a failure */
};

struct pmb_comparison {
    struct pmb_document header;          /* its machine is the new side's */
    const char *old_label, *new_label;   /* the sides as they were typed; may be NULL */
    struct pmb_machine_info old_machine; /* for stored results */
    struct pmb_revision_info old_revision;
    struct pmb_simulation_info simulation;
    struct pmb_history_info history;
    double threshold;      /* a fraction: 0.01 is 1%; null if a suite's benchmarks differ in it */
    double fine_threshold; /* for sim.instructions, if any row was held to it */
    double confidence;     /* of all the intervals together */
    double ruled_out;      /* in a pass: no gated row is worse by more than this */
    int64_t seed;          /* null for stored results */
    bool strict;           /* gated rows that are inconclusive or unmatched fail too */
    bool passed;           /* no gated row fails */
    PMB_LIST(struct pmb_event_info) events;
    PMB_LIST(struct pmb_change) rows;
    PMB_LIST(struct pmb_unmatched) unmatched;
};

extern const struct pmb_record pmb_function_change_record, pmb_change_record, pmb_unmatched_record;
extern const struct pmb_document_type pmb_comparison_type;
