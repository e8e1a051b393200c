/* pmubench ab: its options, and the choice between kernels and commands. */
#include "cli/ab_cmd.h"
#include "measure/measure.h"

/* Of the kernels' options, commands take only --name and --timeout. */
static gboolean refuse_kernel_options(const GOptionEntry *entries, GError **error)
{
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (*(void **)entry->arg_data && strcmp(entry->long_name, "name") != 0 &&
            strcmp(entry->long_name, "timeout") != 0)
            return pmb_fail(error, PMB_ERROR_INPUT, "--%s is for kernels, not for --cmd",
                            entry->long_name);
    return TRUE;
}

static int ab(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(PmbAbSides) sides = {0};
    const GOptionEntry own[] = {
        {"old-cflags", 0, 0, G_OPTION_ARG_FILENAME, &sides.cflags[PMB_OLD],
         "Further flags for building the old kernel", "FLAGS"},
        {"new-cflags", 0, 0, G_OPTION_ARG_FILENAME, &sides.cflags[PMB_NEW],
         "Further flags for building the new kernel", "FLAGS"},
        {0},
    };
    g_auto(PmbRuleOptions) typed = {0};
    g_auto(PmbLabOptions) lab = {0};
    g_auto(PmbAbCmd) cmd = {0};
    g_auto(PmbOptions) options = {0};
    g_auto(PmbRules) rules = {0};
    pmb_rule_options_init(&typed, TRUE);
    pmb_lab_options_init(&lab);
    if (!pmb_options_parse(&options, command,
                           (PMB_OPTIONS_MEASURING & ~PMB_OPTION_ROUNDS) | PMB_OPTION_PAIRS,
                           (const GOptionEntry *[]){typed.entries, lab.entries, own,
                                                    pmb_ab_cmd_entries(&cmd), NULL},
                           argv, error) ||
        !pmb_rule_options_read(&typed, &options, &rules, error))
        return PMB_ERROR_INPUT;
    if (cmd.cmd &&
        !(refuse_kernel_options(lab.entries, error) && refuse_kernel_options(own, error)))
        return PMB_ERROR_INPUT;
    if (pmb_ab_cmd_given(&cmd))
        return pmb_ab_cmd_run(&cmd, &options, &rules, lab.names, lab.timeout, error);
    return pmb_ab_kernels_run(&sides, &lab, &options, &rules, error);
}

const struct pmb_subcommand pmb_subcommand_ab = {
    .name = "ab",
    .arguments = "OLD NEW | --cmd 'OLD' 'NEW'...",
    .summary = "Compare two kernels or commands in randomized pairs, until the verdict is clear",
    .examples = "  pmubench ab old.S new.S --variant Warm --size 16K\n"
                "  pmubench ab HEAD:sum.c sum.c --variant Warm --size 16K,4M --threshold 0.5%\n"
                "  pmubench ab store store_nt --size 256M --format markdown\n"
                "  pmubench ab --cmd './old input' './new input'\n",
    .run = ab,
};
