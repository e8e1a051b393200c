/* Asks what varies among a cube's figures, and groups them by it. */
#pragma once

#include "report/rows/dataset.h"

/* Below, `dimensions` and `by` are arrays of guint. The list here ends with -1. */
GArray *pmb_dimensions_new(int first, ...);
void pmb_dimensions_add(GArray *dimensions, guint dimension);
gboolean pmb_dimensions_remove(GArray *dimensions, guint dimension);

gboolean pmb_figures_vary(const GPtrArray *figures, guint dimension);
guint pmb_figures_count_levels(const GPtrArray *figures, guint dimension);
/* Those of benchmark, the parameters and thread that vary, in this order. */
GArray *pmb_cube_points(const struct pmb_cube *cube, const GPtrArray *figures);
/* The same, and then variant and phase if they vary. */
GArray *pmb_cube_cases(const struct pmb_cube *cube, const GPtrArray *figures);
/* The figures in sorted groups, each a GPtrArray whose members agree on every one of `by`. */
GPtrArray *pmb_figures_split(const GPtrArray *figures, const GArray *by);
guint pmb_figures_count_groups(const GPtrArray *figures, const GArray *by);
/* The first figure of one of those groups. */
const struct pmb_figure *pmb_group_first(const GPtrArray *groups, guint index);

/* Groups of figures whose benchmarks were measured alike, and so can share a table or a chart. */
GPtrArray *pmb_cube_families(const struct pmb_cube *cube);

/* The figure's place along `dimensions`, in words: "chase, 64 MiB, thp pages, steps=200". */
char *pmb_cube_describe(const struct pmb_cube *cube, const struct pmb_figure *figure,
                        const GArray *dimensions);
/* The same for the settings that all the figures share, defaults apart: "64 MiB, small pages". */
char *pmb_cube_describe_shared(const struct pmb_cube *cube, const GPtrArray *figures);
/* The benchmarks' names, or their number where they are many. */
char *pmb_figures_benchmarks(const GPtrArray *figures);
/* What the figures are mainly per: line, run, ...; NULL if they are all ratios or rates. */
const char *pmb_figures_per(const GPtrArray *figures);

/* A new array of the figures that pass the test. */
GPtrArray *pmb_figures_where(const GPtrArray *figures, gboolean (*test)(const struct pmb_figure *));
/* A new array without Warm's init phase, which only prepares the buffer, unless that is all. */
GPtrArray *pmb_figures_without_warm_up(const GPtrArray *figures);
