/* pmubench suite: measures a project's benchmarks, or compares them with a revision's. */
#include "cli/cli.h"
#include "cli/suite_file.h"

static gboolean check_usage(const struct pmb_options *options, GError **error)
{
    static const char *const for_pairs[] = {"threshold", "gate", "strict", "max-time", "seed"};
    if (g_strv_length(options->words) > 1)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "suite takes one file; choose benchmarks with --benchmark, and a revision "
                        "with --against");
    for (size_t i = 0; !options->against && i < G_N_ELEMENTS(for_pairs); i++)
        if (*pmb_options_typed(options, for_pairs[i]))
            return pmb_fail(error, PMB_ERROR_INPUT, "--%s is for a comparison; add --against REV",
                            for_pairs[i]);
    return TRUE;
}

static void *measure(const struct pmb_suite *suite, const struct pmb_options *options,
                     GError **error)
{
    const struct pmb_observer *observer = &pmb_cli_observer;
    const struct pmb_suite_settings settings = pmb_cli_suite_settings(options);
    g_autofree char *commit = NULL;
    if (options->against &&
        !(commit = pmb_repository_resolve(suite->repository, options->against, error)))
        return NULL;
    g_autoptr(PmbTree) new = pmb_tree_open(suite, NULL, observer, NULL, error);
    if (new && !commit)
        return pmb_suite_measure(suite, new, &settings, observer, error);
    g_autoptr(PmbTree) old = new ? pmb_tree_open(suite, commit, observer, NULL, error) : NULL;
    return old ? pmb_suite_compare(suite, old, new, &settings, observer, error) : NULL;
}

static int run(const struct pmb_options *options, GError **error)
{
    g_autoptr(PmbSuite) suite =
        check_usage(options, error) ? pmb_cli_suite_open(*options->words, options, error) : NULL;
    return pmb_cli_finish(suite ? measure(suite, options, error) : NULL, options, error);
}

const struct pmb_subcommand pmb_subcommand_suite = {
    .name = "suite",
    .arguments = "[FILE]",
    .summary = "Build a project and measure the benchmarks of its pmubench.ini, or gate a change",
    .examples = "  pmubench suite -o today.json\n"
                "  pmubench suite --against HEAD\n"
                "  pmubench suite --against origin/main... --format markdown\n"
                "  pmubench suite bench/pmubench.ini --benchmark 'crc*' --against v1.2\n",
    .scope = PMB_FOR_SUITE,
    .run = run,
};
