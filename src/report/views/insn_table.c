/* The table of `insn`: a line for each body, with its latency and its throughput. */
#include "report/views/insn_table.h"

#include "report/rows/text.h"
#include "report/views/cells.h"
#include "result/instruction.h"

#include <math.h>

struct table {
    struct pmb_block *block;
    const struct pmb_results *results;
    GHashTable *columns; /* by datum */
    gboolean details, brackets, bounds, shared, margins;
};

static gboolean is_chained(const struct pmb_datum *datum)
{
    return g_str_equal(datum->key->variant, PMB_VARIANT_CHAINED);
}

static gboolean is_estimate(const struct pmb_datum *datum)
{
    return g_str_equal(datum->key->event, PMB_EST_CYCLES);
}

static gboolean is_not_time(const struct pmb_datum *datum)
{
    return !g_str_equal(datum->key->event, "time");
}

static gboolean has_note(const struct table *table, const struct pmb_datum *datum, const char *code)
{
    for (size_t i = 0; i < table->results->count; i++) {
        const struct pmb_document *header = &table->results->items[i]->header;
        for (size_t k = 0; datum->machine == &header->machine && k < header->notes.count; k++)
            if (g_str_equal(header->notes.items[k].code, code) &&
                !g_strcmp0(header->notes.items[k].benchmark, datum->key->benchmark))
                return TRUE;
    }
    return FALSE;
}

/* Only these are a latency or a throughput. */
static gboolean is_duration(const struct pmb_datum *datum)
{
    return !is_not_time(datum) || is_estimate(datum) || g_str_equal(datum->key->event, "cycles");
}

static const char *column_name(const struct pmb_datum *datum)
{
    if (!is_duration(datum))
        return is_chained(datum) ? "chained" : "independent";
    return is_chained(datum) ? "latency" : "1/throughput";
}

static void add_columns(struct table *table, const GPtrArray *data)
{
    g_autoptr(GArray) by = pmb_dimensions_new(PMB_BY_EVENT, PMB_BY_MODE, -1);
    g_autoptr(GPtrArray) groups = pmb_data_split(data, by);
    for (guint i = 0; i < groups->len; i++) {
        const struct pmb_datum *first = pmb_first_datum(groups, i);
        g_autofree char *event = pmb_label_event(first->key);
        g_autofree char *heading = pmb_event_heading(first, event, first->per);
        g_autoptr(GPtrArray) variants = pmb_data_split_by(groups->pdata[i], PMB_BY_VARIANT);
        for (guint k = 0; k < variants->len; k++) {
            const GPtrArray *column = variants->pdata[k];
            for (guint n = 0; n < column->len; n++)
                g_hash_table_insert(table->columns, column->pdata[n],
                                    GUINT_TO_POINTER(table->block->columns->len));
            pmb_block_add_column(table->block,
                                 k                    ? NULL
                                 : is_estimate(first) ? event
                                                      : heading,
                                 column_name(column->pdata[0]), FALSE);
        }
    }
}

static void place(struct table *table, struct pmb_table_line *line, const struct pmb_datum *datum)
{
    struct pmb_cell *cell =
        &line->cells[GPOINTER_TO_UINT(g_hash_table_lookup(table->columns, datum))];
    gboolean valued = pmb_datum_has_value(datum);
    gboolean timed = valued && is_duration(datum);
    gboolean bracketed = timed && is_chained(datum) && has_note(table, datum, PMB_NO_CHAIN);
    gboolean bound =
        timed && !bracketed &&
        (has_note(table, datum, PMB_BRANCHES) ||
         has_note(table, datum, is_chained(datum) ? PMB_HIDDEN_LATENCY : PMB_SLOW_COPIES));
    g_autofree char *number = valued && is_estimate(datum)
                                  ? g_strdup_printf("%.2f", datum->row->value)
                                  : pmb_datum_format(datum, datum->row->value);
    pmb_cell_take(cell, g_strdup_printf(bracketed ? "(%s)" : bound ? "≤%s" : "%s", number));
    g_free(cell->suffix);
    cell->suffix = pmb_row_margin(datum->row);
    if (!valued || bracketed || datum->event->overcounts)
        cell->tone = PMB_TONE_MUTED;
    if (table->details)
        pmb_cell_add_details(cell, datum);
    table->brackets |= bracketed;
    table->bounds |= bound;
    table->margins |= cell->suffix != NULL;
}

/* Each body has reasons of its own. Failures are listed elsewhere. */
static void explain_gaps(struct pmb_block *block, const GPtrArray *data)
{
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        const struct pmb_reason *reason = &datum->row->reason;
        if (pmb_datum_has_value(datum) || !reason->code ||
            g_strv_contains((const char *[]){"missing-input", "kernel-failed", NULL}, reason->code))
            continue;
        char *text = g_strdup_printf("n/a for '%s': %s", datum->key->benchmark, reason->message);
        if (g_hash_table_add(done, text))
            pmb_text_list_add(block->footnotes, "%s.", text);
    }
}

/* Time says nothing more where every timed row has its cycles. */
static GPtrArray *without_time(const GPtrArray *data)
{
    g_autoptr(GPtrArray) valued = pmb_data_where(data, pmb_datum_has_value);
    g_autoptr(GPtrArray) estimates = pmb_data_where(valued, is_estimate);
    g_autoptr(GPtrArray) others = pmb_data_where(valued, is_not_time);
    return estimates->len >= valued->len - others->len ? pmb_data_where(data, is_not_time)
                                                       : g_ptr_array_ref((GPtrArray *)data);
}

void pmb_insn_table(struct pmb_block *block, const struct pmb_results *results,
                    const GPtrArray *data, gboolean details)
{
    g_autoptr(GPtrArray) shown = without_time(data);
    g_autoptr(GHashTable) columns = g_hash_table_new(NULL, NULL);
    struct table table = {block, results, columns, .details = details};
    gboolean machines = pmb_data_vary(shown, PMB_BY_MACHINE);
    pmb_block_add_column(block, NULL, "body", TRUE);
    if (machines)
        pmb_block_add_column(block, NULL, "machine", TRUE);
    block->label_columns = block->columns->len;
    add_columns(&table, shown);

    g_autoptr(GArray) down = pmb_dimensions_new(PMB_BY_BENCHMARK, PMB_BY_MACHINE, -1);
    g_autoptr(GPtrArray) lines = pmb_data_split(shown, down);
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *own = lines->pdata[i];
        struct pmb_table_line *line = pmb_block_add_line(block);
        gboolean shared = has_note(&table, own->pdata[0], PMB_SHARED_CORE);
        table.shared |= shared;
        pmb_cell_take(&line->cells[0], g_strconcat(pmb_datum_label(own->pdata[0], PMB_BY_BENCHMARK),
                                                   shared ? " *" : "", NULL));
        line->cells[0].tone = shared ? PMB_TONE_WARNING : PMB_TONE_PLAIN;
        if (machines)
            pmb_cell_set(&line->cells[1], pmb_datum_label(own->pdata[0], PMB_BY_MACHINE));
        for (guint k = 0; k < own->len; k++)
            place(&table, line, own->pdata[k]);
    }

    if (table.margins && pmb_view_first_says(block->view, PMB_MARGIN_LEGEND))
        pmb_text_list_add(block->footnotes, "%s.", PMB_MARGIN_LEGEND);
    if (table.brackets)
        pmb_text_list_add(block->footnotes,
                          "In brackets: not a latency, as the copies do not wait for each other.");
    if (table.bounds)
        pmb_text_list_add(block->footnotes, "≤ marks an upper bound; the body's note says why.");
    if (table.shared)
        pmb_text_list_add(block->footnotes,
                          "* may be too high: another hardware thread was busy on the core.");
    pmb_block_explain_marks(block, shown);
    explain_gaps(block, shown);
}
