/* pmubench run */
#include "cli/cli.h"
#include "measure/measure.h"

static int run(const struct pmb_options *options, GError **error)
{
    return pmb_cli_finish(pmb_measure_kernels(&options->job, &pmb_cli_observer, error), options,
                          error);
}

const struct pmb_subcommand pmb_subcommand_run = {
    .name = "run",
    .arguments = "[KERNEL|FILE...]",
    .summary = "Count events per cache line around kernels, under controlled page state",
    .examples =
        "  pmubench run\n"
        "  pmubench run --simulate\n"
        "  pmubench run --profile\n"
        "  pmubench run -e page-faults --pages small,thp -o faults.json\n"
        "  pmubench run chase --size 4K..256M\n"
        "  pmubench run load@best copy@best --size 16K..256Mx4\n"
        "  pmubench run --call 'crc32(0, src, n)' --include zlib.h --libs -lz --size 8..1M\n"
        "  pmubench run my.S --variant Warm --size 16K --code-offset 0..63\n"
        "  pmubench run --asm 'movl $1,(%rdi)' -s cache\n"
        "  pmubench run branch --param taken=0..100+10 --size 1M..16Mx4\n",
    .scope = PMB_FOR_RUN,
    .run = run,
};
