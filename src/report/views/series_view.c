/* Lays out series over time: a line for each interval, and a column for each row. */
#include "report/views/series_view.h"

#include "report/rows/text.h"
#include "report/views/cells.h"

#include <string.h>

static const struct pmb_intervals *series_of(const GPtrArray *data, guint index)
{
    return &((const struct pmb_datum *)data->pdata[index])->row->series;
}

static gboolean has_series(const struct pmb_datum *datum)
{
    return datum->row->series.ends.count > 0;
}

static gboolean same_intervals(const struct pmb_datum *one, const struct pmb_datum *other)
{
    const pmb_numbers *a = &one->row->series.ends, *b = &other->row->series.ends;
    return one->machine == other->machine && a->count == b->count &&
           memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

static void add_columns(struct pmb_block *block, const GPtrArray *data, gboolean rounds)
{
    if (rounds)
        pmb_block_add_column(block, NULL, "round", FALSE);
    pmb_block_add_column(block, NULL, "until (s)", FALSE);
    block->label_columns = block->columns->len;
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        g_autofree char *event = pmb_label_event(datum->key);
        g_autofree char *name = pmb_event_heading(datum, event, datum->per);
        pmb_block_add_column(block, NULL, name, FALSE);
    }
}

static void add_table(struct pmb_view *view, const GPtrArray *data, const char *text)
{
    const struct pmb_intervals *series = series_of(data, 0);
    size_t count = series->ends.count;
    gboolean rounds = series->rounds.items[count - 1] > 0;
    g_autofree char *benchmark = pmb_data_title(data);
    g_autofree char *title = g_strconcat(benchmark, " over time", NULL);
    struct pmb_block *block = pmb_view_add_block(view, title, text);
    add_columns(block, data, rounds);
    for (size_t k = 0; k < count; k++) {
        struct pmb_table_line *line = pmb_block_add_line(block);
        struct pmb_cell *cell = line->cells;
        if (rounds)
            pmb_cell_take(cell++, pmb_format_number(series->rounds.items[k] + 1));
        pmb_cell_take(cell++, g_strdup_printf("%.3f", series->ends.items[k] / 1e9));
        for (guint i = 0; i < data->len; i++, cell++) {
            const struct pmb_datum *datum = data->pdata[i];
            double value = series_of(data, i)->values.items[k] / datum->row->divisor;
            pmb_cell_take(cell, pmb_datum_format(datum, value));
            cell->tone = value > 0 || value < 0 ? PMB_TONE_PLAIN : PMB_TONE_MUTED;
        }
    }
    /* A page has the charts. */
    block->folded = view->format->rich;
}

void pmb_view_add_series(struct pmb_view *view, const GPtrArray *data, gboolean name_machines)
{
    g_autoptr(GPtrArray) events = pmb_data_split_by(data, PMB_BY_EVENT);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < events->len; i++)
        g_ptr_array_extend(sorted, events->pdata[i], NULL, NULL);
    g_autoptr(GPtrArray) left = pmb_data_where(sorted, has_series);
    while (left->len) {
        const struct pmb_datum *first = left->pdata[0];
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        for (guint i = 0; i < left->len;)
            if (same_intervals(first, left->pdata[i]))
                g_ptr_array_add(alike, g_ptr_array_remove_index(left, i));
            else
                i++;
        g_autoptr(GString) text =
            g_string_new(name_machines ? pmb_datum_label(first, PMB_BY_MACHINE) : NULL);
        if (first->row->pass > 0)
            pmb_text_join(text, ", ", "in the windows of pass %" G_GINT64_FORMAT, first->row->pass);
        pmb_text_join(text, "; ", "each interval's part of the figures above");
        add_table(view, alike, text->str);
    }
}
