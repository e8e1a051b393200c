/* pmubench report: redraws stored results and comparisons. */
#include "cli/stored.h"
#include "report/rows/text.h"
#include "util/files.h"

static gboolean choose_format(struct pmb_stored *stored, const char *typed, GError **error)
{
    stored->options.report.format = typed ? pmb_report_format_by_name(typed, error)
                                          : pmb_report_format_by_ending(stored->output, error);
    return stored->options.report.format != NULL;
}

static gboolean draw(const struct pmb_stored *stored, FILE *stream, GError **error)
{
    const struct pmb_document *single = stored->layout       ? &stored->layout->header
                                        : stored->comparison ? &stored->comparison->header
                                                             : NULL;
    if (single)
        return pmb_report(stream, &single, 1, &stored->options.report, error);
    return pmb_report(stream, (const struct pmb_document *const *)stored->results->pdata,
                      stored->results->len, &stored->options.report, error);
}

static gboolean save(struct pmb_stored *stored, GError **error)
{
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream);
    stored->options.report.colour = FALSE;
    gboolean drawn = draw(stored, stream, error);
    pmb_need_memory(!ferror(stream) && fclose(stream) == 0);
    return drawn && pmb_output_save(stored->output, text, length, error);
}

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
    if (stored->layout)
        print_list("note", NULL, &stored->layout->header.notes);
    if (stored->comparison) {
        print_list("note", NULL, &stored->comparison->header.notes);
        print_list("failed", NULL, &stored->comparison->header.failures);
    }
    for (guint i = 0; i < stored->results->len; i++) {
        const struct pmb_result *result = stored->results->pdata[i];
        const char *file = stored->results->len > 1 ? stored->files->pdata[i] : NULL;
        print_list("note", file, &result->header.notes);
        print_list("failed", file, &result->header.failures);
    }
}

static int report(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(PmbStored) stored = {0};
    g_autofree char *format = NULL;
    const GOptionEntry own[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "table, json, csv, markdown, html, gbench, bencher or github", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &stored.output,
         "Write to this file, whose ending can stand for --format", "FILE"},
        {0},
    };
    if (!pmb_stored_open(&stored, command, own, argv, error) ||
        !choose_format(&stored, format, error))
        return PMB_ERROR_INPUT;
    if (stored.options.report.format->terminal)
        print_messages(&stored);
    gboolean done = stored.output ? save(&stored, error) : draw(&stored, stdout, error);
    return done ? PMB_EXIT_DONE : PMB_ERROR_INPUT;
}

const struct pmb_subcommand pmb_subcommand_report = {
    .name = "report",
    .arguments = "RESULT...",
    .summary = "Redraw stored results or a comparison, in any format",
    .examples = "  pmubench report stores.json -e time,page-faults --variant NoInit\n"
                "  pmubench report stores.json -o stores.html\n"
                "  pmubench report zen.json skylake.json      two machines, side by side\n"
                "  pmubench report ab.json --format markdown  for a pull request\n",
    .run = report,
};
