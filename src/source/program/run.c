/* Waits for a run or cuts it short, and records its figures. */
#include "source/program/run.h"

#include "process/task_clock.h"

#include <math.h>
#include <unistd.h>

#define SPLIT_TOLERANCE 0.05 /* of the CPU time */

void pmb_program_split_cpu_time(double *values, double user, double kernel)
{
    double all = values[PMB_PROGRAM_CPU_TIME];
    gboolean agree = fabs(user + kernel - all) <= SPLIT_TOLERANCE * all;
    values[PMB_PROGRAM_USER_TIME] = agree ? user : NAN;
    values[PMB_PROGRAM_KERNEL_TIME] = agree ? kernel : NAN;
}

/* The clock goes first, so that counters that miss nothing have run for at least as long. */
static void read_counts(const struct pmb_run *run, gboolean running, double *values)
{
    const struct pmb_schedule *schedule = run->program->plan->schedule;
    double cpu_time = values[PMB_PROGRAM_CPU_TIME] = pmb_child_task_clock(run->child);
    if (!run->group)
        return;
    (running ? pmb_group_set_peek : pmb_group_set_end)(run->group, run->end);
    gboolean software = pmb_readings_software_whole(run->begin, run->end);
    gboolean hardware = pmb_readings_whole(run->begin, run->end) &&
                        pmb_task_clock_covered(cpu_time, run->end->running - run->begin->running);
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        const struct pmb_measurand *measurand = &schedule->measurands[i];
        if (measurand->instrument == PMB_BY_COUNTER && measurand->pass == run->pass &&
            (measurand->counter.event->kind == PMB_EVENT_HARDWARE ? hardware : software))
            values[PMB_PROGRAM_MEASURANDS + i] = (double)(run->end->values[measurand->position] -
                                                          run->begin->values[measurand->position]);
    }
}

static void read_running(void *run, double *values)
{
    read_counts(run, TRUE, values);
}

/* The counts are those before the signal, so they hold nothing of a server's shutdown. */
static void cut_short(struct pmb_run *run)
{
    const struct pmb_program *program = run->program;
    pmb_window_read(&run->window, run->totals);
    if (run->shm)
        pmb_need_memory(
            pmb_totals_add_so_far(program->totals, run->shm, program->rounds, run->pass));
    pmb_child_stop(run->child, &run->outcome);
    run->cut = TRUE;
}

static void prepare_window(struct pmb_run *run)
{
    const struct pmb_program *program = run->program;
    const struct pmb_program_plan *plan = program->plan;
    run->window = (struct pmb_window){.start = run->window.start,
                                      .duration = plan->duration,
                                      .interval = pmb_run_counts(run) ? plan->interval : 0,
                                      .timeout = plan->launch.timeout,
                                      .command = run->child,
                                      .read = read_running,
                                      .data = run,
                                      .program = program,
                                      .marks = g_array_new(FALSE, FALSE, sizeof(double))};
    run->totals = g_new(double, pmb_program_width(program));
    for (size_t i = 0; i < pmb_program_width(program); i++)
        run->totals[i] = NAN;
}

gboolean pmb_run_wait(struct pmb_run *run, GError **error)
{
    const struct pmb_program *program = run->program;
    prepare_window(run);
    if ((run->window.duration || run->window.interval) &&
        pmb_window_wait(&run->window) == PMB_WINDOW_ELAPSED) {
        cut_short(run);
        return TRUE;
    }
    if (pmb_child_wait(run->child, &run->outcome, error)) {
        run->totals[PMB_PROGRAM_TIME] = run->outcome.elapsed;
        read_counts(run, FALSE, run->totals);
        return TRUE;
    }
    /* A later pass or round that is cut short could not stand beside the whole ones before it.
     * Regions can, as their figures are per call. */
    run->interrupted = g_error_matches(*error, PMB_ERROR, PMB_ERROR_INTERRUPTED) &&
                       program->plan->alone && program->rounds == 0 &&
                       (run->shm || (run->pass == 0 && pmb_run_counts(run)));
    if (run->interrupted)
        cut_short(run);
    return FALSE;
}

/* rusage is known only at the end, so a window and its intervals take task-clock's CPU time. */
static void record_usage(const struct pmb_run *run, gboolean clocked, double *values)
{
    const struct pmb_usage *usage = &run->outcome.usage;
    const struct pmb_schedule *schedule = run->program->plan->schedule;
    values[PMB_PROGRAM_TIME] = run->totals[PMB_PROGRAM_TIME];
    values[PMB_PROGRAM_UNREAPED_TIME] = usage->unreaped;
    values[PMB_PROGRAM_CPU_TIME] = clocked ? run->totals[PMB_PROGRAM_CPU_TIME] : usage->cpu_time;
    pmb_program_split_cpu_time(values, usage->cpu_time - usage->kernel_time, usage->kernel_time);
    if (usage->rusage.ru_maxrss)
        values[PMB_PROGRAM_PEAK_MEMORY] = (double)usage->rusage.ru_maxrss * 1024;
    for (size_t i = 0; i < schedule->measurand_count; i++)
        if (schedule->measurands[i].instrument == PMB_BY_RUSAGE)
            values[PMB_PROGRAM_MEASURANDS + i] =
                pmb_measurand_rusage(&schedule->measurands[i], &usage->rusage);
}

static void record_whole(const struct pmb_run *run)
{
    struct pmb_program *program = run->program;
    const struct pmb_program_plan *plan = program->plan;
    double *values = pmb_program_values(program, program->rounds);
    gboolean clocked =
        (plan->duration || plan->interval || run->cut) && !isnan(run->totals[PMB_PROGRAM_CPU_TIME]);
    gboolean escaped = (run->group || clocked) && run->outcome.usage.escaped_counters;
    program->clocked |= clocked;
    program->escaped_counters |= escaped;
    if (program->rounds == 0)
        program->passes_missed = MAX(plan->schedule->pass_count, 1) - run->pass - 1;
    program->ended_early |= plan->duration && !run->cut;
    if (run->cut)
        program->window = run->interrupted ? run->totals[PMB_PROGRAM_TIME] / 1e9 : plan->duration;
    for (size_t i = PMB_PROGRAM_CPU_TIME; escaped && i < pmb_program_width(program); i++)
        run->totals[i] = NAN;
    for (size_t i = PMB_PROGRAM_MEASURANDS; i < pmb_program_width(program); i++)
        if (!isnan(run->totals[i]))
            values[i] = run->totals[i];
    if (run->pass == 0)
        record_usage(run, clocked, values);
    pmb_series_add(program, run->pass, run->window.marks, run->totals);
}

void pmb_run_record(const struct pmb_run *run)
{
    struct pmb_program *program = run->program;
    if (program->wrapper) {
        program->wrapper->outcome = run->outcome;
        return;
    }
    program->lingered |= run->outcome.lingered;
    if (run->outcome.exit_status)
        program->exit_status = run->outcome.exit_status;
    pmb_printed_add(&program->printed, &run->outcome.output);
    uint32_t version;
    if (pread(run->shm_fd, &version, sizeof version, offsetof(struct pmb_shm, library_version)) ==
            sizeof version &&
        version)
        program->library_version = version;
    if (run->purpose == PMB_COUNT_WHOLE || (run->interrupted && !run->shm))
        record_whole(run);
    if (run->shm && !run->cut)
        pmb_need_memory(pmb_totals_add(program->totals, run->shm, program->rounds, run->pass));
}
