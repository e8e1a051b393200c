/* Builds and measures the commits that the search asks for, and writes down what it finds. */
#include "suite/bisect.h"

#include "base/clock.h"
#include "stats/random.h"
#include "suite/bisect_graph.h"
#include "suite/bisect_row.h"
#include "util/interrupt.h"

#include <math.h>

/* What one comparison may take without --max-time: this long, or this many pairs. */
#define DEFAULT_MAX_TIME 60.0
#define DEFAULT_LEAST_PAIRS 48
#define PAIRS_FOR_EXACT 3
#define OPEN_TREES 4
#define LISTED_COMMITS 100

typedef struct {
    const struct pmb_suite *suite;
    const struct pmb_bisect_observer *observer;
    struct pmb_suite_settings settings;
    struct pmb_random random; /* gives each batch its seed */
    struct pmb_git_graph git;
    GPtrArray *trees; /* the last that were used, the latest last */
    struct pmb_evidence evidence;
    struct pmb_comparison *ends;
    const struct pmb_change *followed; /* a row of `ends` */
    struct pmb_bisection *document;
    GError *cause; /* of a stop */
} Bisect;

static void bisect_clear(Bisect *self)
{
    g_ptr_array_unref(self->trees);
    pmb_evidence_clear(&self->evidence);
    pmb_document_free(self->ends);
    pmb_document_free(self->document);
    g_clear_error(&self->git.error);
    g_clear_error(&self->cause);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bisect, bisect_clear)

static double seconds_since(int64_t start)
{
    return (double)(pmb_now_ns() - start) / 1e9;
}

/* Its texts are interned. */
static struct pmb_revision_info commit_info(const Bisect *self, const char *commit)
{
    struct pmb_revision_info info = {0};
    pmb_repository_describe(self->suite->repository, commit, &info, NULL);
    struct pmb_revision_info interned = {.commit = commit,
                                         .subject = g_intern_string(info.subject),
                                         .date = g_intern_string(info.date)};
    pmb_record_clear(&pmb_revision_info_record, &info);
    return interned;
}

static const struct pmb_tree *tree_of(Bisect *self, const char *commit, gboolean *broken,
                                      GError **error)
{
    struct pmb_tree *tree = NULL;
    for (guint i = 0; i < self->trees->len && !tree; i++)
        if (g_str_equal(((struct pmb_tree *)self->trees->pdata[i])->info.commit, commit))
            tree = g_ptr_array_steal_index(self->trees, i);
    if (!tree)
        tree = pmb_tree_open(self->suite, commit, self->observer->experiments, broken, error);
    if (tree)
        g_ptr_array_add(self->trees, tree);
    if (self->trees->len > OPEN_TREES)
        g_ptr_array_remove_index(self->trees, 0);
    return tree;
}

/* `seconds` grows by the time that the pairs take, without the builds. */
static struct pmb_comparison *compare(Bisect *self, struct pmb_contrast *contrast, gboolean *broken,
                                      GError **error)
{
    const struct pmb_tree *old = tree_of(self, contrast->old, broken, error);
    const struct pmb_tree *new = old ? tree_of(self, contrast->new, broken, error) : NULL;
    if (!new)
        return NULL;
    int64_t start = pmb_now_ns();
    self->settings.seed = (int64_t)pmb_random_below(&self->random, G_MAXUINT32);
    struct pmb_comparison *comparison = pmb_suite_compare(self->suite, old, new, &self->settings,
                                                          self->observer->experiments, error);
    contrast->seconds += seconds_since(start);
    return comparison;
}

/* Why a batch of one benchmark is of no use, or NULL. A side that ran for a while and then crashed
 * has rows too. */
static const char *failure_of(const struct pmb_comparison *batch, const struct pmb_change *followed)
{
    const struct pmb_suite_entry *entry =
        pmb_document_suite_entry(&batch->header, followed->key.benchmark);
    if (entry && pmb_suite_entry_failed(entry))
        return entry->reason ? entry->reason : "the benchmark failed";
    const struct pmb_change *row = pmb_bisect_find_row(batch, followed);
    return row && row->count > 0 ? NULL : "the row that regressed has no value";
}

static enum pmb_batch try_batch(Bisect *self, struct pmb_contrast *contrast, size_t pairs,
                                char **failure)
{
    const struct pmb_change *followed = self->followed;
    if (!contrast->losses->len && pmb_source_is_simulated(followed->source))
        pairs = 1;
    else if (!contrast->losses->len && !g_strcmp0(followed->method, "exact"))
        pairs = PAIRS_FOR_EXACT;
    self->settings.rounds = (int64_t)pairs;
    gboolean broken = FALSE;
    g_autoptr(GError) error = NULL;
    g_autoptr(PmbComparison) batch = compare(self, contrast, &broken, &error);
    if (pmb_interrupted() || (!batch && !broken)) {
        self->cause = g_steal_pointer(&error);
        return PMB_BATCH_STOPPED;
    }
    *failure = g_strdup(batch ? failure_of(batch, followed) : error->message);
    if (*failure)
        return PMB_BATCH_FAILED;
    pmb_bisect_add_row(contrast, pmb_bisect_find_row(batch, followed), followed);
    return PMB_BATCH_TAKEN;
}

static enum pmb_batch take(void *data, struct pmb_contrast *contrast, size_t pairs, char **failure)
{
    Bisect *self = data;
    gboolean new_works = g_hash_table_contains(self->evidence.working, contrast->new);
    gboolean both_work = new_works && g_hash_table_contains(self->evidence.working, contrast->old);
    enum pmb_batch batch = try_batch(self, contrast, pairs, failure);
    if (batch == PMB_BATCH_FAILED && both_work) { /* perhaps by accident */
        g_clear_pointer(failure, g_free);
        batch = try_batch(self, contrast, pairs, failure);
    }
    if (batch != PMB_BATCH_FAILED)
        return batch;
    if (both_work) {
        pmb_say(&self->document->header.notes, "unsteady", NULL,
                PMB_ID " and " PMB_ID " have both run before, but now failed twice: %s",
                contrast->old, contrast->new, *failure);
        return PMB_BATCH_FAILED;
    }
    const struct pmb_skipped_commit skipped = {
        commit_info(self, new_works ? contrast->old : contrast->new), *failure};
    pmb_need_memory(
        pmb_record_append(&pmb_skipped_commit_record, &self->document->skipped, &skipped));
    self->observer->skipped(&skipped);
    return PMB_BATCH_FAILED;
}

static struct pmb_probe probe_of(const Bisect *self, const struct pmb_contrast *contrast)
{
    return (struct pmb_probe){pmb_bisect_change(contrast, self->followed),
                              commit_info(self, contrast->new).subject, contrast->answer};
}

static void answered(void *data, const struct pmb_contrast *contrast, size_t left)
{
    const Bisect *self = data;
    struct pmb_probe probe = probe_of(self, contrast);
    self->observer->probed(&probe, left);
}

static const char *resolve(const Bisect *self, const char *typed, GError **error)
{
    g_autofree char *id = pmb_repository_resolve(self->suite->repository, typed, error);
    return g_intern_string(id);
}

/* The contrast of the ends, still without pairs. */
static struct pmb_contrast *open_ends(Bisect *self, const char *typed_good, const char *typed_bad,
                                      GError **error)
{
    const char *good = resolve(self, typed_good, error);
    const char *bad = good ? resolve(self, typed_bad, error) : NULL;
    if (!bad)
        return NULL;
    g_autoptr(GPtrArray) bases = pmb_git_graph(&self->git).merge_bases(&self->git, good, bad);
    const char *base = bases->len ? bases->pdata[0] : NULL;
    if (good == bad)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "%s and %s are the same commit; give one from before the regression, and one "
                 "from after it",
                 typed_good, typed_bad);
    else if (base == bad)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "%s comes after %s; give the earlier, good commit first: pmubench bisect %s %s",
                 typed_good, typed_bad, typed_bad, typed_good);
    else if (!base)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "%s and %s have no history in common; if the clone is shallow, run git fetch "
                 "--unshallow",
                 typed_good, typed_bad);
    if (!base || base == bad)
        return NULL;
    if (base != good)
        pmb_say(&self->document->header.notes, "forked", NULL,
                "%s is not an ancestor of %s, so the search starts from their merge base, " PMB_ID,
                typed_good, typed_bad, base);
    struct pmb_revision_info first = commit_info(self, good), last = commit_info(self, bad);
    pmb_need_memory(pmb_record_copy(&pmb_revision_info_record, &self->document->good, &first) &&
                    pmb_record_copy(&pmb_revision_info_record, &self->document->bad, &last));
    return pmb_evidence_contrast(&self->evidence, good, bad, FALSE);
}

static void copy_messages(pmb_messages *into, const pmb_messages *from)
{
    for (size_t i = 0; i < from->count; i++)
        pmb_need_memory(pmb_record_append(&pmb_message_record, into, &from->items[i]));
}

/* Sets the row to follow, and gives the ends more pairs if they need them to show its regression.
 */
static gboolean follow(Bisect *self, struct pmb_contrast *ends, const struct pmb_change *row)
{
    self->followed = row;
    self->settings.only = pmb_suite_find(self->suite, row->key.benchmark);
    self->settings.max_time = 0;
    self->document->threshold =
        fmin(row->threshold,
             pmb_document_suite_entry(&self->ends->header, row->key.benchmark)->threshold);
    ends->seconds /= self->suite->benchmarks->len;
    pmb_bisect_add_row(ends, row, row);
    pmb_evidence_update(&self->evidence, ends);
    double cut = pmb_bisect_threshold(row, self->document->threshold);
    return row->verdict == PMB_REGRESSED ||
           pmb_evidence_ask(&self->evidence, ends, (struct pmb_question){cut, cut, cut / 2}) ==
               PMB_ABOVE;
}

/* The followed row with all the pairs that the ends have had. */
static struct pmb_change pooled_row(const Bisect *self, const struct pmb_contrast *ends)
{
    struct pmb_change row = *self->followed;
    if ((int64_t)ends->losses->len == row.count)
        return row;
    struct pmb_commit_change change = pmb_bisect_change(ends, &row);
    row.new = isnan(change.ratio) ? row.new : row.old *change.ratio;
    row.ratio = change.ratio;
    row.low = change.low;
    row.high = change.high;
    row.count = change.pairs;
    row.verdict = PMB_REGRESSED;
    row.undecided = false;
    row.reason = (struct pmb_reason){0};
    row.old_samples = row.new_samples = (pmb_numbers){0};
    return row;
}

static void record_no_regression(Bisect *self, const struct pmb_contrast *ends)
{
    const struct pmb_document *compared = &self->ends->header;
    pmb_messages *failures = &self->document->header.failures;
    copy_messages(failures, &compared->failures);
    gboolean improved = FALSE, open = FALSE;
    for (size_t i = 0; i < self->ends->rows.count; i++) {
        const struct pmb_change *row = &self->ends->rows.items[i];
        improved |= row->gated && row->verdict == PMB_IMPROVED;
        open |= row->gated && row->verdict == PMB_INCONCLUSIVE;
    }
    for (size_t i = 0; i < compared->suite.count; i++)
        if (compared->suite.items[i].outcome == PMB_SUITE_NEW)
            pmb_say(failures, PMB_EMPTY_GATE, compared->suite.items[i].name,
                    "%s cannot run at " PMB_ID "; give a later good commit",
                    compared->suite.items[i].name, ends->old);
    if (failures->count || self->evidence.stopped)
        return;
    pmb_say(failures, PMB_NO_REGRESSION, NULL,
            PMB_ID " is %s " PMB_ID ", so there is nothing to bisect%s", ends->new,
            open       ? "not clearly worse than"
            : improved ? "better than"
                       : "within the threshold of",
            ends->old,
            open       ? "; allow more --max-time, or give a lower --threshold"
            : improved ? ""
                       : "; for a smaller change, give a lower --threshold");
}

static void record_step(Bisect *self, const struct pmb_span *span, double rise)
{
    g_auto(GStrv) ids = pmb_git_graph_between(&self->git, span->old, span->new);
    guint count = ids ? g_strv_length(ids) : 0;
    /* The commits that a merge brings have been cleared. */
    guint first = span->kind == PMB_BISECT_MERGE && count ? count - 1 : 0;
    struct pmb_revision_info commits[LISTED_COMMITS];
    struct pmb_bisect_step step = {.kind = span->kind,
                                   .change = {span->old, span->new, NAN, NAN, NAN, 0},
                                   .share = NAN,
                                   .count = count - first,
                                   .commits = {commits, MIN(count - first, LISTED_COMMITS)}};
    for (size_t i = 0; i < step.commits.count; i++)
        commits[i] = commit_info(self, ids[first + i]);
    if (span->contrast) {
        step.change = pmb_bisect_change(span->contrast, self->followed);
        step.share = fmax(span->contrast->loss.estimate / rise, -1);
    }
    pmb_need_memory(pmb_record_append(&pmb_bisect_step_record, &self->document->steps, &step));
}

static int undone_last(const void *one, const void *other)
{
    return (((const struct pmb_span *)one)->kind == PMB_BISECT_UNDONE) -
           (((const struct pmb_span *)other)->kind == PMB_BISECT_UNDONE);
}

static void search(Bisect *self, struct pmb_contrast *ends, const GPtrArray *regressed)
{
    struct pmb_bisection *document = self->document;
    struct pmb_change followed = pooled_row(self, ends);
    self->observer->confirmed(&followed);
    ends->answer = "regressed";
    struct pmb_search search = {pmb_git_graph(&self->git), &self->evidence,
                                pmb_bisect_threshold(self->followed, document->threshold),
                                .answered = answered, .data = self};
    pmb_search_run(&search, ends);
    g_autoptr(GArray) spans = search.spans;

    pmb_need_memory(pmb_record_set_text(&document->first_bad, search.first_bad));
    followed = pooled_row(self, ends);
    for (guint i = 0; i < regressed->len; i++)
        pmb_need_memory(pmb_record_append(&pmb_change_record, &document->regressed,
                                          i ? regressed->pdata[i] : &followed));
    g_array_sort(spans, undone_last);
    double rise = pmb_search_rise(&search);
    for (guint i = 0; i < spans->len; i++)
        record_step(self, &g_array_index(spans, struct pmb_span, i), rise);
    /* Other benchmarks' failures did not hold this one up. */
    copy_messages(&document->header.notes, &self->ends->header.failures);
}

static void record_rest(Bisect *self)
{
    struct pmb_bisection *document = self->document;
    for (guint i = 0; i < self->evidence.contrasts->len; i++) {
        const struct pmb_contrast *contrast = self->evidence.contrasts->pdata[i];
        if (!contrast->losses->len)
            continue;
        struct pmb_probe probe = probe_of(self, contrast);
        pmb_need_memory(pmb_record_append(&pmb_probe_record, &document->probes, &probe));
    }
    pmb_need_memory(pmb_document_set_machine(&document->header, &self->ends->header.machine));
    copy_messages(&document->header.notes, &self->ends->header.notes);
    const GError *cause = self->cause ? self->cause : self->git.error;
    document->header.partial = pmb_interrupted();
    if (cause && !document->header.partial)
        pmb_say(&document->header.failures, "stopped", NULL, "%s", cause->message);
}

struct pmb_bisection *pmb_bisect(const struct pmb_suite *suite, const char *good, const char *bad,
                                 const struct pmb_suite_settings *settings,
                                 const struct pmb_bisect_observer *observer, GError **error)
{
    g_auto(Bisect)
        self = {.suite = suite,
                .observer = observer,
                .settings = *settings,
                .random = {settings->seed == PMB_NONE ? g_random_int() : (uint64_t)settings->seed},
                .git = {.repository = suite->repository, .stopped = &self.evidence.stopped},
                .trees = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_tree_free),
                .evidence = {.take = take,
                             .data = &self,
                             .max_time = settings->max_time ? settings->max_time : DEFAULT_MAX_TIME,
                             .least_pairs = settings->max_time ? 0 : DEFAULT_LEAST_PAIRS},
                .document = pmb_document_new(&pmb_bisection_type)};
    pmb_evidence_init(&self.evidence);
    pmb_need_memory(self.document);
    struct pmb_contrast *ends = open_ends(&self, good, bad, error);
    if (!ends || !(self.ends = compare(&self, ends, NULL, error)))
        return NULL;

    g_autoptr(GPtrArray) candidates = pmb_bisect_candidates(self.ends);
    self.evidence.stopped = pmb_interrupted();
    if (candidates->len && follow(&self, ends, candidates->pdata[0]))
        search(&self, ends, candidates);
    else
        record_no_regression(&self, ends);
    record_rest(&self);
    return g_steal_pointer(&self.document);
}
