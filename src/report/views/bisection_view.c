/* The view of a bisection: its answer, its steps, and the comparisons that led to them. */
#include "report/views/bisection_view.h"

#include "report/rows/changes.h"
#include "report/rows/text.h"
#include "report/views/metadata.h"

#include <inttypes.h>
#include <math.h>

#define SHOWN_COMMITS 20
#define SHOWN_ROWS 10

/* Why a range is not narrower. */
static const char *const range_reasons[] = {
    [PMB_BISECT_SKIPPED] = "commits that could not be measured hide which one it is",
    [PMB_BISECT_SPREAD] = "it builds up over several of them",
    [PMB_BISECT_TANGLED] = "they come from a branch that has no single fork to compare them with",
    [PMB_BISECT_UNCLEAR] =
        "the pairs did not decide; allow more --max-time, or give a command --duet",
    [PMB_BISECT_INTERRUPTED] = "the search was stopped; it can go on from these ends",
    [PMB_BISECT_UNDONE] = "they take part of the regression back",
};

static char *format_interval(const struct pmb_commit_change *change)
{
    return pmb_change_format_interval(
        &(struct pmb_change){.low = change->low, .high = change->high});
}

char *pmb_bisection_describe_row(const struct pmb_change *row)
{
    g_autofree char *event = pmb_label_event(&row->key), *name = pmb_label_case(&row->key);
    g_autofree char *change = pmb_change_format(row), *interval = pmb_change_format_interval(row);
    return g_strdup_printf("%s of %s, %s (%s)", event, name, change, interval);
}

char *pmb_bisection_describe_change(const struct pmb_commit_change *change)
{
    if (!isfinite(change->ratio))
        return g_strdup("");
    g_autofree char *size = pmb_format_change(change->ratio - 1);
    g_autofree char *interval = format_interval(change);
    if (change->low == change->high)
        return g_strdup_printf("%s (%s)", size, interval);
    return g_strdup_printf("%s (%s, %" PRId64 " pairs)", size, interval, change->pairs);
}

static const char *id_of(const struct pmb_revision_info *revision)
{
    return revision->commit ? revision->commit : "?";
}

static char *format_commit(const char *id, const char *subject)
{
    return g_strdup_printf(PMB_ID " %s", id, subject ? subject : "");
}

static char *format_revision(const struct pmb_revision_info *revision)
{
    return format_commit(id_of(revision), revision->subject);
}

static gboolean is_range(const struct pmb_bisect_step *step)
{
    return step->kind != PMB_BISECT_COMMIT && step->kind != PMB_BISECT_MERGE &&
           !(step->kind == PMB_BISECT_UNDONE && step->count == 1);
}

/* "abc1234 Its subject", or "abc1234..def5678, 3 commits". */
static char *format_step(const struct pmb_bisect_step *step)
{
    if (is_range(step))
        return g_strdup_printf(PMB_ID ".." PMB_ID ", %" PRId64 " commit%s", step->change.old,
                               step->change.new, step->count, step->count == 1 ? "" : "s");
    return format_commit(step->change.new,
                         step->commits.count ? step->commits.items->subject : NULL);
}

static const struct pmb_bisect_step *step_of_first_bad(const struct pmb_bisection *bisection)
{
    for (size_t i = 0; i < bisection->steps.count; i++) {
        const struct pmb_bisect_step *step = &bisection->steps.items[i];
        if (!is_range(step) && !g_strcmp0(step->change.new, bisection->first_bad))
            return step;
    }
    return NULL;
}

static const char *headline_without_steps(const struct pmb_bisection *bisection)
{
    const pmb_messages *failures = &bisection->header.failures;
    if (bisection->header.partial)
        return "No answer (interrupted)";
    size_t undecided = 0;
    for (size_t i = 0; i < failures->count; i++)
        undecided += !g_strcmp0(failures->items[i].code, PMB_UNDECIDED);
    if (undecided && undecided == failures->count)
        return "No answer (a regression is not ruled out)";
    if (failures->count && g_strcmp0(failures->items->code, PMB_NO_REGRESSION))
        return "No answer (could not measure)";
    return bisection->regressed.count ? "No bad commit" : "No regression found";
}

static void add_answer(struct pmb_view *view, const struct pmb_bisection *bisection)
{
    const struct pmb_bisect_step *step = step_of_first_bad(bisection);
    const char *headline = "No single commit";
    g_autoptr(GString) text = g_string_new(NULL);
    if (step) {
        g_autofree char *commit = format_step(step);
        g_autofree char *change = pmb_bisection_describe_change(&step->change);
        headline = "First bad commit";
        g_string_append(text, commit);
        if (*change)
            pmb_text_join(text, "; ", "%s", change);
        if (step->kind == PMB_BISECT_MERGE)
            pmb_text_join(text, "; ", "the merge itself, not the commits that it brings");
    } else if (bisection->steps.count == 1 && is_range(bisection->steps.items)) {
        g_autofree char *range = format_step(bisection->steps.items);
        g_string_printf(text, "the regression is in %s", range);
    } else if (bisection->steps.count) {
        g_string_assign(text, "the table of steps shows what each has of the regression");
    } else {
        headline = headline_without_steps(bisection);
        if (bisection->regressed.count)
            g_string_printf(text,
                            "their merge base is about as bad as " PMB_ID ", which lacks an "
                            "improvement that " PMB_ID " has",
                            id_of(&bisection->bad), id_of(&bisection->good));
    }
    pmb_view_add_block(view, headline, text->len ? text->str : NULL)->tone =
        step ? PMB_TONE_BAD : PMB_TONE_WARNING;
}

static void add_ends(struct pmb_view *view, const struct pmb_bisection *bisection)
{
    struct pmb_block *block = pmb_view_add_block(view, view->title, NULL);
    g_autofree char *good = format_revision(&bisection->good);
    g_autofree char *bad = format_revision(&bisection->bad);
    pmb_text_list_add(block->items, "good: %s", good);
    pmb_text_list_add(block->items, "bad: %s", bad);
    size_t count = bisection->regressed.count;
    for (size_t i = 0; i < MIN(count, SHOWN_ROWS); i++) {
        g_autofree char *row = pmb_bisection_describe_row(&bisection->regressed.items[i]);
        pmb_text_list_add(block->items, "%s: %s", i ? "also regressed" : "followed", row);
    }
    if (count > SHOWN_ROWS)
        pmb_text_list_add(block->items, "and %zu more rows", count - SHOWN_ROWS);
    if (count > 1)
        pmb_text_list_add(block->footnotes, "The other rows may have regressed at other commits. "
                                            "Follow one with --benchmark and --gate.");
    if (count && pmb_source_is_simulated(bisection->regressed.items->source))
        pmb_text_list_add(block->footnotes, "The followed row is simulated.");
}

static void add_change_columns(struct pmb_block *block)
{
    pmb_block_add_column(block, NULL, "change", FALSE);
    pmb_block_add_column(block, NULL, "interval", TRUE);
    pmb_block_add_column(block, NULL, "pairs", FALSE);
}

/* Returns the cell after them. */
static struct pmb_cell *set_change_cells(struct pmb_cell *cell,
                                         const struct pmb_commit_change *change)
{
    pmb_cell_take(cell++,
                  isfinite(change->ratio) ? pmb_format_change(change->ratio - 1) : g_strdup("n/a"));
    pmb_cell_take(cell++, format_interval(change));
    pmb_cell_take(cell++, pmb_format_number((double)MAX(change->pairs, 0)));
    return cell;
}

static void add_probes(struct pmb_view *view, const struct pmb_bisection *bisection)
{
    if (!bisection->probes.count)
        return;
    struct pmb_block *block = pmb_view_add_block(view, "Comparisons", NULL);
    block->folded = TRUE;
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "commit", TRUE);
    pmb_block_add_column(block, NULL, "against", TRUE);
    add_change_columns(block);
    pmb_block_add_column(block, NULL, "answer", TRUE);
    for (size_t i = 0; i < bisection->probes.count; i++) {
        const struct pmb_probe *probe = &bisection->probes.items[i];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], format_commit(probe->change.new, probe->subject));
        pmb_cell_take(&cells[1], g_strndup(probe->change.old, PMB_SHORT_ID));
        pmb_cell_set(set_change_cells(&cells[2], &probe->change), probe->answer);
    }
}

static void add_skipped(struct pmb_view *view, const struct pmb_bisection *bisection)
{
    if (!bisection->skipped.count)
        return;
    struct pmb_block *block = pmb_view_add_block(view, "Skipped", NULL);
    block->folded = TRUE;
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "commit", TRUE);
    pmb_block_add_column(block, NULL, "why", TRUE);
    for (size_t i = 0; i < bisection->skipped.count; i++) {
        const struct pmb_skipped_commit *commit = &bisection->skipped.items[i];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], format_revision(&commit->revision));
        pmb_cell_take(&cells[1], pmb_text_brief_failure(commit->reason));
    }
}

static void add_range(struct pmb_view *view, const struct pmb_bisect_step *step)
{
    g_autofree char *title = format_step(step);
    struct pmb_block *block = pmb_view_add_block(view, title, range_reasons[step->kind]);
    int64_t shown = (int64_t)MIN(step->commits.count, SHOWN_COMMITS);
    for (int64_t i = 0; i < shown; i++) {
        g_autofree char *name = format_revision(&step->commits.items[i]);
        pmb_text_list_add(block->items, "%s", name);
    }
    if (step->count > shown)
        pmb_text_list_add(block->items, "and %" PRId64 " more", step->count - shown);
}

static void add_steps(struct pmb_view *view, const struct pmb_bisection *bisection)
{
    if (!bisection->steps.count)
        return;
    struct pmb_block *block = pmb_view_add_block(view, "Steps", NULL);
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "at", TRUE);
    add_change_columns(block);
    pmb_block_add_column(block, NULL, "share", FALSE);
    for (size_t i = 0; i < bisection->steps.count; i++) {
        const struct pmb_bisect_step *step = &bisection->steps.items[i];
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], format_step(step));
        pmb_cell_take(set_change_cells(&cells[1], &step->change),
                      isfinite(step->share) ? g_strdup_printf("%.0f%%", 100 * step->share)
                                            : g_strdup("n/a"));
        cells[1].tone = step->kind == PMB_BISECT_UNDONE ? PMB_TONE_GOOD : PMB_TONE_BAD;
    }
    for (size_t i = 0; i < bisection->steps.count; i++)
        if (is_range(&bisection->steps.items[i]))
            add_range(view, &bisection->steps.items[i]);
}

struct pmb_view *pmb_view_of_bisection(const struct pmb_bisection *bisection,
                                       const struct pmb_report_format *format)
{
    g_autofree char *title = g_strdup_printf("Bisection of " PMB_ID ".." PMB_ID,
                                             id_of(&bisection->good), id_of(&bisection->bad));
    struct pmb_view *view = pmb_view_new(format, title);
    const struct pmb_metadata metadata = {.header = &bisection->header,
                                          .machine = &bisection->header.machine,
                                          .emulated = bisection->header.machine.emulated};
    pmb_view_add_warnings(view, &metadata, 1);
    if (!format->terminal)
        add_answer(view, bisection);
    add_ends(view, bisection);
    add_probes(view, bisection);
    add_skipped(view, bisection);
    add_steps(view, bisection);
    pmb_view_add_notes(view, &metadata, 1);
    pmb_view_add_machines(view, &metadata, 1);
    if (format->terminal)
        add_answer(view, bisection);
    return view;
}
