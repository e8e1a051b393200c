/* Compares two trees on each benchmark of a suite, and gives the one verdict. */
#include "suite/benchmark.h"
#include "suite/file.h"
#include "suite/merge.h"
#include "suite/named_files.h"
#include "util/interrupt.h"

#include <math.h>

struct comparer {
    const struct pmb_suite *suite;
    const struct pmb_tree *trees[2];
    struct pmb_suite_settings settings; /* with the seed, and one part's share of the error rate */
    struct pmb_observer observer;
    struct pmb_suite_file *old_file; /* the old side's own suite file, or NULL */
    gboolean old_file_unread;        /* it has one, of which nothing is known */
    struct pmb_comparison *all;
    gboolean part_failed;
};

static gboolean is_chosen(const struct comparer *self, const struct pmb_benchmark *benchmark)
{
    return !self->settings.only || self->settings.only == benchmark;
}

/* The worst of its parts' outcomes is a benchmark's. */
static void record(struct pmb_suite_entry *entry, enum pmb_suite_outcome outcome,
                   const char *reason)
{
    if (entry->outcome != PMB_SUITE_MEASURED && entry->outcome <= outcome)
        return;
    entry->outcome = outcome;
    if (reason)
        pmb_need_memory(pmb_record_set_text(&entry->reason, reason));
}

static void fail(struct comparer *self, struct pmb_suite_entry *entry,
                 enum pmb_suite_outcome outcome, const char *code, const char *reason)
{
    record(entry, outcome, reason);
    pmb_say(&self->all->header.failures, code, entry->name, "%s", reason);
}

static gboolean is_gate_failure(const struct pmb_message *failure)
{
    return g_strv_contains((const char *[]){PMB_EMPTY_GATE, PMB_UNDECIDED, PMB_NO_WORK, NULL},
                           failure->code);
}

static const char *measuring_failure(const struct pmb_document *document)
{
    for (size_t i = 0; i < document->failures.count; i++)
        if (!is_gate_failure(&document->failures.items[i]))
            return document->failures.items[i].message;
    return NULL;
}

/* Why one side fails on its own, or NULL. */
static char *try_alone(const struct comparer *self, const struct pmb_benchmark *benchmark,
                       guint part, enum pmb_side side)
{
    struct pmb_suite_settings once = self->settings;
    once.rounds = 1;
    g_autoptr(GError) cause = NULL;
    g_autoptr(PmbResult) result =
        pmb_benchmark_measure(self->suite, benchmark, part, self->trees[side], &once, NULL, &cause);
    const char *problem = result ? measuring_failure(&result->header) : cause->message;
    g_autofree char *text =
        problem ? pmb_tree_explain(self->suite, self->trees[side], problem) : NULL;
    return text ? g_strdup_printf("in %s: %s", self->trees[side]->label, text) : NULL;
}

/* Whether it is a kernel file that has joined a section, which has lost nothing. */
static gboolean joined_section(const struct pmb_section *old, const struct pmb_benchmark *benchmark,
                               guint part)
{
    g_auto(GStrv) words = NULL;
    if (benchmark->program || !old->values[PMB_KEY_RUN] ||
        !g_shell_parse_argv(old->values[PMB_KEY_RUN], NULL, &words, NULL))
        return FALSE;
    for (char **word = words; *word; word++)
        if (!g_strv_contains((const char *const *)benchmark->arguments, *word))
            return FALSE;
    const struct pmb_kernel_spec *spec =
        &g_array_index(benchmark->job.kernels.specs, struct pmb_kernel_spec, part);
    return !g_strv_contains((const char *const *)words, spec->operand ? spec->operand
                                                        : spec->call  ? spec->call
                                                                      : spec->body);
}

static void fails_on_old_side(struct comparer *self, struct pmb_suite_entry *entry,
                              const struct pmb_benchmark *benchmark, guint part, const char *reason)
{
    const struct pmb_section *old =
        self->old_file ? pmb_suite_file_find(self->old_file, benchmark->name) : NULL;
    if (self->old_file_unread || (old && !joined_section(old, benchmark, part))) {
        fail(self, entry, PMB_SUITE_OLD_FAILED, PMB_BENCHMARK_FAILED, reason);
        return;
    }
    g_autofree char *name = pmb_benchmark_part_name(benchmark, part);
    record(entry, PMB_SUITE_NEW, reason);
    g_auto(GStrv) lines = g_strsplit(reason, "\n", 3);
    pmb_say(&self->all->header.notes, "new-benchmark", name, "%s: new, and not compared; %s%s%s",
            name, lines[0], lines[1] ? " " : "", lines[1] ? g_strchug(lines[1]) : "");
}

/* `problem` is what stopped the pairs. */
static void blame(struct comparer *self, struct pmb_suite_entry *entry,
                  const struct pmb_benchmark *benchmark, guint part, const char *problem,
                  gboolean paired)
{
    g_autofree char *new = try_alone(self, benchmark, part, PMB_NEW);
    g_autofree char *old = new || paired ? NULL : try_alone(self, benchmark, part, PMB_OLD);
    g_autofree char *both = pmb_tree_explain(self->suite, self->trees[PMB_NEW], problem);
    if (pmb_interrupted())
        record(entry, PMB_SUITE_SKIPPED, NULL);
    else if (old)
        fails_on_old_side(self, entry, benchmark, part, old);
    else
        fail(self, entry, PMB_SUITE_FAILED, PMB_BENCHMARK_FAILED, new ? new : both);
}

static void judge(struct comparer *self, struct pmb_suite_entry *entry,
                  const struct pmb_comparison *part)
{
    static const enum pmb_suite_outcome outcomes[] = {[PMB_INCONCLUSIVE] = PMB_SUITE_INCONCLUSIVE,
                                                      [PMB_UNCHANGED] = PMB_SUITE_UNCHANGED,
                                                      [PMB_REGRESSED] = PMB_SUITE_REGRESSED,
                                                      [PMB_IMPROVED] = PMB_SUITE_IMPROVED};
    for (size_t i = 0; i < part->rows.count; i++)
        if (part->rows.items[i].gated)
            record(entry, outcomes[part->rows.items[i].verdict], NULL);
    for (size_t i = 0; i < part->header.failures.count; i++) {
        const struct pmb_message *failure = &part->header.failures.items[i];
        if (is_gate_failure(failure))
            fail(self, entry, PMB_SUITE_UNDECIDED, failure->code, failure->message);
    }
    if (part->header.partial)
        record(entry, PMB_SUITE_SKIPPED, NULL);
    self->part_failed |= !part->passed;
    entry->fine_threshold = fmax(entry->fine_threshold, part->fine_threshold);
    self->all->fine_threshold = fmax(self->all->fine_threshold, part->fine_threshold);
    entry->ruled_out = fmax(entry->ruled_out, part->ruled_out);
}

static void compare_part(struct comparer *self, struct pmb_suite_entry *entry,
                         const struct pmb_benchmark *benchmark, guint index)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(PmbComparison) part = pmb_benchmark_compare(
        self->suite, benchmark, index, self->trees, &self->settings, &self->observer, &cause);
    if (!part && pmb_interrupted()) {
        record(entry, PMB_SUITE_SKIPPED, NULL);
        return;
    }
    if (part) {
        pmb_merge_comparison(self->all, part, benchmark->name);
        judge(self, entry, part);
    }
    const char *problem = part ? measuring_failure(&part->header) : cause->message;
    if (problem)
        blame(self, entry, benchmark, index, problem, part != NULL);
}

static void compare_benchmark(struct comparer *self, const struct pmb_benchmark *benchmark)
{
    const struct pmb_tree *old = self->trees[PMB_OLD], *new = self->trees[PMB_NEW];
    struct pmb_document *header = &self->all->header;
    struct pmb_suite_entry *entry = pmb_merge_entry(header, benchmark, &self->settings);
    entry->added = self->old_file && !pmb_suite_file_find(self->old_file, benchmark->name);
    pmb_messages notes = {0};
    g_autoptr(GError) cause = NULL;
    gboolean supplied = pmb_named_files_supply(self->suite, benchmark, new, old, &notes, &cause) &&
                        pmb_named_files_supply(self->suite, benchmark, old, new, &notes, &cause);
    pmb_named_files_compare(benchmark, old, new, &notes);
    pmb_merge_messages(&header->notes, &notes, benchmark->name);
    pmb_messages_clear(&notes);
    if (!supplied)
        fail(self, entry, PMB_SUITE_FAILED, PMB_BENCHMARK_FAILED, cause->message);
    for (guint i = 0; supplied && i < pmb_benchmark_parts(benchmark); i++)
        compare_part(self, entry, benchmark, i);
    if (entry->outcome < PMB_SUITE_INCONCLUSIVE)
        entry->ruled_out = NAN;
}

static void read_old_file(struct comparer *self)
{
    const struct pmb_tree *old = self->trees[PMB_OLD];
    g_autofree char *name = g_path_get_basename(self->suite->path);
    g_autofree char *text =
        old->info.commit ? pmb_repository_read(self->suite->repository, old->info.commit, name)
                         : NULL;
    self->old_file = text ? pmb_suite_file_parse(name, text, strlen(text), NULL) : NULL;
    self->old_file_unread = text && !self->old_file;
}

static gboolean has_name(const struct pmb_suite *suite, const char *name)
{
    for (char **own = suite->names; *own; own++)
        if (!g_ascii_strcasecmp(*own, name))
            return TRUE;
    return FALSE;
}

static void list_removed(const struct comparer *self)
{
    const struct pmb_suite *suite = self->suite;
    if (!self->old_file || self->settings.only ||
        suite->benchmarks->len < g_strv_length(suite->names))
        return;
    for (guint i = 0; i < self->old_file->sections->len; i++) {
        const struct pmb_section *section = self->old_file->sections->pdata[i];
        const struct pmb_suite_entry entry = {.name = section->name,
                                              .threshold = NAN,
                                              .fine_threshold = NAN,
                                              .outcome = PMB_SUITE_REMOVED,
                                              .ruled_out = NAN};
        if (!has_name(suite, section->name))
            pmb_need_memory(
                pmb_record_append(&pmb_suite_entry_record, &self->all->header.suite, &entry));
    }
}

static void decide(const struct comparer *self)
{
    struct pmb_comparison *all = self->all;
    struct pmb_document *header = &all->header;
    gboolean fails = self->part_failed, compared = FALSE;
    all->threshold = header->suite.items[0].threshold;
    for (size_t i = 0; i < header->suite.count; i++) {
        const struct pmb_suite_entry *entry = &header->suite.items[i];
        gboolean one_sided = entry->outcome == PMB_SUITE_NEW || entry->outcome == PMB_SUITE_REMOVED;
        fails |= entry->outcome < PMB_SUITE_INCONCLUSIVE || (one_sided && all->strict);
        header->partial |= entry->outcome == PMB_SUITE_SKIPPED;
        all->ruled_out = fmax(all->ruled_out, entry->ruled_out);
        if (islessgreater(entry->threshold, all->threshold))
            all->threshold = NAN;
    }
    for (size_t i = 0; i < all->rows.count; i++)
        compared |= all->rows.items[i].gated;
    if (!compared && !header->failures.count && !header->partial)
        pmb_say(&header->failures, PMB_EMPTY_GATE, NULL,
                "no benchmark runs in %s, so nothing was checked", self->trees[PMB_OLD]->label);
    all->passed = !fails && !header->failures.count && !header->partial;
    if (!all->passed)
        all->ruled_out = NAN;
}

/* Each part gets an equal share of the error rate (Bonferroni), and divides it among its rows. */
static double share_of_alpha(const struct comparer *self, double alpha)
{
    guint parts = 0;
    for (guint i = 0; i < self->suite->benchmarks->len; i++)
        if (is_chosen(self, self->suite->benchmarks->pdata[i]))
            parts += pmb_benchmark_parts(self->suite->benchmarks->pdata[i]);
    return alpha / MAX(parts, 1);
}

struct pmb_comparison *pmb_suite_compare(const struct pmb_suite *suite, const struct pmb_tree *old,
                                         const struct pmb_tree *new,
                                         const struct pmb_suite_settings *settings,
                                         const struct pmb_observer *observer, GError **error)
{
    g_autoptr(PmbComparison) all = pmb_document_new(&pmb_comparison_type);
    pmb_need_memory(all &&
                    pmb_record_copy(&pmb_revision_info_record, &all->old_revision, &old->info) &&
                    pmb_record_copy(&pmb_revision_info_record, &all->header.revision, &new->info));
    struct comparer self = {suite,
                            {old, new},
                            *settings,
                            {.progress = observer ? observer->progress : NULL},
                            .all = all};
    double alpha = settings->alpha ? settings->alpha : PMB_ALPHA;
    self.settings.alpha = share_of_alpha(&self, alpha);
    all->seed = self.settings.seed =
        settings->seed == PMB_NONE ? (int64_t)g_random_int() : settings->seed;
    all->confidence = 1 - alpha;
    all->strict = settings->strict;

    read_old_file(&self);
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        if (!is_chosen(&self, suite->benchmarks->pdata[i]))
            continue;
        pmb_suite_step(suite, suite->benchmarks->pdata[i], observer);
        compare_benchmark(&self, suite->benchmarks->pdata[i]);
    }
    pmb_suite_step(suite, NULL, observer);
    list_removed(&self);
    g_clear_pointer(&self.old_file, pmb_suite_file_free);
    decide(&self);
    return pmb_merge_finish(&all->header, all->rows.count, error) ? g_steal_pointer(&all) : NULL;
}
