/* Measures every benchmark of a suite in one tree. */
#include "suite/benchmark.h"
#include "suite/merge.h"
#include "suite/named_files.h"
#include "util/interrupt.h"

static void add_failure(struct pmb_document *document, struct pmb_suite_entry *entry,
                        const char *code, char *text)
{
    entry->outcome = PMB_SUITE_FAILED;
    pmb_need_memory(pmb_record_set_text(&entry->reason, text));
    pmb_say(&document->failures, code, entry->name, "%s", text);
    g_free(text);
}

static void measure_one(struct pmb_result *all, const struct pmb_suite *suite,
                        const struct pmb_benchmark *benchmark, const struct pmb_tree *tree,
                        const struct pmb_suite_settings *settings,
                        const struct pmb_observer *observer)
{
    struct pmb_suite_entry *entry = pmb_merge_entry(&all->header, benchmark, settings);
    const struct pmb_observer quiet = {.progress = observer ? observer->progress : NULL};
    pmb_messages notes = {0};
    g_autoptr(GError) cause = NULL;
    g_autoptr(PmbResult) result = NULL;
    if (pmb_named_files_supply(suite, benchmark, tree, NULL, &notes, &cause))
        result =
            pmb_benchmark_measure(suite, benchmark, PMB_ALL_PARTS, tree, settings, &quiet, &cause);
    pmb_merge_messages(&all->header.notes, &notes, benchmark->name);
    pmb_messages_clear(&notes);
    if (!result && pmb_interrupted()) {
        entry->outcome = PMB_SUITE_SKIPPED;
        all->header.partial = TRUE;
    } else if (!result) {
        add_failure(&all->header, entry, PMB_BENCHMARK_FAILED,
                    pmb_tree_explain(suite, tree, cause->message));
    } else {
        pmb_merge_result(all, result, benchmark->name);
        for (size_t i = 0; i < result->header.failures.count; i++) {
            const struct pmb_message *failure = &result->header.failures.items[i];
            add_failure(&all->header, entry, failure->code,
                        pmb_tree_explain(suite, tree, failure->message));
        }
    }
}

struct pmb_result *pmb_suite_measure(const struct pmb_suite *suite, const struct pmb_tree *tree,
                                     const struct pmb_suite_settings *settings,
                                     const struct pmb_observer *observer, GError **error)
{
    g_autoptr(PmbResult) all = pmb_document_new(&pmb_result_type);
    pmb_need_memory(all &&
                    pmb_record_copy(&pmb_revision_info_record, &all->header.revision, &tree->info));
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        const struct pmb_benchmark *benchmark = suite->benchmarks->pdata[i];
        if (settings->only && settings->only != benchmark)
            continue;
        pmb_suite_step(suite, benchmark, observer);
        measure_one(all, suite, benchmark, tree, settings, observer);
    }
    pmb_suite_step(suite, NULL, observer);
    return pmb_merge_finish(&all->header, all->rows.count, error) ? g_steal_pointer(&all) : NULL;
}
