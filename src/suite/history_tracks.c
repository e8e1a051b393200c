/* Follows each row through the comparisons of a history. A commit's figure is its ratio to the base
 * times the base's usual figure, which leaves the machine's drift out. */
#include "suite/history_tracks.h"

#include "stats/median.h"
#include "stats/sequential.h"

#include <math.h>
#include <stdlib.h>

struct reading {
    int64_t position;
    double old;
    struct pmb_interval ratio, difference;
};

struct draft {
    struct pmb_track track; /* as the newest commit that has the row describes it */
    int64_t newest;
    size_t order; /* among that commit's rows */
    double negligible;
    gboolean by_difference; /* the base's figure can be 0 or less, which no ratio bears */
    GArray *readings;
};

static void free_draft(gpointer data)
{
    struct draft *draft = data;
    pmb_record_clear(&pmb_track_record, &draft->track);
    g_array_unref(draft->readings);
    g_free(draft);
}

GHashTable *pmb_tracks_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_draft);
}

static struct pmb_interval difference_of(const struct pmb_change *change)
{
    double whole = change->new - change->old;
    if (!g_strcmp0(change->method, "exact") || change->low == change->high)
        return (struct pmb_interval){whole, whole, whole};
    size_t count = MIN(change->old_samples.count, change->new_samples.count);
    g_autofree double *differences = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        differences[i] = change->new_samples.items[i] - change->old_samples.items[i];
    return count ? pmb_sequential_median(differences, count, PMB_ALPHA)
                 : (struct pmb_interval){whole, NAN, NAN};
}

static struct draft *draft_of(GHashTable *tracks, const struct pmb_change *change)
{
    char *key = pmb_key_identity(&change->key);
    pmb_need_memory(key);
    g_autofree char *identity = g_strjoin("\n", key, change->unit, change->per, NULL);
    free(key);
    struct draft *draft = g_hash_table_lookup(tracks, identity);
    if (draft)
        return draft;
    draft = g_new(struct draft, 1);
    *draft = (struct draft){.newest = INT64_MIN,
                            .negligible = NAN,
                            .readings = g_array_new(FALSE, FALSE, sizeof(struct reading))};
    g_hash_table_insert(tracks, g_steal_pointer(&identity), draft);
    return draft;
}

static void describe(struct draft *draft, const struct pmb_comparison *entry, size_t index)
{
    const struct pmb_change *change = &entry->rows.items[index];
    const struct pmb_suite_entry *benchmark =
        pmb_document_suite_entry(&entry->header, change->key.benchmark);
    const struct pmb_track track = {
        .key = change->key,
        .source = change->source,
        .unit = change->unit,
        .per = change->per,
        .better = change->better,
        .gated = change->gated,
        .threshold =
            fmax(fmin(change->threshold, benchmark ? benchmark->threshold : entry->threshold), 0)};
    pmb_record_clear(&pmb_track_record, &draft->track);
    pmb_need_memory(pmb_record_copy(&pmb_track_record, &draft->track, &track));
    draft->newest = entry->history.position;
    draft->order = index;
}

void pmb_tracks_add(GHashTable *tracks, const struct pmb_comparison *entry)
{
    for (size_t i = 0; i < entry->rows.count; i++) {
        const struct pmb_change *change = &entry->rows.items[i];
        struct draft *draft = draft_of(tracks, change);
        if (entry->history.position > draft->newest)
            describe(draft, entry, i);
        draft->negligible = fmax(draft->negligible, change->negligible);
        draft->by_difference |= change->old <= 0;
        const struct reading reading = {entry->history.position,
                                        change->old,
                                        {change->ratio, change->low, change->high},
                                        difference_of(change)};
        g_array_append_val(draft->readings, reading);
    }
}

static double usual_base(const GArray *readings)
{
    g_autofree double *figures = g_new(double, readings->len);
    for (guint i = 0; i < readings->len; i++)
        figures[i] = g_array_index(readings, struct reading, i).old;
    return pmb_median(figures, readings->len);
}

/* An exact figure stays whole, as a product with a rounded ratio would not. */
static struct pmb_interval figure_of(const struct draft *draft, const struct reading *reading,
                                     double base)
{
    struct pmb_interval ratio = reading->ratio, more = reading->difference;
    if (draft->by_difference || (reading->old == base && ratio.low == ratio.high))
        return (struct pmb_interval){base + more.estimate, base + more.low, base + more.high};
    return (struct pmb_interval){base * ratio.estimate, base * ratio.low, base * ratio.high};
}

static double finite_or_null(double number)
{
    return isfinite(number) ? number : NAN;
}

static void add_row(struct pmb_history *history, const struct draft *draft, int64_t first,
                    const struct pmb_step_rules *rules)
{
    size_t count = history->commits.count;
    struct pmb_track track = draft->track;
    track.threshold = rules->threshold;
    track.base = usual_base(draft->readings);
    g_autofree struct pmb_interval *points = g_new(struct pmb_interval, count);
    for (size_t i = 0; i < count; i++)
        points[i] = (struct pmb_interval){NAN, NAN, NAN};
    for (guint i = 0; i < draft->readings->len; i++) {
        const struct reading *reading = &g_array_index(draft->readings, struct reading, i);
        points[reading->position - first] = figure_of(draft, reading, track.base);
    }

    g_autofree double *numbers = g_new(double, 4 * count);
    track.values = (pmb_numbers){numbers, count};
    track.lows = (pmb_numbers){numbers + count, count};
    track.highs = (pmb_numbers){numbers + 2 * count, count};
    track.levels = (pmb_numbers){numbers + 3 * count, count};
    for (size_t i = 0; i < count; i++) {
        track.values.items[i] = finite_or_null(points[i].estimate);
        track.lows.items[i] = finite_or_null(points[i].low);
        track.highs.items[i] = finite_or_null(points[i].high);
    }
    g_autoptr(GArray) steps = pmb_steps_find(points, count, rules, track.levels.items);
    track.steps.items = (struct pmb_step *)(void *)steps->data;
    track.steps.count = steps->len;
    pmb_need_memory(pmb_record_append(&pmb_track_record, &history->rows, &track));
}

static int by_order(gconstpointer one, gconstpointer other)
{
    const struct draft *a = one, *b = other;
    if (a->newest != b->newest)
        return a->newest > b->newest ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void pmb_tracks_finish(GHashTable *tracks, struct pmb_history *history, int64_t first,
                       double threshold)
{
    g_autoptr(GList) drafts = g_list_sort(g_hash_table_get_values(tracks), by_order);
    /* As in a comparison, the gated rows are one family and the others a second. */
    size_t families[2] = {0};
    for (const GList *item = drafts; item; item = item->next)
        families[((struct draft *)item->data)->track.gated]++;
    for (const GList *item = drafts; item; item = item->next) {
        const struct draft *draft = item->data;
        const struct pmb_step_rules rules = {isnan(threshold) ? draft->track.threshold : threshold,
                                             draft->negligible, families[draft->track.gated]};
        add_row(history, draft, first, &rules);
    }
}
