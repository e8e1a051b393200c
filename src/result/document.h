/* What results, comparisons and layouts share: a header, and one way to be made, read and written.
 */
#pragma once

#include "result/record.h"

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

/* A note, a finding or a failure. */
struct pmb_message {
    const char *code;
    const char *benchmark; /* NULL when it is about the whole run */
    const char *message;
};
typedef PMB_LIST(struct pmb_message) pmb_messages;

/* How many digits of a commit's id people are shown, and printf's conversion for that. */
#define PMB_SHORT_ID 10
#define PMB_ID "%.10s"

/* The state of the project that a suite measured. All is null outside git. */
struct pmb_revision_info {
    const char *commit; /* the full id; for the working tree, HEAD's */
    const char *subject;
    const char *date; /* the committer's; ISO 8601, UTC */
    bool dirty;       /* the working tree differed from the commit */
};

/* How a suite's benchmark came out of a comparison. */
enum pmb_suite_outcome {
    PMB_SUITE_MEASURED,  /* in a result, which has no verdicts */
    PMB_SUITE_REGRESSED, /* a gated row did */
    PMB_SUITE_FAILED,    /* it could not be measured on the new side, or on the two together */
    PMB_SUITE_OLD_FAILED,
    PMB_SUITE_UNDECIDED, /* measured, but its gate gives no verdict */
    PMB_SUITE_SKIPPED,   /* an interrupt came first */
    PMB_SUITE_INCONCLUSIVE,
    PMB_SUITE_NEW, /* the old side neither lists it nor can run it */
    PMB_SUITE_REMOVED,
    PMB_SUITE_IMPROVED,
    PMB_SUITE_UNCHANGED,
};
extern const char *const pmb_suite_outcome_names[];

/* A section of a suite file. The benchmark of its rows is `name`, or `name`/PART. */
struct pmb_suite_entry {
    const char *name;
    const char *command; /* "run ..." or "stat ...", as written */
    double threshold;
    double fine_threshold; /* as a comparison's */
    pmb_texts gate;        /* empty for the default */
    enum pmb_suite_outcome outcome;
    bool added;         /* the old side has a suite file, which lacks it */
    double ruled_out;   /* if it passed: none of its gated rows is worse by more than this */
    const char *reason; /* why it was not measured or compared */
    json_t *simulation; /* as a result's, if it has simulated rows */
};

/* Whether it could not be measured on one side or both. */
static inline bool pmb_suite_entry_failed(const struct pmb_suite_entry *entry)
{
    return entry->outcome == PMB_SUITE_FAILED || entry->outcome == PMB_SUITE_OLD_FAILED ||
           entry->outcome == PMB_SUITE_NEW;
}

struct pmb_document_type {
    const char *noun;   /* for messages: "result" */
    const char *format; /* the file's "format" and "version" */
    int version;
    const struct pmb_record *record;
    /* What a reader checks beyond the types of the fields. */
    bool (*check)(void *document, struct pmb_error *error);
};

/* The first member of every document, under the name `header`. */
struct pmb_document {
    const struct pmb_document_type *type;
    struct pmb_tool_info tool;
    const char *date; /* ISO 8601, UTC */
    struct pmb_machine_info machine;
    bool partial;          /* interrupted: it holds only the finished rounds */
    pmb_messages notes;    /* what is missing or doubtful, and the remedy */
    pmb_messages failures; /* what could not be measured though it was asked for: exit 3 */
    pmb_messages findings; /* what the figures show */
    struct pmb_revision_info revision;      /* in a comparison, the new side's */
    PMB_LIST(struct pmb_suite_entry) suite; /* empty unless a suite made it */
};

extern const struct pmb_record pmb_tool_info_record, pmb_cache_info_record, pmb_machine_info_record,
    pmb_message_record, pmb_revision_info_record, pmb_suite_entry_record;

/* Whether a row's or a message's benchmark, which may be NULL, is of the section `name`. */
bool pmb_suite_owns(const char *name, const char *benchmark);
/* The entry that owns it, or NULL. */
const struct pmb_suite_entry *pmb_document_suite_entry(const struct pmb_document *document,
                                                       const char *benchmark);

/* Starts a document's table of fields. `measured` is PMB_REQUIRED if the document always comes from
 * a measurement, and PMB_SPARSE if it may have neither a machine nor failures. */
#define PMB_HEADER_FIELDS(measured)                                                                \
    PMB_FIELD(struct pmb_document, tool, RECORD, .record = &pmb_tool_info_record),                 \
        PMB_FIELD(struct pmb_document, date, TEXT),                                                \
        PMB_FIELD(struct pmb_document, machine, RECORD, .flags = (measured),                       \
                  .record = &pmb_machine_info_record),                                             \
        PMB_FIELD(struct pmb_document, partial, BOOLEAN),                                          \
        PMB_FIELD(struct pmb_document, notes, RECORDS, .record = &pmb_message_record),             \
        PMB_FIELD(struct pmb_document, failures, RECORDS,                                          \
                  .flags = (measured) == PMB_SPARSE ? PMB_SPARSE : 0,                              \
                  .record = &pmb_message_record),                                                  \
        PMB_FIELD(struct pmb_document, findings, RECORDS, .record = &pmb_message_record),          \
        PMB_FIELD(struct pmb_document, revision, RECORD, .flags = PMB_SPARSE,                      \
                  .record = &pmb_revision_info_record),                                            \
        PMB_FIELD(struct pmb_document, suite, RECORDS, .flags = PMB_SPARSE,                        \
                  .record = &pmb_suite_entry_record)

/* An empty document, with this release's version and the present time. NULL when out of memory. */
void *pmb_document_new(const struct pmb_document_type *type);
void pmb_document_free(void *document);

/* Whether the JSON says that it is of this type. */
bool pmb_json_is_document(const json_t *json, const struct pmb_document_type *type);
/* Refuses another format, a newer version, and what the type's check does. */
void *pmb_document_from_json(const json_t *json, const struct pmb_document_type *type,
                             struct pmb_error *error);
/* The caller checks the stream for write errors. */
bool pmb_document_write(const struct pmb_document *document, FILE *stream, struct pmb_error *error);

void pmb_messages_clear(pmb_messages *list);

/* Records the command line. These three are false when out of memory. */
bool pmb_document_set_command(struct pmb_document *document, pmb_texts command);
bool pmb_document_set_machine(struct pmb_document *document,
                              const struct pmb_machine_info *machine);
__attribute__((format(printf, 4, 5))) bool pmb_messages_add(pmb_messages *list, const char *code,
                                                            const char *benchmark,
                                                            const char *format, ...);
