/* Gathers the documents of a suite's benchmarks into one. */
#pragma once

#include "suite/measure.h"

/* Adds the benchmark's entry. It moves when the next is added. */
struct pmb_suite_entry *pmb_merge_entry(struct pmb_document *document,
                                        const struct pmb_benchmark *benchmark,
                                        const struct pmb_suite_settings *settings);

/* These put what is not yet of the benchmark `name` under NAME/..., as a program's regions. They
 * leave out the failures. Its entry is the last. */
void pmb_merge_result(struct pmb_result *into, const struct pmb_result *part, const char *name);
void pmb_merge_comparison(struct pmb_comparison *into, const struct pmb_comparison *part,
                          const char *name);
void pmb_merge_messages(pmb_messages *into, const pmb_messages *from, const char *name);

/* The last step: says each note, finding and failure once, after the benchmarks that it is about.
 * Fails if Ctrl-C has left the document without `rows`. */
gboolean pmb_merge_finish(struct pmb_document *document, size_t rows, GError **error);
