/* Chooses and words a history's rows and steps. */
#include "report/rows/tracks.h"

#include "report/rows/text.h"

#include <inttypes.h>
#include <math.h>

#define SUBJECT_LIMIT 72 /* characters */

static gboolean is_gated(const struct pmb_datum *datum)
{
    return datum->track->gated;
}

/* Whether it moves only where the lead does, and is either outside the gate or another view of the
 * time. */
static gboolean echoes(const struct pmb_track *track, const struct pmb_track *lead)
{
    static const char *const times[] = {"bandwidth", "cpu-time", NULL};
    if (track->gated &&
        !(g_str_equal(lead->key.event, "time") && g_strv_contains(times, track->key.event)))
        return FALSE;
    for (size_t i = 0, k = 0; i < track->steps.count; i++) {
        while (k < lead->steps.count && lead->steps.items[k].last < track->steps.items[i].first)
            k++;
        if (k == lead->steps.count || lead->steps.items[k].first > track->steps.items[i].last)
            return FALSE;
    }
    return TRUE;
}

/* The first row that is gated, or else the first; of a case whose rows are sorted by event. */
static const struct pmb_datum *lead_of(const GPtrArray *events)
{
    for (guint i = 0; i < events->len; i++)
        if (is_gated(pmb_first_datum(events, i)))
            return pmb_first_datum(events, i);
    return pmb_first_datum(events, 0);
}

GPtrArray *pmb_tracks_featured(const struct pmb_history *history, const struct pmb_dataset *dataset)
{
    g_autoptr(GPtrArray) gated = pmb_data_where(dataset->data, is_gated);
    g_autoptr(GArray) by_case = pmb_case_dimensions(dataset, dataset->data);
    g_autoptr(GArray) by_event = pmb_dimensions_new(PMB_BY_EVENT, PMB_BY_MODE, -1);
    g_autoptr(GPtrArray) cases = pmb_data_split(dataset->data, by_case);
    GPtrArray *featured = g_ptr_array_new();
    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(GPtrArray) events = pmb_data_split(cases->pdata[i], by_event);
        const struct pmb_datum *lead = lead_of(events);
        if (gated->len && !is_gated(lead) && !history->events_chosen) /* as the phase init is */
            continue;
        for (guint k = 0; k < events->len; k++) {
            const struct pmb_datum *datum = pmb_first_datum(events, k);
            if (datum == lead || history->events_chosen ||
                (datum->track->steps.count && !echoes(datum->track, lead->track)))
                g_ptr_array_add(featured, (gpointer)datum);
        }
    }
    return featured;
}

GHashTable *pmb_tracks_name_cases(const struct pmb_dataset *dataset, const GPtrArray *data)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) benchmarks = pmb_data_split_by(data, PMB_BY_BENCHMARK);
    for (guint i = 0; i < benchmarks->len; i++) {
        const GPtrArray *own = benchmarks->pdata[i];
        g_autoptr(GArray) by = pmb_case_dimensions(dataset, own);
        g_array_prepend_vals(by, &(guint){PMB_BY_BENCHMARK}, 1);
        for (guint k = 0; k < own->len; k++)
            g_hash_table_insert(names, own->pdata[k],
                                pmb_dataset_describe(dataset, own->pdata[k], by));
    }
    return names;
}

double pmb_track_first_level(const struct pmb_track *track)
{
    for (size_t i = 0; i < track->levels.count; i++)
        if (isfinite(track->levels.items[i]))
            return track->levels.items[i];
    return NAN;
}

double pmb_track_last_level(const struct pmb_track *track)
{
    for (size_t i = track->levels.count; i-- > 0;)
        if (isfinite(track->levels.items[i]))
            return track->levels.items[i];
    return NAN;
}

gboolean pmb_track_worsens(const struct pmb_track *track, double before, double after)
{
    return track->better == PMB_BETTER_NONE ||
           (after > before) == (track->better == PMB_BETTER_LOWER);
}

char *pmb_track_format_change(double before, double after)
{
    return before == 0 && fabs(after) > 0 ? g_strdup("from 0")
                                          : pmb_format_change(pmb_relative(before, after) - 1);
}

/* Clean, and of at most `limit` characters. */
static char *start_of(const char *text, glong limit, const char *mark)
{
    g_autofree char *clean = pmb_text_clean(text);
    if (g_utf8_strlen(clean, -1) <= limit)
        return g_steal_pointer(&clean);
    *g_utf8_offset_to_pointer(clean, limit - (glong)strlen(mark)) = '\0';
    return g_strconcat(clean, mark, NULL);
}

char *pmb_history_label_commit(const struct pmb_history *history, int64_t index)
{
    const char *commit = history->commits.items[index].revision.commit;
    return start_of(commit ? commit : "?", PMB_SHORT_ID, "");
}

char *pmb_step_label_commits(const struct pmb_history *history, const struct pmb_step *step)
{
    g_autofree char *before = pmb_history_label_commit(history, step->first - 1);
    g_autofree char *last = pmb_history_label_commit(history, step->last);
    return step->first == step->last ? g_steal_pointer(&last)
                                     : g_strconcat(before, "..", last, NULL);
}

char *pmb_step_describe(const struct pmb_history *history, const struct pmb_step *step)
{
    if (step->first == step->last)
        return start_of(history->commits.items[step->last].revision.subject, SUBJECT_LIMIT, "...");
    return g_strdup_printf("(%s %" PRId64 " commits)", step->kind == PMB_CREEP ? "over" : "one of",
                           step->last - step->first + 1);
}
