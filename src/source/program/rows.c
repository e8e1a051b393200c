/* Turns a program's rounds into a result. */
#include "perf/row_builder.h"
#include "process/hugetext.h"
#include "source/program/program_internal.h"
#include "source/valgrind/runs.h"
#include "stats/median.h"

#include <math.h>

/* Nanoseconds of CPU time that rusage may lack. Time stolen from a virtual CPU looks the same, and
 * is known only to 10 ms; but it does not come back in three rounds out of four. */
#define UNREAPED_SLACK 300e3
#define UNREAPED_SLACK_OF_FEW 10e6
#define FEW_ROUNDS 2

static const struct pmb_reason below_floor = {
    "below-floor", "it is under what Linux carries over from the process that started the program"};
static const struct pmb_reason few_ticks = {
    "no-split",
    "Linux splits CPU time by timer ticks, and the program or its children end too soon "
    "for that; give it more work, count cycles, or sample it with pmubench layout"};
static const struct pmb_reason unreaped = {
    "unreaped-children",
    "Linux keeps no usage of children whose parent ignores SIGCHLD; count task-clock, or have the "
    "program wait for them"};
static const struct pmb_reason escaped = {
    "not-counted",
    "Linux took the counters off a program that this one started, as it does if that "
    "is set-user-ID or has file capabilities; measure a plain copy, or run as root"};
static const struct pmb_reason escaped_attached = {
    "not-counted", "much of its work was where the counters did not follow, as in a set-user-ID "
                   "program that it became, or in threads that started as they were attached"};
static const struct pmb_reason pass_missed = {
    "interrupted", "counting ended before the pass that has this event; count fewer events, or "
                   "give --duration, which runs every pass"};

static struct pmb_reason why_escaped(const struct pmb_program *program)
{
    return program->plan->attached ? escaped_attached : escaped;
}

static void copy_samples(const struct pmb_program *program, size_t index, struct pmb_row *row)
{
    for (size_t round = 0; round < program->rounds; round++)
        row->samples.items[round] = pmb_program_values(program, round)[index];
}

static gboolean always_split(const struct pmb_program *program)
{
    for (size_t round = 0; round < program->rounds; round++)
        if (isnan(pmb_program_values(program, round)[PMB_PROGRAM_KERNEL_TIME]))
            return FALSE;
    return TRUE;
}

static gboolean lost_children(const struct pmb_program *program)
{
    g_autofree double *lost = g_new(double, program->rounds);
    for (size_t round = 0; round < program->rounds; round++)
        lost[round] = pmb_program_values(program, round)[PMB_PROGRAM_UNREAPED_TIME];
    size_t count = pmb_sort(lost, program->rounds);
    return lost[count / 4] > (count > FEW_ROUNDS ? UNREAPED_SLACK : UNREAPED_SLACK_OF_FEW);
}

static void drop_if_incomplete(const struct pmb_program *program, struct pmb_row *row)
{
    if (strcmp(row->source, "rusage") != 0 || !lost_children(program))
        return;
    row->reason = unreaped;
    for (size_t round = 0; round < program->rounds; round++)
        row->samples.items[round] = NAN;
}

static bool fill(void *data, const struct pmb_measurand *measurand, struct pmb_row *row)
{
    static const size_t cpu_times[] = {[PMB_MODE_USER] = PMB_PROGRAM_USER_TIME,
                                       [PMB_MODE_KERNEL] = PMB_PROGRAM_KERNEL_TIME,
                                       [PMB_MODE_ALL] = PMB_PROGRAM_CPU_TIME};
    const struct pmb_program *program = data;
    const struct pmb_program_plan *plan = program->plan;
    /* Programs that share a CPU have no time of their own, so cpu-time takes that row. */
    if (!measurand && plan->duet) {
        row->key.event = "cpu-time";
        row->source = "rusage";
    }
    if (!measurand) {
        copy_samples(program, plan->duet ? PMB_PROGRAM_CPU_TIME : PMB_PROGRAM_TIME, row);
    } else if (measurand->instrument == PMB_BY_SIMULATOR) {
        pmb_simulated_runs_fill(program->simulated, measurand->counter.event, row);
    } else if (measurand->instrument == PMB_BY_CPU_CLOCK) {
        copy_samples(program, cpu_times[row->key.mode], row);
        if (row->key.mode != PMB_MODE_ALL)
            row->reason = few_ticks;
        else if (plan->duet)
            return false;
        else if (program->clocked && program->escaped_counters)
            row->reason = why_escaped(program);
    } else {
        copy_samples(program,
                     PMB_PROGRAM_MEASURANDS + (size_t)(measurand - plan->schedule->measurands),
                     row);
        if (measurand->instrument == PMB_BY_COUNTER &&
            measurand->pass + program->passes_missed >= plan->schedule->pass_count)
            row->reason = pass_missed;
        if (!row->reason.code && program->escaped_counters)
            row->reason = why_escaped(program);
    }
    drop_if_incomplete(program, row);
    return true;
}

static void add_peak_memory(const struct pmb_program *program,
                            const struct pmb_row_builder *builder, struct pmb_result *result)
{
    struct pmb_row memory = pmb_row_builder_row(builder, "peak-memory", "rusage", "bytes");
    memory.per = program->window ? PMB_PER_WINDOW : "run";
    memory.divisor = 1;
    memory.reason = below_floor;
    copy_samples(program, PMB_PROGRAM_PEAK_MEMORY, &memory);
    drop_if_incomplete(program, &memory);
    pmb_need_memory(pmb_result_add_row(result, &memory));
}

/* In a fixed time, a program that has become slower does less of everything. */
static void drop_directions(struct pmb_result *result)
{
    for (size_t i = 0; i < result->rows.count; i++) {
        struct pmb_row *row = &result->rows.items[i];
        if (g_strcmp0(row->per, PMB_PER_WINDOW) == 0 || g_str_equal(row->source, "clock"))
            row->better = PMB_BETTER_NONE;
    }
}

static void add_whole(const struct pmb_program *program, struct pmb_result *result)
{
    const struct pmb_program_plan *plan = program->plan;
    g_autofree double *samples = g_new(double, program->rounds);
    /* Windows of different lengths are different things. */
    json_int_t length = MAX(llround(program->window * 1e3), 1);
    g_autoptr(json_t) params = program->window ? json_pack("{sI}", PMB_DURATION, length) : NULL;
    const char *whole = program->window ? PMB_PER_WINDOW : "run";
    const struct pmb_row_builder builder = {
        .schedule = plan->schedule,
        .key = {.benchmark = program->name, .params = params, .phase = "main", .thread = PMB_NONE},
        .per = plan->per ? "item" : whole,
        .divisor = plan->per ? plan->per : 1,
        .samples = {samples, program->rounds},
        .whole_cpu_time = plan->whole_cpu_time || !always_split(program),
        .whole_source = program->clocked ? "counted" : "rusage",
        .split_source = "rusage"};
    pmb_need_memory(pmb_row_builder_add(&builder, fill, (void *)program, result));
    if (!plan->attached)
        add_peak_memory(program, &builder, result);
    pmb_selection_derive(plan->selection, result, 0);
    if (program->window)
        drop_directions(result);
    pmb_series_give(program, result);
}

static void add_regions(const struct pmb_program *program, struct pmb_result *result)
{
    pmb_need_memory(pmb_totals_describe(program->totals, result));
    for (size_t cell = 0; cell < pmb_totals_cells(program->totals); cell++) {
        size_t first = result->rows.count;
        if (strcmp(pmb_totals_name(program->totals, cell), program->name) == 0) {
            pmb_say(&result->header.failures, "same-name", program->name,
                    "region '%s' was left out, as that is the program's "
                    "name too; give the program another with --name",
                    program->name);
            continue;
        }
        pmb_need_memory(pmb_totals_add_rows(program->totals, cell, program->rounds, result));
        pmb_selection_derive(program->plan->selection, result, first);
    }
}

/* The schedule's trials had the counters to themselves, which a later run may not have. */
static void note_lost_counts(const struct pmb_program *program, struct pmb_result *result)
{
    const struct pmb_schedule *schedule = program->plan->schedule;
    const struct pmb_row *partly = NULL;
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        if (g_strcmp0(row->reason.code, pass_missed.code) == 0)
            continue;
        for (size_t j = 0; !partly && row->pass != PMB_NONE && j < row->samples.count; j++)
            if (isnan(row->samples.items[j]) && strcmp(row->source, "counted") == 0 &&
                strcmp(row->key.benchmark, result->rows.items->key.benchmark) == 0)
                partly = row;
        if (g_strcmp0(row->reason.code, "not-counted") != 0 &&
            g_strcmp0(row->reason.code, few_ticks.code) != 0)
            continue;
        for (size_t j = 0; j < schedule->measurand_count; j++) {
            const struct pmb_counter *counter = &schedule->measurands[j].counter;
            if (counter->event->named && counter->mode == row->key.mode &&
                strcmp(counter->event->info.name, row->key.event) == 0)
                pmb_say(&result->header.failures, row->reason.code, row->key.benchmark,
                        "cannot count %s (%s) for %s: %s", row->key.event,
                        pmb_mode_names[row->key.mode], row->key.benchmark, row->reason.message);
        }
    }
    if (partly && program->escaped_counters)
        pmb_say(&result->header.notes, escaped.code, partly->key.benchmark, "%s",
                why_escaped(program).message);
    else if (partly)
        pmb_say(&result->header.notes, "not-counted", partly->key.benchmark,
                "the counters missed part of some runs, whose counts were "
                "dropped rather than scaled; stop other profilers, or pin "
                "the program with %s",
                program->plan->attached ? "taskset" : "-C");
}

static void note_lingering(const struct pmb_program *program, struct pmb_result *result)
{
    g_autofree char *problem = pmb_child_explain_lingering(program->label);
    const char *doubt = program->plan->duet ? " (in a duet, they may be another command's)" : "";
    if (program->plan->launch.may_linger)
        pmb_say(&result->header.notes, "left-running", program->name,
                "%s left processes running, which --allow-background allows; they were stopped",
                program->name);
    else if (program->plan->duration)
        pmb_say(&result->header.failures, "left-running", program->name,
                "'%s' ended, and left processes running; keep a server in the foreground, or "
                "start it first and count it with -p",
                program->label);
    else
        pmb_say(&result->header.failures, "left-running", program->name, "%s%s", problem, doubt);
}

static void note_windows(const struct pmb_program *program, struct pmb_result *result)
{
    const struct pmb_program_plan *plan = program->plan;
    pmb_messages *notes = &result->header.notes;
    size_t passes = plan->schedule->pass_count;
    if (program->unfinished)
        pmb_say(notes, "partial", program->name, "these are the counts so far, after %.3g s%s",
                pmb_program_values(program, 0)[PMB_PROGRAM_TIME] / 1e9,
                program->window && !plan->duration && !plan->attached
                    ? "; --duration ends a command that would run for ever"
                    : "");
    if (program->window && program->ended_early)
        pmb_say(&result->header.failures, "mixed-ends", program->name,
                "'%s' ended by itself in some runs and was cut short in others, so the figures mix "
                "the two; shorten --duration, or leave it out",
                program->label);
    if (program->library_version && program->unfinished && !pmb_totals_cells(program->totals))
        pmb_say(notes, "regions-off", program->name,
                "marked regions take a second run, which Ctrl-C came before; let --duration end "
                "the first");
    else if (program->window && pmb_totals_cells(program->totals))
        pmb_say(notes, "regions-apart", program->name,
                "%s was started again for its marked regions, so they have a window of their own",
                program->name);
    if (program->passes_missed)
        pmb_say(notes, pass_missed.code, program->name, "some events have no value: %s",
                pass_missed.message);
    else if (plan->duration && passes > 1)
        pmb_say(notes, "windows", program->name,
                "the events do not fit the counters together, so a round took %zu windows of "
                "%g s, one after another",
                passes, plan->duration);
}

static void add_notes(const struct pmb_program *program, struct pmb_result *result)
{
    const char *name = program->name;
    pmb_messages *notes = &result->header.notes;
    note_windows(program, result);
    if (program->lingered)
        note_lingering(program, result);
    if (lost_children(program))
        pmb_say(notes, unreaped.code, name, "%s has no CPU time or peak memory: %s", name,
                unreaped.message);
    if (program->exit_status)
        pmb_say(notes, "exit-status", name,
                "%s exited with status %d, which --ignore-failure allows", name,
                program->exit_status);
    if (program->library_version && program->library_version != PMB_SHM_VERSION)
        pmb_say(&result->header.failures, "library-version", name,
                "the regions of %s were not measured: it has another "
                "release of libpmubench; link it with this one",
                name);
    else if (program->library_version && !program->plan->regions)
        pmb_say(notes, "regions-off", NULL,
                "marked regions are compared only between two commands, "
                "and not with --duet");
    else if (program->no_room)
        pmb_say(
            program->library_version ? &result->header.failures : notes, "no-room", name,
            "%s regions of %s were not measured: they need a shared file of %zu MiB (%s); raise "
            "'ulimit -f' or 'ulimit -v'",
            program->library_version ? "the" : "any", name, PMB_SHM_SIZE >> 20,
            g_strerror(program->no_room));
    if (isnan(program->huge_share))
        return;
    g_autofree char *flags = pmb_huge_text_flags(&program->plan->machine->info);
    gboolean part = program->huge_share < 1;
    pmb_say(&result->header.findings, "huge-text", name,
            "%.0f%% of the text of %s was on huge pages%s%s", floor(program->huge_share * 100),
            name, part ? "; for all of it, relink with " : "", part ? flags : "");
}

struct pmb_result *pmb_program_result(const struct pmb_program *program)
{
    const struct pmb_program_plan *plan = program->plan;
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    pmb_need_memory(result && pmb_schedule_describe(plan->schedule, result) &&
                    pmb_document_set_machine(&result->header, &plan->machine->info));
    if (plan->launch.pinned)
        result->header.machine.pinned_cpu = plan->launch.cpu;
    /* Another process can only be read by system call; the schedule's choice is the regions'. */
    for (size_t i = 0; !pmb_totals_cells(program->totals) && i < result->passes.count; i++)
        pmb_need_memory(pmb_record_set_text(&result->passes.items[i].read_path,
                                            pmb_read_path_name(PMB_READ_SYSCALL)));
    if (result->passes.count == 0)
        pmb_need_memory(pmb_record_append(&pmb_pass_info_record, &result->passes,
                                          &(struct pmb_pass_info){"none"}));
    pmb_selection_describe(plan->selection, result);
    if (program->rounds == 0)
        return result;
    add_whole(program, result);
    add_regions(program, result);
    note_lost_counts(program, result);
    add_notes(program, result);
    return result;
}
