/* A result: rows, and all that is needed to read them. docs/formats.md describes the file. */
#pragma once

#include "result/row.h"

#define PMB_RESULT_FORMAT "pmubench-result"
#define PMB_RESULT_VERSION 1

struct pmb_tool_info {
    const char *version;
    pmb_texts command;
};

struct pmb_cache_info {
    int64_t level;
    const char *type; /* data, instruction, unified */
    int64_t size;
};

/* Whatever is unknown is null. */
struct pmb_machine_info {
    const char *cpu;    /* the model's name */
    const char *cpu_id; /* GenuineIntel-6-5E-3; on Arm, implementer and part: 0x41-0xd07 */
    const char *arch;
    const char *pmu; /* the sysfs name of the core PMU that owns the CPU in use */
    const char *host;
    const char *kernel;
    const char *hypervisor;
    bool emulated; /* counts and times come from an emulator */
    int64_t line_size, page_size, huge_page_size;
    int64_t cpus;                           /* online */
    int64_t pinned_cpu;                     /* null when the work was not pinned */
    PMB_LIST(struct pmb_cache_info) caches; /* those of the CPU in use, innermost first */
    const char *governor;
    const char *thp; /* always, madvise, never */
    int64_t paranoid;
};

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
    const char *isa;              /* the version of a built-in kernel that ran */
    int64_t samples;              /* of `main`, over all rounds and passes */
    int64_t disturbed;            /* those in which the thread was kept off its CPU for over 10% */
};

/* A note, a finding or a failure. */
struct pmb_message {
    const char *code;
    const char *benchmark; /* NULL when it is about the whole run */
    const char *message;
};
typedef PMB_LIST(struct pmb_message) pmb_messages;

struct pmb_result {
    struct pmb_tool_info tool;
    const char *date; /* ISO 8601, UTC */
    struct pmb_machine_info machine;
    struct pmb_simulation_info simulation;
    bool partial; /* interrupted: it holds only the finished rounds */
    PMB_LIST(struct pmb_pass_info) passes;
    PMB_LIST(struct pmb_event_info) events;
    PMB_LIST(struct pmb_state) states;
    pmb_messages notes;    /* what is missing or doubtful, and the remedy */
    pmb_messages failures; /* what could not be measured though it was asked for: exit 3 */
    pmb_messages findings; /* what the figures show */
    PMB_LIST(struct pmb_row) rows;
};

extern const struct pmb_record pmb_tool_info_record, pmb_cache_info_record, pmb_machine_info_record,
    pmb_model_info_record, pmb_event_info_record, pmb_pass_info_record, pmb_state_record,
    pmb_message_record, pmb_result_record;

/* Fills in this release's version and the present time. False when out of memory. */
bool pmb_document_stamp(struct pmb_tool_info *tool, const char **date);

/* An empty result, stamped. NULL when out of memory. */
struct pmb_result *pmb_result_new(void);
void pmb_result_free(struct pmb_result *result);

/* Appends a deep copy of `row` with its value worked out from the samples. The row's reason is kept
 * only if that leaves no value; a row that has neither gets the reason "not-counted". */
bool pmb_result_add_row(struct pmb_result *result, const struct pmb_row *row);

__attribute__((format(printf, 4, 5))) bool pmb_messages_add(pmb_messages *list, const char *code,
                                                            const char *benchmark,
                                                            const char *format, ...);

const struct pmb_event_info *pmb_result_find_event(const struct pmb_result *result,
                                                   const char *name);

/* Refuses another format, a newer version, a malformed row and two rows of one identity. */
struct pmb_result *pmb_result_from_json(const json_t *document, struct pmb_error *error);
struct pmb_result *pmb_result_load(const char *path, struct pmb_error *error);
/* The caller checks the stream for write errors. */
bool pmb_result_write(const struct pmb_result *result, FILE *stream, struct pmb_error *error);
