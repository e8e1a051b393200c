/* pmubench report: redraws stored results, comparisons and histories. */
#include "cli/stored.h"
#include "report/rows/text.h"

static void print_list(const char *label, const char *file, const pmb_messages *messages)
{
    for (size_t i = 0; i < messages->count; i++) {
        g_autofree char *line =
            g_strconcat(file ? file : "", file ? ": " : "", messages->items[i].message, NULL);
        g_autofree char *clean = pmb_text_clean(line);
        fprintf(stderr, "pmubench: %s: %s\n", label, clean);
    }
}

/* The other formats either hold these messages or are for programs. */
static void print_messages(const struct pmb_stored *stored)
{
    for (guint i = 0; i < stored->documents->len; i++) {
        const struct pmb_document *document = stored->documents->pdata[i];
        const char *file = stored->documents->len > 1 ? stored->files->pdata[i] : NULL;
        print_list("note", file, &document->notes);
        print_list("failed", file, &document->failures);
    }
}

static int run(const struct pmb_options *options, GError **error)
{
    g_auto(PmbStored) stored = {0};
    struct pmb_report_options report = options->report;
    if (!pmb_stored_open(&stored, options, error) ||
        (!options->format &&
         !(report.format = pmb_report_format_by_ending(options->output, error))))
        return PMB_ERROR_INPUT;
    report.files = (const char *const *)stored.files->pdata;
    if (report.format->terminal)
        print_messages(&stored);
    const struct pmb_document *const *documents = (const void *)stored.documents->pdata;
    gboolean done =
        options->output
            ? pmb_cli_save(options->output, documents, stored.documents->len, report, error)
            : pmb_report(stdout, documents, stored.documents->len, &report, error);
    return done ? PMB_EXIT_DONE : PMB_ERROR_INPUT;
}

const struct pmb_subcommand pmb_subcommand_report = {
    .name = "report",
    .arguments = "RESULT... | FOLDER",
    .summary = "Redraw stored results, a comparison or a history, in any format",
    .examples = "  pmubench report stores.json -e time,page-faults --variant NoInit\n"
                "  pmubench report stores.json -o stores.html\n"
                "  pmubench report zen.json skylake.json      two machines, side by side\n"
                "  pmubench report ab.json --format markdown  for a pull request\n"
                "  pmubench report history -o history.html    the folder of pmubench history\n",
    .scope = PMB_FOR_REPORT,
    .run = run,
};
