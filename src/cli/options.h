/* A subcommand's command line, parsed. cli/option_table.c declares each option. */
#pragma once

#include "cli/output.h"
#include "experiment/job.h"
#include "report/formats.h"
#include "report/rows/filter.h"

/* Who takes an option. */
enum pmb_option_scope {
    PMB_FOR_RUN = 1 << 0,
    PMB_FOR_STAT = 1 << 1,
    PMB_FOR_AB_KERNELS = 1 << 2,
    PMB_FOR_AB_COMMANDS = 1 << 3,
    PMB_FOR_COMPARE = 1 << 4,
    PMB_FOR_REPORT = 1 << 5,
    PMB_FOR_PLOT = 1 << 6,
    PMB_FOR_LAYOUT = 1 << 7,
    PMB_FOR_PROFILE = 1 << 8, /* layout, when it runs the binaries */
    PMB_FOR_LIST = 1 << 9,
    PMB_FOR_ENCODE = 1 << 10,
    PMB_FOR_DOCTOR = 1 << 11,
    PMB_FOR_INSN = 1 << 12,
    PMB_FOR_SUITE = 1 << 13,
    PMB_FOR_BISECT = 1 << 14,
    PMB_FOR_HISTORY = 1 << 15,
    PMB_FOR_SUITE_STAT = 1 << 16, /* a suite file's `stat`, besides the options of stat */
    PMB_FOR_SURVEY = 1 << 17,
};

struct pmb_option {
    const char *name;
    char letter;
    unsigned scope; /* a mask of enum pmb_option_scope */
    const struct pmb_option_type *type;
    size_t offset;              /* of its field in struct pmb_options */
    const char *placeholder;    /* for its value in the help; NULL if it takes none */
    const char *help;           /* if it ends in a space, the choices follow */
    int64_t least, most;        /* for numbers */
    const char *noun;           /* for choices: what an error calls one */
    const char *const *choices; /* ends with NULL */
};
/* Ends with one that has no name. */
extern const struct pmb_option pmb_option_table[];

struct pmb_options {
    struct pmb_job job;
    struct pmb_report_options report;
    const struct pmb_report_format *format; /* NULL unless typed; `report` has the default too */
    struct pmb_filter filter;
    const char *saved_json;         /* -o of the commands that measure */
    const char *output;             /* -o of report and plot */
    struct pmb_output_guard *guard; /* of either */
    const char *folder;             /* -o of history */
    const char *model;
    gboolean names_only, commands;
    const char *suite, *against; /* a suite file, and a revision */
    GStrv benchmarks;            /* the lists that choose among a suite's */

    char **argv;       /* from the subcommand's name on */
    GStrv operands;    /* before any "--"; never NULL */
    GStrv after;       /* what follows "--"; NULL if there is none */
    GStrv words;       /* the two together */
    GStrv *typed;      /* for each option of the table, its values */
    gboolean help;     /* if set, nothing else is */
    gboolean in_suite; /* the words are from a suite file */
};
typedef struct pmb_options PmbOptions;

/* Takes the options of `scope`. `options` starts out zeroed, and borrows `argv`. */
gboolean pmb_options_parse(struct pmb_options *options, unsigned scope, char **argv,
                           GError **error);
/* Only the first step of that: the operands, the kernels and the typed values, which it does not
 * check. */
gboolean pmb_options_split(struct pmb_options *options, unsigned scope, char **argv,
                           GError **error);
/* The rest of it. */
gboolean pmb_options_apply(struct pmb_options *options, GError **error);
void pmb_options_clear(struct pmb_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbOptions, pmb_options_clear)

/* The values that were typed for the option of that name; empty if there were none. */
GStrv pmb_options_typed(const struct pmb_options *options, const char *name);
/* The name of an option that was given, but is not for `scope`; or NULL. */
const char *pmb_options_outside(const struct pmb_options *options, unsigned scope);
