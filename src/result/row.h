/* One figure: what it is of, its raw samples, and its value or the reason why it has none. */
#pragma once

#include "result/record.h"

enum pmb_mode {
    PMB_MODE_USER,
    PMB_MODE_KERNEL,
    PMB_MODE_ALL,
};
extern const char *const pmb_mode_names[];
extern const char *const pmb_mode_suffixes[]; /* of an event's name: ":u", ":k" or "" */

enum pmb_better {
    PMB_BETTER_LOWER,
    PMB_BETTER_HIGHER,
    PMB_BETTER_NONE,
};
extern const char *const pmb_better_names[];

/* A stable code, listed in docs/formats.md, and a sentence for people. */
struct pmb_reason {
    const char *code;
    const char *message;
};

/* The identity of a row, unique in its file. */
struct pmb_key {
    const char *benchmark;
    json_t *params;      /* see params.h */
    const char *variant; /* NULL for a program or a region */
    const char *phase;   /* "init" or "main" */
    int64_t thread;      /* PMB_NONE for the total */
    const char *event;
    enum pmb_mode mode;
};

/* The source of the simulator's counts, and of metrics that use them. */
#define PMB_SIMULATED "simulated"
/* The source of est.cycles, and of metrics that use it. */
#define PMB_ESTIMATED "estimated"
#define PMB_EST_CYCLES "est.cycles"

/* The `per` of figures that a clock or the user cut off, and not the end of some work. */
#define PMB_PER_WINDOW "window"
#define PMB_DURATION "duration_ms" /* the parameter that such rows have */

/* A row's rounds, end to end, cut into intervals. Each list has an entry for each interval. */
struct pmb_intervals {
    pmb_numbers rounds; /* the sample that it is a part of */
    pmb_numbers ends;   /* nanoseconds */
    pmb_numbers values; /* raw, as samples are */
};

struct pmb_row {
    struct pmb_key key;
    const char *source; /* counted, clock, sampled, rusage, simulated, estimated, derived */
    int64_t pass;
    const char *unit; /* events, ns, bytes, GB/s, ratio, ... */
    const char *per;  /* line, run, call, item, byte; NULL for a ratio or a rate */
    enum pmb_better better;
    double divisor;
    int64_t repeats;
    bool one_by_one; /* each of those calls was measured alone */
    double value, low, high;
    double overhead;
    double resolution;   /* of a histogram: the share by which a sample may be off; else NaN */
    pmb_numbers samples; /* one per round; NaN where it was lost */
    /* Only in the rows that `ab` compares, where a sample is the middle one of a round's runs: for
     * each round, the total of all its runs, over the number that the middle one was chosen from.
     */
    pmb_numbers totals;
    /* Only in a program's simulated rows: */
    json_t *functions; /* from each function's name to its part of the first sample */
    int64_t startup;   /* the length of the command and environment, weighted by what they cost */
    bool may_vary;     /* the program did something that can make its count vary */
    struct pmb_reason reason;
    struct pmb_intervals series; /* only from stat -I */
};

extern const struct pmb_record pmb_reason_record, pmb_key_record, pmb_intervals_record,
    pmb_row_record;

/* A row with no value yet: phase main, mode all, no thread, pass or overhead, a divisor of 1. */
struct pmb_row pmb_row_blank(void);

bool pmb_source_is_simulated(const char *source);
/* Whether it has only the simulator's one sample, which holds for every round. */
bool pmb_row_is_simulated_once(const struct pmb_row *row);

/* Sets value, low and high from the samples, overhead and divisor. False when out of memory. */
bool pmb_row_summarize(struct pmb_row *row);

/* Round i's sample on the scale of the row's value. */
double pmb_row_sample(const struct pmb_row *row, size_t i);
/* The least of those, or NaN. Noise only ever adds time. */
double pmb_row_quickest(const struct pmb_row *time);

/* Whether two keys of one document differ at most in event and mode. */
bool pmb_key_same_case(const struct pmb_key *a, const struct pmb_key *b);

/* Text that is equal for two keys exactly when they are the same identity. The caller frees it. */
char *pmb_key_identity(const struct pmb_key *key);
