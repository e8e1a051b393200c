/* pmubench stat: counts a whole program, and the regions that it marks. */
#include "cli/cli.h"
#include "measure/measure.h"

static int run(const struct pmb_options *options, GError **error)
{
    char **words = options->after;
    if (!words || !*words || !**words)
        return pmb_fail(error, PMB_ERROR_INPUT, "no command; try: pmubench stat -- ./program ARGS");
    return pmb_cli_finish(pmb_measure_program(&options->job, words, &pmb_cli_observer, error),
                          options, error);
}

const struct pmb_subcommand pmb_subcommand_stat = {
    .name = "stat",
    .arguments = "-- COMMAND...",
    .summary = "Count a whole program, and the regions that it marks",
    .examples = "  pmubench stat -- gzip -c /bin/ls\n"
                "  pmubench stat -e page-faults -r 21 --warmup 2 -o sort.json -- sort /etc/passwd\n"
                "  pmubench stat --input /etc/passwd --per 1000 -- wc -l\n"
                "  pmubench stat --shell -- 'ls /usr/bin | sort -r'\n",
    .scope = PMB_FOR_STAT,
    .run = run,
};
