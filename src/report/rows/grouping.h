/* Asks what varies among a dataset's data, and groups them by it. */
#pragma once

#include "report/rows/dataset.h"

/* Below, `dimensions` and `by` are arrays of guint. The list here ends with -1. */
GArray *pmb_dimensions_new(int first, ...);
void pmb_dimensions_add(GArray *dimensions, guint dimension);
gboolean pmb_dimensions_remove(GArray *dimensions, guint dimension);

gboolean pmb_data_vary(const GPtrArray *data, guint dimension);
guint pmb_data_count_levels(const GPtrArray *data, guint dimension);
/* The dimensions that tell points apart: whichever of benchmark, the parameters and thread vary. */
GArray *pmb_point_dimensions(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The dimensions that tell cases apart: those of points, then variant and phase if they vary. */
GArray *pmb_case_dimensions(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The data in sorted subsets, each a GPtrArray whose members agree on every one of `by`. */
GPtrArray *pmb_data_split(const GPtrArray *data, const GArray *by);
GPtrArray *pmb_data_split_by(const GPtrArray *data, guint dimension);
guint pmb_data_count_subsets(const GPtrArray *data, const GArray *by);
/* The first datum of one of those subsets. */
const struct pmb_datum *pmb_first_datum(const GPtrArray *subsets, guint index);

/* Splits the data into families: benchmarks that were measured alike, and so can share a table or a
 * chart. A `dense` family leaves no gaps in a table: its benchmarks have the same events and
 * points. */
GPtrArray *pmb_dataset_families(const struct pmb_dataset *dataset, gboolean dense);

/* The datum's place along `dimensions`, in words: "chase, 64 MiB, thp pages, steps=200". */
char *pmb_dataset_describe(const struct pmb_dataset *dataset, const struct pmb_datum *datum,
                           const GArray *dimensions);
/* The same for the settings that all the data share, defaults apart: "64 MiB, small pages". */
char *pmb_dataset_describe_shared(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The benchmarks' names, or their number where they are many. */
char *pmb_data_title(const GPtrArray *data);
/* The divisor of `time`, or else the first one: line, run, ...; NULL if they are all ratios or
 * rates. */
const char *pmb_data_per(const GPtrArray *data);
/* "per cache line", "per 4 B" or "per run", for the data that have that `per`. */
char *pmb_data_describe_per(const GPtrArray *data, const char *per);

/* A new array of the data that pass the test. */
GPtrArray *pmb_data_where(const GPtrArray *data, gboolean (*test)(const struct pmb_datum *));
/* A new array without Warm's init phase, which only prepares the buffer, unless that is all. */
GPtrArray *pmb_data_without_warm_up(const GPtrArray *data);
