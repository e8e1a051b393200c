/* Every event name of one CPU. */
#include "select/event_names.h"

#include "select/simulated.h"
#include "select/vendor_table.h"
#include "util/nearest.h"

struct pmb_event pmb_names_row_event(const struct pmb_names *names, const struct pmb_set_row *row,
                                     const struct pmb_set_case *chosen, const char *note)
{
    struct pmb_event event = pmb_event_unencoded();
    if (chosen) {
        event =
            pmb_target_event(&names->target, names->target.type, chosen->config, chosen->config1);
        event.info.spec = chosen->event;
        event.info.approximate = chosen->approximate;
        event.info.overcounts = chosen->overcounts;
    } else {
        event.unavailable.code = "no-equivalent";
        event.unavailable.message =
            names->model ? "this CPU has no equivalent event"
                         : "the event sets do not cover this CPU; name its events with -e, and "
                           "give the vendor's list with --event-table";
    }
    event.info.name = row->name;
    event.info.note = note;
    event.better = row->better;
    event.known = row->known;
    return event;
}

/* Adds the event under its portable name and under the vendor's. The second is never marked
 * approximate. */
static void index_row(struct pmb_names *names, const struct pmb_set_row *row)
{
    const struct pmb_set_case *chosen = pmb_set_row_case(row, names->model);
    if (!row->name || (chosen ? !chosen->config : row->optional))
        return;
    g_autofree char *note = chosen ? pmb_set_case_note(chosen, FALSE) : NULL;
    struct pmb_event event = pmb_names_row_event(names, row, chosen, note);
    pmb_dictionary_add(names->sets, &event, row->summary);
    if (!chosen || !chosen->event)
        return;
    g_autofree char *errata = pmb_set_case_note(chosen, TRUE);
    event.info.name = chosen->event;
    event.info.spec = NULL;
    event.info.note = errata;
    event.info.approximate = false;
    pmb_dictionary_add(names->sets, &event, chosen->approximate ? chosen->note : row->summary);
}

/* A set that does not load is reported when it is asked for by name. */
static const struct pmb_dictionary *set_rows(struct pmb_names *names)
{
    if (names->sets)
        return names->sets;
    names->sets = pmb_dictionary_new();
    g_auto(GStrv) all = pmb_set_names();
    for (char **name = all; *name; name++) {
        g_autoptr(PmbSet) set = pmb_set_load(*name, names->models, NULL);
        for (size_t i = 0; set && i < set->events.count; i++)
            index_row(names, &set->events.items[i]);
    }
    return names->sets;
}

static const struct pmb_event *find(struct pmb_catalog *catalog, const char *name)
{
    struct pmb_names *names = (struct pmb_names *)catalog;
    const struct pmb_event *event = pmb_dictionary_find(names->tables, name);
    event = event ? event : pmb_dictionary_find(names->simulated, name);
    return event ? event : pmb_dictionary_find(set_rows(names), name);
}

static void each(struct pmb_catalog *catalog, pmb_name_fn *visit, void *data)
{
    struct pmb_names *names = (struct pmb_names *)catalog;
    pmb_dictionary_each(names->tables, "table", visit, data);
    pmb_dictionary_each(set_rows(names), "set", visit, data);
    pmb_dictionary_each(names->simulated, PMB_SIMULATED, visit, data);
}

static struct pmb_names *create(const struct pmb_target *target, const char *model, GStrv tables,
                                GError **error)
{
    g_autoptr(PmbNames) names = g_new0(PmbNames, 1);
    names->catalog = (struct pmb_catalog){find, each};
    names->resolver = (struct pmb_resolver){.target = &names->target, .catalog = &names->catalog};
    names->target = *target;
    names->tables = pmb_dictionary_new();
    names->simulated = pmb_simulated_events();
    names->models = pmb_models_load(error);
    if (!names->models ||
        (model && !pmb_models_target(names->models, model, &names->target, error)))
        return NULL;
    names->model = pmb_models_match(names->models, &names->target);
    for (char **table = tables; table && *table; table++)
        if (!pmb_vendor_table_load(names->tables, *table, &names->target, error))
            return NULL;
    return g_steal_pointer(&names);
}

struct pmb_names *pmb_names_new(const struct pmb_target *target, GStrv tables, GError **error)
{
    return create(target, NULL, tables, error);
}

struct pmb_names *pmb_names_new_for_encoding(const struct pmb_target *target, const char *model,
                                             GStrv tables, GError **error)
{
    /* libpfm reads this once, at its first use, and only then encodes for absent CPUs. */
    g_setenv("LIBPFM_ENCODE_INACTIVE", "1", TRUE);
    struct pmb_names *names = create(target, model, tables, error);
    if (names)
        names->resolver.encode_only = true;
    return names;
}

void pmb_names_free(struct pmb_names *names)
{
    if (!names)
        return;
    pmb_models_free(names->models);
    pmb_dictionary_free(names->tables);
    pmb_dictionary_free(names->sets);
    pmb_dictionary_free(names->simulated);
    g_free(names);
}

char *pmb_names_advice(const struct pmb_names *names)
{
    if (names->tables->entries->len || pmb_pfm_table(&names->target))
        return NULL;
    return g_strdup_printf("libpfm does not know this CPU (%s), so only generic, raw, sysfs%s "
                           "events have names; --event-table adds the vendor's",
                           names->target.cpu_id, names->model ? " and set" : "");
}

static void collect(const struct pmb_name *name, void *data)
{
    g_ptr_array_add(data, g_strdup(name->name));
}

static gboolean fail_unknown(const struct pmb_names *names, const char *message, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(all, g_strdup("time"));
    pmb_resolver_each(&names->resolver, collect, all);
    g_ptr_array_add(all, NULL);
    g_autofree char *nearest =
        pmb_nearest(names->resolver.unknown, (const char *const *)all->pdata);
    g_autofree char *advice = pmb_names_advice(names);
    return pmb_fail(error, PMB_ERROR_INPUT, "%s%s%s%s", message,
                    *nearest ? nearest : "; pmubench list events shows this CPU's.",
                    advice ? " " : "", advice ? advice : "");
}

gboolean pmb_names_resolve(struct pmb_names *names, pmb_events *events, const char *list,
                           GError **error)
{
    struct pmb_error cause;
    if (pmb_resolver_add(&names->resolver, events, list, &cause))
        return TRUE;
    return names->resolver.unknown[0] ? fail_unknown(names, cause.message, error)
                                      : pmb_fail_with(error, &cause);
}
