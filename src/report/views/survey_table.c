/* The table of a survey: a line for each part of the machine. */
#include "report/views/survey_table.h"

#include "report/rows/text.h"
#include "report/views/cells.h"
#include "result/survey.h"
#include "util/units.h"

enum column {
    PART,
    SIZE,
    REPORTED,
    TIME,
    CYCLES,
    BANDWIDTH,
    COLUMNS,
};
static const char *const headings[] = {"", "size", "reported", "time", PMB_EST_CYCLES, "bandwidth"};

static gboolean is_figure(const struct pmb_datum *datum)
{
    return pmb_key_is_survey_figure(datum->key);
}

static enum column column_of(const char *event)
{
    for (enum column column = TIME; column < COLUMNS; column++)
        if (g_str_equal(event, headings[column]))
            return column;
    return g_str_equal(event, PMB_PENALTY) ? TIME : SIZE;
}

static char *reported_size(const struct pmb_datum *datum)
{
    const struct pmb_machine_info *machine = datum->machine;
    for (size_t i = 0; i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        g_autofree char *name = g_strdup_printf("L%" G_GINT64_FORMAT, cache->level);
        if (cache->size > 0 && g_strcmp0(cache->type, "instruction") != 0 &&
            g_str_has_prefix(datum->key->benchmark, name))
            return pmb_format_size((double)cache->size);
    }
    return NULL;
}

static void place(struct pmb_table_line *line, const struct pmb_datum *datum, gboolean details)
{
    const struct pmb_row *row = datum->row;
    enum column column = column_of(row->key.event);
    struct pmb_cell *cell = &line->cells[column];
    gboolean valued = pmb_datum_has_value(datum);
    pmb_cell_take(cell, !valued ? g_strdup("n/a")
                        : column == SIZE
                            ? pmb_format_size(row->value)
                            : pmb_format_quantity(row->value, column == CYCLES ? NULL : row->unit));
    cell->tone = valued ? PMB_TONE_PLAIN : PMB_TONE_MUTED;
    g_free(cell->suffix);
    cell->suffix = pmb_row_margin(row);
    if (details)
        pmb_cell_add_details(cell, datum);
    if (g_str_equal(row->key.event, PMB_CAPACITY))
        pmb_cell_take(&line->cells[REPORTED], reported_size(datum));
}

/* A footnote for each reason, which names the parts that have it. */
static void explain_gaps(struct pmb_block *block, const GPtrArray *data)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_reason *reason = &((const struct pmb_datum *)data->pdata[i])->row->reason;
        if (!reason->code || !g_hash_table_add(done, (gpointer)reason->code))
            continue;
        g_autoptr(GString) parts = g_string_new(NULL);
        const char *last = NULL;
        for (guint k = i; k < data->len; k++) {
            const struct pmb_row *row = ((const struct pmb_datum *)data->pdata[k])->row;
            if (g_strcmp0(row->reason.code, reason->code) || !g_strcmp0(row->key.benchmark, last))
                continue;
            last = row->key.benchmark;
            pmb_text_join(parts, ", ", "%s", last);
        }
        pmb_text_list_add(block->footnotes, "n/a for %s: %s.", parts->str,
                          reason->message ? reason->message : reason->code);
    }
}

static void add_table(struct pmb_view *view, const GPtrArray *data, gboolean labelled)
{
    const struct pmb_datum *first = data->pdata[0];
    g_autofree char *title =
        labelled ? g_strconcat("Survey of ", pmb_datum_label(first, PMB_BY_MACHINE), NULL)
                 : g_strdup("Survey");
    struct pmb_block *block =
        pmb_view_add_block(view, title, "one core; cycles are estimated from time");
    for (enum column column = PART; column < COLUMNS; column++)
        pmb_block_add_column(block, NULL, headings[column], column == PART);
    block->label_columns = 1;

    g_autoptr(GPtrArray) parts = pmb_data_split_by(data, PMB_BY_BENCHMARK);
    for (guint i = 0; i < parts->len; i++) {
        const GPtrArray *own = parts->pdata[i];
        struct pmb_table_line *line = pmb_block_add_line(block);
        pmb_cell_set(&line->cells[PART], pmb_first_datum(parts, i)->key->benchmark);
        for (guint k = 0; k < own->len; k++)
            place(line, own->pdata[k], view->format->rich);
    }
    explain_gaps(block, data);
}

gboolean pmb_view_add_surveys(struct pmb_view *view, const struct pmb_dataset *dataset)
{
    g_autoptr(GPtrArray) figures = pmb_data_where(dataset->data, is_figure);
    g_autoptr(GPtrArray) surveys = pmb_data_split_by(figures, PMB_BY_MACHINE);
    for (guint i = 0; i < surveys->len; i++)
        add_table(view, surveys->pdata[i], pmb_data_vary(dataset->data, PMB_BY_MACHINE));
    return surveys->len > 0;
}
