/* The search halves one line of descent at a time, and enters a merged branch only from its merge.
 * So no commit is ever compared with one that has changes which it lacks. */
#include "suite/bisect_search.h"

#include <math.h>

/* The share that explains a regression. */
#define MOST 0.75
/* With this many spans, the rest of a regression is left as a range. */
#define SPAN_LIMIT 8
/* How many commits that cannot be measured are tried in a row. */
#define SKIP_LIMIT 32

/* A path's commits after `low`, up to `high`. */
struct range {
    const GPtrArray *path;
    guint low, high;
};

/* What halves a range: how each commit compares with a fixed one. */
struct test {
    const char *old, *new; /* the fixed one; the other is NULL */
    struct pmb_question question;
    gboolean falling;        /* the commits above the cut come first */
    gboolean close_is_above; /* or else the estimate decides a close call */
    double gap; /* between the levels of the range's ends, if the cut is to stay midway; or 0 */
    const char *const *words; /* by enum pmb_answer */
};

static const char *const nearer_words[] = {"good", "bad", "close call"};
static const char *const level_words[] = {"level", "worse", "close call"};
static const char *const step_words[] = {"too small", "confirmed", "close call"};

static double explain(struct pmb_search *search, struct pmb_contrast *whole);

static const char *at(struct range range, guint index)
{
    return range.path->pdata[index];
}

static gboolean is_broken(const struct pmb_search *search, const char *commit)
{
    return g_hash_table_contains(search->evidence->broken, commit);
}

static struct pmb_contrast *contrast_of(struct pmb_search *search, const char *old, const char *new)
{
    return pmb_evidence_contrast(search->evidence, old, new, FALSE);
}

static struct pmb_contrast *fresh_contrast_of(struct pmb_search *search, struct range range)
{
    return pmb_evidence_contrast(search->evidence, at(range, range.low), at(range, range.high),
                                 TRUE);
}

static void tell(const struct pmb_search *search, struct pmb_contrast *contrast, const char *answer,
                 size_t left)
{
    if (search->evidence->stopped || isnan(contrast->loss.estimate))
        return;
    contrast->answer = answer;
    if (search->answered)
        search->answered(search->data, contrast, left);
}

static enum pmb_answer ask(struct pmb_search *search, struct pmb_contrast *contrast,
                           struct pmb_question question, const char *const *words)
{
    enum pmb_answer answer = pmb_evidence_ask(search->evidence, contrast, question);
    tell(search, contrast, words[answer], 0);
    return answer;
}

static void add_span(struct pmb_search *search, enum pmb_bisect_step_kind kind, struct range range,
                     const struct pmb_contrast *contrast)
{
    struct pmb_span span = {kind, at(range, range.low), at(range, range.high), contrast};
    for (guint i = search->spans->len; i-- > 0;) {
        const struct pmb_span *known = &g_array_index(search->spans, struct pmb_span, i);
        if (known->old == span.old && known->new == span.new)
            g_array_remove_index(search->spans, i);
    }
    g_array_append_val(search->spans, span);
}

/* The middle of the longest run of untried commits, or 0. Runs at the ends of the range come first,
 * since one between two broken commits is likely to be broken too. */
static guint next_commit(const struct pmb_search *search, struct range range)
{
    guint best = 0, best_rank = 0, start = range.low;
    for (guint end = start + 1; end <= range.high; end++) {
        if (end < range.high && !is_broken(search, at(range, end)))
            continue;
        guint rank = end - start - 1;
        if (rank && (start == range.low || end == range.high))
            rank += range.path->len;
        if (rank > best_rank) {
            best_rank = rank;
            best = start + (end - start) / 2;
        }
        start = end;
    }
    return best;
}

/* A commit near the cut becomes an end with a level of its own. Were the cut to stay, neighbours
 * that are level with it would fall on either side by chance. */
static void move_cut(struct pmb_question *question, double *gap,
                     const struct pmb_contrast *contrast, gboolean above)
{
    double level = contrast->loss.estimate;
    if (!(fabs(level - question->cut) < *gap / 4 && pmb_contrast_width(contrast) < *gap))
        return;
    double other_end = question->cut + (above ? -*gap : *gap) / 2;
    *gap = fabs(level - other_end);
    question->cut = question->ceiling = (level + other_end) / 2;
}

/* Halves the range until no commit is left to try. `sure`, if given, ignores the close calls. */
static struct range narrow(struct pmb_search *search, struct range range, const struct test *test,
                           struct range *sure)
{
    struct pmb_question question = test->question;
    double gap = test->gap;
    guint middle, skipped = 0;
    while (skipped < SKIP_LIMIT && (middle = next_commit(search, range))) {
        const char *commit = at(range, middle);
        struct pmb_contrast *contrast =
            contrast_of(search, test->old ? test->old : commit, test->new ? test->new : commit);
        enum pmb_answer answer = pmb_evidence_ask(search->evidence, contrast, question);
        if (search->evidence->stopped)
            break;
        skipped = is_broken(search, commit) ? skipped + 1 : 0;
        if (skipped)
            continue;
        gboolean above = answer == PMB_CLOSE
                             ? test->close_is_above || contrast->loss.estimate > question.cut
                             : answer == PMB_ABOVE;
        move_cut(&question, &gap, contrast, above);
        gboolean after = above != test->falling;
        *(after ? &range.high : &range.low) = middle;
        if (sure && answer != PMB_CLOSE)
            *(after ? &sure->high : &sure->low) = middle;
        tell(search, contrast, test->words[answer], range.high - range.low);
    }
    return range;
}

/* A smaller part of a regression is not worth a search. */
static double least_part(const struct pmb_search *search)
{
    return fmax(search->threshold, search->total->loss.estimate / 20);
}

/* Whether a step holds most of the total. Both get more pairs while that is in doubt. */
static gboolean holds_most(struct pmb_search *search, struct pmb_contrast *step)
{
    struct pmb_contrast *total = search->total;
    for (;;) {
        double size = total->loss.estimate;
        gboolean most = step->loss.low > size / 2 && step->loss.estimate >= MOST * size;
        if (most && step->loss.estimate > 0.6 * total->loss.high)
            return TRUE;
        gboolean step_is_wider = pmb_contrast_width(step) > pmb_contrast_width(total);
        struct pmb_contrast *wider = step_is_wider ? step : total;
        if (step->loss.high < MOST * total->loss.low || pmb_contrast_width(wider) < size / 4)
            return most;
        if (!pmb_evidence_more(search->evidence, wider) &&
            !pmb_evidence_more(search->evidence, step_is_wider ? total : step))
            return most && !search->evidence->stopped;
    }
}

static void blame(struct pmb_search *search, enum pmb_bisect_step_kind kind, struct range range,
                  struct pmb_contrast *step)
{
    if (!search->first_bad && holds_most(search, step))
        search->first_bad = step->new;
    add_span(search, kind, range, step);
}

/* The commit nearest to `from`, short of `to`, that can be measured beside `working`; or `to`. */
static guint first_working(struct pmb_search *search, struct range range, guint from, guint to,
                           const char *working)
{
    for (guint tries = 0; from != to && tries < SKIP_LIMIT; tries++) {
        const char *commit = at(range, from);
        if (!is_broken(search, commit) && !g_hash_table_contains(search->evidence->working, commit))
            pmb_evidence_more(search->evidence, contrast_of(search, working, commit));
        if (g_hash_table_contains(search->evidence->working, commit))
            return from;
        from = from < to ? from + 1 : from - 1;
    }
    return to;
}

static gboolean has_all(const struct pmb_graph *graph, const char *commit, const GPtrArray *wanted)
{
    for (guint i = 0; i < wanted->len; i++) {
        g_autoptr(GPtrArray) bases = graph->merge_bases(graph->data, commit, wanted->pdata[i]);
        if (!g_ptr_array_find(bases, wanted->pdata[i], NULL))
            return FALSE;
    }
    return TRUE;
}

/* A path to `tip` from where it left `other`, or NULL if it has no history in common with that.
 * After `start`, it gains nothing that `other` has: that is 0 but for criss-cross merges. */
static GPtrArray *branch_of(const struct pmb_graph *graph, const char *other, const char *tip,
                            guint *start)
{
    g_autoptr(GPtrArray) bases = graph->merge_bases(graph->data, other, tip);
    if (!bases->len)
        return NULL;
    GPtrArray *path = graph->path(graph->data, g_ptr_array_steal_index(bases, 0), tip);
    for (*start = 0; *start + 1 < path->len && !has_all(graph, path->pdata[*start], bases);)
        ++*start;
    return path;
}

/* Looks for a merge's step in the branch that ends at `tip`, and returns the loss that it finds.
 * Unless the branch is cleared of it, `doubt` says why not. */
static double search_branch(struct pmb_search *search, const struct pmb_contrast *step,
                            const char *tip, enum pmb_bisect_step_kind *doubt)
{
    guint start;
    g_autoptr(GPtrArray) path = branch_of(&search->graph, step->old, tip, &start);
    if (!path || start)
        *doubt = PMB_BISECT_TANGLED;
    if (!path)
        return 0;
    struct range branch = {path, start, path->len - 1};
    branch.low = first_working(search, branch, start, branch.high, step->old);
    branch.high = first_working(search, branch, branch.high, branch.low, at(branch, branch.low));
    if (branch.low > start || branch.high < path->len - 1)
        *doubt = PMB_BISECT_SKIPPED;
    if (branch.low == branch.high)
        return 0;
    double size = step->loss.estimate;
    struct pmb_contrast *side =
        contrast_of(search, at(branch, branch.low), at(branch, branch.high));
    enum pmb_answer answer =
        ask(search, side, (struct pmb_question){size / 4, size / 2, size / 8}, level_words);
    if (answer != PMB_BELOW && *doubt != PMB_BISECT_SKIPPED)
        *doubt = answer == PMB_ABOVE ? PMB_BISECT_SPREAD : PMB_BISECT_UNCLEAR;
    return answer == PMB_ABOVE ? explain(search, side) : 0;
}

/* Puts a confirmed step down to its commit, or to those that it merges. */
static void attribute(struct pmb_search *search, struct range range, struct pmb_contrast *step)
{
    if (range.high - range.low > 1) {
        add_span(search, PMB_BISECT_SKIPPED, range, step);
        return;
    }
    g_autoptr(GPtrArray) parents = search->graph.parents(search->graph.data, step->new);
    enum pmb_bisect_step_kind kind = parents->len > 1 ? PMB_BISECT_MERGE : PMB_BISECT_COMMIT;
    const char *blamed = search->first_bad;
    double found = 0;
    for (guint i = 0; i < parents->len && search->first_bad == blamed; i++)
        if (parents->pdata[i] != step->old)
            found += search_branch(search, step, parents->pdata[i], &kind);
    if (search->evidence->stopped || search->first_bad != blamed)
        return;
    if (kind == PMB_BISECT_COMMIT || kind == PMB_BISECT_MERGE)
        blame(search, kind, range, step);
    else if (found < MOST * step->loss.estimate)
        add_span(search, kind, range, step);
}

/* Takes fresh pairs of the range's ends. Above means that they show a part of `size` that counts.
 */
static enum pmb_answer confirm(struct pmb_search *search, struct range range, double size)
{
    double cut = fmin(least_part(search), size / 2);
    return ask(search, fresh_contrast_of(search, range), (struct pmb_question){cut, cut, cut / 2},
               step_words);
}

/* Finds what takes back part of a step that is larger than the whole. If that takes back all of
 * it, the regression came in later: returns the commit to go on from. */
static const char *find_fall(struct pmb_search *search, struct range rest,
                             const struct pmb_contrast *step, const struct pmb_contrast *whole)
{
    double size = whole->loss.estimate, drop = step->loss.estimate - size, cut = size + drop / 2;
    const struct test test = {
        .old = whole->old, .question = {cut, cut, drop / 4}, .falling = TRUE, .words = level_words};
    struct range fall = narrow(search, rest, &test, NULL);
    if (fall.high < rest.high &&
        ask(search, contrast_of(search, whole->old, at(fall, fall.high)),
            (struct pmb_question){size / 2, size / 2, size / 4}, nearer_words) == PMB_BELOW)
        return at(fall, fall.high);
    struct pmb_contrast *undone = fresh_contrast_of(search, fall);
    static const char *const words[] = {"better", "too small", "close call"};
    if (ask(search, undone, (struct pmb_question){-drop / 2, -drop / 2, drop / 4}, words) ==
        PMB_BELOW)
        add_span(search, PMB_BISECT_UNDONE, fall, undone);
    return NULL;
}

/* Searches between two commits, if the later one is clearly worse. */
static double explain_part(struct pmb_search *search, const char *old, const char *new, double size)
{
    if (old == new || search->spans->len >= SPAN_LIMIT)
        return 0;
    struct pmb_contrast *part = contrast_of(search, old, new);
    double cut = least_part(search);
    struct pmb_question question = {cut, fmax(cut, size / 4), cut / 2};
    return ask(search, part, question, level_words) == PMB_ABOVE ? explain(search, part) : 0;
}

/* Leaves out the commits at both ends that are level with those ends. */
static struct range trim(struct pmb_search *search, struct range range, double size)
{
    struct test test = {.old = at(range, range.low),
                        .question = {size / 16, size / 4, size / 8},
                        .close_is_above = TRUE,
                        .words = level_words};
    range.low = narrow(search, range, &test, NULL).low;
    test.old = NULL;
    test.new = at(range, range.high);
    test.falling = TRUE;
    range.high = narrow(search, range, &test, NULL).high;
    return range;
}

/* Names the range of a regression that no few steps explain. */
static void explain_spread(struct pmb_search *search, struct range all, struct pmb_contrast *whole)
{
    double size = whole->loss.estimate;
    struct range range = trim(search, all, size);
    struct pmb_contrast *rise = fresh_contrast_of(search, range);
    enum pmb_answer answer =
        ask(search, rise, (struct pmb_question){size / 2, size / 2, size / 4}, step_words);
    if (search->evidence->stopped)
        return;
    if (answer != PMB_ABOVE)
        add_span(search, PMB_BISECT_UNCLEAR, all, whole);
    else if (range.high - range.low > 1)
        add_span(search, PMB_BISECT_SPREAD, range, rise);
    else
        attribute(search, range, rise);
}

/* Does the work of `explain`. `sure` always holds the regression, or its middle. */
static double explain_path(struct pmb_search *search, struct pmb_contrast *whole,
                           struct range *sure)
{
    while (pmb_contrast_width(whole) > fabs(whole->loss.estimate) &&
           pmb_evidence_more(search->evidence, whole))
        ;
    const struct range all = *sure;
    double size = whole->loss.estimate;
    const struct test halfway = {.old = whole->old,
                                 .question = {size / 2, size / 2, size / 4},
                                 .gap = size,
                                 .words = nearer_words};
    struct range range = narrow(search, all, &halfway, sure);
    enum pmb_answer answer = confirm(search, range, size);
    struct pmb_contrast *step = fresh_contrast_of(search, range);
    if (search->evidence->stopped)
        return 0;
    if (answer == PMB_CLOSE && !(pmb_contrast_width(step) < size / 2)) {
        add_span(search, PMB_BISECT_UNCLEAR, *sure, NULL);
        return size;
    }

    double found = 0;
    const char *blamed = search->first_bad;
    if (answer == PMB_ABOVE) {
        gboolean overshoots = range.high < all.high && step->loss.low > whole->loss.high &&
                              MOST * step->loss.estimate > size;
        const char *recovered =
            overshoots
                ? find_fall(search, (struct range){all.path, range.high, all.high}, step, whole)
                : NULL;
        if (recovered && (found = explain_part(search, recovered, whole->new, size)) > 0)
            return found;
        attribute(search, range, step);
        found = step->loss.estimate;
        if (whole->loss.estimate - found > least_part(search))
            found += explain_part(search, whole->old, step->old, size);
        if (whole->loss.estimate - found > least_part(search))
            found += explain_part(search, step->new, whole->new, size);
    }
    if (search->first_bad != blamed || found >= MOST * whole->loss.estimate)
        return found;
    *sure = all;
    explain_spread(search, all, whole);
    return size;
}

/* Adds the spans that explain a loss between a commit and its descendant. Returns their loss. */
static double explain(struct pmb_search *search, struct pmb_contrast *whole)
{
    g_autoptr(GPtrArray) path = search->graph.path(search->graph.data, whole->old, whole->new);
    struct range sure = {path, 0, path->len - 1};
    guint before = search->spans->len;
    double found = explain_path(search, whole, &sure);
    guint added = 0;
    for (guint i = before; i < search->spans->len; i++)
        added += g_array_index(search->spans, struct pmb_span, i).kind != PMB_BISECT_UNDONE;
    if (search->evidence->stopped && !added)
        add_span(search, PMB_BISECT_INTERRUPTED, sure, NULL);
    return found;
}

void pmb_search_run(struct pmb_search *search, struct pmb_contrast *ends)
{
    search->total = ends;
    search->spans = g_array_new(FALSE, FALSE, sizeof(struct pmb_span));
    g_autoptr(GPtrArray) bases =
        search->graph.merge_bases(search->graph.data, ends->old, ends->new);
    if (g_ptr_array_find(bases, ends->old, NULL)) {
        explain(search, ends);
        return;
    }
    struct pmb_span span = {PMB_BISECT_MERGE, ends->old, ends->new, ends};
    search_branch(search, ends, ends->new, &span.kind);
    if (search->evidence->stopped)
        span.kind = PMB_BISECT_INTERRUPTED;
    if (!search->spans->len && span.kind != PMB_BISECT_MERGE)
        g_array_append_val(search->spans, span);
}

double pmb_search_rise(const struct pmb_search *search)
{
    double largest = search->total->loss.estimate, sum = 0;
    for (guint i = 0; i < search->spans->len; i++) {
        const struct pmb_span *span = &g_array_index(search->spans, struct pmb_span, i);
        double loss = span->contrast ? fmax(span->contrast->loss.estimate, 0) : 0;
        largest = fmax(largest, loss);
        /* The other kinds may hold steps that are listed too. */
        if (span->kind == PMB_BISECT_COMMIT || span->kind == PMB_BISECT_MERGE ||
            span->kind == PMB_BISECT_SKIPPED)
            sum += loss;
    }
    return fmax(largest, sum);
}
