/* Chooses remedies for an inconclusive comparison by what was measured, and how closely. */
#include "compare/advice.h"

#include "result/params.h"

#include <math.h>

/* A larger buffer makes for few pairs, and for times that depend on the machine's other users. */
#define SMALL_SIZE (1 << 20)
#define PATIENCE 10 /* the most by which we advise multiplying the pairs */

/* An interval narrows with the root of the pairs. This is how many times as many would take its
 * ends clear of the threshold, if the ratio stayed where it is. */
static double pairs_needed(const struct pmb_change *row, double threshold)
{
    if (!isfinite(row->low) || !isfinite(row->high))
        return 2; /* too few for any interval */
    const double bounds[] = {1 - threshold, 1 + threshold};
    double most = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        double end = bounds[i] > row->ratio ? row->high : row->low;
        if (row->low <= bounds[i] && bounds[i] <= row->high)
            most = fmax(most, pow((end - row->ratio) / (bounds[i] - row->ratio), 2));
    }
    return most;
}

static gboolean is_large(const struct pmb_key *key)
{
    const json_t *size = json_object_get(key->params, "size");
    return (size ? json_number_value(size) : (double)PMB_DEFAULT_SIZE) > SMALL_SIZE;
}

char *pmb_advise(const struct pmb_comparison *comparison, const GPtrArray *rows, gboolean in_suite)
{
    const struct pmb_change *first = rows->pdata[0];
    if (g_strcmp0(first->method, "paired") != 0 ||
        !g_strv_contains((const char *[]){"wide-interval", "few-samples", NULL},
                         first->reason.code))
        return g_strdup(first->reason.message);

    gboolean cold = FALSE, large = FALSE, commands = FALSE, elapsed = FALSE;
    double times = 1;
    for (guint i = 0; i < rows->len; i++) {
        const struct pmb_change *row = rows->pdata[i];
        cold |= row->key.variant && !g_str_equal(row->key.variant, "Warm");
        large |= row->key.variant && is_large(&row->key);
        commands |= !row->key.variant;
        times = fmax(times, pairs_needed(row, comparison->threshold));
    }
    /* A duet has no elapsed time. */
    for (size_t i = 0; i < comparison->rows.count; i++)
        elapsed |= g_str_equal(comparison->rows.items[i].key.event, "time");
    gboolean simulated = comparison->simulation.engine != NULL;
    GString *text = g_string_new(first->reason.message);
    g_string_append(text, "; try ");
    gsize start = text->len;
    if (times <= PATIENCE && g_str_equal(first->reason.code, "few-samples"))
        g_string_append_printf(text, "more pairs (--max-time%s)", in_suite ? "" : ", -r");
    else if (times <= PATIENCE)
        g_string_append_printf(text, "about %.0f times the pairs (--max-time)",
                               fmax(ceil(times), 2));

    const char *options[4];
    size_t count = 0;
    if (large)
        options[count++] = "a smaller --size";
    if (cold)
        options[count++] = "--variant Warm";
    if (commands && elapsed && !pmb_source_is_simulated(first->source))
        options[count++] = "--duet";
    if (!simulated)
        options[count++] = "--simulate, which gates on instructions";
    for (size_t i = 0; i < count; i++) {
        gboolean leads = text->len == start;
        if (in_suite && !i)
            g_string_append(text, leads ? "in the suite file: " : ", or in the suite file: ");
        else if (!leads)
            g_string_append(text, i + 1 == count ? " or " : ", ");
        g_string_append(text, options[i]);
    }
    if (text->len == start)
        g_string_append(text, "another --threshold");
    return g_string_free(text, FALSE);
}
