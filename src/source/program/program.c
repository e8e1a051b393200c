/* Runs programs under counters.
 *
 * A program's own regions would compete with a count of the whole program for the same hardware
 * counters, so no run has both: a run that counts the whole only learns whether there are regions,
 * and further runs measure those. That also keeps the markers' cost out of the whole. */
#include "base/clock.h"
#include "process/hugetext.h"
#include "source/program/command_line.h"
#include "source/program/run.h"
#include "util/files.h"
#include "util/interrupt.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_TRIES 8 /* of a run that waits for the writer of its input */

struct pmb_schedule *pmb_program_schedule(const struct pmb_selection *selection,
                                          const struct pmb_machine *machine, GError **error)
{
    g_autoptr(PmbAffinityGuard) guard = pmb_affinity_guard_new(machine->cpu, error);
    if (!guard)
        return NULL;
    struct pmb_schedule *schedule = pmb_schedule_new_flexible(&selection->events, NULL);
    pmb_need_memory(schedule);
    return schedule;
}

struct pmb_program *pmb_program_new(const struct pmb_program_plan *plan,
                                    const struct pmb_program_spec *spec)
{
    struct pmb_program *program = g_new(struct pmb_program, 1);
    *program = (struct pmb_program){.plan = plan,
                                    .name = g_utf8_make_valid(spec->name, -1),
                                    .label = g_strdup(spec->label),
                                    .argv = g_strdupv(spec->argv),
                                    .prepare = spec->prepare,
                                    .huge_text = spec->huge_text,
                                    .folder = spec->tree ? spec->tree->folder : NULL,
                                    .environment = spec->tree ? spec->tree->environment : NULL,
                                    .values = g_array_new(FALSE, FALSE, sizeof(double)),
                                    .totals = pmb_totals_new(plan->schedule),
                                    .intervals = g_array_new(FALSE, TRUE, sizeof(double)),
                                    .huge_share = NAN};
    pmb_need_memory(program->totals);
    return program;
}

void pmb_program_free(struct pmb_program *program)
{
    g_free(program->name);
    g_free(program->label);
    g_strfreev(program->argv);
    g_array_unref(program->values);
    g_array_unref(program->intervals);
    pmb_totals_free(program->totals);
    g_free(program);
}

double *pmb_program_begin_round(struct pmb_program *program)
{
    size_t width = pmb_program_width(program);
    g_array_set_size(program->values, (program->rounds + 1) * width);
    double *values = pmb_program_values(program, program->rounds);
    for (size_t i = 0; i < width; i++)
        values[i] = NAN;
    return values;
}

gboolean pmb_run_helper(const char *folder, const char *command, char **envp, gboolean show_output,
                        GError **error)
{
    char *const argv[] = {"/bin/sh", "-c", (char *)command, NULL};
    const struct pmb_launch launch = {.argv = argv,
                                      .envp = envp,
                                      .folder = folder,
                                      .label = command,
                                      .input = "/dev/null",
                                      .show_output = show_output,
                                      .null_output = !show_output,
                                      .helper = TRUE};
    return pmb_command_check_waits(command, error) && pmb_child_run(&launch, NULL, error);
}

gboolean pmb_programs_prepare(struct pmb_program *const *programs, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        const char *command = programs[i]->prepare;
        if (!command || (i > 0 && command == programs[0]->prepare) ||
            pmb_run_helper(programs[i]->folder, command, programs[i]->environment,
                           programs[i]->plan->launch.show_output, error))
            continue;
        g_prefix_error(error, "--prepare: ");
        return FALSE;
    }
    return TRUE;
}

static void run_clear(struct pmb_run *run)
{
    pmb_child_free(run->child);
    pmb_group_set_close(run->group);
    free(run->begin);
    free(run->end);
    g_free(run->totals);
    g_clear_pointer(&run->window.marks, g_array_unref);
    pmb_shm_unmap(run->shm);
    if (run->shm_fd >= 0)
        close(run->shm_fd);
}

/* Only a run that measures regions needs more than the start of the shm, so other runs fit under
 * a limit on file size or address space. Fails with errno. */
static gboolean open_shm(struct pmb_run *run)
{
    if ((run->shm_fd = memfd_create("pmubench-regions", MFD_CLOEXEC)) < 0)
        return FALSE;
    if (run->purpose != PMB_COUNT_REGIONS) {
        struct pmb_shm head = {0};
        pmb_shm_init(&head, NULL, 0);
        return pmb_write_all(run->shm_fd, &head, offsetof(struct pmb_shm, counters));
    }
    if (ftruncate(run->shm_fd, PMB_SHM_SIZE) < 0 || !(run->shm = pmb_shm_map(run->shm_fd)))
        return FALSE;
    pmb_shm_init(run->shm, run->program->plan->schedule, run->pass);
    return TRUE;
}

/* The shm goes by path, since a wrapper script may close what it inherits. */
static GStrv make_environment(const struct pmb_run *run, size_t padding)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), run->shm_fd);
    g_autofree char *filler = g_strnfill(padding, 'x');
    GStrv own = run->program->environment;
    GStrv envp =
        g_environ_setenv(own ? g_strdupv(own) : g_get_environ(), PMB_SHM_VARIABLE, path, TRUE);
    return padding ? g_environ_setenv(envp, "PMUBENCH_PADDING", filler, TRUE) : envp;
}

static gboolean attach_counters(struct pmb_run *run, GError **error)
{
    const struct pmb_schedule *schedule = run->program->plan->schedule;
    if (!pmb_run_counts(run) || run->pass >= schedule->pass_count)
        return TRUE;
    const struct pmb_pass *pass = &schedule->passes[run->pass];
    gboolean hardware = pass->counters->event->kind == PMB_EVENT_HARDWARE;
    if (!pmb_child_expect_events(run->child, hardware, error))
        return FALSE;
    run->begin = pmb_reading_new(pass->count);
    run->end = pmb_reading_new(pass->count);
    pmb_need_memory(run->begin && run->end);
    run->group = pmb_group_set_open(pass->counters, pass->count,
                                    &(struct pmb_group_options){.pid = pmb_child_pid(run->child)});
    return run->group || pmb_fail(error, PMB_ERROR_MEASURE, "cannot attach counters to '%s': %s",
                                  run->program->label, g_strerror(errno));
}

/* Takes it past its exec, and moves its text if that is asked for, both uncounted. */
static gboolean pass_exec(struct pmb_run *run, GError **error)
{
    struct pmb_program *program = run->program;
    double share = NAN;
    if (!pmb_child_release(run->child, error))
        return FALSE;
    if (program->huge_text &&
        !pmb_text_make_huge(run->child, &program->plan->machine->info, &share, error)) {
        g_prefix_error(error, "--huge-text: ");
        return FALSE;
    }
    program->huge_share = fmin(program->huge_share, share);
    if (run->group)
        pmb_group_set_begin(run->group, run->begin);
    return TRUE;
}

/* Does all that can be done before the program runs. */
static gboolean run_arm(struct pmb_run *run, size_t padding, GError **error)
{
    if (!open_shm(run))
        run->program->no_room = errno;
    g_auto(GStrv) envp = make_environment(run, padding);
    g_auto(GStrv) argv = g_strdupv(run->program->argv);
    if (run->program->wrapper)
        run->program->wrapper->wrap(run->program->wrapper->data, &argv, &envp);
    struct pmb_launch launch = run->program->plan->launch;
    launch.argv = argv;
    launch.label = run->program->label;
    launch.envp = envp;
    launch.folder = run->program->folder;
    launch.hash_output = run->purpose == PMB_HASH_OUTPUT;
    run->child = pmb_child_hold(&launch, error);
    return run->child && attach_counters(run, error) &&
           (!launch.stop_at_exec || pass_exec(run, error));
}

static gboolean run_start(struct pmb_run *run, GError **error)
{
    if (pmb_interrupted())
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    run->window.start = pmb_now_ns();
    return run->program->plan->launch.stop_at_exec ? pmb_child_resume(run->child, error)
                                                   : pmb_child_release(run->child, error);
}

/* Records nothing if it sets `again`. */
static gboolean try_together(struct pmb_program *const *programs, size_t count,
                             enum pmb_purpose purpose, size_t pass, size_t padding, gboolean *again,
                             GError **error)
{
    g_autofree struct pmb_run *runs = g_new(struct pmb_run, count);
    for (size_t i = 0; i < count; i++)
        runs[i] = (struct pmb_run){programs[i], purpose, pass, .shm_fd = -1};
    gboolean ran = pmb_programs_prepare(programs, count, error);
    for (size_t i = 0; ran && i < count; i++)
        ran = run_arm(&runs[i], padding, error);
    for (size_t i = 0; ran && i < count; i++)
        ran = run_start(&runs[i], error);
    for (size_t i = 0; ran && i < count; i++) {
        ran = pmb_run_wait(&runs[i], error);
        *again |= runs[i].outcome.awaited_input && purpose >= PMB_COUNT_WHOLE;
    }
    for (size_t i = 0; i < count; i++) {
        if ((ran && !*again) || runs[i].interrupted)
            pmb_run_record(&runs[i]);
        run_clear(&runs[i]);
    }
    return ran;
}

static gboolean run_together(struct pmb_program *const *programs, size_t count,
                             enum pmb_purpose purpose, size_t pass, size_t padding, GError **error)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        gboolean again = FALSE;
        if (!try_together(programs, count, purpose, pass, padding, &again, error))
            return FALSE;
        if (!again)
            return TRUE;
    }
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "'%s' reads further into the pipe on standard input at every run; save the "
                    "input to a file, and name that with --input",
                    programs[0]->label);
}

/* For a round that has failed. What Ctrl-C leaves of the first is better than nothing. */
static gboolean keep_unfinished(struct pmb_program *program, const GError *cause)
{
    if (program->plan->alone && program->rounds == 0 &&
        g_error_matches(cause, PMB_ERROR, PMB_ERROR_INTERRUPTED) &&
        !isnan(pmb_program_values(program, 0)[PMB_PROGRAM_TIME])) {
        program->rounds = 1;
        program->unfinished = TRUE;
    }
    return FALSE;
}

gboolean pmb_program_warm_up(struct pmb_program *program, gboolean hash_output, GError **error)
{
    pmb_program_begin_round(program);
    return run_together(&program, 1, hash_output ? PMB_HASH_OUTPUT : PMB_WARM_UP, 0, 0, error) ||
           keep_unfinished(program, *error);
}

gboolean pmb_program_run_wrapped(struct pmb_program *program, struct pmb_wrapper *wrapper,
                                 GError **error)
{
    program->wrapper = wrapper;
    gboolean ran = run_together(&program, 1, PMB_WARM_UP, 0, 0, error);
    program->wrapper = NULL;
    return ran;
}

static gboolean has_regions(const struct pmb_program *program)
{
    return program->library_version == PMB_SHM_VERSION && !program->no_room;
}

static gboolean run_passes(struct pmb_program *const *programs, size_t count,
                           enum pmb_purpose purpose, size_t padding, GError **error)
{
    const struct pmb_program_plan *plan = programs[0]->plan;
    size_t at_once = plan->duet ? count : 1;
    for (size_t pass = 0; pass < MAX(plan->schedule->pass_count, 1); pass++)
        for (size_t i = 0; i < count; i += at_once)
            if ((purpose == PMB_COUNT_WHOLE || has_regions(programs[i])) &&
                !run_together(&programs[i], at_once, purpose, pass, padding, error))
                return FALSE;
    return TRUE;
}

gboolean pmb_programs_round(struct pmb_program *const *programs, size_t count, size_t padding,
                            GError **error)
{
    for (size_t i = 0; i < count; i++)
        pmb_program_begin_round(programs[i]);
    if (!run_passes(programs, count, PMB_COUNT_WHOLE, padding, error) ||
        (programs[0]->plan->regions &&
         !run_passes(programs, count, PMB_COUNT_REGIONS, padding, error)))
        return keep_unfinished(programs[0], *error);
    for (size_t i = 0; i < count; i++)
        programs[i]->rounds++;
    return TRUE;
}
