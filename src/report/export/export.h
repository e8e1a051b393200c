/* Other tools' formats. docs/reports.md describes each. */
#pragma once

#include "report/formats.h"

/* `sides` holds a label for each result: see pmb_name_results. */
void pmb_export_csv(FILE *stream, const struct pmb_result *const *results, size_t count,
                    const char *const *sides);
void pmb_export_comparison_csv(FILE *stream, const struct pmb_comparison *comparison);
/* One line of any other table: its texts, then its numbers. */
void pmb_export_csv_line(FILE *stream, const char *const *texts, size_t text_count,
                         const double *numbers, size_t number_count);

/* gbench, bencher or github. Fails, having written nothing, if the format can hold no row. */
gboolean pmb_export_json(FILE *stream, enum pmb_format format,
                         const struct pmb_result *const *results, size_t count,
                         const char *const *sides, GError **error);
gboolean pmb_export_comparison_json(FILE *stream, enum pmb_format format,
                                    const struct pmb_comparison *comparison, GError **error);
