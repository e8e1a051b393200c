/* Draws a view for a terminal. */
#include "report/render/widths.h"
#include "report/rows/text.h"

#include <string.h>

#define BOLD "1"
#define FAINT "2"

static const char *const tone_styles[] = {
    [PMB_TONE_PLAIN] = NULL, [PMB_TONE_MUTED] = FAINT,    [PMB_TONE_GOOD] = "1;32",
    [PMB_TONE_BAD] = "1;31", [PMB_TONE_WARNING] = "1;33",
};

/* Each sets the text's colour as well, and so reads the same on light and dark terminals. */
static const char *const shade_styles[PMB_SHADES + 1] = {
    NULL,
    "48;5;22;38;5;231",
    "48;5;28;38;5;231",
    "48;5;71;38;5;16",
    "48;5;114;38;5;16",
    "48;5;157;38;5;16",
};

struct screen {
    FILE *stream;
    gboolean colour;
    int width;
    GString *line;
};

/* One part of a table: its labels, and then the columns from `first` to before `end`. */
struct table_part {
    const struct pmb_block *block;
    const struct pmb_widths *widths;
    guint first, end;
};

static void put_spaces(struct screen *screen, int count)
{
    for (; count > 0; count--)
        g_string_append_c(screen->line, ' ');
}

static void begin_style(struct screen *screen, const char *style)
{
    if (screen->colour && style)
        g_string_append_printf(screen->line, "\033[%sm", style);
}

static void end_style(struct screen *screen, const char *style)
{
    begin_style(screen, style ? "0" : NULL);
}

static void put(struct screen *screen, const char *style, const char *text)
{
    if (!*text)
        return;
    begin_style(screen, style);
    g_string_append(screen->line, text);
    end_style(screen, style);
}

/* Puts `text` after `indent` spaces, and pads it to `width`. */
static void put_padded(struct screen *screen, const char *style, const char *text, int indent,
                       int width)
{
    put_spaces(screen, indent);
    put(screen, style, text);
    put_spaces(screen, width - indent - pmb_text_width(text));
}

static void end_line(struct screen *screen)
{
    fprintf(screen->stream, "%s\n", g_strchomp(screen->line->str));
    g_string_truncate(screen->line, 0);
}

static void put_paragraph(struct screen *screen, const char *style, const char *lead,
                          const char *text)
{
    int indent = pmb_text_width(lead);
    g_auto(GStrv) lines = pmb_text_wrap(text, MAX(screen->width - indent, 20));
    for (size_t i = 0; lines[i]; i++) {
        put_padded(screen, NULL, i ? "" : lead, 0, indent);
        put(screen, style, lines[i]);
        end_line(screen);
    }
}

/* The next column to draw, given the index after the last one drawn. After the label columns, it
 * skips to the part's first. */
static guint next_column(const struct table_part *part, guint end)
{
    return end == part->block->label_columns ? part->first : end;
}

/* Line `index` of wrapped text, or "" outside it. */
static const char *line_at(GStrv wrapped, int index)
{
    return index >= 0 && index < (int)g_strv_length(wrapped) ? wrapped[index] : "";
}

/* Draws the line of the groups' names that is `height` above their last; with `draw` unset, only
 * counts the lines that they take. */
static int put_groups(struct screen *screen, const struct table_part *part, int height,
                      gboolean draw)
{
    int tallest = 0;
    for (guint i = next_column(part, 0), end; i < part->end; i = next_column(part, end)) {
        const char *group = pmb_block_column(part->block, i)->group;
        end = pmb_block_group_end(part->block, i);
        int room = pmb_widths_inner(part->widths, i, end);
        g_auto(GStrv) wrapped = pmb_text_wrap(group ? group : "", room);
        int count = (int)g_strv_length(wrapped);
        tallest = MAX(tallest, group && *group ? count : 0);
        const char *text = line_at(wrapped, count - 1 - height);
        if (draw)
            put_padded(screen, BOLD, text,
                       part->widths->columns[i].before + (room - pmb_text_width(text) + 1) / 2,
                       pmb_widths_sum(part->widths, i, end));
    }
    return tallest;
}

/* A name ends where its column's numbers do, if it is short enough. */
static int name_indent(const struct pmb_table_column *column, const struct pmb_column_width *width)
{
    if (column->is_text)
        return 0;
    return MAX(0, width->width - width->numbers[0].suffix - pmb_text_width(column->name));
}

static void put_rule(struct screen *screen, const struct table_part *part)
{
    for (guint i = next_column(part, 0), end; i < part->end; i = next_column(part, end)) {
        end = pmb_block_group_end(part->block, i);
        put_spaces(screen, part->widths->columns[i].before);
        begin_style(screen, FAINT);
        for (int n = pmb_widths_inner(part->widths, i, end); n > 0; n--)
            g_string_append(screen->line, screen->colour ? "─" : "-");
        end_style(screen, FAINT);
        put_spaces(screen, part->widths->columns[end - 1].after);
    }
    end_line(screen);
}

static void put_heading(struct screen *screen, const struct table_part *part)
{
    for (int height = put_groups(screen, part, 0, FALSE); height-- > 0;) {
        put_groups(screen, part, height, TRUE);
        end_line(screen);
    }
    gboolean named = FALSE;
    for (guint i = next_column(part, 0); i < part->end; i = next_column(part, i + 1)) {
        const struct pmb_table_column *column = pmb_block_column(part->block, i);
        const struct pmb_column_width *width = &part->widths->columns[i];
        put_padded(screen, BOLD, column->name, width->before + name_indent(column, width),
                   pmb_widths_sum(part->widths, i, i + 1));
        named |= *column->name != '\0';
    }
    if (!named) {
        g_string_truncate(screen->line, 0);
        return;
    }
    end_line(screen);
    if (!part->block->plain)
        put_rule(screen, part);
}

/* Aligns a number to the right of its column, or centres it if it spans several. */
static void put_number(struct screen *screen, const struct pmb_widths *widths, guint index,
                       const struct pmb_cell *cell)
{
    guint end = index + cell->merged + 1;
    const struct pmb_column_width *column = &widths->columns[index];
    const struct pmb_number_width *widest = &column->numbers[cell->merged > 0];
    struct pmb_number_width own = pmb_number_width_of(cell, widths->aligned);
    int spare = pmb_widths_inner(widths, index, end) - widest->head - widest->tail - widest->suffix;
    int left = cell->merged ? (spare + 1) / 2 : spare;
    const char *shade = shade_styles[cell->shade];

    begin_style(screen, shade);
    put_spaces(screen, column->before + left + widest->head - own.head);
    put_padded(screen, shade ? NULL : tone_styles[cell->tone], cell->text ? cell->text : "", 0,
               own.head + widest->tail);
    const char *suffix_style = cell->tone ? tone_styles[cell->tone] : FAINT;
    put_padded(screen, shade ? NULL : suffix_style, cell->suffix ? cell->suffix : "",
               cell->suffix != NULL, widest->suffix);
    put_spaces(screen, spare - left + widths->columns[end - 1].after);
    end_style(screen, shade);
}

/* Draws one screen line of a table line whose words may wrap, and says whether another follows. */
static gboolean put_cells(struct screen *screen, const struct table_part *part,
                          const struct pmb_table_line *line, int index)
{
    gboolean more = FALSE;
    for (guint i = next_column(part, 0), end; i < part->end; i = next_column(part, end)) {
        const struct pmb_cell *cell = &line->cells[i];
        const struct pmb_column_width *width = &part->widths->columns[i];
        end = i + cell->merged + 1;
        if (pmb_block_column(part->block, i)->is_text) {
            g_auto(GStrv) wrapped = pmb_text_wrap(cell->text ? cell->text : "", width->width);
            put_padded(screen, tone_styles[cell->tone], line_at(wrapped, index), width->before,
                       pmb_widths_sum(part->widths, i, end));
            more |= index + 1 < (int)g_strv_length(wrapped);
        } else if (index == 0) {
            put_number(screen, part->widths, i, cell);
        } else {
            put_spaces(screen, pmb_widths_sum(part->widths, i, end));
        }
    }
    end_line(screen);
    return more;
}

static void put_part(struct screen *screen, const struct table_part *part)
{
    put_heading(screen, part);
    for (guint i = 0; i < part->block->lines->len; i++) {
        const struct pmb_table_line *line = part->block->lines->pdata[i];
        if (line->separated)
            end_line(screen);
        for (int index = 0; put_cells(screen, part, line, index);)
            index++;
    }
}

/* Draws those columns in as many parts as it takes, cut between groups. */
static void put_parts(struct screen *screen, const struct table_part *whole)
{
    const struct pmb_block *block = whole->block;
    int room = screen->width - pmb_widths_sum(whole->widths, 0, block->label_columns);
    for (struct table_part part = *whole; part.first < whole->end; part.first = part.end) {
        part.end = pmb_block_group_end(block, part.first);
        while (part.end < whole->end &&
               pmb_widths_sum(part.widths, part.first, pmb_block_group_end(block, part.end)) <=
                   room)
            part.end = pmb_block_group_end(block, part.end);
        if (part.first > whole->first)
            end_line(screen);
        put_part(screen, &part);
    }
}

static void put_table(struct screen *screen, const struct pmb_block *block)
{
    g_autofree struct pmb_widths *widths = pmb_widths_fit(block, screen->width);
    struct table_part rest = {block, widths, block->label_columns, block->columns->len};
    if (block->plain) {
        put_part(screen, &rest);
        return;
    }
    if (block->key_column && pmb_widths_sum(widths, 0, rest.end) > screen->width) {
        put_parts(screen, &(struct table_part){block, widths, block->key_column, rest.end});
        end_line(screen);
        rest.end = block->key_column;
    }
    put_parts(screen, &rest);
}

static void put_title(struct screen *screen, const struct pmb_block *block)
{
    const char *style = tone_styles[block->tone];
    if (block->title && block->text &&
        pmb_text_width(block->title) + 2 + pmb_text_width(block->text) <= screen->width) {
        put(screen, style ? style : BOLD, block->title);
        put(screen, NULL, ": ");
        put(screen, NULL, block->text);
        end_line(screen);
        return;
    }
    if (block->title)
        put_paragraph(screen, style ? style : BOLD, "", block->title);
    if (block->text)
        put_paragraph(screen, block->title ? NULL : style, "", block->text);
}

static void put_block(struct screen *screen, const struct pmb_block *block)
{
    put_title(screen, block);
    if (block->lines->len) {
        if (block->title || block->text)
            end_line(screen);
        put_table(screen, block);
    }
    for (guint i = 0; i < block->items->len; i++)
        put_paragraph(screen, NULL, "  - ", block->items->pdata[i]);
    if (block->lines->len && block->footnotes->len)
        end_line(screen);
    for (guint i = 0; i < block->footnotes->len; i++)
        put_paragraph(screen, FAINT, "", block->footnotes->pdata[i]);
}

static void write_view(const struct pmb_view *view, FILE *stream,
                       const struct pmb_report_options *options)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct screen screen = {stream, options->colour, options->width, line};
    for (guint i = 0; i < view->blocks->len; i++) {
        if (i > 0)
            end_line(&screen);
        put_block(&screen, view->blocks->pdata[i]);
    }
}

const struct pmb_report_format pmb_table_format = {
    .name = "table", .endings = {"txt"}, .write_view = write_view, .terminal = TRUE};
