/* The documents' own JSON, as docs/formats.md describes it. */
#include "report/formats.h"

static gboolean write_document(FILE *stream, const struct pmb_document *document, GError **error)
{
    struct pmb_error cause;
    return pmb_document_write(document, stream, &cause) || pmb_fail_with(error, &cause);
}

/* Several results make an array, as `jq --slurp` would. */
static gboolean write_results(FILE *stream, const struct pmb_results *results, GError **error)
{
    for (size_t i = 0; i < results->count; i++) {
        if (results->count > 1)
            fputs(i == 0 ? "[\n" : ",\n", stream);
        if (!write_document(stream, &results->items[i]->header, error))
            return FALSE;
    }
    if (results->count > 1)
        fputs("]\n", stream);
    return TRUE;
}

const struct pmb_report_format pmb_json_format = {
    .name = "json",
    .endings = {"json"},
    .write_results = write_results,
    .write_document = write_document,
};
