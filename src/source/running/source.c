/* Counts running processes, window by window. They are never stopped, traced or signalled. */
#include "source/running/source.h"

#include "base/clock.h"
#include "perf/cause.h"
#include "process/task_clock.h"
#include "source/program/program_internal.h"
#include "source/program/source.h"
#include "source/program/window.h"
#include "source/running/attach.h"
#include "source/running/load_generator.h"
#include "source/running/tasks.h"

#include <math.h>

#define PROCESS_EXITED "process-exited"
#define TURN_SECONDS 0.25    /* of each pass, where only Ctrl-C ends the round */
#define LEAST_SPLIT_NS 500e6 /* 50 of /proc's ticks */
/* Linux's own CPU time also has the last steps of exits and of context switches, which can be most
 * of it. Past this many times task-clock's, the counters have missed threads. */
#define MOST_TICKS_RATIO 3
#define TICKS_SLACK_NS 30e6
#define DYING_MS 100 /* from a process's sockets closing to its pidfd showing the exit */

struct running_source {
    struct pmb_source source;
    struct pmb_source_ops ops; /* its own, as the code of a failure depends on whose it was */
    struct pmb_program *program;
    const struct pmb_targets *targets;
    int64_t warmups;
    struct pmb_census census;
    struct pmb_timed_load timed_load;
    char *denied;   /* the first census's that had one */
    char *exited;   /* the targets whose exit ended a round that had no other end */
    gboolean turns; /* the passes took turns */
    void (*announce)(const char *text); /* set while that is still to do */
};

/* The figures of one window. */
struct counts {
    GArray *marks;
    double *totals; /* NULL if it never opened */
    gboolean escaped;
};

static gboolean is_open_ended(const struct pmb_program *program)
{
    return !program->argv && !program->plan->duration;
}

static struct pmb_launch launch_of(const struct pmb_program *program)
{
    struct pmb_launch launch = program->plan->launch;
    launch.argv = program->argv;
    launch.label = program->label;
    return launch;
}

static void close_window(const struct pmb_window *window, struct counts *counts)
{
    struct pmb_tick_sums ticks = pmb_attachment_ticks(window->data);
    double *totals = counts->totals = g_new(double, pmb_program_width(window->program));
    pmb_window_read(window, totals);
    double cpu_time = totals[PMB_PROGRAM_CPU_TIME];
    counts->escaped =
        ticks.user + ticks.kernel > MOST_TICKS_RATIO * cpu_time + ticks.slack + TICKS_SLACK_NS;
    for (size_t i = PMB_PROGRAM_CPU_TIME; counts->escaped && i < pmb_program_width(window->program);
         i++)
        totals[i] = NAN;
    if (cpu_time >= LEAST_SPLIT_NS && !counts->escaped)
        pmb_program_split_cpu_time(totals, ticks.user, ticks.kernel);
}

static gboolean fail_if_exited(struct running_source *self, int milliseconds, GError **error)
{
    g_autofree char *exited = pmb_targets_exited(self->targets, milliseconds);
    if (!exited)
        return TRUE;
    self->ops.failure_code = PROCESS_EXITED;
    g_clear_error(error);
    return pmb_fail(error, PMB_ERROR_MEASURE, "%s exited before the counting was done", exited);
}

/* A load generator that fails because its server has gone is not the cause. */
static gboolean end_load(struct running_source *self, struct pmb_child *load,
                         enum pmb_window_end *end, GError **error)
{
    if (*end != PMB_WINDOW_COMMAND_DONE || pmb_child_wait(load, NULL, error))
        return TRUE;
    g_autofree char *exited = pmb_targets_exited(self->targets, DYING_MS);
    if (!exited && (*error)->code != PMB_ERROR_INTERRUPTED) {
        self->ops.failure_code = "command-failed";
        g_prefix_error(error, "the load generator ");
        return FALSE;
    }
    *end = exited ? PMB_WINDOW_PROCESS_EXITED : PMB_WINDOW_INTERRUPTED;
    g_clear_error(error);
    return TRUE;
}

/* Once the counters run, so that a script may start its load on this line. */
static void announce(struct running_source *self)
{
    g_autofree char *names = pmb_targets_describe(self->targets);
    g_autofree char *text = g_strdup_printf("pmubench: counting %s until Ctrl-C\n", names);
    self->announce(text);
    self->announce = NULL;
}

/* The load generator is forked first, so that it has our usual limit on open files. One that is
 * still running at the end is ended as it is freed. */
static gboolean take_window(struct running_source *self, size_t pass, struct counts *counts,
                            enum pmb_window_end *end, GError **error)
{
    struct pmb_program *program = self->program;
    const struct pmb_program_plan *plan = program->plan;
    const struct pmb_launch launch = launch_of(program);
    g_autoptr(PmbChild) load = NULL;
    self->ops.failure_code = "command-failed";
    if (!pmb_programs_prepare(&program, 1, error) ||
        (program->argv && !(load = pmb_child_hold(&launch, error))))
        return FALSE;
    self->ops.failure_code = "cannot-attach";
    g_autoptr(PmbAttachment) attachment =
        pmb_attach(self->targets, plan->schedule, pass, &self->census, error);
    /* While they have not exited, their ids are no other process's. */
    if (!attachment || !fail_if_exited(self, 0, error))
        return FALSE;
    if (!self->denied)
        self->denied = g_strdup(self->census.denied);

    double turn = plan->interval ? plan->interval : TURN_SECONDS;
    const struct pmb_window window = {.start = pmb_now_ns(),
                                      .duration = self->turns ? turn : plan->duration,
                                      .interval = plan->interval,
                                      .timeout = launch.timeout,
                                      .command = load,
                                      .pidfds = (const int *)(void *)self->targets->pidfds->data,
                                      .pidfd_count = self->targets->pidfds->len,
                                      .read = pmb_attachment_read,
                                      .data = attachment,
                                      .program = program,
                                      .marks = counts->marks};
    pmb_attachment_begin(attachment);
    if (self->announce)
        announce(self);
    if (load && !pmb_child_release(load, error))
        return FALSE;
    *end = pmb_window_wait(&window);
    close_window(&window, counts);
    return end_load(self, load, end, error);
}

static void counts_clear(void *data)
{
    struct counts *counts = data;
    g_array_unref(counts->marks);
    g_free(counts->totals);
}

static struct counts *add_counts(GArray *windows)
{
    g_array_append_vals(windows,
                        &(struct counts){.marks = g_array_new(FALSE, FALSE, sizeof(double))}, 1);
    return &g_array_index(windows, struct counts, windows->len - 1);
}

static GArray *windows_new(void)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct counts));
    g_array_set_clear_func(windows, counts_clear);
    return windows;
}

static gboolean is_cut_off(enum pmb_window_end end)
{
    return end == PMB_WINDOW_INTERRUPTED || end == PMB_WINDOW_PROCESS_EXITED;
}

/* The time that a load generator was given, or else the whole seconds that it took. */
static double set_time(const struct running_source *self, const struct counts *counts)
{
    double taken = fmax(round(counts->totals[PMB_PROGRAM_TIME] / 1e9), 1);
    return self->timed_load.seconds ? self->timed_load.seconds : taken;
}

/* Takes a window for each pass. If that fails, `windows` has those that are worth keeping for want
 * of a whole round: the finished ones, or else the first one as far as it got. */
static gboolean take_passes(struct running_source *self, GArray *windows, GError **error)
{
    struct pmb_program *program = self->program;
    for (size_t pass = 0; pass < MAX(program->plan->schedule->pass_count, 1); pass++) {
        enum pmb_window_end end = PMB_WINDOW_COMMAND_DONE;
        gboolean taken = take_window(self, pass, add_counts(windows), &end, error);
        if (end == PMB_WINDOW_ELAPSED)
            program->window = program->plan->duration;
        gboolean done = taken && end == PMB_WINDOW_COMMAND_DONE;
        if (done && self->timed_load.name && !program->window)
            program->window = set_time(self, &g_array_index(windows, struct counts, pass));
        program->ended_early |= done && program->plan->duration && !self->timed_load.name;
        if (taken && !is_cut_off(end))
            continue;
        if (!taken || pass > 0)
            g_array_set_size(windows, pass);
        else if (program->rounds == 0)
            program->window = NAN; /* as long as it turns out to be */
        if (taken && (end == PMB_WINDOW_INTERRUPTED || fail_if_exited(self, 0, error)))
            pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
        return FALSE;
    }
    return TRUE;
}

/* Adds them to the round under way, which they start if they are its `first`. */
static void record(struct pmb_program *program, const GArray *windows, gboolean first)
{
    const struct pmb_schedule *schedule = program->plan->schedule;
    double *values =
        first ? pmb_program_begin_round(program) : pmb_program_values(program, program->rounds);
    for (size_t pass = 0; pass < windows->len; pass++) {
        const struct counts *counts = &g_array_index(windows, struct counts, pass);
        for (size_t i = 0; i < pmb_program_width(program); i++) {
            size_t own = i < PMB_PROGRAM_MEASURANDS
                             ? 0
                             : schedule->measurands[i - PMB_PROGRAM_MEASURANDS].pass;
            if (own == pass)
                values[i] = (first ? 0 : values[i]) + counts->totals[i];
        }
        program->escaped_counters |= counts->escaped;
        pmb_series_add(program, pass, counts->marks, counts->totals);
    }
    program->passes_missed = MAX(schedule->pass_count, 1) - windows->len;
}

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    struct running_source *self = (struct running_source *)source;
    for (int64_t i = 0; i < self->warmups; i++) {
        g_autoptr(GArray) windows = windows_new();
        enum pmb_window_end end;
        if (!take_window(self, 0, add_counts(windows), &end, error))
            return FALSE;
        if (is_cut_off(end))
            return fail_if_exited(self, 0, error) &&
                   pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    }
    return TRUE;
}

/* Whether Ctrl-C or an exit stopped the counting, and nothing went wrong with it. */
static gboolean was_stopped(const struct running_source *self, const GError *cause)
{
    return cause && (cause->code == PMB_ERROR_INTERRUPTED ||
                     g_str_equal(self->ops.failure_code, PROCESS_EXITED));
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    struct running_source *self = (struct running_source *)source;
    struct pmb_program *program = self->program;
    gboolean open_ended = is_open_ended(program), whole;
    if (open_ended)
        self->announce = experiment->observer.warn;
    size_t recorded = 0;
    do {
        g_autoptr(GArray) windows = windows_new();
        whole = take_passes(self, windows, error);
        gboolean all_there_is = program->rounds == 0 && !recorded && windows->len;
        if (whole || (all_there_is && was_stopped(self, *error)))
            record(program, windows, recorded++ == 0);
    } while (whole && self->turns);
    if (!recorded)
        return FALSE;

    if (open_ended || isnan(program->window))
        program->window = pmb_program_values(program, 0)[PMB_PROGRAM_TIME] / 1e9;
    program->rounds++;
    /* Ctrl-C or an exit is how such a round is meant to end. */
    if (open_ended && was_stopped(self, *error)) {
        self->exited = pmb_targets_exited(self->targets, 0);
        g_clear_error(error);
        whole = TRUE;
    }
    program->unfinished = !whole;
    source->rounds += whole;
    return whole;
}

static void say_what_was_counted(const struct running_source *self, struct pmb_result *result)
{
    const struct pmb_census *census = &self->census;
    g_autofree char *names = pmb_targets_describe(self->targets);
    g_autofree char *children = g_strdup_printf(" and %zu child process%s", census->children,
                                                census->children == 1 ? "" : "es");
    pmb_say(
        &result->header.findings, "counted", self->program->name,
        "Counted %s%s: %zu thread%s at the start, and any threads and children that came later.",
        names, census->children ? children : "", census->threads, census->threads == 1 ? "" : "s");
    if (self->denied)
        pmb_say(&result->header.failures, "child-denied", self->program->name, "%s", self->denied);
    if (!pmb_tasks_can_list_children())
        pmb_say(&result->header.notes, "no-children", self->program->name,
                "this Linux lacks CONFIG_PROC_CHILDREN, so children that were running already "
                "were not counted; list them with -p");
}

static void add_notes(const struct running_source *self, struct pmb_result *result)
{
    const struct pmb_program *program = self->program;
    pmb_messages *notes = &result->header.notes;
    size_t passes = program->plan->schedule->pass_count;
    if (self->exited)
        pmb_say(notes, PROCESS_EXITED, program->name, "%s exited, which ended the counting",
                self->exited);
    if (self->timed_load.name && program->window != program->plan->duration && !program->unfinished)
        pmb_say(notes, "timed-load", program->name,
                "%s runs for a set time, so these are windows of %g s, and no fixed amount of work",
                self->timed_load.name, program->window);
    if (self->turns && !program->passes_missed)
        pmb_say(notes, "windows", program->name,
                "the events do not fit the counters together, so %zu passes took turns. Each "
                "count is of %.3g s of that time, and is not scaled up",
                passes, program->window);
    else if (passes > 1 && !program->plan->duration && !program->passes_missed)
        pmb_say(notes, "windows", program->name,
                "the events do not fit the counters together, so a round took %zu windows, each "
                "with a run of the load generator",
                passes);
    gboolean idle = TRUE;
    for (size_t round = 0; round < program->rounds; round++)
        idle &= pmb_program_values(program, round)[PMB_PROGRAM_CPU_TIME] == 0;
    if (idle)
        pmb_say(notes, "idle", program->name, "%s never ran while it was counted", program->name);
}

static GPtrArray *results(struct pmb_source *source, G_GNUC_UNUSED GError **error)
{
    const struct running_source *self = (struct running_source *)source;
    struct pmb_result *result = pmb_program_result(self->program);
    if (self->program->rounds) {
        say_what_was_counted(self, result);
        add_notes(self, result);
    }
    return pmb_results_new(result);
}

static void close_source(struct pmb_source *source)
{
    struct running_source *self = (struct running_source *)source;
    g_free(self->census.denied);
    g_free(self->denied);
    g_free(self->exited);
}

gboolean pmb_running_fit_schedule(struct pmb_schedule *schedule, GError **error)
{
    for (size_t i = 0; i < schedule->measurand_count; i++)
        if (schedule->measurands[i].instrument == PMB_BY_RUSAGE)
            schedule->measurands[i].instrument = PMB_BY_NOTHING;
    struct pmb_cause cause = pmb_counter_try(&pmb_task_clock, NULL);
    return !cause.code ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot count a running process: %s", cause.message);
}

struct pmb_source *pmb_running_source_open(const struct pmb_job *job, struct pmb_program *program,
                                           const struct pmb_targets *targets)
{
    struct running_source *self = g_new(struct running_source, 1);
    *self = (struct running_source){
        .source = {&self->ops, PMB_DESIGN_UNPAIRED, .limit = pmb_program_rounds(job)},
        .ops = {.warm_up = warm_up,
                .take_rounds = take_round,
                .results = results,
                .close = close_source},
        .program = program,
        .targets = targets,
        .timed_load = pmb_timed_load_of(program->argv),
        .warmups = job->programs.warmups,
        .turns = is_open_ended(program) && program->plan->schedule->pass_count > 1};
    program->clocked = TRUE;
    return &self->source;
}
