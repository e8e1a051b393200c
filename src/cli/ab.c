/* pmubench ab: compares two kernels, or some commands. */
#include "cli/cli.h"
#include "compare/compare.h"
#include "measure/measure.h"
#include "source/kernel/request.h"

#define COMMAND_LIMIT 64

static gboolean check_kernels(const struct pmb_options *options, GError **error)
{
    const char *stray = pmb_options_outside(options, PMB_FOR_AB_KERNELS);
    const struct pmb_kernel_job *job = &options->job.kernels;
    guint count = job->specs->len;
    if (stray)
        return pmb_fail(error, PMB_ERROR_INPUT, "--%s is for commands; add --cmd", stray);
    if (options->job.programs.per > 0)
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "--per N is for commands; add --cmd, or for kernels give line, byte or call");
    gboolean built_twice = job->side_libs[PMB_OLD] || job->side_libs[PMB_NEW] ||
                           job->side_cflags[PMB_OLD] || job->side_cflags[PMB_NEW];
    return count == 2 || (count == 1 && built_twice) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "ab takes two kernels, OLD and NEW, and got %u; for commands, add --cmd",
                    count);
}

static gboolean check_commands(const struct pmb_options *options, GError **error)
{
    const struct pmb_program_job *job = &options->job.programs;
    const char *stray = pmb_options_outside(options, PMB_FOR_AB_COMMANDS), *problem = NULL;
    guint count = g_strv_length(options->operands);
    if (stray)
        return pmb_fail(error, PMB_ERROR_INPUT, "--%s is for kernels, not for --cmd", stray);
    if (options->job.kernels.per)
        problem = "for commands, --per takes a number: the units of work in one run";
    else if (count > COMMAND_LIMIT)
        problem = "too many commands: the limit is " G_STRINGIFY(COMMAND_LIMIT);
    else if (count < 2 || options->after)
        problem = "give two or more commands, each in quotes: ab --cmd './old 1' './new 1'";
    else if (job->layouts && !(job->builds[PMB_OLD] && job->builds[PMB_NEW]))
        problem = "--layouts needs --build-old and --build-new, which rebuild the two programs";
    else if (job->layouts && count > 2)
        problem = "--layouts compares two commands, not more";
    else if (!job->layouts && (job->builds[PMB_OLD] || job->builds[PMB_NEW] ||
                               job->binaries[PMB_OLD] || job->binaries[PMB_NEW]))
        problem = "--build-old, --build-new, --binary-old and --binary-new need --layouts N";
    return !problem || pmb_fail(error, PMB_ERROR_INPUT, "%s", problem);
}

/* With the flags and libraries that are the side's own, which tell the sides apart if it has any.
 */
static char *describe_side(const struct pmb_options *options, enum pmb_side side)
{
    if (options->commands)
        return g_strdup(options->operands[side]);
    const struct pmb_kernel_spec *spec = pmb_job_spec(&options->job, side);
    const char *typed = spec->operand ? spec->operand : spec->body ? spec->body : spec->call;
    g_auto(GStrv) flags = pmb_side_cflags(&options->job, side);
    if (flags && options->job.kernels.specs->len == 1)
        return g_strdup(*flags);
    return g_strjoin(" with ", typed, flags ? *flags : NULL, NULL);
}

static int run(const struct pmb_options *options, GError **error)
{
    const struct pmb_job *job = &options->job;
    struct pmb_comparison *comparison = NULL;
    if (options->commands && check_commands(options, error))
        comparison = pmb_compare_programs(job, options->operands, &pmb_cli_observer, error);
    else if (!options->commands && check_kernels(options, error))
        comparison = pmb_compare_kernels(job, &pmb_cli_observer, error);
    for (enum pmb_side side = PMB_OLD; comparison && side <= PMB_NEW; side++) {
        g_autofree char *label = describe_side(options, side);
        if (!options->commands || !options->operands[2])
            pmb_compare_label(comparison, side, label);
    }
    return pmb_cli_finish(comparison, options, error);
}

const struct pmb_subcommand pmb_subcommand_ab = {
    .name = "ab",
    .arguments = "OLD NEW | --cmd 'OLD' 'NEW'...",
    .summary = "Compare two kernels or commands in randomized pairs, until the verdict is clear",
    .examples = "  pmubench ab old.S new.S --variant Warm --size 16K\n"
                "  pmubench ab HEAD:sum.c sum.c --variant Warm --size 16K,4M --threshold 0.5%\n"
                "  pmubench ab --call 'crc(src, n)' --include crc.h --old-libs a.c --new-libs b.c\n"
                "  pmubench ab store store_nt --size 256M --format markdown\n"
                "  pmubench ab --cmd './old input' './new input'\n",
    .scope = PMB_FOR_AB_KERNELS | PMB_FOR_AB_COMMANDS,
    .run = run,
};
