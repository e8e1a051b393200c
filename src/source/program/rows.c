/* Turns a program's rounds into a result. */
#include "process/hugetext.h"
#include "source/program/program_internal.h"

#include <math.h>

static const struct pmb_reason below_floor = {
    "below-floor", "it is under what Linux carries over from the process that started the program"};
static const struct pmb_reason other_cores = {
    "not-counted", "the program ran on a kind of core that this event's PMU does not cover, or "
                   "another user held the counters; pin it with -C"};
static const struct pmb_reason few_ticks = {
    "no-split",
    "Linux splits CPU time by timer ticks, and the program or its children end too soon "
    "for that; give it more work, count cycles, or sample it with pmubench layout"};

static void add_row(const struct pmb_program *program, struct pmb_row row, size_t figure,
                    struct pmb_result *result)
{
    g_autofree double *samples = g_new(double, program->rounds);
    for (size_t round = 0; round < program->rounds; round++)
        samples[round] = pmb_program_figures(program, round)[figure];
    row.key.benchmark = program->name;
    row.samples = (pmb_numbers){samples, program->rounds};
    if (!row.per) {
        row.per = program->plan->per ? "item" : "run";
        row.divisor = program->plan->per ? program->plan->per : 1;
    }
    pmb_need_memory(pmb_result_add_row(result, &row));
}

static struct pmb_row own_row(const char *event, const char *source, const char *unit)
{
    struct pmb_row row = pmb_row_blank();
    row.key.event = event;
    row.source = source;
    row.unit = unit;
    row.pass = 0;
    return row;
}

static void add_cpu_time(const struct pmb_program *program, enum pmb_mode mode,
                         struct pmb_result *result)
{
    static const size_t figures[] = {[PMB_MODE_USER] = PMB_PROGRAM_USER_TIME,
                                     [PMB_MODE_KERNEL] = PMB_PROGRAM_KERNEL_TIME,
                                     [PMB_MODE_ALL] = PMB_PROGRAM_CPU_TIME};
    struct pmb_row row = own_row("cpu-time", "rusage", "ns");
    row.key.mode = mode;
    if (mode != PMB_MODE_ALL)
        row.reason = few_ticks;
    add_row(program, row, figures[mode], result);
}

static gboolean always_split(const struct pmb_program *program)
{
    for (size_t round = 0; round < program->rounds; round++)
        if (isnan(pmb_program_figures(program, round)[PMB_PROGRAM_KERNEL_TIME]))
            return FALSE;
    return TRUE;
}

static void add_measurand(const struct pmb_program *program, size_t index,
                          struct pmb_result *result)
{
    const struct pmb_program_plan *plan = program->plan;
    const struct pmb_measurand *measurand = &plan->schedule->measurands[index];
    const bool *modes = measurand->counter.event->modes;
    if (measurand->instrument != PMB_BY_CPU_CLOCK) {
        struct pmb_row row = pmb_measurand_row(measurand);
        if (!row.reason.code && plan->machine->target.hybrid && !plan->launch.pinned)
            row.reason = other_cores;
        add_row(program, row, PMB_PROGRAM_COLUMNS + index, result);
    } else if (modes[PMB_MODE_USER] != modes[PMB_MODE_KERNEL] ||
               (!plan->whole_cpu_time && always_split(program))) {
        add_cpu_time(program, measurand->counter.mode, result);
    } else if (!plan->duet && measurand->counter.mode != PMB_MODE_KERNEL) {
        add_cpu_time(program, PMB_MODE_ALL, result);
    }
}

static void add_whole(const struct pmb_program *program, struct pmb_result *result)
{
    if (program->plan->duet)
        add_cpu_time(program, PMB_MODE_ALL, result);
    else
        add_row(program, own_row("time", "clock", "ns"), PMB_PROGRAM_TIME, result);
    for (size_t i = 0; i < program->plan->schedule->measurand_count; i++)
        add_measurand(program, i, result);
    struct pmb_row memory = own_row("peak-memory", "rusage", "bytes");
    memory.per = "run";
    memory.reason = below_floor;
    add_row(program, memory, PMB_PROGRAM_PEAK_MEMORY, result);
    pmb_selection_derive(program->plan->selection, result, 0);
}

static void add_regions(const struct pmb_program *program, struct pmb_result *result)
{
    pmb_need_memory(pmb_totals_describe(program->totals, result));
    for (size_t cell = 0; cell < pmb_totals_cells(program->totals); cell++) {
        size_t first = result->rows.count;
        if (strcmp(pmb_totals_name(program->totals, cell), program->name) == 0) {
            pmb_need_memory(pmb_messages_add(&result->header.failures, "same-name", program->name,
                                             "region '%s' was left out, as that is the program's "
                                             "name too; give the program another with --name",
                                             program->name));
            continue;
        }
        pmb_need_memory(pmb_totals_add_rows(program->totals, cell, program->rounds, result));
        pmb_selection_derive(program->plan->selection, result, first);
    }
}

/* The schedule's trials had the counters to themselves, which a later run may not have. */
static void note_lost_counts(struct pmb_result *result, const struct pmb_schedule *schedule)
{
    const struct pmb_row *partly = NULL;
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_row *row = &result->rows.items[i];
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
                pmb_need_memory(pmb_messages_add(
                    &result->header.failures, row->reason.code, row->key.benchmark,
                    "cannot count %s (%s) for %s: %s", row->key.event,
                    pmb_mode_names[row->key.mode], row->key.benchmark, row->reason.message));
        }
    }
    if (partly)
        pmb_need_memory(pmb_messages_add(&result->header.notes, "not-counted",
                                         partly->key.benchmark,
                                         "the counters missed part of some runs, whose counts were "
                                         "dropped rather than scaled; stop other profilers, or pin "
                                         "the program with -C"));
}

static void add_notes(const struct pmb_program *program, struct pmb_result *result)
{
    const char *name = program->name;
    pmb_messages *notes = &result->header.notes;
    if (program->lingered)
        pmb_need_memory(pmb_messages_add(notes, "left-running", name,
                                         "%s left processes running when it exited; they were "
                                         "killed, so wait for them if their work should count",
                                         name));
    if (program->exit_status)
        pmb_need_memory(pmb_messages_add(notes, "exit-status", name,
                                         "%s exited with status %d, which --ignore-failure allows",
                                         name, program->exit_status));
    if (program->library_version && program->library_version != PMB_SHM_VERSION)
        pmb_need_memory(pmb_messages_add(&result->header.failures, "library-version", name,
                                         "the regions of %s were not measured: it has another "
                                         "release of libpmubench; link it with this one",
                                         name));
    else if (program->library_version && !program->plan->regions)
        pmb_need_memory(pmb_messages_add(notes, "regions-off", NULL,
                                         "marked regions are compared only between two commands, "
                                         "and not with --duet"));
    if (!isnan(program->huge_share))
        pmb_need_memory(pmb_messages_add(
            &result->header.findings, "huge-text", name,
            "%.0f%% of the text of %s was on huge pages%s", floor(program->huge_share * 100), name,
            program->huge_share < 1 ? "; for all of it, relink with " PMB_HUGE_TEXT_FLAGS : ""));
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
    note_lost_counts(result, plan->schedule);
    add_notes(program, result);
    return result;
}
