/* Places rows along dimensions. */
#include "report/rows/dataset.h"

#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void free_level(gpointer pointer)
{
    struct pmb_level *level = pointer;
    g_free(level->label);
    g_free(level);
}

static void free_dimension(gpointer pointer)
{
    struct pmb_dimension *dimension = pointer;
    g_hash_table_unref(dimension->levels);
    g_free(dimension->name);
    g_free(dimension);
}

static void free_datum(gpointer pointer)
{
    struct pmb_datum *datum = pointer;
    g_ptr_array_unref(datum->levels);
    g_free(datum);
}

static void add_dimension(struct pmb_dataset *dataset, const char *name, gboolean bytes)
{
    struct pmb_dimension *dimension = g_new(struct pmb_dimension, 1);
    dimension->name = g_strdup(name);
    dimension->bytes = bytes;
    dimension->levels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_level);
    g_ptr_array_add(dataset->dimensions, dimension);
}

static struct pmb_dataset *dataset_new(void)
{
    static const char *const names[PMB_BY_PARAM] = {"event", "machine", "benchmark", "variant",
                                                    "phase", "thread",  "mode"};
    struct pmb_dataset *dataset = g_new(struct pmb_dataset, 1);
    dataset->dimensions = g_ptr_array_new_with_free_func(free_dimension);
    dataset->params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    dataset->data = g_ptr_array_new_with_free_func(free_datum);
    for (size_t i = 0; i < PMB_BY_PARAM; i++)
        add_dimension(dataset, names[i], FALSE);
    return dataset;
}

void pmb_dataset_free(struct pmb_dataset *dataset)
{
    g_ptr_array_unref(dataset->data);
    g_hash_table_unref(dataset->params);
    g_ptr_array_unref(dataset->dimensions);
    g_free(dataset);
}

const struct pmb_dimension *pmb_dataset_dimension(const struct pmb_dataset *dataset, guint index)
{
    return dataset->dimensions->pdata[index];
}

/* Puts the datum at the level that `identity` names, which `label` and `number` describe. */
static struct pmb_level *place(struct pmb_dataset *dataset, struct pmb_datum *datum,
                               guint dimension, const char *identity, const char *label,
                               double number)
{
    GHashTable *levels = pmb_dataset_dimension(dataset, dimension)->levels;
    struct pmb_level *level = g_hash_table_lookup(levels, identity);
    if (!level) {
        level = g_new(struct pmb_level, 1);
        *level = (struct pmb_level){g_strdup(label), number, g_hash_table_size(levels), FALSE};
        g_hash_table_insert(levels, g_strdup(identity), level);
    }
    if (datum->levels->len <= dimension)
        g_ptr_array_set_size(datum->levels, (gint)dimension + 1);
    datum->levels->pdata[dimension] = level;
    return level;
}

static guint dimension_of(struct pmb_dataset *dataset, const struct pmb_param *param)
{
    g_autofree char *key = g_strconcat(param->user ? "args." : "", param->name, NULL);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(dataset->params, key));
    if (index)
        return index;
    index = dataset->dimensions->len;
    gboolean clashes = param->user && g_hash_table_contains(dataset->params, param->name);
    add_dimension(dataset, clashes ? key : param->name, param->bytes);
    g_hash_table_insert(dataset->params, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    return index;
}

static void place_param(struct pmb_dataset *dataset, struct pmb_datum *datum,
                        const struct pmb_param *param)
{
    guint dimension = dimension_of(dataset, param);
    if (!pmb_param_applies(param, datum->key))
        return;
    g_autofree char *exact = param->text ? NULL : g_strdup_printf("%.17g", param->number);
    g_autofree char *size = exact && param->bytes ? pmb_format_size(param->number) : NULL;
    const char *identity = exact ? exact : param->text;
    struct pmb_level *level = place(dataset, datum, dimension, identity, size ? size : identity,
                                    exact ? param->number : NAN);
    level->implied = !param->user && !g_str_equal(param->name, "size") &&
                     !g_str_equal(param->name, "pages") &&
                     pmb_param_is_default(param, datum->machine->line_size);
}

/* Time comes first in every table, then bandwidth and CPU time. */
static double event_rank(const char *event)
{
    static const char *const first[] = {"time", "bandwidth", "cpu-time"};
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(first) && !g_str_equal(event, first[rank]))
        rank++;
    return (double)rank;
}

static void add_datum(struct pmb_dataset *dataset, const struct pmb_datum *model,
                      const char *result_label)
{
    static const struct pmb_event_info unknown = {.type = PMB_NONE, .pass = PMB_NONE};
    struct pmb_datum *datum = g_memdup2(model, sizeof *model);
    const struct pmb_key *key = datum->key;
    datum->event = datum->event ? datum->event : &unknown;
    datum->levels = g_ptr_array_sized_new(dataset->dimensions->len);
    g_ptr_array_add(dataset->data, datum);

    /* Values in different units must never share a line or an axis. */
    g_autofree char *event = g_strjoin("\n", key->event, datum->unit, datum->per, NULL);
    place(dataset, datum, PMB_BY_EVENT, event, key->event, event_rank(key->event));
    place(dataset, datum, PMB_BY_MACHINE, result_label, result_label, 0);
    place(dataset, datum, PMB_BY_BENCHMARK, key->benchmark, key->benchmark, 0);
    if (key->variant)
        place(dataset, datum, PMB_BY_VARIANT, key->variant, key->variant, 0);
    gboolean is_main = g_str_equal(key->phase, "main");
    place(dataset, datum, PMB_BY_PHASE, key->phase, key->phase, is_main)->implied = is_main;
    gboolean total = key->thread == PMB_NONE;
    g_autofree char *thread = total ? g_strdup("total") : g_strdup_printf("%" PRId64, key->thread);
    place(dataset, datum, PMB_BY_THREAD, thread, thread, (double)key->thread)->implied = total;
    const char *mode = pmb_mode_names[key->mode];
    place(dataset, datum, PMB_BY_MODE, mode, mode, key->mode)->implied = key->mode == PMB_MODE_ALL;

    size_t count = 0;
    struct pmb_param *params = pmb_params_list(key->params, datum->machine->line_size, &count);
    pmb_need_memory(params);
    for (size_t i = 0; i < count; i++)
        place_param(dataset, datum, &params[i]);
    free(params);
}

static GHashTable *index_events(const struct pmb_event_info *events, size_t count)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(index, (gpointer)events[i].name, (gpointer)&events[i]);
    return index;
}

struct pmb_dataset *pmb_dataset_of_results(const struct pmb_results *results)
{
    struct pmb_dataset *dataset = dataset_new();
    for (size_t n = 0; n < results->count; n++) {
        const struct pmb_result *result = results->items[n];
        g_autoptr(GHashTable) events = index_events(result->events.items, result->events.count);
        for (size_t i = 0; i < result->rows.count; i++) {
            const struct pmb_row *row = &result->rows.items[i];
            struct pmb_datum datum = {.key = &row->key,
                                      .row = row,
                                      .event = g_hash_table_lookup(events, row->key.event),
                                      .machine = &result->header.machine,
                                      .result = result,
                                      .source = row->source,
                                      .unit = row->unit ? row->unit : "events",
                                      .per = row->per};
            add_datum(dataset, &datum, results->labels[n]);
        }
    }
    return dataset;
}

struct pmb_dataset *pmb_dataset_of_comparison(const struct pmb_comparison *comparison)
{
    struct pmb_dataset *dataset = dataset_new();
    g_autoptr(GHashTable) events = index_events(comparison->events.items, comparison->events.count);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *change = &comparison->rows.items[i];
        struct pmb_datum datum = {.key = &change->key,
                                  .change = change,
                                  .event = g_hash_table_lookup(events, change->key.event),
                                  .machine = &comparison->header.machine,
                                  .source = change->source,
                                  .unit = change->unit ? change->unit : "events",
                                  .per = change->per};
        add_datum(dataset, &datum, "");
    }
    return dataset;
}

struct pmb_dataset *pmb_dataset_of_history(const struct pmb_history *history)
{
    struct pmb_dataset *dataset = dataset_new();
    g_autoptr(GHashTable) events = index_events(history->events.items, history->events.count);
    for (size_t i = 0; i < history->rows.count; i++) {
        const struct pmb_track *track = &history->rows.items[i];
        struct pmb_datum datum = {.key = &track->key,
                                  .track = track,
                                  .event = g_hash_table_lookup(events, track->key.event),
                                  .machine = &history->header.machine,
                                  .source = track->source,
                                  .unit = track->unit ? track->unit : "events",
                                  .per = track->per};
        add_datum(dataset, &datum, "");
    }
    return dataset;
}

const struct pmb_level *pmb_datum_level(const struct pmb_datum *datum, guint dimension)
{
    return dimension < datum->levels->len ? datum->levels->pdata[dimension] : NULL;
}

const char *pmb_datum_label(const struct pmb_datum *datum, guint dimension)
{
    const struct pmb_level *level = pmb_datum_level(datum, dimension);
    return level ? level->label : "";
}

gboolean pmb_datum_has_value(const struct pmb_datum *datum)
{
    return isfinite(datum->row->value);
}

gboolean pmb_datum_is_simulated(const struct pmb_datum *datum)
{
    return pmb_source_is_simulated(datum->source);
}

gboolean pmb_datum_is_not_zero(const struct pmb_datum *datum)
{
    return datum->row->value != 0;
}

gboolean pmb_datum_is_scaled(const struct pmb_datum *datum)
{
    return (g_str_equal(datum->unit, "ns") || g_str_equal(datum->unit, "bytes")) &&
           g_strcmp0(datum->per, "line") && g_strcmp0(datum->per, "byte");
}

char *pmb_datum_format(const struct pmb_datum *datum, double value)
{
    return pmb_format_quantity(value, pmb_datum_is_scaled(datum) ? datum->unit : NULL);
}
