/* pmubench fetch-guest */
#include "cli/cli.h"
#include "source/simulator/simulator.h"
#include "util/files.h"

#include <errno.h>
#include <unistd.h>

static int run(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(PmbOptions) options = {0};
    if (!pmb_options_parse(&options, command, 0, NULL, argv, error))
        return PMB_ERROR_INPUT;
    if (options.operands[0] || options.after) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "fetch-guest takes no arguments; give a Linux of your own to run --sim-kernel");
        return PMB_ERROR_INPUT;
    }
    g_autofree char *script = pmb_data_path("scripts/lib/fetch-guest.bash");
    g_autofree char *kernel = pmb_simulator_default_kernel();
    g_autofree char *destination = g_canonicalize_filename(kernel, NULL);
    execlp("bash", "bash", script, destination, NULL);
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot run bash: %s", g_strerror(errno));
    return PMB_ERROR_MEASURE;
}

const struct pmb_subcommand pmb_subcommand_fetch_guest = {
    .name = "fetch-guest",
    .arguments = "",
    .summary = "Download the Linux that run --simulate boots, into ~/.cache/pmubench",
    .examples = "  pmubench fetch-guest\n",
    .run = run,
};
