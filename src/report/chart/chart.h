/* Picks charts for a document: what to draw, but not how. All text is clean. */
#pragma once

#include "report/rows/dataset.h"

#define PMB_CHART_LIMIT 12
#define PMB_SERIES_LIMIT 8
#define PMB_PERCENT "%" /* the unit of changes */

enum pmb_chart_kind {
    PMB_CHART_BARS,    /* a line of bars per label, one from each series */
    PMB_CHART_CURVES,  /* a sweep */
    PMB_CHART_FOREST,  /* a percent change and its interval per label; a series per verdict */
    PMB_CHART_HISTORY, /* a figure over commits; see history_chart.h */
};

struct pmb_chart_point {
    double at;               /* the swept value, or the index of a label */
    double value, low, high; /* any may be NaN */
    char *text;              /* stands beside a bar or a change */
};

struct pmb_series {
    char *name;
    guint style;    /* which colour and symbol: a mode, a verdict, or the curve's number */
    GArray *points; /* struct pmb_chart_point */
};

struct pmb_cache_mark {
    double at;
    char *name;
};

struct pmb_step_mark {
    double first, last; /* the indices of the commits that may have made it */
    gboolean worse;
    char *text; /* NULL for one that is not named */
};

struct pmb_chart {
    enum pmb_chart_kind kind;
    char *title, *subtitle;
    char *value_name, *sweep_name; /* of the axes */
    char *unit;       /* of values that carry their own, as "26 ms" does; otherwise NULL */
    gboolean bytes;   /* the swept values are sizes */
    double threshold; /* of a forest or a history, in percent */
    GPtrArray *labels;
    GArray *series;      /* struct pmb_series */
    GArray *cache_marks; /* struct pmb_cache_mark: cache sizes */
    GArray *step_marks;  /* struct pmb_step_mark */
};

struct pmb_charts {
    GPtrArray *charts;
    guint left_out; /* past PMB_CHART_LIMIT */
};
typedef struct pmb_charts PmbCharts;

struct pmb_charts *pmb_charts_new(void);
/* An empty chart; or NULL, having counted it, past the limit. */
struct pmb_chart *pmb_charts_add(struct pmb_charts *charts, enum pmb_chart_kind kind);
/* Adds a point to the series with that style, which it creates if need be. Series stay sorted by
 * style. */
void pmb_chart_add_point(struct pmb_chart *chart, const char *name, guint style,
                         struct pmb_chart_point point);

/* `beside_table` leaves out charts of one bar or of zeros, which would only repeat it. */
struct pmb_charts *pmb_charts_of_results(const struct pmb_results *results, gboolean beside_table);
struct pmb_charts *pmb_charts_of_comparison(const struct pmb_comparison *comparison);
void pmb_charts_free(struct pmb_charts *charts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbCharts, pmb_charts_free)
