/* How a measuring command ends: its document is signed, saved and printed. */
#include "cli/cli.h"
#include "util/files.h"

#include <stdlib.h>

static char **command_line;

void pmb_cli_remember(char **argv)
{
    command_line = argv;
}

void pmb_cli_sign(struct pmb_tool_info *tool)
{
    g_autofree const char **words =
        g_memdup2(command_line, g_strv_length(command_line) * sizeof *command_line);
    words[0] = "pmubench";
    const struct pmb_tool_info signature = {PACKAGE_VERSION, {words, g_strv_length(command_line)}};
    pmb_record_clear(&pmb_tool_info_record, tool);
    pmb_need_memory(pmb_record_copy(&pmb_tool_info_record, tool, &signature));
}

void pmb_cli_print_messages(const char *label, const pmb_messages *messages)
{
    for (size_t i = 0; i < messages->count; i++)
        fprintf(stderr, "pmubench: %s: %s\n", label, messages->items[i].message);
}

/* A result or a comparison. */
struct document {
    const struct pmb_result *result;
    const struct pmb_comparison *comparison;
    const pmb_messages *notes, *failures;
    bool partial, empty;
};

static gboolean render(const struct document *document, FILE *stream,
                       const struct pmb_report_options *options, GError **error)
{
    const struct pmb_document *header =
        document->result ? &document->result->header : &document->comparison->header;
    return pmb_report(stream, &header, 1, options, error);
}

static gboolean save(const struct document *document, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream);
    gboolean rendered =
        render(document, stream, &(struct pmb_report_options){.format = &pmb_json_format}, error);
    pmb_need_memory(!ferror(stream) && fclose(stream) == 0);
    return rendered && pmb_output_save(path, text, length, error);
}

static int finish(const struct document *document, const struct pmb_options *options,
                  GError **error)
{
    pmb_cli_progress(1);
    if (document->partial && document->empty) {
        pmb_fail(error, PMB_ERROR_INTERRUPTED,
                 "interrupted before the first round ended; nothing was saved");
        return PMB_ERROR_INTERRUPTED;
    }

    /* An empty document never replaces a file. Figures that cannot be saved are still printed. */
    g_autoptr(GError) unsaved = NULL;
    if (options->output && !document->empty)
        save(document, options->output, &unsaved);
    pmb_cli_print_messages("note", document->notes);
    gboolean printed = (document->empty && options->report.format != &pmb_json_format) ||
                       render(document, stdout, &options->report, error);
    fflush(stdout);
    pmb_cli_print_messages("error", document->failures);
    if (printed && unsaved)
        g_propagate_error(error, g_steal_pointer(&unsaved));

    if (document->partial)
        return PMB_ERROR_INTERRUPTED;
    return document->failures->count ? PMB_ERROR_MEASURE : PMB_EXIT_DONE;
}

int pmb_cli_finish_result(struct pmb_result *result, const struct pmb_options *options,
                          GError **error)
{
    pmb_cli_sign(&result->header.tool);
    return finish(&(struct document){.result = result,
                                     .notes = &result->header.notes,
                                     .failures = &result->header.failures,
                                     .partial = result->header.partial,
                                     .empty = result->rows.count == 0},
                  options, error);
}

int pmb_cli_finish_comparison(struct pmb_comparison *comparison, const struct pmb_options *options,
                              GError **error)
{
    pmb_cli_sign(&comparison->header.tool);
    return finish(
        &(struct document){.comparison = comparison,
                           .notes = &comparison->header.notes,
                           .failures = &comparison->header.failures,
                           .partial = comparison->header.partial,
                           .empty = comparison->rows.count + comparison->unmatched.count == 0},
        options, error);
}
