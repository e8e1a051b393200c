/* How a document leaves the program: saved, printed, and turned into an exit status. */
#include "cli/cli.h"
#include "util/files.h"

#include <stdlib.h>

/* Several benchmarks may have the same message. It is printed once. */
static void print_messages(const char *label, const pmb_messages *messages)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < messages->count; i++)
        if (g_hash_table_add(said, (gpointer)messages->items[i].message))
            pmb_cli_say("pmubench: %s: %s\n", label, messages->items[i].message);
}

gboolean pmb_cli_save(const char *path, const struct pmb_document *const *documents, size_t count,
                      struct pmb_report_options options, GError **error)
{
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream);
    options.colour = FALSE;
    gboolean written = pmb_report(stream, documents, count, &options, error);
    pmb_need_memory(!ferror(stream) && fclose(stream) == 0);
    return written && pmb_output_save(path, text, length, error);
}

static void record_command(struct pmb_document *document, char **argv)
{
    size_t count = g_strv_length(argv);
    g_autofree const char **words = g_new(const char *, count + 1);
    words[0] = "pmubench";
    memcpy((void *)(words + 1), (void *)argv, count * sizeof *argv);
    pmb_need_memory(pmb_document_set_command(document, (pmb_texts){words, count + 1}));
}

static gboolean is_empty(const struct pmb_document *document)
{
    const struct pmb_comparison *comparison = (const void *)document;
    if (document->type == &pmb_comparison_type)
        return comparison->rows.count + comparison->unmatched.count + document->suite.count == 0;
    return document->type == &pmb_result_type && !((const struct pmb_result *)document)->rows.count;
}

static int exit_status(const struct pmb_document *document)
{
    if (document->partial)
        return PMB_ERROR_INTERRUPTED;
    /* One benchmark that could not be measured does not hide another's regression. */
    for (size_t i = 0; i < document->suite.count; i++)
        if (document->suite.items[i].outcome == PMB_SUITE_REGRESSED)
            return PMB_EXIT_VERDICT;
    if (document->failures.count)
        return PMB_ERROR_MEASURE;
    gboolean failed_gate = document->type == &pmb_comparison_type &&
                           !((const struct pmb_comparison *)document)->passed;
    return failed_gate ? PMB_EXIT_VERDICT : PMB_EXIT_DONE;
}

/* What may not replace the file that -o names goes beside it, and is still an error. */
static void save_json(const struct pmb_document *document, const struct pmb_options *options,
                      GError **error)
{
    const struct pmb_report_options json = {.format = &pmb_json_format};
    g_autoptr(GError) refusal = NULL;
    if (pmb_output_guard_check(options->guard, &refusal)) {
        pmb_cli_save(options->saved_json, &document, 1, json, error);
        return;
    }
    g_autofree char *beside = pmb_output_claim_beside(options->saved_json, error);
    if (beside && pmb_cli_save(beside, &document, 1, json, error)) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s; saved as %s instead", refusal->message, beside);
        return;
    }
    if (beside)
        remove(beside);
    g_prefix_error(error, "%s; nothing was saved: ", refusal->message);
}

int pmb_cli_finish(void *document, const struct pmb_options *options, GError **error)
{
    if (!document)
        return PMB_ERROR_MEASURE;
    record_command(document, options->argv);
    const struct pmb_document *header = document;

    /* An empty document never replaces a file. Figures that cannot be saved are still printed. */
    g_autoptr(GError) unsaved = NULL;
    if (options->saved_json && !is_empty(header))
        save_json(header, options, &unsaved);
    print_messages("note", &header->notes);
    gboolean printed = (is_empty(header) && options->report.format != &pmb_json_format) ||
                       pmb_report(stdout, &header, 1, &options->report, error);
    fflush(stdout);
    print_messages("error", &header->failures);
    if (printed && unsaved)
        g_propagate_error(error, g_steal_pointer(&unsaved));

    int status = exit_status(header);
    pmb_document_free(document);
    return status;
}
