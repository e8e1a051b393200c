/* A layout: the sections and functions of one binary or two. docs/layout.md describes the file. */
#pragma once

#include "result/result.h"

/* The name of a function or section that stands for sampled code outside any known one. */
#define PMB_UNNAMED "[unnamed]"

enum pmb_status {
    PMB_STATUS_NONE, /* there is only one binary */
    PMB_STATUS_SAME,
    PMB_STATUS_MOVED,
    PMB_STATUS_CHANGED,
    PMB_STATUS_ADDED,
    PMB_STATUS_REMOVED,
    PMB_STATUS_AMBIGUOUS,
    PMB_STATUS_COUNT,
};
extern const char *const pmb_status_names[];

struct pmb_layout_part {
    const char *symbol, *section, *address;
    int64_t size;
};

/* Sampled events per run, in the unit of the layout's event. Null without sampling. */
struct pmb_layout_cost {
    double cost;         /* the mean of `samples` */
    double share;        /* of the whole run's */
    double cold_share;   /* of `cost`, in cold parts */
    pmb_numbers samples; /* one per round */
};

/* New less old, per run, with its 95% interval. */
struct pmb_layout_change {
    double cost, low, high;
};

/* A function as one binary has it. */
struct pmb_layout_place {
    const char *section, *address;
    int64_t size, cold_size;
    const char *alias_of;                   /* the function that its code is counted under */
    PMB_LIST(struct pmb_layout_part) parts; /* empty if it is one part, under its plain name */
    struct pmb_layout_cost cost;
};

/* An innermost loop that lies differently across cache lines in the two binaries. */
struct pmb_layout_loop {
    const char *address, *old_address;
    int64_t size, old_size;
    int64_t lines, old_lines;
};

/* How a function is judged, where the costs under its symbols cannot be compared. */
#define PMB_JUDGED_COPIES "with-copies"  /* with its inlined copies, less what is inlined in it */
#define PMB_JUDGED_OWN "without-inlined" /* less what is inlined in it */
#define PMB_JUDGED_GROUP "group"         /* together with others */

struct pmb_layout_judged {
    const char *as;
    int64_t leader; /* the index of the function that has its group's costs */
    struct pmb_layout_cost cost, old;
    struct pmb_layout_change change;
    struct pmb_layout_change excess; /* in a group: what it gained beyond what can have moved in */
};

struct pmb_layout_function {
    const char *name, *demangled, *source;
    const char *library; /* NULL in the binary itself */
    enum pmb_status status;
    const char *detail;     /* how it changed or moved, or why it is ambiguous */
    const char *matched_by; /* name, source, code or order */
    const char *old_name;   /* if it differs */
    const char *old_source;
    struct pmb_layout_place place, old;
    struct pmb_layout_change change;
    struct pmb_layout_judged judged;
    PMB_LIST(struct pmb_layout_loop) loops;
};

struct pmb_layout_extent {
    int64_t size, functions;
    struct pmb_layout_cost cost;
};

struct pmb_layout_section {
    const char *name, *library;
    struct pmb_layout_extent extent, old;
    struct pmb_layout_change change;
};

/* The fewest cache lines and pages that hold a share of the samples in user code. */
struct pmb_layout_span {
    double share;
    int64_t lines, pages, huge_pages;
};

struct pmb_layout_binary {
    const char *path, *arch;
    const char *kind; /* pie, non-pie, library or object */
    bool stripped, dwarf;
    struct pmb_layout_extent extent; /* all its code; the cost is the whole run's */
    int64_t sample_count, lost_samples;
    PMB_LIST(struct pmb_layout_span) hot_code;
};

struct pmb_layout_sampling {
    const char *event, *unit, *mode;
    int64_t period, rounds, seed;
};

struct pmb_layout {
    struct pmb_document header;
    struct pmb_layout_sampling sampling;
    PMB_LIST(struct pmb_layout_binary) binaries; /* one, or the old and the new */
    struct pmb_layout_change change;
    PMB_LIST(struct pmb_layout_section) sections;
    PMB_LIST(struct pmb_layout_function) functions;
};

extern const struct pmb_record pmb_layout_part_record, pmb_layout_loop_record,
    pmb_layout_function_record, pmb_layout_section_record, pmb_layout_span_record,
    pmb_layout_binary_record;
extern const struct pmb_document_type pmb_layout_type;
