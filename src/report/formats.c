/* Hands a document to the code for its format. */
#include "report/formats.h"

#include "report/export/export.h"
#include "report/rows/labels.h"
#include "report/views/views.h"

const char *const pmb_format_names[] = {"table",  "json",    "csv",    "markdown", "html",
                                        "gbench", "bencher", "github", NULL};

void pmb_view_write(const struct pmb_view *view, FILE *stream,
                    const struct pmb_report_options *options)
{
    if (options->format == PMB_FORMAT_HTML)
        pmb_view_write_html(view, stream);
    else if (options->format == PMB_FORMAT_MARKDOWN)
        pmb_view_write_markdown(view, stream);
    else
        pmb_view_write_terminal(view, stream, options);
}

static gboolean write_page(struct pmb_view *view, FILE *stream,
                           const struct pmb_report_options *options)
{
    pmb_view_write(view, stream, options);
    pmb_view_free(view);
    return TRUE;
}

/* Several results make an array, as `jq --slurp` would. */
static gboolean write_json(FILE *stream, const struct pmb_result *const *results, size_t count,
                           GError **error)
{
    struct pmb_error cause;
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            fputs(i == 0 ? "[\n" : ",\n", stream);
        if (!pmb_document_write(&results[i]->header, stream, &cause))
            return pmb_fail_with(error, &cause);
    }
    if (count > 1)
        fputs("]\n", stream);
    return TRUE;
}

gboolean pmb_report_results(FILE *stream, const struct pmb_result *const *results, size_t count,
                            const struct pmb_report_options *options, GError **error)
{
    if (options->format == PMB_FORMAT_JSON)
        return write_json(stream, results, count, error);
    g_auto(GStrv) labels = pmb_name_results(results, count, options->files);
    const char *const *sides = (const char *const *)labels;
    switch (options->format) {
    case PMB_FORMAT_CSV:
        pmb_export_csv(stream, results, count, sides);
        return TRUE;
    case PMB_FORMAT_GBENCH:
    case PMB_FORMAT_BENCHER:
    case PMB_FORMAT_GITHUB:
        return pmb_export_json(stream, options->format, results, count, sides, error);
    default:
        return write_page(pmb_view_of_results(results, count, sides, options->format), stream,
                          options);
    }
}

gboolean pmb_report_comparison(FILE *stream, const struct pmb_comparison *comparison,
                               const struct pmb_report_options *options, GError **error)
{
    struct pmb_error cause;
    switch (options->format) {
    case PMB_FORMAT_JSON:
        return pmb_document_write(&comparison->header, stream, &cause) ||
               pmb_fail_with(error, &cause);
    case PMB_FORMAT_CSV:
        pmb_export_comparison_csv(stream, comparison);
        return TRUE;
    case PMB_FORMAT_GBENCH:
    case PMB_FORMAT_BENCHER:
    case PMB_FORMAT_GITHUB:
        return pmb_export_comparison_json(stream, options->format, comparison, error);
    default:
        return write_page(pmb_view_of_comparison(comparison, options->format), stream, options);
    }
}
