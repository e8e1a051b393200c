/* What `stat` and `ab --cmd` share: the options that say how commands are run. */
#pragma once

#include "cli/cli.h"
#include "source/program/program.h"

/* The options as typed, and their table for pmb_options_parse. */
struct pmb_command_options {
    char *warmup, *prepare, *input, *per;
    gboolean shell, show_output, ignore_failure;
    GOptionEntry entries[8];
};
typedef struct pmb_command_options PmbCommandOptions;

void pmb_command_options_init(struct pmb_command_options *typed);
void pmb_command_options_clear(struct pmb_command_options *typed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbCommandOptions, pmb_command_options_clear)

/* A plan, and what it points to. */
struct pmb_command_setup {
    struct pmb_machine *machine;
    struct pmb_selection *selection;
    struct pmb_schedule *schedule;
    struct pmb_program_plan plan;
    int64_t warmups; /* the caller puts its default here */
};
typedef struct pmb_command_setup PmbCommandSetup;

/* `timeout` is the text of --timeout, or NULL. The plan borrows from `typed`. */
gboolean pmb_command_setup_read(struct pmb_command_setup *setup,
                                const struct pmb_command_options *typed, const char *timeout,
                                const struct pmb_options *options, GError **error);
void pmb_command_setup_clear(struct pmb_command_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbCommandSetup, pmb_command_setup_clear)

/* The words of a command that came as one argument: those that have sh run it, or else split at
 * blanks with sh's quoting. Without `shell`, what only a shell could do is refused. */
GStrv pmb_command_split(const char *text, gboolean shell, GError **error);

/* The path and the base name of the program that such a command starts. */
char *pmb_command_program(const char *text);
char *pmb_command_name(const char *text);
