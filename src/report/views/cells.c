/* A datum's heading, margin, details and shade in a table. */
#include "report/views/cells.h"

#include "report/rows/labels.h"
#include "report/rows/text.h"

#include <inttypes.h>
#include <math.h>

#define APPROXIMATE_MARK "~"
#define OVERCOUNT_MARK "!"

char *pmb_event_heading(const struct pmb_datum *datum, const char *name, const char *per)
{
    g_autoptr(GString) unit = g_string_new(NULL);
    if (!pmb_datum_is_scaled(datum) && !g_str_equal(datum->unit, "events") &&
        !g_str_has_suffix(name, datum->unit))
        g_string_append(unit, datum->unit);
    if (datum->per && g_strcmp0(datum->per, per))
        pmb_text_join(unit, " ", "per %s", datum->per);
    GString *label = g_string_new(name);
    if (unit->len)
        g_string_append_printf(label, " (%s)", unit->str);
    if (datum->event->approximate)
        g_string_append(label, " " APPROXIMATE_MARK);
    if (datum->event->overcounts)
        g_string_append(label, " " OVERCOUNT_MARK);
    return g_string_free(label, FALSE);
}

void pmb_block_explain_marks(struct pmb_block *block, const GPtrArray *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) nearest = g_string_new(NULL);
    gboolean overcounts = FALSE;
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_event_info *event = ((struct pmb_datum *)data->pdata[i])->event;
        overcounts |= event->overcounts;
        if (!event->approximate)
            continue;
        char *entry = g_strjoin(" is ", event->name, event->spec, NULL);
        if (g_hash_table_add(seen, entry))
            pmb_text_join(nearest, "; ", "%s", entry);
    }
    if (nearest->len)
        pmb_block_explain(block, APPROXIMATE_MARK " the nearest equivalent: %s.", nearest->str);
    if (overcounts)
        pmb_block_explain(block, OVERCOUNT_MARK " known to overcount on this CPU.");
}

struct pmb_block *pmb_view_add_family(struct pmb_view *view, const struct pmb_dataset *dataset,
                                      const GPtrArray *data)
{
    g_autofree char *title = pmb_data_title(data);
    g_autofree char *shared = pmb_dataset_describe_shared(dataset, data);
    g_autoptr(GString) text = g_string_new(shared);
    const char *per = pmb_data_per(data);
    if (per) {
        g_autofree char *words = pmb_data_describe_per(data, per);
        pmb_text_join(text, "; ", "%s", words);
    }
    view->hint = "Point at or tap a figure for its interval, source and encoding.";
    return pmb_view_add_block(view, title, text->str);
}

char *pmb_row_margin(const struct pmb_row *row)
{
    double percent = 100 * fmax(row->high - row->value, row->value - row->low) / fabs(row->value);
    if (!isfinite(percent) || percent <= 0)
        return NULL;
    if (percent > 999)
        return g_strdup("±999+%");
    /* Keeps floating-point error from rounding a margin of exactly 2% up to 3%. */
    percent *= 1 - 1e-9;
    double step = percent > 0.9 ? 1 : percent > 0.09 ? 0.1 : 0.01;
    return g_strdup_printf("±%g%%", ceil(percent / step) * step);
}

static void add_event_details(struct pmb_cell *cell, const struct pmb_event_info *event)
{
    if (event->spec)
        pmb_cell_add_detail(cell, event->approximate ? "Nearest event" : "Event", "%s",
                            event->spec);
    if (event->type != PMB_NONE) {
        g_autoptr(GString) more = g_string_new(NULL);
        if (event->config1)
            g_string_append_printf(more, ", config1 0x%" PRIx64, event->config1);
        if (event->config2)
            g_string_append_printf(more, ", config2 0x%" PRIx64, event->config2);
        pmb_cell_add_detail(cell, "Encoding", "type %" PRId64 ", config 0x%" PRIx64 "%s",
                            event->type, event->config, more->str);
    }
    if (event->formula)
        pmb_cell_add_detail(cell, "Formula", "%s", event->formula);
    if (event->note)
        pmb_cell_add_detail(cell, "Note", "%s", event->note);
}

static void add_row_details(struct pmb_cell *cell, const struct pmb_row *row)
{
    g_autofree char *unit = pmb_label_unit(&row->key, row->unit, row->per);
    if (isnan(row->value)) {
        pmb_cell_add_detail(cell, "No value", "%s",
                            row->reason.message ? row->reason.message : "not counted");
        return;
    }
    pmb_cell_add_detail(cell, "Median", "%.9g %s, of %zu rounds", row->value, unit,
                        row->samples.count);
    if (isnan(row->low) || isnan(row->high))
        pmb_cell_add_detail(cell, "95% interval", "none: too few rounds");
    else
        pmb_cell_add_detail(cell, "95% interval", "%.9g to %.9g", row->low, row->high);
    g_autoptr(GString) source = g_string_new(row->source);
    if (row->pass != PMB_NONE)
        pmb_text_join(source, ", ", "pass %" PRId64, row->pass);
    if (row->overhead > 0)
        pmb_text_join(source, ", ", "less an overhead of %g", row->overhead);
    if (row->resolution > 0)
        pmb_text_join(source, ", ", "to within %.1g%%", 100 * row->resolution);
    pmb_cell_add_detail(cell, "Source", "%s", source->str);
}

void pmb_cell_add_details(struct pmb_cell *cell, const struct pmb_datum *datum)
{
    g_autofree char *event = pmb_label_event(datum->key);
    g_autofree char *name = pmb_label_case(datum->key);
    pmb_cell_add_detail(cell, "Figure", "%s of %s", event, name);
    if (datum->row)
        add_row_details(cell, datum->row);
    else if (datum->change->source)
        pmb_cell_add_detail(cell, "Source", "%s", datum->change->source);
    add_event_details(cell, datum->event);
}

/* All counts share one scale, and all times another. Any other event has its own. */
static gconstpointer scale_of(const struct pmb_datum *datum)
{
    if (g_str_equal(datum->unit, "events") || g_str_equal(datum->unit, "ns"))
        return g_intern_string(datum->unit);
    return pmb_datum_level(datum, PMB_BY_EVENT);
}

static gboolean is_shaded(const struct pmb_datum *datum)
{
    return datum->row->value > 0 && !datum->event->overcounts;
}

GHashTable *pmb_data_maxima(const GPtrArray *data)
{
    GHashTable *maxima = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        const double *top = g_hash_table_lookup(maxima, scale_of(datum));
        if (is_shaded(datum) && (!top || datum->row->value > *top))
            g_hash_table_insert(maxima, (gpointer)scale_of(datum), (gpointer)&datum->row->value);
    }
    return maxima;
}

guint pmb_datum_shade(const struct pmb_datum *datum, GHashTable *maxima)
{
    const double *top = g_hash_table_lookup(maxima, scale_of(datum));
    if (!top || !is_shaded(datum))
        return 0;
    double share = datum->row->value / *top;
    /* One fault per page and a hundred cycles per line both matter, so each shade of a count is a
     * power of ten. */
    double height =
        g_str_equal(datum->unit, "events") ? PMB_SHADES + log10(share) : PMB_SHADES * share + 0.3;
    return (guint)CLAMP(round(height), 0, PMB_SHADES);
}
