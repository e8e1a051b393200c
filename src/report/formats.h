/* Rows go in; tables, pages and exports come out. */
#pragma once

#include "util/failure.h"

enum pmb_format {
    PMB_FORMAT_TABLE,
    PMB_FORMAT_JSON,
    PMB_FORMAT_CSV,
    PMB_FORMAT_MARKDOWN,
    PMB_FORMAT_HTML,
    PMB_FORMAT_GBENCH,
    PMB_FORMAT_BENCHER,
    PMB_FORMAT_GITHUB,
};
extern const char *const pmb_format_names[]; /* ends with NULL */

struct pmb_report_options {
    enum pmb_format format;
    int64_t top;
    gboolean colour;
    int width; /* of the terminal; 120 where there is none */
    const char *const
        *files; /* the results' paths, which label those of one machine; may be NULL */
};

/* A table holds the findings, but not the notes and failures, which belong on standard error. The
 * caller checks the stream for write errors. */
gboolean pmb_report_results(FILE *stream, const struct pmb_result *const *results, size_t count,
                            const struct pmb_report_options *options, GError **error);
gboolean pmb_report_comparison(FILE *stream, const struct pmb_comparison *comparison,
                               const struct pmb_report_options *options, GError **error);
gboolean pmb_report(FILE *stream, const struct pmb_document *const *documents, size_t count,
                    const struct pmb_report_options *options, GError **error);
