/* Picks the charts of a history: each figure's change since the oldest commit, with its steps. */
#include "report/chart/history_chart.h"

#include "report/rows/text.h"
#include "report/rows/tracks.h"

#include <math.h>

#define NAMED_STEPS 5 /* in one chart; the others are only marked */

/* In percent from `origin`; as it is, where that is 0. */
static double drawn(double value, double origin)
{
    return origin != 0 ? 100 * (value - origin) / fabs(origin) : value;
}

static double origin_of(const struct pmb_track *track)
{
    double origin = pmb_track_first_level(track);
    for (size_t i = 0; isnan(origin) && i < track->values.count; i++)
        origin = track->values.items[i];
    return origin;
}

static void add_points(struct pmb_chart *chart, const struct pmb_history *history,
                       const struct pmb_track *track, double origin)
{
    size_t next = 0; /* the first step that has not ended */
    for (size_t i = 0; i < history->commits.count; i++) {
        g_ptr_array_add(chart->labels, pmb_history_label_commit(history, (int64_t)i));
        struct pmb_chart_point point = {(double)i, drawn(track->values.items[i], origin),
                                        drawn(track->lows.items[i], origin),
                                        drawn(track->highs.items[i], origin), NULL};
        if (history->commits.items[i].revision.commit)
            pmb_chart_add_point(chart, "", PMB_HISTORY_POINTS, point);
        double level = drawn(track->levels.items[i], origin);
        while (next < track->steps.count && track->steps.items[next].last <= (int64_t)i)
            next++;
        /* Where a step is not pinned, the line leads straight across. */
        gboolean within = next < track->steps.count && track->steps.items[next].first <= (int64_t)i;
        if (isfinite(level) && !within)
            pmb_chart_add_point(chart, "", PMB_HISTORY_LEVELS,
                                (struct pmb_chart_point){(double)i, level, level, level, NULL});
    }
}

static double size_of(const struct pmb_step *step)
{
    return fabs(pmb_relative(step->before, step->after) - 1);
}

static int largest_first(gconstpointer one, gconstpointer other)
{
    double a = size_of(*(const struct pmb_step *const *)one);
    double b = size_of(*(const struct pmb_step *const *)other);
    return (a < b) - (a > b);
}

static char *describe_step(const struct pmb_history *history, const struct pmb_step *step)
{
    g_autofree char *change = pmb_track_format_change(step->before, step->after);
    g_autofree char *commits = pmb_step_label_commits(history, step);
    g_autofree char *words = pmb_step_describe(history, step);
    return g_strdup_printf("%s %s %s %s %s", change, pmb_step_kind_names[step->kind],
                           step->first == step->last ? "at" : "in", commits, words);
}

static void add_marks(struct pmb_chart *chart, const struct pmb_history *history,
                      const struct pmb_track *track)
{
    g_autoptr(GPtrArray) largest = g_ptr_array_new();
    for (size_t i = 0; i < track->steps.count; i++)
        g_ptr_array_add(largest, &track->steps.items[i]);
    g_ptr_array_sort(largest, largest_first);
    g_ptr_array_set_size(largest, (gint)MIN(largest->len, NAMED_STEPS));
    for (size_t i = 0; i < track->steps.count; i++) {
        const struct pmb_step *step = &track->steps.items[i];
        const struct pmb_step_mark mark = {
            (double)step->first, (double)step->last,
            pmb_track_worsens(track, step->before, step->after),
            g_ptr_array_find(largest, step, NULL) ? describe_step(history, step) : NULL};
        g_array_append_val(chart->step_marks, mark);
    }
}

static char *describe(const struct pmb_history *history, const struct pmb_datum *datum,
                      double origin)
{
    GString *text = g_string_new(history->header.machine.emulated ? "EMULATED" : NULL);
    if (pmb_datum_is_simulated(datum))
        pmb_text_join(text, ", ", "SIMULATED");
    if (history->header.partial)
        pmb_text_join(text, ", ", "PARTIAL");
    if (datum->event->overcounts)
        pmb_text_join(text, ", ", "known to overcount");
    if (datum->event->approximate)
        pmb_text_join(text, ", ", "a nearest equivalent");
    g_autofree char *quantity = pmb_format_quantity(origin, datum->unit);
    g_autofree char *per = pmb_label_per(datum->key, datum->per);
    if (origin != 0)
        pmb_text_join(text, ", ", "change from %s", quantity);
    else
        pmb_text_join(text, ", ", "%s", datum->unit);
    if (per)
        g_string_append_printf(text, " per %s", per);
    g_autofree char *raw = g_string_free(text, FALSE);
    return pmb_text_clean(raw);
}

static void add_track(struct pmb_charts *charts, const struct pmb_history *history,
                      const struct pmb_datum *datum, const char *name)
{
    double origin = origin_of(datum->track);
    struct pmb_chart *chart = isfinite(origin) ? pmb_charts_add(charts, PMB_CHART_HISTORY) : NULL;
    if (!chart)
        return;
    g_autofree char *event = pmb_label_event(datum->key);
    g_autofree char *title = g_strconcat(name, ": ", event, NULL);
    chart->title = pmb_text_clean(title);
    chart->subtitle = describe(history, datum, origin);
    chart->unit = origin != 0 ? g_strdup(PMB_PERCENT) : NULL;
    chart->threshold =
        origin != 0 && datum->track->threshold > 0 ? 100 * datum->track->threshold : 0;
    add_points(chart, history, datum->track, origin);
    add_marks(chart, history, datum->track);
}

struct pmb_charts *pmb_charts_of_history(const struct pmb_history *history)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_history(history);
    g_autoptr(GPtrArray) featured = pmb_tracks_featured(history, dataset);
    g_autoptr(GHashTable) names = pmb_tracks_name_cases(dataset, featured);
    struct pmb_charts *charts = pmb_charts_new();
    for (int stepped = TRUE; stepped >= FALSE; stepped--) {
        for (guint i = 0; i < featured->len; i++) {
            const struct pmb_datum *datum = featured->pdata[i];
            if ((datum->track->steps.count > 0) == stepped)
                add_track(charts, history, datum, g_hash_table_lookup(names, datum));
        }
    }
    return charts;
}
