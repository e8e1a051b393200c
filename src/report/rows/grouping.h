/* Asks what varies among a dataset's data, and groups them by it. */
#pragma once

#include "report/rows/dataset.h"

/* Below, `dimensions` and `by` are arrays of guint. The list here ends with -1. */
GArray *pmb_dimensions_new(int first, ...);
void pmb_dimensions_add(GArray *dimensions, guint dimension);
gboolean pmb_dimensions_remove(GArray *dimensions, guint dimension);

gboolean pmb_data_vary(const GPtrArray *data, guint dimension);
guint pmb_data_count_levels(const GPtrArray *data, guint dimension);
/* Those of benchmark, the parameters and thread that vary, in this order. */
GArray *pmb_dataset_points(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The same, and then variant and phase if they vary. */
GArray *pmb_dataset_cases(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The data in sorted groups, each a GPtrArray whose members agree on every one of `by`. */
GPtrArray *pmb_data_split(const GPtrArray *data, const GArray *by);
guint pmb_data_count_groups(const GPtrArray *data, const GArray *by);
/* The first datum of one of those groups. */
const struct pmb_datum *pmb_first_datum(const GPtrArray *groups, guint index);

/* Groups of data whose benchmarks were measured alike, and so can share a table or a chart. */
GPtrArray *pmb_dataset_families(const struct pmb_dataset *dataset);

/* The datum's place along `dimensions`, in words: "chase, 64 MiB, thp pages, steps=200". */
char *pmb_dataset_describe(const struct pmb_dataset *dataset, const struct pmb_datum *datum,
                           const GArray *dimensions);
/* The same for the settings that all the data share, defaults apart: "64 MiB, small pages". */
char *pmb_dataset_describe_shared(const struct pmb_dataset *dataset, const GPtrArray *data);
/* The benchmarks' names, or their number where they are many. */
char *pmb_data_benchmarks(const GPtrArray *data);
/* What the data are mainly per: line, run, ...; NULL if they are all ratios or rates. */
const char *pmb_data_per(const GPtrArray *data);

/* A new array of the data that pass the test. */
GPtrArray *pmb_data_where(const GPtrArray *data, gboolean (*test)(const struct pmb_datum *));
/* A new array without Warm's init phase, which only prepares the buffer, unless that is all. */
GPtrArray *pmb_data_without_warm_up(const GPtrArray *data);
