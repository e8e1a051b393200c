/* pmubench bisect: finds the commit that brought a regression. */
#include "suite/bisect.h"

#include "cli/cli.h"
#include "cli/commit_range.h"
#include "cli/suite_file.h"
#include "report/rows/text.h"
#include "report/views/bisection_view.h"

static void show_confirmed(const struct pmb_change *followed)
{
    g_autofree char *text = pmb_bisection_describe_row(followed);
    pmb_cli_say("pmubench: regressed: %s\n", text);
}

static void show_probe(const struct pmb_probe *probe, size_t left)
{
    g_autofree char *change = pmb_bisection_describe_change(&probe->change);
    g_autofree char *rest = left > 1 ? g_strdup_printf("; %zu commits left", left) : g_strdup("");
    pmb_cli_say("pmubench: " PMB_ID " against " PMB_ID ": %s%s%s%s\n", probe->change.new,
                probe->change.old, change, *change ? ", " : "", probe->answer, rest);
}

static void show_skipped(const struct pmb_skipped_commit *commit)
{
    pmb_cli_say("pmubench: " PMB_ID " is skipped: %s\n", commit->revision.commit, commit->reason);
}

static int run(const struct pmb_options *options, GError **error)
{
    static const struct pmb_bisect_observer observer = {&pmb_cli_observer, show_confirmed,
                                                        show_probe, show_skipped};
    g_auto(GStrv) ends = pmb_cli_commit_range(options->words);
    if (!ends)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "bisect takes two commits, GOOD and BAD: pmubench bisect v1.0 HEAD");
    if (!pmb_report_format_check(options->report.format, &pmb_bisection_type, error))
        return PMB_ERROR_INPUT;
    g_autoptr(PmbSuite) suite = pmb_cli_suite_open(NULL, options, error);
    if (!suite)
        return PMB_ERROR_INPUT;
    struct pmb_suite_settings settings = pmb_cli_suite_settings(options);
    struct pmb_bisection *bisection =
        pmb_bisect(suite, ends[0], ends[1], &settings, &observer, error);
    gboolean named = bisection && bisection->first_bad;
    int status = pmb_cli_finish(bisection, options, error);
    return status == PMB_EXIT_DONE && !named ? PMB_EXIT_VERDICT : status;
}

const struct pmb_subcommand pmb_subcommand_bisect = {
    .name = "bisect",
    .arguments = "GOOD BAD",
    .summary = "Find the commit at which a suite's benchmark regressed",
    .examples = "  pmubench bisect v1.0 HEAD\n"
                "  pmubench bisect v1.0 HEAD --benchmark crc --threshold 0.5%\n"
                "  pmubench bisect main~50 main --gate page-faults -o bisection.json\n",
    .scope = PMB_FOR_BISECT,
    .run = run,
};
