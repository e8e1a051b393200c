/* Turns a benchmark and its trees into a job for run, stat or ab. */
#include "suite/benchmark.h"

#include "event/cpus.h"
#include "measure/measure.h"
#include "source/program/command_line.h"
#include "suite/namesake_trial.h"
#include "suite/namesakes.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/redirect.h"
#include "util/regex.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>

/* A job, what it borrows, and what to restore after it. */
typedef struct {
    struct pmb_job job;
    GPtrArray *texts;
    GPtrArray *names;
    GArray *specs;
    char *prepares[3];
    int home;
    struct pmb_cpus allowed; /* a kernel's run pins us, and later commands would inherit that */
} Task;

static void task_clear(Task *task)
{
    if (task->home >= 0 && fchdir(task->home) != 0)
        g_error("cannot return to the current folder: %s", g_strerror(errno));
    if (task->home >= 0) {
        close(task->home);
        sched_setaffinity(0, sizeof task->allowed.set, task->allowed.set);
    }
    g_ptr_array_unref(task->texts);
    g_ptr_array_unref(task->names);
    g_array_unref(task->specs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Task, task_clear)

static char *keep(Task *task, char *text)
{
    g_ptr_array_add(task->texts, text);
    return text;
}

guint pmb_benchmark_parts(const struct pmb_benchmark *benchmark)
{
    return benchmark->program ? 1 : benchmark->job.kernels.specs->len;
}

static char *kernel_name(const struct pmb_benchmark *benchmark, guint part)
{
    const struct pmb_kernel_spec *spec =
        &g_array_index(benchmark->job.kernels.specs, struct pmb_kernel_spec, part);
    if (!spec->operand)
        return g_strdup(spec->call ? spec->call : spec->body);
    char *name = g_path_get_basename(spec->operand), *dot = strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    return name;
}

char *pmb_benchmark_part_name(const struct pmb_benchmark *benchmark, guint part)
{
    if (pmb_benchmark_parts(benchmark) == 1)
        return g_strdup(benchmark->name);
    g_autofree char *name = kernel_name(benchmark, part);
    for (guint i = 0; i < part; i++) {
        g_autofree char *earlier = kernel_name(benchmark, i);
        if (g_str_equal(earlier, name))
            return g_strdup_printf("%s/%s#%u", benchmark->name, name, part + 1);
    }
    return g_strchomp(g_strdup_printf("%s/%s", benchmark->name, name));
}

struct pmb_rules pmb_benchmark_rules(const struct pmb_benchmark *benchmark,
                                     const struct pmb_suite_settings *settings)
{
    struct pmb_rules rules = benchmark->job.rules;
    if (!isnan(settings->threshold)) {
        rules.threshold = settings->threshold;
        rules.fine_threshold = 0;
    }
    if (settings->gate)
        rules.gate = settings->gate;
    rules.strict = settings->strict;
    rules.alpha = settings->alpha;
    rules.in_suite = TRUE;
    return rules;
}

static Task task_new(const struct pmb_benchmark *benchmark,
                     const struct pmb_suite_settings *settings)
{
    Task task = {benchmark->job, g_ptr_array_new_with_free_func(g_free),
                 g_ptr_array_new_with_free_func(g_free),
                 g_array_new(FALSE, FALSE, sizeof(struct pmb_kernel_spec)), .home = -1};
    struct pmb_job *job = &task.job;
    job->kernels.specs = task.specs;
    job->rules = pmb_benchmark_rules(benchmark, settings);
    job->selection.hint = PMB_HINT_SUITE_FILE;
    job->seed = settings->seed;
    job->cpu = settings->cpu >= 0 ? settings->cpu : job->cpu;
    job->timeout = settings->timeout ? settings->timeout : job->timeout;
    if (!job->programs.input)
        job->programs.input = "/dev/null";
    return task;
}

/* What pmubench itself reads, as for --input and --fill, comes from this tree for both sides; and
 * what a kernel writes goes there. */
static gboolean enter(Task *task, const struct pmb_suite *suite, const struct pmb_tree *tree,
                      GError **error)
{
    const char *folder = tree->place ? tree->place->folder : suite->repository->folder;
    if (pmb_interrupted())
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    if (!pmb_scratch_dir(error)) /* $TMPDIR may be relative */
        return FALSE;
    const char *fill = task->job.kernels.fill;
    task->job.kernels.fill = fill ? keep(task, pmb_revision_redirect(tree->place, fill)) : NULL;
    task->job.programs.input =
        keep(task, pmb_revision_redirect(tree->place, task->job.programs.input));
    g_ptr_array_add(task->names, NULL);
    task->job.names = (GStrv)task->names->pdata;
    task->allowed = pmb_cpus_allowed();
    task->home = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return (task->home >= 0 && chdir(folder) == 0) ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot enter %s: %s", folder, g_strerror(errno));
}

static void add_kernel(Task *task, const struct pmb_benchmark *benchmark, guint part,
                       const struct pmb_tree *tree)
{
    struct pmb_kernel_spec spec =
        g_array_index(benchmark->job.kernels.specs, struct pmb_kernel_spec, part);
    spec.tree = tree->place;
    if (tree->place && spec.operand && strpbrk(spec.operand, "./")) {
        g_autofree char *redirected = pmb_revision_redirect(tree->place, spec.operand);
        spec.operand = keep(task, pmb_revision_locate(tree->place, redirected));
        /* A file that has moved since includes from where it was. */
        char *real = keep(task, realpath(spec.operand, NULL));
        if (pmb_path_below(tree->place->copy, real) && !g_str_has_suffix(spec.operand, ".so"))
            spec.operand = real;
    }
    g_array_append_val(task->specs, spec);
    g_ptr_array_add(task->names, pmb_benchmark_part_name(benchmark, part));
}

/* The command's words as that side runs them. */
static GStrv add_program(Task *task, const struct pmb_benchmark *benchmark, guint side,
                         const struct pmb_tree *tree, GError **error)
{
    struct pmb_program_job *job = &task->job.programs;
    char **prepares = benchmark->job.programs.prepares;
    job->trees[side] = tree->place;
    if (prepares) {
        task->prepares[side] = keep(task, pmb_redirect_shell(tree->place, *prepares));
        job->prepares = task->prepares;
    }
    g_ptr_array_add(task->names, g_strdup(benchmark->name));
    g_auto(GStrv) words = g_new0(char *, g_strv_length(benchmark->program) + 1);
    for (size_t i = 0; benchmark->program[i]; i++) {
        const char *word = benchmark->program[i];
        words[i] = !i && !job->shell && tree->place ? pmb_namesakes_find_program(tree, word, error)
                                                    : pmb_redirect_shell(tree->place, word);
        if (!words[i])
            return NULL;
    }
    return g_steal_pointer(&words);
}

static char *join_words(char **words, gboolean shell)
{
    GString *text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        gboolean plain =
            shell || g_regex_match_simple("\\A[\\w./,:=+@%-]+\\z", *word, PMB_REGEX_BYTES, 0);
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(text, "%s%s", word > words ? " " : "", quoted);
    }
    return g_string_free(text, FALSE);
}

/* Once the task has been entered. `command` is from join_words. */
static gboolean try_program(const Task *task, const struct pmb_benchmark *benchmark, guint side,
                            const struct pmb_tree *tree, const char *command, GError **error)
{
    if (!tree->place || g_hash_table_contains(tree->tried, benchmark->name))
        return TRUE;
    g_auto(GStrv) argv = pmb_command_split(command, task->job.programs.shell, error);
    const struct pmb_launch launch = {
        .argv = argv, .input = task->job.programs.input, .timeout = task->job.timeout};
    if (!argv || !pmb_namesake_trial(tree, launch, task->prepares[side], error))
        return FALSE;
    g_hash_table_add(tree->tried, g_strdup(benchmark->name));
    return TRUE;
}

struct pmb_result *pmb_benchmark_measure(const struct pmb_suite *suite,
                                         const struct pmb_benchmark *benchmark, guint part,
                                         const struct pmb_tree *tree,
                                         const struct pmb_suite_settings *settings,
                                         const struct pmb_observer *observer, GError **error)
{
    g_auto(Task) task = task_new(benchmark, settings);
    task.job.rounds = settings->rounds ? settings->rounds : task.job.rounds;
    task.job.programs.duet = FALSE; /* it takes two */
    if (benchmark->program) {
        g_auto(GStrv) words = add_program(&task, benchmark, 0, tree, error);
        g_autofree char *command = words ? join_words(words, task.job.programs.shell) : NULL;
        return words && enter(&task, suite, tree, error) &&
                       try_program(&task, benchmark, 0, tree, command, error)
                   ? pmb_measure_program(&task.job, words, observer, error)
                   : NULL;
    }
    for (guint i = 0; i < pmb_benchmark_parts(benchmark); i++)
        if (part == PMB_ALL_PARTS || part == i)
            add_kernel(&task, benchmark, i, tree);
    return enter(&task, suite, tree, error) ? pmb_measure_kernels(&task.job, observer, error)
                                            : NULL;
}

struct pmb_comparison *pmb_benchmark_compare(const struct pmb_suite *suite,
                                             const struct pmb_benchmark *benchmark, guint part,
                                             const struct pmb_tree *const trees[2],
                                             const struct pmb_suite_settings *settings,
                                             const struct pmb_observer *observer, GError **error)
{
    g_auto(Task) task = task_new(benchmark, settings);
    /* A section's own -r is for a result: so few pairs would give no verdict. */
    task.job.rounds = settings->rounds;
    task.job.max_time = settings->max_time;
    char *commands[3] = {NULL};
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        if (!benchmark->program) {
            add_kernel(&task, benchmark, part, trees[side]);
            continue;
        }
        g_auto(GStrv) words = add_program(&task, benchmark, side, trees[side], error);
        if (!words)
            return NULL;
        commands[side] = keep(&task, join_words(words, task.job.programs.shell));
    }
    if (!enter(&task, suite, trees[PMB_NEW], error))
        return NULL;
    for (enum pmb_side side = PMB_OLD; benchmark->program && side <= PMB_NEW; side++)
        if (!try_program(&task, benchmark, side, trees[side], commands[side], error))
            return NULL;
    return benchmark->program ? pmb_compare_programs(&task.job, commands, observer, error)
                              : pmb_compare_kernels(&task.job, observer, error);
}

static char *shorten(const struct pmb_tree *tree, const char *message)
{
    GString *text = g_string_new(message);
    g_autofree char *folder = tree->place ? g_strconcat(tree->place->folder, "/", NULL) : NULL;
    if (folder)
        g_string_replace(text, folder, "", 0);
    return g_string_free(text, FALSE);
}

void pmb_suite_step(const struct pmb_suite *suite, const struct pmb_benchmark *benchmark,
                    const struct pmb_observer *observer)
{
    guint index = 0;
    if (!observer || !observer->step)
        return;
    g_ptr_array_find(suite->benchmarks, benchmark, &index);
    g_autofree char *text =
        benchmark ? g_strdup_printf("%u/%u %s", index + 1, suite->benchmarks->len, benchmark->name)
                  : NULL;
    observer->step(text);
}

char *pmb_tree_explain(const struct pmb_suite *suite, const struct pmb_tree *tree,
                       const char *message)
{
    g_autofree char *text = shorten(tree, message);
    gboolean missing = tree->place && g_regex_match_simple("no such file|cannot find", text,
                                                           PMB_REGEX_BYTES | G_REGEX_CASELESS, 0);
    if (missing && tree->working && !suite->build)
        return g_strconcat(text,
                           "; what was built in the checkout is never used, so if this must "
                           "be built, give [suite] a line such as build = make",
                           NULL);
    return missing && tree->hint ? g_strdup_printf("%s (%s)", text, tree->hint)
                                 : g_steal_pointer(&text);
}
