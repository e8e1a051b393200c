/* pmubench report: redraws stored results, comparisons and histories. */
#include "cli/stored.h"
#include "report/views/metadata.h"

static void print_list(const char *kind, const struct pmb_stored *stored, size_t list_offset)
{
    guint count = stored->documents->len;
    g_autofree struct pmb_metadata *documents = g_new(struct pmb_metadata, count);
    for (guint i = 0; i < count; i++)
        documents[i] = (struct pmb_metadata){.label = stored->files->pdata[i],
                                             .header = stored->documents->pdata[i]};
    g_autoptr(GPtrArray) lines = pmb_list_messages(documents, count, list_offset, FALSE);
    for (guint i = 0; i < lines->len; i++)
        fprintf(stderr, "pmubench: %s: %s\n", kind, (char *)lines->pdata[i]);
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
    /* The other formats either hold these messages or are for programs. */
    if (report.format->terminal) {
        print_list("note", &stored, offsetof(struct pmb_document, notes));
        print_list("failed", &stored, offsetof(struct pmb_document, failures));
    }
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
