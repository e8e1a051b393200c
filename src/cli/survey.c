/* pmubench survey */
#include "cli/cli.h"
#include "measure/measure.h"

static int run(const struct pmb_options *options, GError **error)
{
    if (*options->words)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "survey takes no operand such as '%s'; save a survey with -o FILE, and "
                        "show it again with pmubench report FILE",
                        *options->words);
    return pmb_cli_finish(pmb_measure_survey(&options->job, &pmb_cli_observer, error), options,
                          error);
}

const struct pmb_subcommand pmb_subcommand_survey = {
    .name = "survey",
    .arguments = "",
    .summary = "Measure this machine's caches, memory, TLBs, page faults and branch misses",
    .examples = "  pmubench survey\n"
                "  pmubench survey --cpu 1 -o machine.json\n",
    .scope = PMB_FOR_SURVEY,
    .run = run,
};
