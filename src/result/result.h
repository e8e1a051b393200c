/* A result: rows, and all that is needed to read them. docs/formats.md describes the file. */
#pragma once

#include "result/document.h"
#include "result/profile.h"
#include "result/row.h"

/* A cache or TLB of the simulator's model. */
struct pmb_model_info {
    const char *name; /* L1d, L1i, L2, L3, dTLB, iTLB, STLB */
    int64_t entries, ways;
    int64_t size; /* of a cache */
};

/* Where simulated rows came from. All is null in a result that has none. */
struct pmb_simulation_info {
    const char *engine, *version;
    const char *kernel; /* the guest's Linux */
    const char *locale; /* that a program was run in */
    int64_t line_size;
    PMB_LIST(struct pmb_model_info) model;
};

/* How a row's event was resolved. */
struct pmb_event_info {
    const char *name;
    const char *spec; /* the vendor's name or what was typed, where that differs from `name` */
    int64_t type;     /* null where there is no encoding for this machine */
    uint64_t config, config1, config2;
    int64_t pass;
    bool overcounts;  /* known to; drawn grey and left out of the colour scale */
    bool approximate; /* a nearest equivalent of what `name` says */
    const char *note;
    const char *formula; /* of a derived metric */
};

struct pmb_pass_info {
    const char *read_path; /* rdpmc, mrs, read, sampling, or none for a pass with no counters */
};

/* The page state that one variant of one point really had. */
struct pmb_state {
    const char *benchmark;
    json_t *params;
    const char *variant;
    double huge_share;            /* of the buffer after `main`; the least of the rounds checked */
    double zero_page_share;       /* of the pages probed between `init` and `main` */
    double zero_page_share_after; /* likewise, after `main` */
    double touched_share;         /* of the pages probed, those that one call reads or writes */
    double footprint;    /* bytes of cache that its lines take; 0 if its size is no guide */
    bool executes;       /* those lines are code */
    const char *builtin; /* the name of a built-in kernel */
    const char *isa;     /* the version of it that ran */
    const char *digest;  /* of that version's machine code */
    bool raced;          /* it ran as the fastest of several */
    int64_t samples;     /* of `main`, over all rounds and passes */
    int64_t disturbed;   /* those in which the thread was kept off its CPU for over 10% */
};

struct pmb_result {
    struct pmb_document header;
    struct pmb_simulation_info simulation;
    const char *input; /* what a program had on standard input, equal for equal input; or NULL */
    PMB_LIST(struct pmb_pass_info) passes;
    PMB_LIST(struct pmb_event_info) events;
    PMB_LIST(struct pmb_state) states;
    PMB_LIST(struct pmb_phase_profile) profiles;
    PMB_LIST(struct pmb_row) rows;
};

extern const struct pmb_record pmb_model_info_record, pmb_event_info_record, pmb_pass_info_record,
    pmb_state_record, pmb_simulation_info_record, pmb_result_record;
/* Its reader also refuses a malformed row, and two rows of one identity. */
extern const struct pmb_document_type pmb_result_type;

/* Appends a deep copy of `row` with its value worked out from the samples. The row's reason is kept
 * only if that leaves no value; a row that has neither gets the reason "not-counted". */
bool pmb_result_add_row(struct pmb_result *result, const struct pmb_row *row);

const struct pmb_event_info *pmb_result_find_event(const struct pmb_result *result,
                                                   const char *name);
