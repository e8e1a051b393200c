/* The view of a history: its steps, then each figure at both ends, and what is missing. */
#include "report/chart/history_chart.h"
#include "report/rows/text.h"
#include "report/rows/tracks.h"
#include "report/views/cells.h"
#include "report/views/metadata.h"
#include "report/views/views.h"
#include "stats/median.h"

#include <inttypes.h>
#include <math.h>

struct builder {
    struct pmb_view *view;
    const struct pmb_history *history;
    const struct pmb_dataset *dataset;
    const GPtrArray *featured;
    GHashTable *names; /* of their cases */
};

struct listed_step {
    const struct pmb_step *step;
    const struct pmb_datum *datum;
};

static int by_commits(gconstpointer one, gconstpointer other)
{
    const struct pmb_step *a = ((const struct listed_step *)one)->step;
    const struct pmb_step *b = ((const struct listed_step *)other)->step;
    if (a->last != b->last)
        return a->last < b->last ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static GArray *list_steps(const GPtrArray *data)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct listed_step));
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        for (size_t k = 0; k < datum->track->steps.count; k++) {
            const struct listed_step listed = {&datum->track->steps.items[k], datum};
            g_array_append_val(steps, listed);
        }
    }
    g_array_sort(steps, by_commits);
    return steps;
}

/* A name that starts with "#" is that of a column of numbers. The list ends with NULL. */
static void add_columns(struct pmb_block *block, const char *const *names)
{
    for (; *names; names++)
        pmb_block_add_column(block, NULL, *names + (**names == '#'), **names != '#');
}

static void name_row(const struct builder *builder, struct pmb_cell *cells,
                     const struct pmb_datum *datum)
{
    g_autofree char *event = pmb_label_event(datum->key);
    pmb_cell_set(&cells[0], g_hash_table_lookup(builder->names, datum));
    pmb_cell_take(&cells[1], pmb_event_heading(datum, event, NULL));
}

static char *format_interval(const struct pmb_step *step)
{
    if (step->low == step->high)
        return g_strdup("exact");
    if (step->before == 0)
        return g_strdup("n/a");
    g_autofree char *low = pmb_track_format_change(step->before, step->low);
    g_autofree char *high = pmb_track_format_change(step->before, step->high);
    return g_strconcat(low, " to ", high, NULL);
}

static void add_step(const struct builder *builder, struct pmb_block *block,
                     const struct listed_step *listed, gboolean same_commits)
{
    enum {
        COMMIT,
        BENCHMARK,
        EVENT,
        CHANGE,
        INTERVAL,
        KIND,
        SUBJECT
    };
    const struct pmb_step *step = listed->step;
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    if (!same_commits) {
        pmb_cell_take(&cells[COMMIT], pmb_step_label_commits(builder->history, step));
        pmb_cell_take(&cells[SUBJECT], pmb_step_describe(builder->history, step));
    }
    g_autofree char *event = pmb_label_event(listed->datum->key);
    pmb_cell_set(&cells[BENCHMARK], g_hash_table_lookup(builder->names, listed->datum));
    pmb_cell_set(&cells[EVENT], event);
    pmb_cell_take(&cells[CHANGE], pmb_track_format_change(step->before, step->after));
    pmb_cell_take(&cells[INTERVAL], format_interval(step));
    const struct pmb_track *track = listed->datum->track;
    gboolean worse = pmb_track_worsens(track, step->before, step->after);
    gboolean judged = track->better != PMB_BETTER_NONE;
    pmb_cell_take(&cells[KIND], g_strconcat(pmb_step_kind_names[step->kind], judged ? ", " : NULL,
                                            worse ? "worse" : "better", NULL));
    cells[CHANGE].tone = !judged ? PMB_TONE_WARNING : worse ? PMB_TONE_BAD : PMB_TONE_GOOD;
    if (builder->view->format->rich) {
        g_autofree char *unit = pmb_label_unit(&track->key, track->unit, track->per);
        pmb_cell_add_detail(&cells[CHANGE], "Before, after", "%.9g, %.9g %s", step->before,
                            step->after, unit);
        builder->view->hint = "Point at or tap a change for its figures.";
    }
}

/* Whether the intervals of two commits or more were there to show a step. */
static gboolean could_step(const struct pmb_datum *datum)
{
    size_t bounded = 0;
    for (size_t i = 0; i < datum->track->levels.count; i++)
        bounded += isfinite(datum->track->levels.items[i]) != 0;
    return bounded > 1;
}

/* How far a usual commit's interval reaches, as a share; infinite if most have none. */
static double usual_margin(const struct pmb_track *track)
{
    g_autofree double *margins = g_new(double, track->values.count);
    for (size_t i = 0; i < track->values.count; i++) {
        double value = track->values.items[i];
        double above = track->highs.items[i] - value, below = value - track->lows.items[i];
        double reach = isnan(above + below) ? INFINITY : fmax(above, below);
        margins[i] = isnan(value) ? NAN : reach > 0 ? reach / fabs(value) : 0;
    }
    return pmb_median(margins, track->values.count);
}

static gboolean is_vague(const struct pmb_datum *datum)
{
    return !(usual_margin(datum->track) <= datum->track->threshold);
}

/* To find no step means little unless the intervals could have shown one. */
static const char *title_without_steps(const GPtrArray *data)
{
    g_autoptr(GPtrArray) judged = pmb_data_where(data, could_step);
    g_autoptr(GPtrArray) vague = pmb_data_where(data, is_vague);
    if (!judged->len)
        return "Too little to show steps";
    return vague->len || judged->len < data->len ? "No steps seen, but some could hide"
                                                 : "No steps";
}

static void add_steps(const struct builder *builder)
{
    g_autoptr(GArray) steps = list_steps(builder->featured);
    g_autofree char *base = pmb_label_revision(&builder->history->base);
    g_autofree char *text = g_strdup_printf("%s, each commit measured against %s",
                                            builder->view->title, base ? base : "one base");
    const char *title = steps->len ? "Steps" : title_without_steps(builder->featured);
    struct pmb_block *block = pmb_view_add_block(builder->view, title, text);
    if (!steps->len)
        return;
    add_columns(block, (const char *[]){"commit", "benchmark", "event", "#change", "interval",
                                        "kind", "subject", NULL});
    block->label_columns = 1;
    gboolean open = FALSE;
    for (guint i = 0; i < steps->len; i++) {
        const struct listed_step *listed = &g_array_index(steps, struct listed_step, i);
        add_step(builder, block, listed, i > 0 && !by_commits(listed - 1, listed));
        open |= listed->step->first < listed->step->last && listed->step->kind == PMB_STEP;
    }
    if (open)
        pmb_text_list_add(block->footnotes,
                          "Noise, or commits without a figure, leave several suspects; pmubench "
                          "bisect may narrow a range down.");
}

static void add_figure(const struct builder *builder, struct pmb_block *block,
                       const struct pmb_datum *datum)
{
    enum {
        FIRST = 2,
        LAST,
        CHANGE,
        MARGIN
    };
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    double first = pmb_track_first_level(datum->track), last = pmb_track_last_level(datum->track);
    name_row(builder, cells, datum);
    pmb_cell_take(&cells[FIRST], pmb_datum_format(datum, first));
    pmb_cell_take(&cells[LAST], pmb_datum_format(datum, last));
    if (first == last && could_step(datum))
        pmb_cell_set(&cells[CHANGE], "none seen");
    else
        pmb_cell_take(&cells[CHANGE], pmb_track_format_change(first, first == last ? NAN : last));
    double margin = usual_margin(datum->track);
    char *text = pmb_row_margin(&(struct pmb_row){.value = 1, .low = 1, .high = 1 + margin});
    pmb_cell_take(&cells[MARGIN], text ? text : g_strdup(margin == 0 ? "exact" : "n/a"));
    cells[MARGIN].tone = is_vague(datum) ? PMB_TONE_WARNING : PMB_TONE_PLAIN;
}

static void add_figures(const struct builder *builder)
{
    if (!builder->featured->len)
        return;
    struct pmb_block *block = pmb_view_add_block(builder->view, "From oldest to newest", NULL);
    add_columns(block, (const char *[]){"benchmark", "event", "#oldest", "#newest", "#change",
                                        "#a commit's interval", NULL});
    block->label_columns = 2;
    for (guint i = 0; i < builder->featured->len; i++)
        add_figure(builder, block, builder->featured->pdata[i]);
    pmb_block_explain_marks(block, builder->featured);
    g_autoptr(GPtrArray) vague = pmb_data_where(builder->featured, is_vague);
    if (vague->len)
        pmb_text_list_add(block->footnotes,
                          "An interval that is wider than the threshold can hide a step; measure "
                          "into a new folder with more --max-time.");
    if (builder->dataset->data->len > builder->featured->len)
        pmb_text_list_add(block->footnotes, "Rows left out: %u; pmubench report -e chooses them.",
                          builder->dataset->data->len - builder->featured->len);
}

static void add_gaps(const struct builder *builder)
{
    const struct pmb_history *history = builder->history;
    if (!history->gaps.count)
        return;
    struct pmb_block *block = pmb_view_add_block(builder->view, "Not measured", NULL);
    block->folded = history->gaps.count > 10;
    add_columns(block, (const char *[]){"commits", "what fails", "why", NULL});
    block->label_columns = 1;
    for (size_t i = 0; i < history->gaps.count; i++) {
        const struct pmb_gap *gap = &history->gaps.items[i];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        g_autofree char *first = pmb_history_label_commit(history, gap->first);
        g_autofree char *last = pmb_history_label_commit(history, gap->last);
        pmb_cell_take(&cells[0], gap->first == gap->last
                                     ? g_strdup(first)
                                     : g_strdup_printf("%s to %s (%" PRId64 ")", first, last,
                                                       gap->last - gap->first + 1));
        pmb_cell_set(&cells[1], gap->benchmark ? gap->benchmark : "the build");
        pmb_cell_take(&cells[2], pmb_text_brief_failure(gap->reason));
    }
}

static void add_commits(const struct builder *builder)
{
    struct pmb_block *block = pmb_view_add_block(builder->view, "Commits", NULL);
    block->folded = TRUE;
    add_columns(block, (const char *[]){"commit", "date", "subject", NULL});
    block->label_columns = 1;
    for (size_t i = 0; i < builder->history->commits.count; i++) {
        const struct pmb_revision_info *commit = &builder->history->commits.items[i].revision;
        if (!commit->commit)
            continue;
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], pmb_history_label_commit(builder->history, (int64_t)i));
        pmb_cell_set(&cells[1], commit->date);
        pmb_cell_set(&cells[2], commit->subject);
    }
}

static char *describe_range(const struct pmb_history *history)
{
    size_t count = history->commits.count, measured = 0;
    for (size_t i = 0; i < count; i++)
        measured += history->commits.items[i].revision.commit != NULL;
    g_autofree char *first = pmb_history_label_commit(history, 0);
    g_autofree char *last = pmb_history_label_commit(history, (int64_t)count - 1);
    g_autofree char *some = measured < count ? g_strdup_printf("%zu of ", measured) : NULL;
    return g_strdup_printf("%s%zu commit%s from %s to %s", some ? some : "", count,
                           count > 1 ? "s" : "", first, last);
}

struct pmb_view *pmb_view_of_history(const struct pmb_history *history,
                                     const struct pmb_report_format *format)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_history(history);
    g_autoptr(GPtrArray) featured = pmb_tracks_featured(history, dataset);
    g_autoptr(GHashTable) names = pmb_tracks_name_cases(dataset, featured);
    g_autofree char *title = describe_range(history);
    const struct builder builder = {pmb_view_new(format, title), history, dataset, featured, names};
    const struct pmb_metadata metadata = {.header = &history->header,
                                          .machine = &history->header.machine,
                                          .emulated = history->header.machine.emulated};
    pmb_view_add_warnings(builder.view, &metadata, 1);
    pmb_view_add_simulated(builder.view, featured);
    add_steps(&builder);
    if (format->rich)
        pmb_view_add_charts(builder.view, pmb_charts_of_history(history));
    add_figures(&builder);
    add_gaps(&builder);
    if (format->rich)
        add_commits(&builder);
    pmb_view_add_notes(builder.view, &metadata, 1);
    pmb_view_add_machines(builder.view, &metadata, 1);
    return builder.view;
}
