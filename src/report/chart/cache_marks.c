/* Marks the sizes at which a kernel's lines in use fill each cache. */
#include "report/chart/cache_marks.h"

#include "report/rows/text.h"

#include <math.h>

#define ALIKE 0.02

/* How a kernel takes up the caches. */
struct use {
    double density; /* bytes of cache for each byte of its size */
    double threads; /* each has inner caches of its own */
    gboolean executes;
};

static struct use use_of(const struct pmb_datum *datum)
{
    const struct pmb_key *key = datum->key;
    struct use use = {1, fmax(json_number_value(json_object_get(key->params, "threads")), 1),
                      FALSE};
    for (size_t i = 0; i < datum->result->states.count; i++) {
        const struct pmb_state *state = &datum->result->states.items[i];
        if (isnan(state->footprint) || !g_str_equal(state->benchmark, key->benchmark) ||
            g_strcmp0(state->variant, key->variant) != 0 || !json_equal(state->params, key->params))
            continue;
        use.density = state->footprint / json_number_value(json_object_get(key->params, "size"));
        use.executes = state->executes;
    }
    return use;
}

static void mark(struct pmb_chart *chart, double size, const char *name)
{
    struct pmb_cache_mark mark = {size, pmb_text_clean(name)};
    g_array_append_val(chart->cache_marks, mark);
}

static void mark_real(struct pmb_chart *chart, const struct pmb_machine_info *machine,
                      struct use use)
{
    for (size_t i = 0; i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        double copies = i + 1 == machine->caches.count ? 1 : use.threads;
        g_autofree char *name = pmb_label_cache(cache);
        if (cache->size > 0 && g_strcmp0(cache->type, use.executes ? "data" : "instruction") != 0)
            mark(chart, (double)cache->size * copies / use.density, name);
    }
}

static void mark_simulated(struct pmb_chart *chart, const struct pmb_simulation_info *simulation,
                           struct use use)
{
    for (size_t i = 0; i < simulation->model.count; i++) {
        const struct pmb_model_info *cache = &simulation->model.items[i];
        if (cache->size > 0 && !g_str_equal(cache->name, use.executes ? "L1d" : "L1i"))
            mark(chart, (double)cache->size / use.density, cache->name);
    }
}

void pmb_chart_mark_caches(struct pmb_chart *chart, const GPtrArray *largest)
{
    const struct pmb_datum *first = largest->pdata[0];
    struct use use = use_of(first);
    for (guint i = 0; i < largest->len; i++) {
        const struct pmb_datum *datum = largest->pdata[i];
        struct use own = use_of(datum);
        if (pmb_datum_level(datum, PMB_BY_MACHINE) != pmb_datum_level(first, PMB_BY_MACHINE) ||
            !(fabs(own.density / use.density - 1) <= ALIKE) || own.threads != use.threads ||
            own.executes != use.executes)
            return;
    }
    if (pmb_datum_is_simulated(first))
        mark_simulated(chart, &first->result->simulation, use);
    else
        mark_real(chart, first->machine, use);
}
