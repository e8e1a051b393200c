/* What the user chose to measure: gathers -e, --set and --metric into events and metrics. */
#include "select/selection.h"

#include "select/metric.h"

/* A set's own name for an event that -e would take. */
static void rename_event(struct pmb_event *event, const struct pmb_set_row *row,
                         const struct pmb_set_case *chosen, const char *note)
{
    struct pmb_event_info *info = &event->info;
    if (!info->spec && !g_str_equal(info->name, row->name))
        pmb_need_memory(pmb_record_set_text(&info->spec, info->name));
    pmb_need_memory(pmb_record_set_text(&info->name, row->name) &&
                    (!note || pmb_record_set_text(&info->note, note)));
    info->approximate |= chosen->approximate;
    info->overcounts |= chosen->overcounts;
    event->better = row->better;
    event->known = row->known ? row->known : event->known;
}

static gboolean keep_event(struct pmb_selection *selection, struct pmb_event event, GError **error)
{
    struct pmb_error cause;
    event.named = false;
    return pmb_events_add(&selection->events, &event, &cause) || pmb_fail_with(error, &cause);
}

static gboolean add_set_event(struct pmb_selection *selection, struct pmb_names *names,
                              const struct pmb_set_row *row, gboolean simulate, GError **error)
{
    const struct pmb_set_case *chosen = pmb_set_row_case(row, names->model);
    if (!chosen && (row->optional || !row->name))
        return TRUE;
    g_autofree char *note = chosen ? pmb_set_case_note(chosen, FALSE) : NULL;
    if (!chosen || chosen->config)
        return keep_event(selection, pmb_names_row_event(names, row, chosen, note), error);

    g_auto(pmb_events) found = {0};
    if (!pmb_names_resolve(names, &found, chosen->event, error))
        return FALSE;
    if (row->name && found.count != 1)
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' has a name, so '%s' must be one event",
                        row->name, chosen->event);
    for (size_t i = 0; i < found.count; i++) {
        if (found.items[i].kind == PMB_EVENT_SIMULATED && !simulate)
            continue;
        if (row->name)
            rename_event(&found.items[i], row, chosen, note);
        if (!keep_event(selection, found.items[i], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_set_metric(struct pmb_selection *selection, struct pmb_names *names,
                               const struct pmb_set_row *row, GError **error)
{
    const struct pmb_set_case *chosen = pmb_set_row_case(row, names->model);
    g_autofree char *note = chosen ? pmb_set_case_note(chosen, FALSE) : NULL;
    const struct pmb_metric_spec spec = {.name = row->name,
                                         .formula = chosen ? chosen->formula : NULL,
                                         .unit = row->unit,
                                         .note = note,
                                         .better = row->better,
                                         .approximate = chosen && chosen->approximate};
    return (!chosen && row->optional) ||
           pmb_metric_add(selection->metrics, &spec, &selection->events, names, error);
}

static gboolean add_set(struct pmb_selection *selection, struct pmb_names *names,
                        const struct pmb_set *set, gboolean simulate, GError **error)
{
    for (size_t i = 0; i < set->events.count; i++)
        if (!add_set_event(selection, names, &set->events.items[i], simulate, error)) {
            g_prefix_error(error, "set '%s': ", set->name);
            return FALSE;
        }
    return TRUE;
}

/* An argument is a list of sets, unless a file has just that name. */
static gboolean load_listed(GPtrArray *sets, const char *argument, const struct pmb_names *names,
                            GError **error)
{
    g_auto(GStrv) items =
        g_strsplit_set(argument, g_file_test(argument, G_FILE_TEST_EXISTS) ? "," : ",; \t", 0);
    guint before = sets->len;
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        struct pmb_set *set = pmb_set_load(*item, names->models, error);
        if (!set)
            return FALSE;
        g_ptr_array_add(sets, set);
    }
    return sets->len > before || pmb_fail(error, PMB_ERROR_INPUT, "the list of sets is empty");
}

static gboolean is_empty(GStrv list)
{
    return !list || !*list;
}

static gboolean load_sets(GPtrArray *sets, const struct pmb_selection_request *request,
                          const struct pmb_names *names, GError **error)
{
    if (is_empty(request->events) && is_empty(request->sets) && request->default_set)
        return load_listed(sets, request->default_set, names, error);
    for (char **argument = request->sets; !is_empty(argument); argument++)
        if (!load_listed(sets, *argument, names, error))
            return FALSE;
    return TRUE;
}

static gboolean add_typed_metric(struct pmb_selection *selection, struct pmb_names *names,
                                 const char *argument, GError **error)
{
    g_autofree char *text = g_strdup(argument);
    struct pmb_metric_spec spec;
    return pmb_metric_spec_parse(text, &spec, error) &&
           pmb_metric_add(selection->metrics, &spec, &selection->events, names, error);
}

static gboolean is_typed(const struct pmb_selection_request *request, const char *name)
{
    for (char **argument = request->metrics; !is_empty(argument); argument++) {
        g_autofree char *text = g_strdup(*argument);
        struct pmb_metric_spec spec;
        if (pmb_metric_spec_parse(text, &spec, NULL) && g_ascii_strcasecmp(spec.name, name) == 0)
            return TRUE;
    }
    return FALSE;
}

/* --metric replaces a set's metric of the same name. */
static gboolean add_metrics(struct pmb_selection *selection, const GPtrArray *sets,
                            const struct pmb_selection_request *request, struct pmb_names *names,
                            GError **error)
{
    for (guint i = 0; i < sets->len; i++) {
        const struct pmb_set *set = sets->pdata[i];
        for (size_t j = 0; j < set->metrics.count; j++)
            if (!is_typed(request, set->metrics.items[j].name) &&
                !add_set_metric(selection, names, &set->metrics.items[j], error)) {
                g_prefix_error(error, "set '%s': ", set->name);
                return FALSE;
            }
    }
    for (char **argument = request->metrics; !is_empty(argument); argument++)
        if (!add_typed_metric(selection, names, *argument, error))
            return FALSE;
    return TRUE;
}

const struct pmb_event *pmb_selection_simulated(const struct pmb_selection *selection)
{
    for (size_t i = 0; i < selection->events.count; i++)
        if (selection->events.items[i].kind == PMB_EVENT_SIMULATED)
            return &selection->events.items[i];
    return NULL;
}

/* Where nothing else names a simulated event, --simulate means them all. */
static gboolean settle_simulated(struct pmb_selection *selection, enum pmb_simulating simulating,
                                 const struct pmb_names *names, GError **error)
{
    const struct pmb_event *event = pmb_selection_simulated(selection);
    if (event && simulating == PMB_SIMULATE_NEVER)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is a simulated event, which needs a kernel or a command that pmubench "
                        "starts, as in run, ab, or stat without -p",
                        event->info.name);
    const GPtrArray *all = names->simulated->entries;
    for (guint i = 0; !event && simulating == PMB_SIMULATE_SETS && i < all->len; i++)
        if (!keep_event(selection, ((const struct pmb_definition *)all->pdata[i])->event, error))
            return FALSE;
    return TRUE;
}

struct pmb_selection *pmb_selection_gather(const struct pmb_selection_request *request,
                                           struct pmb_names *names, GError **error)
{
    g_autoptr(PmbSelection) selection = g_new0(PmbSelection, 1);
    selection->metrics = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_metric_free);
    selection->hint = request->simulating == PMB_SIMULATE_NEVER ? PMB_HINT_NONE : request->hint;
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)pmb_set_free);
    gboolean ok = load_sets(sets, request, names, error);
    for (char **list = request->events; ok && !is_empty(list); list++)
        ok = pmb_names_resolve(names, &selection->events, *list, error);
    for (guint i = 0; ok && i < sets->len; i++)
        ok = add_set(selection, names, sets->pdata[i], request->simulating == PMB_SIMULATE_SETS,
                     error);
    ok = ok && add_metrics(selection, sets, request, names, error) &&
         settle_simulated(selection, request->simulating, names, error);
    return ok ? g_steal_pointer(&selection) : NULL;
}

void pmb_selection_free(struct pmb_selection *selection)
{
    if (!selection)
        return;
    pmb_events_clear(&selection->events);
    g_ptr_array_unref(selection->metrics);
    for (size_t i = 0; i < selection->notes.count; i++)
        pmb_record_clear(&pmb_message_record, &selection->notes.items[i]);
    free(selection->notes.items);
    g_free(selection);
}

void pmb_selection_describe(const struct pmb_selection *selection, struct pmb_result *result)
{
    for (size_t i = 0; i < selection->notes.count; i++)
        pmb_need_memory(pmb_record_append(&pmb_message_record, &result->header.notes,
                                          &selection->notes.items[i]));
    for (guint i = 0; i < selection->metrics->len; i++) {
        const struct pmb_metric *metric = selection->metrics->pdata[i];
        pmb_need_memory(pmb_record_append(&pmb_event_info_record, &result->events, &metric->info));
    }
}

void pmb_selection_derive(const struct pmb_selection *selection, struct pmb_result *result,
                          size_t first_row)
{
    for (guint i = 0; i < selection->metrics->len; i++)
        pmb_metric_derive(selection->metrics->pdata[i], result, first_row);
}
