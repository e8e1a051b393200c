/* What the subcommands share: their table, option parsing, and how they end. */
#pragma once

#include "report/formats.h"
#include "select/selection.h"

#define PMB_ROUND_LIMIT 1000000

enum pmb_exit {
    PMB_EXIT_DONE = 0,
    PMB_EXIT_VERDICT = 1, /* a regression, a --strict failure, a known answer that failed */
};

struct pmb_subcommand {
    const char *name;
    const char *arguments; /* for the usage line: "[KERNEL|FILE...]" */
    const char *summary;   /* one line */
    const char *examples;  /* lines that each start with two spaces */
    /* Gets the arguments from the subcommand's name on. Returns the exit status, which an error
     * replaces with its own: main prints it. */
    int (*run)(const struct pmb_subcommand *command, char **argv, GError **error);
};

/* Options that several subcommands take. */
enum pmb_common_option {
    PMB_OPTION_EVENTS = 1, /* -e, -s, --metric */
    PMB_OPTION_TABLES = 2, /* --event-table */
    PMB_OPTION_ROUNDS = 4,
    PMB_OPTION_CPU = 8,
    PMB_OPTION_OUTPUT = 16, /* -o FILE saves the JSON; parsing checks that it can be written */
    PMB_OPTION_FORMAT = 32,
    PMB_OPTIONS_MEASURING = 63,
    PMB_OPTION_PAIRS = 64,    /* -r as ab takes it, in place of PMB_OPTION_ROUNDS */
    PMB_OPTION_COMMAND = 128, /* the first operand starts `after`, as "--" would */
};

struct pmb_options {
    struct pmb_selection_request selection;
    int64_t rounds; /* 7 unless given */
    gboolean rounds_given;
    int cpu; /* -1 unless given */
    char *output;
    struct pmb_report_options report; /* colour and width are always filled in */
    GStrv operands;                   /* before any "--"; never NULL */
    GStrv after;                      /* what follows "--"; NULL if there is none */
    GPtrArray *order; /* as typed: the long name of each option, and NULL for each operand */
};
typedef struct pmb_options PmbOptions;

/* Parses the common options in the mask `common`, and the subcommand's own: `entries` is a list of
 * tables that ends with NULL, and may be NULL. Take text as G_OPTION_ARG_FILENAME, which no locale
 * converts. Prints the help and exits on --help. */
gboolean pmb_options_parse(struct pmb_options *options, const struct pmb_subcommand *command,
                           unsigned common, const GOptionEntry *const *entries, char **argv,
                           GError **error);
void pmb_options_clear(struct pmb_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbOptions, pmb_options_clear)

/* main remembers the command line, and a document is signed with it. */
void pmb_cli_remember(char **argv);
void pmb_cli_sign(struct pmb_tool_info *tool);

/* Prints "pmubench: LABEL: message" on standard error for each. */
void pmb_cli_print_messages(const char *label, const pmb_messages *messages);

/* A measuring command's last step: signs the document, saves it where -o asks, prints its notes and
 * failures and then its report. Returns 130 if it is partial, 3 if it has failures, else 0. */
int pmb_cli_finish_result(struct pmb_result *result, const struct pmb_options *options,
                          GError **error);
int pmb_cli_finish_comparison(struct pmb_comparison *comparison, const struct pmb_options *options,
                              GError **error);

/* Shows a bar on standard error, if that is a terminal and the work has lasted a second. A `done`
 * of 1 takes it away. */
void pmb_cli_progress(double done);
