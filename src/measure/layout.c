/* Describes one binary or two, and samples them if asked to. */
#include "layout/describe.h"
#include "measure/measure.h"
#include "source/profile/source.h"
#include "source/setup.h"

#define DEFAULT_EVENT "cpu-clock"

static struct pmb_layout *sample(const struct pmb_job *asked, struct pmb_profiles *profiles,
                                 char **arguments, const struct pmb_observer *observer,
                                 GError **error)
{
    struct pmb_job job = *asked;
    char *usual[] = {DEFAULT_EVENT, NULL};
    if (!job.selection.events)
        job.selection.events = usual;
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(&job, observer);
    g_auto(PmbSetup) setup = {0};
    if (!pmb_setup_open(&setup, &job, NULL, error))
        return NULL;
    if (setup.selection->events.count != 1) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "layout samples one event, such as " DEFAULT_EVENT ", and -e names %zu; run it "
                 "once for each",
                 setup.selection->events.count);
        return NULL;
    }
    g_autoptr(PmbSource) source = pmb_profile_source_open(&job, &setup, profiles, arguments, error);
    if (!source)
        return NULL;
    profiles->seed = experiment.seed;
    pmb_experiment_run(&experiment, source);
    if (!pmb_experiment_check(&experiment, error))
        return NULL;

    struct pmb_layout *layout = pmb_layout_describe(profiles);
    pmb_experiment_record(&experiment, &layout->header);
    pmb_need_memory(pmb_document_set_machine(&layout->header, &setup.machine->info));
    layout->header.machine.pinned_cpu = job.cpu >= 0 ? job.cpu : PMB_NONE;
    for (size_t i = 0; i < setup.selection->notes.count; i++)
        pmb_need_memory(pmb_record_append(&pmb_message_record, &layout->header.notes,
                                          &setup.selection->notes.items[i]));
    return layout;
}

struct pmb_layout *pmb_measure_layout(const struct pmb_job *job, char **paths, char **arguments,
                                      const struct pmb_observer *observer, GError **error)
{
    g_autoptr(PmbProfiles) profiles = paths[1] ? pmb_profiles_new(paths[0], paths[1], error)
                                               : pmb_profiles_new(NULL, paths[0], error);
    if (!profiles)
        return NULL;
    return arguments ? sample(job, profiles, arguments, observer, error)
                     : pmb_layout_describe(profiles);
}
