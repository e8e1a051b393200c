/* Writes a document in one of the output formats. */
#pragma once

#include "report/rows/labels.h"
#include "suite/history.h"

#define PMB_LAYOUT_TOP 10

struct pmb_view;

struct pmb_report_options {
    const struct pmb_report_format *format;
    gboolean colour;
    int width;                /* of the terminal; 120 where there is none */
    const char *const *files; /* the results' paths, to label them by; may be NULL */
    int64_t top;              /* how many functions of each kind a layout's tables list */
};

typedef gboolean pmb_results_writer(FILE *stream, const struct pmb_results *results,
                                    GError **error);

/* To add one, define `pmb_NAME_format` in a new file, and add NAME to the table in formats.c. */
struct pmb_report_format {
    const char *name;
    const char *endings[3]; /* of file names, without the dot; the usual one first */

    /* A format for people draws a view, and so can show every type of document. */
    void (*write_view)(const struct pmb_view *view, FILE *stream,
                       const struct pmb_report_options *options);
    gboolean terminal; /* the verdict comes last; the caller prints notes and failures to stderr */
    gboolean rich;     /* the view gets charts, details for each cell, and a table of machines */

    /* A format for programs has a writer for each type of document that it can hold. */
    pmb_results_writer *write_results;
    gboolean (*write_comparison)(FILE *stream, const struct pmb_comparison *comparison,
                                 GError **error);
    gboolean (*write_history)(FILE *stream, const struct pmb_history *history, GError **error);
    gboolean (*write_layout)(FILE *stream, const struct pmb_layout *layout, GError **error);
    /* Or one writer for every type but results. */
    gboolean (*write_document)(FILE *stream, const struct pmb_document *document, GError **error);
};

extern const struct pmb_report_format pmb_table_format, pmb_json_format;
extern const char *const pmb_report_format_names[]; /* ends with NULL */

/* Both return NULL on failure. A path that is NULL or has no ending gives the table format. */
const struct pmb_report_format *pmb_report_format_by_name(const char *typed, GError **error);
const struct pmb_report_format *pmb_report_format_by_ending(const char *path, GError **error);

/* Fails if the format cannot hold that type of document, and names the formats that can. */
gboolean pmb_report_format_check(const struct pmb_report_format *format,
                                 const struct pmb_document_type *type, GError **error);

/* Takes one or more results, or one document of another type. The caller checks the stream for
 * write errors. */
gboolean pmb_report(FILE *stream, const struct pmb_document *const *documents, size_t count,
                    const struct pmb_report_options *options, GError **error);
