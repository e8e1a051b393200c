/* Fits a block's table to a terminal. */
#include "report/render/widths.h"

#include "report/rows/text.h"

#include <string.h>

#define MIN_TEXT_WIDTH 20    /* a column of words wraps no narrower */
#define MIN_LISTING_WIDTH 24 /* nor does the last column of a listing */
#define MAX_GROUP_WIDTH 26   /* a longer one wraps rather than widen its columns */

struct pmb_number_width pmb_number_width_of(const struct pmb_cell *cell, gboolean aligned)
{
    const char *text = cell->text ? cell->text : "";
    int width = pmb_text_width(text);
    int head = aligned ? (int)strspn(text, "+-,0123456789") : 0;
    if (head == 0)
        head = width;
    return (struct pmb_number_width){head, width - head,
                                     cell->suffix ? 1 + pmb_text_width(cell->suffix) : 0};
}

static int total_width(const struct pmb_number_width *number)
{
    return number->head + number->tail + number->suffix;
}

int pmb_widths_sum(const struct pmb_widths *widths, guint first, guint end)
{
    int sum = 0;
    for (guint i = first; i < end; i++)
        sum += widths->columns[i].before + widths->columns[i].width + widths->columns[i].after;
    return sum;
}

int pmb_widths_inner(const struct pmb_widths *widths, guint first, guint end)
{
    return pmb_widths_sum(widths, first, end) - widths->columns[first].before -
           widths->columns[end - 1].after;
}

/* Widens the narrowest of the columns until a text of `needed` fits across them. */
static void make_room(struct pmb_widths *widths, guint first, guint end, int needed)
{
    for (int missing = needed - pmb_widths_inner(widths, first, end); missing > 0; missing--) {
        guint narrowest = first;
        for (guint i = first; i < end; i++)
            if (widths->columns[i].width < widths->columns[narrowest].width)
                narrowest = i;
        widths->columns[narrowest].width++;
    }
}

/* Returns how many further columns the column's spanning cells cover. */
static guint measure_column(const struct pmb_block *block, guint index, struct pmb_widths *widths)
{
    struct pmb_column_width *column = &widths->columns[index];
    gboolean aligned = widths->aligned && !pmb_block_column(block, index)->is_text;
    guint merged = 0;
    for (guint i = 0; i < block->lines->len; i++) {
        const struct pmb_cell *cell =
            &((struct pmb_table_line *)block->lines->pdata[i])->cells[index];
        struct pmb_number_width own = pmb_number_width_of(cell, aligned);
        struct pmb_number_width *widest = &column->numbers[cell->merged > 0];
        *widest =
            (struct pmb_number_width){MAX(widest->head, own.head), MAX(widest->tail, own.tail),
                                      MAX(widest->suffix, own.suffix)};
        merged = MAX(merged, cell->merged);
    }
    column->width =
        MAX(total_width(&column->numbers[0]), pmb_text_width(pmb_block_column(block, index)->name));
    return merged;
}

static struct pmb_widths *measure(const struct pmb_block *block, gboolean aligned, gboolean tight)
{
    guint count = block->columns->len;
    struct pmb_widths *widths = g_malloc0(sizeof *widths + count * sizeof widths->columns[0]);
    g_autofree guint *merged = g_new0(guint, count);
    widths->aligned = aligned && block->align_decimals;
    for (guint i = 0; i < count; i++) {
        merged[i] = measure_column(block, i, widths);
        widths->columns[i].before = i > 0;
        widths->columns[i].after = !tight;
    }
    for (guint first = 0, end; first < count; first = end) {
        const char *group = pmb_block_column(block, first)->group;
        end = pmb_block_group_end(block, first);
        widths->columns[end - 1].after = (end < count && !block->key_column) || !tight;
        for (guint i = first; i < end; i++)
            make_room(widths, i, i + merged[i] + 1, total_width(&widths->columns[i].numbers[1]));
        if (group)
            make_room(widths, first, end, MIN(pmb_text_width(group), MAX_GROUP_WIDTH));
    }
    return widths;
}

/* Narrows the widest columns of words by up to `excess` in all, and returns what is left of it. */
static int wrap_text_columns(const struct pmb_block *block, struct pmb_widths *widths, int excess,
                             int min_width)
{
    while (excess > 0) {
        struct pmb_column_width *widest = NULL;
        for (guint i = 0; i < block->columns->len; i++)
            if (pmb_block_column(block, i)->is_text &&
                widths->columns[i].width > (widest ? widest->width : min_width))
                widest = &widths->columns[i];
        if (!widest)
            break;
        widest->width--;
        excess--;
    }
    return excess;
}

/* Names with spaces in them need more than one space between their columns. */
static gboolean has_spaced_names(const struct pmb_block *block)
{
    for (guint i = block->label_columns; i < block->columns->len; i++)
        if (strchr(pmb_block_column(block, i)->name, ' '))
            return TRUE;
    return FALSE;
}

static struct pmb_widths *fit_listing(const struct pmb_block *block, int limit)
{
    struct pmb_widths *widths = measure(block, FALSE, FALSE);
    struct pmb_column_width *last = &widths->columns[block->columns->len - 1];
    int excess = pmb_widths_inner(widths, 0, block->columns->len) - limit;
    last->width = MIN(last->width, MAX(last->width - excess, MIN_LISTING_WIDTH));
    return widths;
}

struct pmb_widths *pmb_widths_fit(const struct pmb_block *block, int limit)
{
    if (block->plain)
        return fit_listing(block, limit);
    static const struct {
        gboolean aligned, tight;
        int min_text_width;
    } attempts[] = {
        {TRUE, FALSE, 2 * MIN_TEXT_WIDTH},
        {FALSE, FALSE, 2 * MIN_TEXT_WIDTH},
        {FALSE, FALSE, MIN_TEXT_WIDTH + 8},
        {FALSE, TRUE, MIN_TEXT_WIDTH},
    };
    guint count = block->columns->len;
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        if (attempts[i].tight && has_spaced_names(block))
            break;
        struct pmb_widths *widths = measure(block, attempts[i].aligned, attempts[i].tight);
        int excess = pmb_widths_sum(widths, 0, count) - limit;
        if (wrap_text_columns(block, widths, excess, attempts[i].min_text_width) <= 0)
            return widths;
        g_free(widths);
    }
    /* The table will be drawn in parts, each with the labels, which get under half the width. */
    struct pmb_widths *widths = measure(block, FALSE, FALSE);
    gboolean prose = pmb_block_column(block, count - 1)->is_text;
    wrap_text_columns(block, widths,
                      pmb_widths_sum(widths, 0, prose ? count : block->label_columns) -
                          limit * 2 / 5,
                      MIN_TEXT_WIDTH);
    return widths;
}
