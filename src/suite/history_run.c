/* Measures the commits that a history's folder lacks, each in pairs against the history's base. */
#include "suite/history_run.h"

#include "machine/machine.h"
#include "suite/history_compiler.h"
#include "suite/history_folder.h"
#include "suite/history_range.h"
#include "suite/merge.h"
#include "util/files.h"
#include "util/interrupt.h"

#define NEW_FOLDER "start another history in a new folder"

struct run {
    const struct pmb_history_job *job;
    struct pmb_history_builder *builder;
    struct pmb_tree *base;
    int64_t first; /* the position of the range's oldest commit; the base's is 0 */
    char *compiler;
    gboolean retried; /* so `builder` is out of date */
};

static struct pmb_benchmark *benchmark_at(const struct pmb_suite *suite, guint index)
{
    return suite->benchmarks->pdata[index];
}

static gboolean check_suite(const struct pmb_history_job *job, const struct pmb_comparison *known,
                            GError **error)
{
    struct pmb_suite *suite = job->suite;
    if (g_strcmp0(known->history.build, suite->build))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s holds a history of another build command (%s); restore that, or %s",
                        job->folder, known->history.build ? known->history.build : "none",
                        NEW_FOLDER);
    for (size_t i = 0; i < known->header.suite.count; i++) {
        const struct pmb_suite_entry *entry = &known->header.suite.items[i];
        const struct pmb_benchmark *benchmark = pmb_suite_find(suite, entry->name);
        if (!benchmark || !pmb_same_command(benchmark->command, entry->command))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "%s holds a history of the benchmark '%s' (%s), which is now %s; "
                            "restore it, or %s",
                            job->folder, entry->name, entry->command ? entry->command : "unknown",
                            benchmark ? "another command" : "left out", NEW_FOLDER);
    }
    /* The base may well lack what a later benchmark runs. */
    for (guint i = suite->benchmarks->len; i-- > 0;) {
        if (pmb_document_suite_entry(&known->header, benchmark_at(suite, i)->name))
            continue;
        job->say("pmubench: note: %s was begun without the benchmark '%s'; for that, %s\n",
                 job->folder, benchmark_at(suite, i)->name, NEW_FOLDER);
        g_ptr_array_remove_index(suite->benchmarks, i);
    }
    return TRUE;
}

static gboolean check_compiler(struct run *run, const struct pmb_comparison *known, GError **error)
{
    const char *before = known->history.compiler;
    run->compiler = pmb_history_compiler(run->job->suite);
    return !g_strcmp0(before, run->compiler) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "%s holds a history of another compiler or other flags; restore them, or %s\n"
                    "  then: %s\n  now:  %s",
                    run->job->folder, NEW_FOLDER, before ? before : "none",
                    run->compiler ? run->compiler : "none");
}

/* Finds the range's place in the folder's history, if it can continue that. */
static gboolean resume(struct run *run, const struct pmb_comparison *newest, GError **error)
{
    const struct pmb_history_job *job = run->job;
    const char *tip = job->commits->pdata[job->commits->len - 1];
    int64_t distance;
    if (!pmb_history_distance(job->suite->repository, newest->header.revision.commit, tip,
                              &distance))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s holds the commit " PMB_ID
                        ", which is not on one line of first parents with " PMB_ID
                        "; after a rebase or for another branch, %s",
                        job->folder, newest->header.revision.commit, tip, NEW_FOLDER);
    int64_t last = newest->history.position + distance;
    run->first = last - (job->commits->len - 1);
    g_autoptr(PmbMachine) machine = pmb_machine_new((int)job->settings.cpu, error);
    struct pmb_error cause;
    if (!machine)
        return FALSE;
    if (!pmb_history_builder_check_span(run->builder, run->first, last, &cause) ||
        !pmb_history_builder_check_machine(run->builder, &machine->info, &cause))
        return pmb_fail(error, cause.kind, "%s: %s; %s", job->folder, cause.message, NEW_FOLDER);
    return check_suite(job, newest, error) && check_compiler(run, newest, error);
}

/* Ctrl-C also reaches builds and benchmarks, so what they gave since may be its doing. */
static gboolean goes_on(GError **error)
{
    if (!pmb_interrupted())
        return TRUE;
    g_clear_error(error);
    return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
}

/* How many benchmarks run in a tree; -1 on failure. If not all do, it may set `*why`. */
static int count_working(const struct pmb_history_job *job, const struct pmb_tree *tree, char **why,
                         GError **error)
{
    struct pmb_suite_settings once = job->settings;
    once.rounds = 1;
    g_autoptr(PmbComparison) trial =
        pmb_suite_compare(job->suite, tree, tree, &once, job->observer, error);
    if (!goes_on(error) || !trial)
        return -1;
    int working = (int)job->suite->benchmarks->len;
    for (size_t i = 0; i < trial->header.suite.count; i++) {
        const struct pmb_suite_entry *entry = &trial->header.suite.items[i];
        working -= pmb_suite_entry_failed(entry);
        if (pmb_suite_entry_failed(entry) && !*why)
            *why = g_strdup_printf("at %s, %s: %s", tree->label, entry->name,
                                   entry->reason ? entry->reason : "it fails");
    }
    return working;
}

/* A benchmark has figures only if it runs at the base, and the suite file was written for the
 * newest code. So this tries the newest commit, and then ever further back. */
static gboolean choose_base(struct run *run, GError **error)
{
    const struct pmb_history_job *job = run->job;
    g_autofree char *why = NULL;
    int most = 0;
    run->compiler = pmb_history_compiler(job->suite);
    for (guint back = 0, last = job->commits->len - 1;; back = CLAMP(2 * back, 1, last)) {
        gboolean broken = FALSE;
        g_autoptr(PmbTree) tree = pmb_tree_open(job->suite, job->commits->pdata[last - back],
                                                job->observer, &broken, error);
        if (!goes_on(error) || (!tree && !broken))
            return FALSE;
        if (broken && !why)
            why = g_strdup((*error)->message);
        g_clear_error(error);
        int working = tree ? count_working(job, tree, &why, error) : 0;
        if (working < 0)
            return FALSE;
        if (working > most) {
            most = working;
            g_clear_pointer(&run->base, pmb_tree_free);
            run->base = g_steal_pointer(&tree);
            run->first = -(int64_t)(last - back);
        }
        if (most == (int)job->suite->benchmarks->len || back == last)
            break;
    }
    return run->base ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "found no commit that builds and runs a benchmark, to be the base: %s", why);
}

static struct pmb_comparison *unbuilt_entry(const struct run *run, const char *commit,
                                            const char *message, GError **error)
{
    const struct pmb_suite *suite = run->job->suite;
    g_autoptr(PmbComparison) entry = pmb_document_new(&pmb_comparison_type);
    pmb_need_memory(entry && pmb_record_copy(&pmb_revision_info_record, &entry->old_revision,
                                             &run->base->info));
    entry->confidence = 1 - PMB_ALPHA;
    pmb_say(&entry->header.failures, PMB_BUILD_FAILED, NULL, "%s", message);
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        struct pmb_suite_entry *failed =
            pmb_merge_entry(&entry->header, benchmark_at(suite, i), &run->job->settings);
        failed->outcome = PMB_SUITE_FAILED;
    }
    return pmb_repository_describe(suite->repository, commit, &entry->header.revision, error)
               ? g_steal_pointer(&entry)
               : NULL;
}

/* The suite file of the base may list others, which were never part of this history. */
static void drop_removed(struct pmb_document *entry)
{
    size_t kept = 0;
    for (size_t i = 0; i < entry->suite.count; i++) {
        if (entry->suite.items[i].outcome == PMB_SUITE_REMOVED)
            pmb_record_clear(&pmb_suite_entry_record, &entry->suite.items[i]);
        else
            entry->suite.items[kept++] = entry->suite.items[i];
    }
    entry->suite.count = kept;
}

static struct pmb_comparison *measure(const struct run *run, const char *commit, GError **error)
{
    const struct pmb_history_job *job = run->job;
    gboolean is_base = g_str_equal(commit, run->base->info.commit), broken = FALSE;
    g_autoptr(PmbTree) tree =
        is_base ? NULL : pmb_tree_open(job->suite, commit, job->observer, &broken, error);
    if (broken) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        return unbuilt_entry(run, commit, cause->message, error);
    }
    if (!tree && !is_base)
        return NULL;
    return pmb_suite_compare(job->suite, run->base, is_base ? run->base : tree, &job->settings,
                             job->observer, error);
}

static gboolean has_failure(const struct pmb_comparison *entry)
{
    for (size_t i = 0; i < entry->header.suite.count; i++)
        if (pmb_suite_entry_failed(&entry->header.suite.items[i]))
            return TRUE;
    return FALSE;
}

/* Marks the entry as the history's, and says what came of it. */
static void label(const struct run *run, struct pmb_comparison *entry, guint index,
                  const char *progress)
{
    const struct pmb_history_job *job = run->job;
    drop_removed(&entry->header);
    entry->history.position = run->first + index;
    entry->history.retried = pmb_history_builder_at(run->builder, entry->history.position) != NULL;
    pmb_need_memory(pmb_record_set_text(&entry->history.build, job->suite->build) &&
                    pmb_record_set_text(&entry->history.compiler, run->compiler) &&
                    pmb_document_set_command(&entry->header, job->command));
    const char *subject = entry->header.revision.subject;
    job->say("%s " PMB_ID " %s%s\n", progress, entry->header.revision.commit,
             subject ? subject : "",
             pmb_history_build_failure(&entry->header) ? " (does not build)"
             : has_failure(entry)                      ? " (a benchmark fails)"
                                                       : "");
}

/* A failure may have been an accident, such as a full disk. A second one is taken to be the
 * commit's. */
static void want(const struct run *run, GArray *wanted, gboolean *seen, int64_t index)
{
    const struct pmb_comparison *known = pmb_history_builder_at(run->builder, run->first + index);
    if (index < 0 || index >= run->job->commits->len || seen[index] ||
        (known && (known->history.retried || !has_failure(known))))
        return;
    seen[index] = TRUE;
    g_array_append_vals(wanted, &(guint){(guint)index}, 1);
}

/* The base, the ends, and then ever finer: a run that is stopped early has the outline, and what
 * changes on the machine as the hours pass cannot look like a step. */
static GArray *list_wanted(const struct run *run)
{
    guint count = run->job->commits->len;
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree gboolean *seen = g_new0(gboolean, count);
    want(run, wanted, seen, -run->first);
    want(run, wanted, seen, count - 1);
    for (guint stride = 1U << g_bit_storage(count); stride; stride /= 2)
        for (guint index = 0; index < count; index += stride)
            want(run, wanted, seen, index);
    return wanted;
}

static gboolean measure_wanted(struct run *run, GError **error)
{
    const struct pmb_history_job *job = run->job;
    g_autoptr(GArray) wanted = list_wanted(run);
    if (!wanted->len)
        return TRUE;
    if (!run->base) {
        const char *base = pmb_history_builder_newest(run->builder)->old_revision.commit;
        g_autofree char *known = pmb_repository_resolve(job->suite->repository, base, error);
        if (!known || !(run->base = pmb_tree_open(job->suite, known, job->observer, NULL, error))) {
            g_prefix_error(error, "the base of %s: ", job->folder);
            return FALSE;
        }
    }
    job->say("Measuring %u of %u commits against %s\n", wanted->len, job->commits->len,
             run->base->label);
    for (guint i = 0; i < wanted->len; i++) {
        guint index = g_array_index(wanted, guint, i);
        g_autoptr(PmbComparison) entry = measure(run, job->commits->pdata[index], error);
        if (!goes_on(error) || !entry)
            return FALSE;
        g_autofree char *progress = g_strdup_printf("[%u/%u]", i + 1, wanted->len);
        label(run, entry, index, progress);
        run->retried |= entry->history.retried;
        if (!pmb_history_folder_save(job->folder, run->builder, g_steal_pointer(&entry), error))
            return FALSE;
    }
    return TRUE;
}

gboolean pmb_history_run(const struct pmb_history_job *job, struct pmb_history_builder **builder,
                         GError **error)
{
    *builder = pmb_history_builder_new();
    g_auto(PmbFd) lock = pmb_history_folder_lock(job->folder, error);
    if (lock < 0 || !pmb_history_folder_load(job->folder, *builder, error))
        return FALSE;
    for (guint i = 0; i < job->suite->benchmarks->len; i++)
        benchmark_at(job->suite, i)->job.rules.narrow = TRUE;
    struct run run = {.job = job, .builder = *builder};
    const struct pmb_comparison *newest = pmb_history_builder_newest(*builder);
    g_autoptr(GError) cause = NULL;
    gboolean done = (newest ? resume(&run, newest, &cause) : choose_base(&run, &cause)) &&
                    measure_wanted(&run, &cause);
    g_clear_pointer(&run.base, pmb_tree_free);
    g_free(run.compiler);
    if (done && run.retried) {
        pmb_history_builder_free(*builder);
        *builder = pmb_history_builder_new();
        done = pmb_history_folder_load(job->folder, *builder, &cause);
    }
    if (!done)
        g_propagate_error(error, g_steal_pointer(&cause));
    return done;
}
