/* Builds and frees a view's blocks. */
#include "report/views/view.h"

#include "report/rows/text.h"

static char *clean_or_null(const char *text)
{
    return text ? pmb_text_clean(text) : NULL;
}

static void clear_column(gpointer data)
{
    struct pmb_table_column *column = data;
    g_free(column->group);
    g_free(column->name);
}

static void clear_chart(gpointer data)
{
    struct pmb_chart_image *chart = data;
    g_free(chart->title);
    g_bytes_unref(chart->light);
    g_bytes_unref(chart->dark);
}

static void free_block(gpointer data)
{
    struct pmb_block *block = data;
    for (guint i = 0; i < block->lines->len; i++) {
        struct pmb_table_line *line = block->lines->pdata[i];
        for (guint column = 0; column < block->columns->len; column++) {
            g_free(line->cells[column].text);
            g_free(line->cells[column].suffix);
            g_free(line->cells[column].details);
        }
    }
    g_ptr_array_unref(block->lines);
    g_array_unref(block->columns);
    g_ptr_array_unref(block->items);
    g_ptr_array_unref(block->footnotes);
    g_array_unref(block->charts);
    g_free(block->title);
    g_free(block->text);
    g_free(block);
}

struct pmb_view *pmb_view_new(const struct pmb_report_format *format, const char *title)
{
    struct pmb_view *view = g_new0(struct pmb_view, 1);
    view->format = format;
    view->title = pmb_text_clean(title);
    view->blocks = g_ptr_array_new_with_free_func(free_block);
    view->explained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return view;
}

void pmb_view_free(struct pmb_view *view)
{
    g_ptr_array_unref(view->blocks);
    g_hash_table_unref(view->explained);
    g_free(view->title);
    g_free(view);
}

struct pmb_block *pmb_view_add_block(struct pmb_view *view, const char *title, const char *text)
{
    struct pmb_block *block = g_new0(struct pmb_block, 1);
    block->view = view;
    block->title = clean_or_null(title);
    block->text = text && *text ? pmb_text_clean(text) : NULL;
    block->columns = g_array_new(FALSE, FALSE, sizeof(struct pmb_table_column));
    g_array_set_clear_func(block->columns, clear_column);
    block->lines = g_ptr_array_new_with_free_func(g_free);
    block->items = g_ptr_array_new_with_free_func(g_free);
    block->footnotes = g_ptr_array_new_with_free_func(g_free);
    block->charts = g_array_new(FALSE, FALSE, sizeof(struct pmb_chart_image));
    g_array_set_clear_func(block->charts, clear_chart);
    g_ptr_array_add(view->blocks, block);
    return block;
}

void pmb_block_add_column(struct pmb_block *block, const char *group, const char *name,
                          gboolean is_text)
{
    struct pmb_table_column column = {clean_or_null(group), pmb_text_clean(name), is_text};
    g_array_append_val(block->columns, column);
}

struct pmb_table_line *pmb_block_add_line(struct pmb_block *block)
{
    struct pmb_table_line *line =
        g_malloc0(sizeof *line + block->columns->len * sizeof line->cells[0]);
    g_ptr_array_add(block->lines, line);
    return line;
}

void pmb_cell_set(struct pmb_cell *cell, const char *text)
{
    g_free(cell->text);
    cell->text = clean_or_null(text);
}

void pmb_cell_take(struct pmb_cell *cell, char *text)
{
    pmb_cell_set(cell, text);
    g_free(text);
}

G_GNUC_PRINTF(1, 0) static char *format_clean(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return pmb_text_clean(text);
}

void pmb_cell_add_detail(struct pmb_cell *cell, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = format_clean(format, arguments);
    va_end(arguments);
    g_autofree char *before = cell->details;
    cell->details = g_strconcat(before ? before : "", before ? "\n" : "", name, "\t", value, NULL);
}

void pmb_text_list_add(GPtrArray *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(texts, format_clean(format, arguments));
    va_end(arguments);
}

gboolean pmb_view_first_says(struct pmb_view *view, const char *explanation)
{
    return g_hash_table_add(view->explained, g_strdup(explanation));
}

void pmb_block_explain(struct pmb_block *block, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_clean(format, arguments);
    va_end(arguments);
    if (pmb_view_first_says(block->view, text))
        g_ptr_array_add(block->footnotes, g_steal_pointer(&text));
}

const struct pmb_table_column *pmb_block_column(const struct pmb_block *block, guint index)
{
    return &g_array_index(block->columns, struct pmb_table_column, index);
}

guint pmb_block_group_end(const struct pmb_block *block, guint first)
{
    guint end = first + 1;
    while (pmb_block_column(block, first)->group && end < block->columns->len &&
           !pmb_block_column(block, end)->group)
        end++;
    return end;
}

gboolean pmb_block_has_groups(const struct pmb_block *block)
{
    for (guint i = 0; i < block->columns->len; i++)
        if (pmb_block_column(block, i)->group && *pmb_block_column(block, i)->group)
            return TRUE;
    return FALSE;
}
