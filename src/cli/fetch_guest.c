/* pmubench fetch-guest */
#include "cli/cli.h"
#include "source/simulator/simulator.h"
#include "util/files.h"

#include <errno.h>
#include <unistd.h>

static int run(const struct pmb_options *options, GError **error)
{
    if (options->operands[0] || options->after)
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "fetch-guest takes no arguments; give a Linux of your own to run --sim-kernel");
    g_autofree char *script = pmb_data_path("scripts/lib/fetch-guest.bash");
    g_autofree char *kernel = pmb_simulator_default_kernel();
    g_autofree char *destination = g_canonicalize_filename(kernel, NULL);
    execlp("bash", "bash", script, destination, NULL);
    return pmb_fail(error, PMB_ERROR_MEASURE, "cannot run bash: %s", g_strerror(errno));
}

const struct pmb_subcommand pmb_subcommand_fetch_guest = {
    .name = "fetch-guest",
    .arguments = "",
    .summary = "Download the Linux that run --simulate boots, into ~/.cache/pmubench",
    .examples = "  pmubench fetch-guest\n",
    .run = run,
};
