/* pmubench ab --cmd: the half of `ab` that compares commands. */
#pragma once

#include "source/program/command_line.h"
#include "cli/verdict.h"

/* Its options as typed. */
struct pmb_ab_cmd {
    gboolean cmd, duet;
    char *huge_text, *layouts;
    char *builds[2], *binaries[2]; /* by enum pmb_side */
    struct pmb_command_options running;
    GOptionEntry entries[16];
};
typedef struct pmb_ab_cmd PmbAbCmd;

/* The table for pmb_options_parse. `typed` starts out all zeros. */
const GOptionEntry *pmb_ab_cmd_entries(struct pmb_ab_cmd *typed);
void pmb_ab_cmd_clear(struct pmb_ab_cmd *typed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbAbCmd, pmb_ab_cmd_clear)

/* Whether any of those options was given. */
gboolean pmb_ab_cmd_given(const struct pmb_ab_cmd *typed);

/* Compares the operands and returns the exit status. `names` and `timeout` are the arguments of
 * --name and --timeout, or NULL. Fills in the default gate. */
int pmb_ab_cmd_run(const struct pmb_ab_cmd *typed, const struct pmb_options *options,
                   struct pmb_rules *rules, char **names, const char *timeout, GError **error);
