/* Asks what varies among a dataset's data, and groups them by it. */
#include "report/rows/grouping.h"

#include "report/rows/text.h"
#include "result/survey.h"

#include <math.h>

GArray *pmb_dimensions_new(int first, ...)
{
    GArray *dimensions = g_array_new(FALSE, FALSE, sizeof(guint));
    va_list arguments;
    va_start(arguments, first);
    for (int next = first; next >= 0; next = va_arg(arguments, int))
        pmb_dimensions_add(dimensions, next);
    va_end(arguments);
    return dimensions;
}

void pmb_dimensions_add(GArray *dimensions, guint dimension)
{
    g_array_append_val(dimensions, dimension);
}

gboolean pmb_dimensions_remove(GArray *dimensions, guint dimension)
{
    for (guint i = 0; i < dimensions->len; i++) {
        if (g_array_index(dimensions, guint, i) == dimension) {
            g_array_remove_index(dimensions, i);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean pmb_data_vary(const GPtrArray *data, guint dimension)
{
    for (guint i = 1; i < data->len; i++)
        if (pmb_datum_level(data->pdata[i], dimension) !=
            pmb_datum_level(data->pdata[0], dimension))
            return TRUE;
    return FALSE;
}

guint pmb_data_count_levels(const GPtrArray *data, guint dimension)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < data->len; i++)
        g_hash_table_add(seen, (gpointer)pmb_datum_level(data->pdata[i], dimension));
    return g_hash_table_size(seen);
}

/* Benchmark, the parameters and thread. */
static GArray *all_point_dimensions(const struct pmb_dataset *dataset)
{
    GArray *dimensions = pmb_dimensions_new(PMB_BY_BENCHMARK, -1);
    for (guint i = PMB_BY_PARAM; i < dataset->dimensions->len; i++)
        pmb_dimensions_add(dimensions, i);
    pmb_dimensions_add(dimensions, PMB_BY_THREAD);
    return dimensions;
}

GArray *pmb_point_dimensions(const struct pmb_dataset *dataset, const GPtrArray *data)
{
    GArray *dimensions = all_point_dimensions(dataset);
    for (guint i = dimensions->len; i-- > 0;)
        if (!pmb_data_vary(data, g_array_index(dimensions, guint, i)))
            g_array_remove_index(dimensions, i);
    return dimensions;
}

GArray *pmb_case_dimensions(const struct pmb_dataset *dataset, const GPtrArray *data)
{
    GArray *dimensions = pmb_point_dimensions(dataset, data);
    for (guint dimension = PMB_BY_VARIANT; dimension <= PMB_BY_PHASE; dimension++)
        if (pmb_data_vary(data, dimension))
            pmb_dimensions_add(dimensions, dimension);
    return dimensions;
}

static int compare_levels(const struct pmb_level *a, const struct pmb_level *b)
{
    if (a == b)
        return 0;
    if (!a || !b)
        return a ? 1 : -1;
    if (!isnan(a->number) != !isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    if (islessgreater(a->number, b->number))
        return a->number < b->number ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static int compare_data(gconstpointer a, gconstpointer b, gpointer pointer)
{
    const GArray *by = pointer;
    for (guint i = 0; i < by->len; i++) {
        guint dimension = g_array_index(by, guint, i);
        int order = compare_levels(pmb_datum_level(*(struct pmb_datum *const *)a, dimension),
                                   pmb_datum_level(*(struct pmb_datum *const *)b, dimension));
        if (order)
            return order;
    }
    return 0;
}

static GPtrArray *subsets_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *pmb_data_split(const GPtrArray *data, const GArray *by)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(data->len);
    g_ptr_array_extend(sorted, (GPtrArray *)data, NULL, NULL);
    g_ptr_array_sort_with_data(sorted, compare_data, (gpointer)by);
    GPtrArray *subsets = subsets_new();
    for (guint i = 0; i < sorted->len; i++) {
        if (i == 0 || compare_data(&sorted->pdata[i - 1], &sorted->pdata[i], (gpointer)by))
            g_ptr_array_add(subsets, g_ptr_array_new());
        g_ptr_array_add(subsets->pdata[subsets->len - 1], sorted->pdata[i]);
    }
    return subsets;
}

GPtrArray *pmb_data_split_by(const GPtrArray *data, guint dimension)
{
    g_autoptr(GArray) by = pmb_dimensions_new((int)dimension, -1);
    return pmb_data_split(data, by);
}

guint pmb_data_count_subsets(const GPtrArray *data, const GArray *by)
{
    g_autoptr(GPtrArray) subsets = pmb_data_split(data, by);
    return subsets->len;
}

const struct pmb_datum *pmb_first_datum(const GPtrArray *subsets, guint index)
{
    const GPtrArray *subset = subsets->pdata[index];
    return subset->pdata[0];
}

const char *pmb_data_per(const GPtrArray *data)
{
    const char *per = NULL;
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        if (g_str_equal(datum->key->event, "time"))
            return datum->per;
        per = per ? per : datum->per;
    }
    return per;
}

char *pmb_data_describe_per(const GPtrArray *data, const char *per)
{
    if (!g_str_equal(per, "line"))
        return g_strconcat("per ", per, NULL);
    g_autofree char *step = NULL; /* of the main loops */
    gboolean init = FALSE, varies = FALSE;
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        if (g_strcmp0(datum->per, per) != 0)
            continue;
        g_autofree char *own = pmb_label_per(datum->key, per);
        if (!g_str_equal(datum->key->phase, "main"))
            init = TRUE;
        else if (step)
            varies |= !g_str_equal(step, own);
        else
            step = g_steal_pointer(&own);
    }
    if (!varies && (!step || g_str_equal(step, per)))
        return g_strdup("per cache line");
    return g_strconcat("per ", varies ? "stride" : step, init ? " (init: per line)" : "", NULL);
}

/* What two benchmarks must share to be of one family: divisor, variants, phases and swept axes. */
static char *family_key(const struct pmb_dataset *dataset, const GPtrArray *data, gboolean dense)
{
    GString *text = g_string_new(pmb_data_per(data));
    g_autoptr(GArray) by = pmb_dimensions_new(PMB_BY_VARIANT, PMB_BY_PHASE, -1);
    g_autoptr(GPtrArray) phases = pmb_data_split(data, by);
    for (guint i = 0; i < phases->len; i++) {
        const struct pmb_datum *datum = pmb_first_datum(phases, i);
        g_string_append_printf(text, "\n%s\n%s", pmb_datum_label(datum, PMB_BY_VARIANT),
                               datum->key->phase);
    }
    g_autoptr(GArray) axes = pmb_point_dimensions(dataset, data);
    for (guint i = 0; i < axes->len; i++)
        g_string_append_printf(text, "\n%u", g_array_index(axes, guint, i));
    if (!dense)
        return g_string_free(text, FALSE);

    g_autoptr(GPtrArray) events = pmb_data_split_by(data, PMB_BY_EVENT);
    for (guint i = 0; i < events->len; i++) {
        const char *event = pmb_first_datum(events, i)->key->event;
        if (!g_str_equal(event, "bandwidth")) /* only another form of the time */
            g_string_append_printf(text, "\n%s", event);
    }
    g_autoptr(GPtrArray) points = pmb_data_split(data, axes);
    for (guint i = 0; i < points->len; i++) {
        g_autofree char *point = pmb_dataset_describe(dataset, pmb_first_datum(points, i), axes);
        g_string_append_printf(text, "\n%s", point);
    }
    return g_string_free(text, FALSE);
}

GPtrArray *pmb_dataset_families(const struct pmb_dataset *dataset, gboolean dense)
{
    g_autoptr(GPtrArray) benchmarks = pmb_data_split_by(dataset->data, PMB_BY_BENCHMARK);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *families = subsets_new();
    for (guint i = 0; i < benchmarks->len; i++) {
        g_autofree char *key = family_key(dataset, benchmarks->pdata[i], dense);
        GPtrArray *family = g_hash_table_lookup(known, key);
        if (!family) {
            family = g_ptr_array_new();
            g_ptr_array_add(families, family);
            g_hash_table_insert(known, g_steal_pointer(&key), family);
        }
        g_ptr_array_extend(family, benchmarks->pdata[i], NULL, NULL);
    }
    return families;
}

static void describe_level(GString *text, const struct pmb_dataset *dataset,
                           const struct pmb_datum *datum, guint dimension)
{
    static const struct {
        const char *name, *before, *after;
    } phrases[] = {
        {"size", "", ""},          {"pages", "", " pages"},   {"backing", "", " backing"},
        {"stride", "stride ", ""}, {"thread", "thread ", ""}, {"code_offset", "code offset ", ""},
        {"align", "align ", ""},   {"fill", "fill ", ""},
    };
    const char *name = pmb_dataset_dimension(dataset, dimension)->name;
    const struct pmb_level *level = pmb_datum_level(datum, dimension);
    if (!level || (dimension == PMB_BY_MODE && level->implied))
        return;
    if (dimension == PMB_BY_THREAD && level->implied) {
        pmb_text_join(text, ", ", "all threads");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (g_str_equal(name, phrases[i].name)) {
            pmb_text_join(text, ", ", "%s%s%s", phrases[i].before, level->label, phrases[i].after);
            return;
        }
    }
    if (dimension < PMB_BY_PARAM)
        pmb_text_join(text, ", ", "%s", level->label);
    else
        pmb_text_join(text, ", ", "%s=%s", name, level->label);
}

char *pmb_dataset_describe(const struct pmb_dataset *dataset, const struct pmb_datum *datum,
                           const GArray *dimensions)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < dimensions->len; i++)
        describe_level(text, dataset, datum, g_array_index(dimensions, guint, i));
    return g_string_free(text, FALSE);
}

char *pmb_dataset_describe_shared(const struct pmb_dataset *dataset, const GPtrArray *data)
{
    g_autoptr(GArray) dimensions = all_point_dimensions(dataset);
    pmb_dimensions_remove(dimensions, PMB_BY_BENCHMARK);
    pmb_dimensions_add(dimensions, PMB_BY_VARIANT);
    pmb_dimensions_add(dimensions, PMB_BY_PHASE);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < dimensions->len; i++) {
        guint dimension = g_array_index(dimensions, guint, i);
        const struct pmb_level *level = pmb_datum_level(data->pdata[0], dimension);
        if (level && !level->implied && !pmb_data_vary(data, dimension))
            describe_level(text, dataset, data->pdata[0], dimension);
    }
    return g_string_free(text, FALSE);
}

static gboolean is_not_survey(const struct pmb_datum *datum)
{
    return !pmb_key_is_survey_figure(datum->key) && !pmb_key_is_survey_curve(datum->key);
}

char *pmb_data_title(const GPtrArray *data)
{
    g_autoptr(GPtrArray) others = pmb_data_where(data, is_not_survey);
    g_autoptr(GPtrArray) benchmarks = pmb_data_split_by(data, PMB_BY_BENCHMARK);
    if (benchmarks->len > 5)
        return others->len ? g_strdup_printf("%u benchmarks", benchmarks->len) : g_strdup("survey");
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < benchmarks->len; i++)
        pmb_text_join(text, ", ", "%s", pmb_first_datum(benchmarks, i)->key->benchmark);
    return g_string_free(text, FALSE);
}

GPtrArray *pmb_data_where(const GPtrArray *data, gboolean (*test)(const struct pmb_datum *))
{
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < data->len; i++)
        if (test(data->pdata[i]))
            g_ptr_array_add(kept, data->pdata[i]);
    return kept;
}

static gboolean is_not_warm_up(const struct pmb_datum *datum)
{
    return g_strcmp0(datum->key->variant, "Warm") || !g_str_equal(datum->key->phase, "init");
}

GPtrArray *pmb_data_without_warm_up(const GPtrArray *data)
{
    GPtrArray *kept = pmb_data_where(data, is_not_warm_up);
    if (!kept->len)
        g_ptr_array_extend(kept, (GPtrArray *)data, NULL, NULL);
    return kept;
}
