/* pmubench run */
#include "cli/cli.h"
#include "source/kernel/request.h"
#include "doctor/known_answers.h"
#include "source/kernel/source.h"
#include "source/simulator/simulator.h"
#include "source/simulator/source.h"
#include "util/interrupt.h"

/* The options that only `run` has. */
struct run_options {
    gboolean explain, simulate;
    struct pmb_simulator_options simulator;
};

static gboolean check_names(const GPtrArray *kernels, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < kernels->len; i++) {
        const struct pmb_kernel *kernel = kernels->pdata[i];
        if (!g_hash_table_add(seen, kernel->name))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "two benchmarks are named '%s'; give each its own with --name a,b",
                            kernel->name);
    }
    return TRUE;
}

static gboolean add_kernels(const struct pmb_options *options, const struct pmb_lab_options *lab,
                            struct pmb_request *request, GError **error)
{
    g_autoptr(GArray) sources = pmb_lab_sources(lab, options);
    if (sources->len == 0)
        g_array_append_vals(sources, &(struct pmb_lab_source){.operand = "store_line"}, 1);
    for (guint i = 0; i < sources->len; i++)
        if (!pmb_lab_add_kernel(lab, &g_array_index(sources, struct pmb_lab_source, i), NULL,
                                request, error))
            return FALSE;
    return pmb_lab_name_kernels(lab, request, error) && check_names(request->kernels, error);
}

static struct pmb_result *measure(struct pmb_options *options, struct pmb_lab_options *lab,
                                  const struct run_options *own, GError **error)
{
    g_autoptr(PmbRequest) request = NULL;
    g_autoptr(PmbMachine) machine = NULL;
    g_autoptr(PmbSelection) selection = NULL;
    g_autoptr(PmbPlan) plan = NULL;
    g_autoptr(PmbMeasurands) measurands = NULL;
    g_autoptr(PmbSimulator) simulator = NULL;
    options->selection.default_set = "stores";
    options->selection.simulating = own->simulate || own->simulator.kernel || own->simulator.caches
                                        ? PMB_SIMULATE_SETS
                                        : PMB_SIMULATE_NAMED;
    pmb_interrupt_catch();
    if (!(request = pmb_lab_request(lab, error)) ||
        !(machine = pmb_machine_new(options->cpu, error)) ||
        !(selection = pmb_selection_new(&options->selection, machine, error)))
        return NULL;
    lab->simulated = pmb_selection_simulated(selection) != NULL;
    if (!add_kernels(options, lab, request, error) ||
        !(plan = pmb_plan_new(request, machine, error)) ||
        (lab->simulated && !(simulator = pmb_simulator_new(&own->simulator, machine, error))) ||
        !(measurands = pmb_measurands_new(selection, machine, NULL, error)))
        return NULL;
    pmb_self_check(selection, machine, NULL);
    return pmb_run(plan, measurands,
                   &(struct pmb_run_options){(size_t)options->rounds, own->explain,
                                             pmb_cli_progress, pmb_simulate, simulator},
                   error);
}

static void clear_options(struct run_options *own)
{
    g_free(own->simulator.kernel);
    g_free(own->simulator.caches);
}
typedef struct run_options RunOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, clear_options)

static int run(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(RunOptions) own = {.explain = TRUE};
    const GOptionEntry entries[] = {
        {"simulate", 0, 0, G_OPTION_ARG_NONE, &own.simulate,
         "Add instructions, cache and TLB misses from a simulated machine, which needs no PMU",
         NULL},
        {"sim-caches", 0, 0, G_OPTION_ARG_FILENAME, &own.simulator.caches,
         "Simulate this L1d, L2 and L3 (default 32K,1M,8M), or those of the host", "SIZES|host"},
        {"sim-kernel", 0, 0, G_OPTION_ARG_FILENAME, &own.simulator.kernel,
         "Simulate with this Linux image, not the one from fetch-guest", "FILE"},
        {"no-explain", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &own.explain,
         "Leave out the findings under the table", NULL},
        {0},
    };
    g_auto(PmbLabOptions) lab = {0};
    g_auto(PmbOptions) options = {0};
    pmb_lab_options_init(&lab);
    if (!pmb_options_parse(&options, command, PMB_OPTIONS_MEASURING,
                           (const GOptionEntry *[]){lab.entries, entries, NULL}, argv, error))
        return PMB_ERROR_INPUT;
    g_autoptr(PmbResult) result = measure(&options, &lab, &own, error);
    return result ? pmb_cli_finish_result(result, &options, error) : PMB_ERROR_MEASURE;
}

const struct pmb_subcommand pmb_subcommand_run = {
    .name = "run",
    .arguments = "[KERNEL|FILE...]",
    .summary = "Count events per cache line around kernels, under controlled page state",
    .examples = "  pmubench run\n"
                "  pmubench run --simulate\n"
                "  pmubench run -e page-faults --pages small,thp -o faults.json\n"
                "  pmubench run chase --size 4K..256M\n"
                "  pmubench run my.S --variant Warm --size 16K --code-offset 0..63\n"
                "  pmubench run --asm 'movl $1,(%rdi)' -s cache\n"
                "  pmubench run branch --param taken=0..100+10 --size 1M..16Mx4\n",
    .run = run,
};
