/* Measures processes that are running already. */
#include "measure/measure.h"
#include "source/program/command_line.h"
#include "source/running/source.h"
#include "source/setup.h"

typedef struct pmb_schedule PmbSchedule;
typedef struct pmb_program PmbProgram;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSchedule, pmb_schedule_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbProgram, pmb_program_free)

static char *choose_name(const struct pmb_job *job, const struct pmb_targets *targets,
                         GError **error)
{
    g_autofree char *name =
        g_strstrip(g_strdup(job->names ? *job->names : targets->names->pdata[0]));
    gboolean agree = TRUE;
    for (char **other = job->names; other && *other; other++)
        agree &= g_str_equal(*other, *job->names);
    if (*name && agree)
        return g_steal_pointer(&name);
    pmb_fail(error, PMB_ERROR_INPUT, "--name: give the process one name");
    return NULL;
}

struct pmb_result *pmb_measure_running(const struct pmb_job *job, char **words,
                                       const struct pmb_observer *observer, GError **error)
{
    const struct pmb_program_job *own = &job->programs;
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(job, observer);
    g_auto(PmbTargets) targets = {0};
    g_auto(PmbSetup) setup = {0};
    g_autoptr(PmbSchedule) schedule = NULL;
    g_autofree char *name = NULL, *text = words ? g_strjoinv(" ", words) : NULL;
    g_auto(GStrv) shell = NULL;
    if (own->shell && ((!own->allow_background && !pmb_command_check_waits(text, error)) ||
                       !(shell = pmb_command_split(text, TRUE, error))))
        return NULL;
    if (!pmb_targets_open(&targets, own->pids, error) ||
        !(name = choose_name(job, &targets, error)) ||
        !pmb_setup_open_for_programs(&setup, job, "basic", error) ||
        !(schedule = pmb_program_schedule(setup.selection, setup.machine, error)) ||
        !pmb_running_fit_schedule(schedule, error))
        return NULL;
    const struct pmb_program_plan plan = {.machine = setup.machine,
                                          .selection = setup.selection,
                                          .schedule = schedule,
                                          .launch = pmb_job_launch(job, setup.machine),
                                          .per = own->per,
                                          .whole_cpu_time = own->interval != 0,
                                          .attached = TRUE,
                                          .duration = own->duration,
                                          .interval = own->interval};
    g_autoptr(PmbProgram) program = pmb_program_new(
        &plan, &(struct pmb_program_spec){.name = name,
                                          .label = text,
                                          .argv = shell ? shell : words,
                                          .prepare = own->prepares ? *own->prepares : NULL});
    g_autoptr(PmbSource) source = pmb_running_source_open(job, program, &targets);
    pmb_experiment_run(&experiment, source);
    return pmb_experiment_result(&experiment, error);
}
