/* The table of how long regions' single calls took: a line for each region, a column for each
 * figure.
 */
#include "report/views/calls_table.h"

#include "report/rows/text.h"
#include "report/views/cells.h"
#include "result/calls.h"

#include <math.h>

static gboolean is_call_figure(const struct pmb_datum *datum)
{
    return pmb_key_is_call_figure(datum->key);
}

static gboolean is_of_region(const struct pmb_datum *datum)
{
    return is_call_figure(datum) ||
           (!datum->key->variant && g_str_equal(datum->key->event, "calls"));
}

/* With one call, or with no figures at all, the table above has said all. */
static gboolean says_more(const GPtrArray *region)
{
    for (guint i = 0; i < region->len; i++) {
        const struct pmb_datum *datum = region->pdata[i];
        if (!is_call_figure(datum))
            return datum->row->value > 1 && region->len > 1;
    }
    return TRUE;
}

static void add_footnotes(struct pmb_block *block, const GPtrArray *figures)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    double resolution = 0;
    for (guint i = 0; i < figures->len; i++) {
        const struct pmb_row *row = ((const struct pmb_datum *)figures->pdata[i])->row;
        if (!isnan(row->value))
            resolution = fmax(resolution, row->resolution);
        else if (g_hash_table_add(told, (void *)row->reason.message))
            pmb_text_list_add(block->footnotes, "n/a: %s.", row->reason.message);
    }
    if (resolution > 0)
        pmb_text_list_add(block->footnotes, "Percentiles are from a histogram, to within %.1g%%.",
                          100 * resolution);
}

/* `columns` gives each event's place. */
static void add_line(struct pmb_block *block, const GPtrArray *region, const GArray *labels,
                     GHashTable *columns, gboolean details)
{
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    for (guint i = 0; i < labels->len; i++)
        pmb_cell_set(&cells[i], pmb_datum_label(region->pdata[0], g_array_index(labels, guint, i)));
    for (guint i = 0; i < region->len; i++) {
        const struct pmb_datum *datum = region->pdata[i];
        struct pmb_cell *cell =
            &cells[GPOINTER_TO_UINT(g_hash_table_lookup(columns, datum->key->event))];
        pmb_cell_take(cell, pmb_datum_format(datum, datum->row->value));
        cell->tone = pmb_datum_has_value(datum) ? PMB_TONE_PLAIN : PMB_TONE_MUTED;
        if (details)
            pmb_cell_add_details(cell, datum);
    }
}

static GHashTable *add_columns(struct pmb_block *block, const struct pmb_dataset *dataset,
                               const GArray *labels, const GPtrArray *shown)
{
    for (guint i = 0; i < labels->len; i++) {
        guint dimension = g_array_index(labels, guint, i);
        const char *name = pmb_dataset_dimension(dataset, dimension)->name;
        pmb_block_add_column(block, NULL, dimension == PMB_BY_BENCHMARK ? "region" : name, TRUE);
    }
    block->label_columns = labels->len;
    GHashTable *columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) events = pmb_data_split_by(shown, PMB_BY_EVENT);
    for (guint i = 0; i < events->len; i++) {
        const char *event = pmb_first_datum(events, i)->key->event;
        g_hash_table_insert(columns, (void *)event, GUINT_TO_POINTER(block->columns->len));
        pmb_block_add_column(block, NULL, event, FALSE);
    }
    return columns;
}

void pmb_view_add_calls(struct pmb_view *view, const struct pmb_dataset *dataset)
{
    g_autoptr(GPtrArray) data = pmb_data_where(dataset->data, is_of_region);
    g_autoptr(GArray) by = pmb_dimensions_new(PMB_BY_BENCHMARK, PMB_BY_THREAD, PMB_BY_MACHINE, -1);
    g_autoptr(GPtrArray) regions = pmb_data_split(data, by);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (guint i = 0; i < regions->len; i++)
        if (says_more(regions->pdata[i]))
            g_ptr_array_extend(shown, regions->pdata[i], NULL, NULL);
    if (!shown->len)
        return;
    for (guint i = by->len; i-- > 1;)
        if (!pmb_data_vary(shown, g_array_index(by, guint, i)))
            g_array_remove_index(by, i);

    struct pmb_block *block = pmb_view_add_block(view, "Single calls", "within one run");
    g_autoptr(GHashTable) columns = add_columns(block, dataset, by, shown);
    for (guint i = 0; i < regions->len; i++)
        if (says_more(regions->pdata[i]))
            add_line(block, regions->pdata[i], by, columns, view->format->rich);
    g_autoptr(GPtrArray) figures = pmb_data_where(shown, is_call_figure);
    add_footnotes(block, figures);
}
