/* pmubench history: measures a range of commits, and names those at which a figure stepped. */
#include "cli/cli.h"
#include "cli/commit_range.h"
#include "cli/suite_file.h"
#include "suite/history_range.h"
#include "suite/history_run.h"

static gboolean check_usage(const struct pmb_options *options, GStrv ends, GError **error)
{
    if (!ends)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "history takes one range of commits, such as v1.0..HEAD or HEAD~20..");
    if (!options->folder || !*options->folder || g_str_equal(options->folder, "-"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "history needs -o FOLDER, where it keeps a file for each commit");
    return pmb_report_format_check(options->report.format, &pmb_history_type, error);
}

/* Old commits may fail as they please, but a benchmark that fails at the base has no figures. */
static gboolean check_base(const struct pmb_history_builder *builder, GError **error)
{
    const struct pmb_comparison *base = pmb_history_builder_at(builder, 0);
    for (size_t i = 0; base && i < base->header.suite.count; i++) {
        const struct pmb_suite_entry *benchmark = &base->header.suite.items[i];
        if (pmb_suite_entry_failed(benchmark))
            return pmb_fail(error, PMB_ERROR_MEASURE,
                            "the benchmark '%s' fails at the base, so it has no history: %s",
                            benchmark->name, benchmark->reason ? benchmark->reason : "no reason");
    }
    return TRUE;
}

static int run(const struct pmb_options *options, GError **error)
{
    g_auto(GStrv) ends = pmb_cli_commit_range(options->words);
    if (!check_usage(options, ends, error))
        return PMB_ERROR_INPUT;
    g_autoptr(PmbSuite) suite = pmb_cli_suite_open(NULL, options, error);
    g_autoptr(GPtrArray) commits =
        suite ? pmb_history_range(suite->repository, ends[0], ends[1], error) : NULL;
    if (!commits)
        return PMB_ERROR_INPUT;

    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, "pmubench");
    for (char **word = options->argv; *word; word++)
        g_ptr_array_add(command, *word);
    const struct pmb_history_job job = {.suite = suite,
                                        .settings = pmb_cli_suite_settings(options),
                                        .commits = commits,
                                        .folder = options->folder,
                                        .command = {(const char **)command->pdata, command->len},
                                        .observer = &pmb_cli_observer,
                                        .say = pmb_cli_say};
    g_autoptr(PmbHistoryBuilder) builder = NULL;
    if (!pmb_history_run(&job, &builder, error)) {
        if (g_error_matches(*error, PMB_ERROR, PMB_ERROR_INTERRUPTED)) {
            g_clear_error(error);
            pmb_fail(error, PMB_ERROR_INTERRUPTED,
                     "interrupted, with %u of the commits saved in %s; the same command goes on "
                     "from there",
                     pmb_history_builder_count(builder), options->folder);
        }
        return PMB_ERROR_MEASURE;
    }
    g_autoptr(PmbHistory) history = pmb_history_builder_finish(builder, job.settings.threshold);
    const struct pmb_document *document = &history->header;
    for (size_t i = 0; i < document->notes.count; i++)
        pmb_cli_say("pmubench: note: %s\n", document->notes.items[i].message);
    gboolean printed = pmb_report(stdout, &document, 1, &options->report, error);
    fflush(stdout);
    return printed && check_base(builder, error) ? PMB_EXIT_DONE : PMB_ERROR_MEASURE;
}

const struct pmb_subcommand pmb_subcommand_history = {
    .name = "history",
    .arguments = "OLD..NEW -o FOLDER",
    .summary = "Measure a suite at every commit of a range, and name those at which it stepped",
    .examples =
        "  pmubench history v1.0..HEAD -o history     stop it at any time; repeat to go on\n"
        "  pmubench history HEAD~20.. -o crc --benchmark crc --max-time 30\n"
        "  pmubench plot history -o history.svg\n",
    .scope = PMB_FOR_HISTORY,
    .run = run,
};
