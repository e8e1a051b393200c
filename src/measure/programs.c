/* Measures a program, started by us or running already, or compares several. */
#include "measure/measure.h"
#include "process/input.h"
#include "result/calls.h"
#include "select/simulating.h"
#include "source/program/command_line.h"
#include "source/program/relink.h"
#include "source/program/source.h"
#include "source/running/source.h"
#include "source/setup.h"
#include "source/valgrind/source.h"
#include "util/units.h"

/* A plan, what it points to, and the programs that follow it. */
typedef struct {
    struct pmb_setup setup;
    struct pmb_schedule *schedule;
    struct pmb_program_plan plan;
    GPtrArray *programs;
} Programs;

static void programs_clear(Programs *self)
{
    g_clear_pointer(&self->programs, g_ptr_array_unref);
    pmb_schedule_free(self->schedule);
    pmb_setup_clear(&self->setup);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Programs, programs_clear)

static gboolean programs_open(Programs *self, const struct pmb_experiment *experiment, guint count,
                              GError **error)
{
    const struct pmb_job *job = experiment->job;
    const struct pmb_program_job *own = &job->programs;
    if (own->huge_text && own->shell) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "--huge-text would move the shell's text; leave out --shell");
        return FALSE;
    }
    struct pmb_job choosing = *job;
    choosing.selection.simulating = own->pids ? PMB_SIMULATE_NEVER : pmb_job_simulating(job);
    if (own->duration || own->interval || own->huge_text || own->layouts)
        choosing.selection.hint = PMB_HINT_NONE;
    if (!pmb_setup_open_for_programs(&self->setup, &choosing, "basic", error) ||
        !(self->schedule = pmb_program_schedule(self->setup.selection, self->setup.machine, error)))
        return FALSE;
    self->plan = (struct pmb_program_plan){.machine = self->setup.machine,
                                           .selection = self->setup.selection,
                                           .schedule = self->schedule,
                                           .launch = pmb_job_launch(job, self->setup.machine),
                                           .per = own->per,
                                           .regions = !own->duet && count <= 2,
                                           .whole_cpu_time = count > 1 || own->interval,
                                           .duet = own->duet,
                                           .alone = count == 1,
                                           .attached = own->pids != NULL,
                                           .duration = own->duration,
                                           .interval = own->interval,
                                           .show = experiment->observer.step};
    self->programs = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_program_free);
    return TRUE;
}

static gboolean texts_differ(char **texts)
{
    for (char **text = texts; text && *text; text++)
        if (strcmp(*text, *texts) != 0)
            return TRUE;
    return FALSE;
}

static const char *prepare_for(const struct pmb_job *job, size_t command)
{
    char **prepares = job->programs.prepares;
    return prepares ? prepares[texts_differ(prepares) ? command : 0] : NULL;
}

/* A shell that takes &> for & may reap the program itself, and then no failure of it shows. */
static GStrv split_command(const struct pmb_job *job, const char *text, GError **error)
{
    gboolean shell = job->programs.shell;
    if (shell && !job->programs.allow_background && !pmb_command_check_waits(text, error))
        return NULL;
    return pmb_command_split(text, shell, error);
}

/* For stat's one program. `words` may be NULL for a running process. */
static gboolean programs_open_one(Programs *self, const struct pmb_experiment *experiment,
                                  const char *default_name, char **words, GError **error)
{
    const struct pmb_job *job = experiment->job;
    g_autofree char *name = job->names ? g_strstrip(g_strdup(*job->names)) : g_strdup(default_name);
    if (!*name || texts_differ(job->names)) {
        pmb_fail(error, PMB_ERROR_INPUT, "--name: %s",
                 *name ? "it is given twice, for one program" : "the name is empty");
        return FALSE;
    }
    g_autofree char *text = words ? g_strjoinv(" ", words) : NULL;
    g_auto(GStrv) shell = NULL;
    if ((job->programs.shell && !(shell = split_command(job, text, error))) ||
        !programs_open(self, experiment, 1, error))
        return FALSE;
    const struct pmb_program_spec spec = {name,
                                          text,
                                          shell ? shell : words,
                                          prepare_for(job, 0),
                                          job->programs.huge_text != 0,
                                          .tree = job->programs.trees[0]};
    g_ptr_array_add(self->programs, pmb_program_new(&self->plan, &spec));
    return TRUE;
}

struct pmb_result *pmb_measure_running(const struct pmb_job *job, char **words,
                                       const struct pmb_observer *observer, GError **error)
{
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(job, observer);
    g_auto(PmbTargets) targets = {0};
    g_auto(Programs) self = {0};
    if (!pmb_targets_open(&targets, job->programs.pids, error) ||
        !programs_open_one(&self, &experiment, targets.names->pdata[0], words, error) ||
        !pmb_running_fit_schedule(self.schedule, error))
        return NULL;
    g_autoptr(PmbSource) source = pmb_running_source_open(job, self.programs->pdata[0], &targets);
    pmb_experiment_run(&experiment, source);
    return pmb_experiment_result(&experiment, error);
}

struct pmb_result *pmb_measure_program(const struct pmb_job *job, char **words,
                                       const struct pmb_observer *observer, GError **error)
{
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(job, observer);
    g_auto(Programs) self = {0};
    g_autofree char *text = g_strjoinv(" ", words);
    g_autofree char *name =
        job->programs.shell ? pmb_command_name(text) : g_path_get_basename(*words);
    if (!programs_open_one(&self, &experiment, name, words, error))
        return NULL;
    g_autoptr(PmbSource) source = pmb_program_source_open(job, self.programs);
    g_autoptr(PmbSource) simulation = NULL;
    if (pmb_selection_simulated(self.setup.selection) &&
        !(simulation = pmb_valgrind_source_open(job, source, self.programs, error)))
        return NULL;
    pmb_experiment_run(&experiment, simulation ? simulation : source);
    struct pmb_result *result = pmb_experiment_result(&experiment, error);
    g_autofree char *input = result ? pmb_input_describe(job->programs.input) : NULL;
    if (input)
        pmb_need_memory(pmb_record_set_text(&result->input, input));
    return result;
}

/* Candidates need names of their own, as those tell their rows apart. The old side's does not. */
static const char *repeated_name(char **names)
{
    for (char **name = names + 1; *name; name++)
        if (g_strv_contains((const char *const *)name + 1, *name))
            return *name;
    return NULL;
}

/* The programs' base names, or the whole commands where those would not do. */
static GStrv default_names(char **commands)
{
    GStrv names = g_new0(char *, g_strv_length(commands) + 1);
    for (size_t i = 0; commands[i]; i++)
        names[i] = pmb_command_name(commands[i]);
    if (!repeated_name(names))
        return names;
    g_strfreev(names);
    return g_strdupv(commands);
}

static gboolean add_programs(Programs *self, const struct pmb_job *job, char **commands,
                             GError **error)
{
    g_autofree char *list = job->names ? g_strjoinv(",", job->names) : NULL;
    g_auto(GStrv) names = !list                    ? default_names(commands)
                          : job->programs.trees[0] ? g_strdupv(job->names)
                                                   : pmb_split_list(list);
    if (g_strv_length(names) != g_strv_length(commands))
        return pmb_fail(error, PMB_ERROR_INPUT, "--name: give %u names, one for each command",
                        g_strv_length(commands));
    if (repeated_name(names))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "two candidates are called '%s'; name each with --name",
                        repeated_name(names));
    char **prepares = job->programs.prepares;
    if (texts_differ(prepares) && g_strv_length(prepares) != g_strv_length(commands))
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "--prepare is given %u times; give it once, or once for each of the %u commands",
            g_strv_length(prepares), g_strv_length(commands));
    for (size_t i = 0; commands[i]; i++) {
        g_auto(GStrv) argv = split_command(job, commands[i], error);
        if (!argv)
            return FALSE;
        gboolean huge_text = (job->programs.huge_text & 1 << (i ? PMB_NEW : PMB_OLD)) != 0;
        const struct pmb_program_spec spec = {names[i],  commands[i],
                                              argv,      prepare_for(job, i),
                                              huge_text, .tree = job->programs.trees[i > 0]};
        g_ptr_array_add(self->programs, pmb_program_new(&self->plan, &spec));
    }
    return TRUE;
}

/* A whole program's context switches and peak memory wander from run to run, so by default only the
 * time decides, with the events that were asked for by name. */
static GStrv default_gate(const char *clock, const pmb_events *events)
{
    g_autoptr(GStrvBuilder) gate = g_strv_builder_new();
    g_strv_builder_add(gate, clock);
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].named)
            g_strv_builder_add(gate, events->items[i].info.name);
    return g_strv_builder_end(gate);
}

static const char *clock_of(const struct pmb_job *job)
{
    return job->programs.duet ? "cpu-time" : "time";
}

static gboolean check_gate(const Programs *self, const struct pmb_job *job, GError **error)
{
    const char *rows[4 + PMB_CALL_FIGURES + 1] = {clock_of(job), "peak-memory", "calls",
                                                  PMB_BANDWIDTH};
    for (size_t i = 0; i < PMB_CALL_FIGURES; i++)
        rows[4 + i] = pmb_call_figures[i].event;
    return pmb_setup_check_gate(&self->setup, &job->rules, rows, error);
}

gboolean pmb_check_program_events(const struct pmb_job *job, GError **error)
{
    g_auto(Programs) self = {0};
    return programs_open(&self, &(struct pmb_experiment){.job = job}, 2, error) &&
           check_gate(&self, job, error);
}

struct pmb_comparison *pmb_compare_programs(const struct pmb_job *asked, char **commands,
                                            const struct pmb_observer *observer, GError **error)
{
    struct pmb_job job = *asked;
    const char *clock = clock_of(&job);
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(&job, observer);
    g_auto(Programs) self = {0};
    if (!programs_open(&self, &experiment, g_strv_length(commands), error) ||
        !add_programs(&self, &job, commands, error) || !check_gate(&self, &job, error))
        return NULL;
    g_autoptr(PmbSource) programs = pmb_program_source_open(&job, self.programs);
    g_autoptr(PmbSource) simulation = NULL;
    if (pmb_selection_simulated(self.setup.selection) &&
        !(simulation = pmb_valgrind_source_open(&job, programs, self.programs, error)))
        return NULL;
    const pmb_events *events = &self.setup.selection->events;
    g_auto(GStrv) gate = simulation ? pmb_simulated_gate(events) : default_gate(clock, events);
    if (!job.rules.gate)
        job.rules.gate = gate;
    g_autoptr(PmbSource) layouts =
        job.programs.layouts ? pmb_relink_source_open(&job, programs, commands) : NULL;
    pmb_experiment_run(&experiment, simulation ? simulation : layouts ? layouts : programs);
    return pmb_experiment_comparison(&experiment, error);
}
