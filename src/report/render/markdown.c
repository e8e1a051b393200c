/* Draws a view in GitHub's Markdown. */
#include "report/views/view.h"

#include <string.h>

#define SPAN_MARK "←"

/* Whether the character at `at` could start or end markup, a link or an emoji. */
static gboolean is_markup(const char *text, const char *at)
{
    gboolean after_word = at > text && g_ascii_isalnum(at[-1]);
    switch (*at) {
    case '_':
        return !after_word || !g_ascii_isalnum(at[1]);
    case ':':
        return at[1] == '/' || (g_ascii_isalnum(at[1]) && strchr(at + 1, ':'));
    case '.':
        return at - text >= 3 && g_ascii_strncasecmp(at - 3, "www", 3) == 0;
    case '!':
        return at[1] == '[';
    default:
        return strchr("\\`*[]<>|&~#$@", *at) != NULL;
    }
}

static void put_text(FILE *stream, const char *text)
{
    for (const char *at = text; at && *at; at++) {
        if (is_markup(text, at))
            fputc('\\', stream);
        fputc(*at, stream);
    }
}

/* At the start of a line, more can be markup: a list's bullet or number, a rule, an indent. */
static void put_line_start(FILE *stream, const char *text)
{
    text += strspn(text, " ");
    size_t digits = strspn(text, G_CSET_DIGITS);
    if (text[digits] && strchr(digits ? ".)" : "-+=", text[digits])) {
        fprintf(stream, "%.*s\\%c", (int)digits, text, text[digits]);
        text += digits + 1;
    }
    put_text(stream, text);
}

/* Markdown's heading has one line, so each column's name includes its group's. */
static void put_heading(FILE *stream, const struct pmb_block *block)
{
    const char *group = NULL;
    for (guint i = 0; i < block->columns->len; i++) {
        const struct pmb_table_column *column = pmb_block_column(block, i);
        group = column->group ? column->group : group;
        fputs("| ", stream);
        put_text(stream, group);
        fputs(group && *group && *column->name ? " " : "", stream);
        put_text(stream, column->name);
        fputc(' ', stream);
    }
    fputs("|\n", stream);
    for (guint i = 0; i < block->columns->len; i++)
        fputs(pmb_block_column(block, i)->is_text ? "|:--" : "|--:", stream);
    fputs("|\n", stream);
}

static void put_cell(FILE *stream, const struct pmb_cell *cell)
{
    gboolean bold = cell->text && cell->tone != PMB_TONE_PLAIN && cell->tone != PMB_TONE_MUTED;
    fputs(bold ? "| **" : "| ", stream);
    put_text(stream, cell->text);
    fputs(bold ? "** " : " ", stream);
    if (cell->suffix)
        fprintf(stream, "%s ", cell->suffix);
    for (guint i = 0; i < cell->merged; i++)
        fputs("| " SPAN_MARK " ", stream);
}

/* Returns whether any cell spans columns. */
static gboolean put_table(FILE *stream, const struct pmb_block *block)
{
    gboolean spans = FALSE;
    put_heading(stream, block);
    for (guint i = 0; i < block->lines->len; i++) {
        const struct pmb_table_line *line = block->lines->pdata[i];
        for (guint k = 0; k < block->columns->len; k += line->cells[k].merged + 1) {
            put_cell(stream, &line->cells[k]);
            spans |= line->cells[k].merged > 0;
        }
        fputs("|\n", stream);
    }
    fputc('\n', stream);
    return spans;
}

static void put_title(FILE *stream, const struct pmb_block *block)
{
    if (block->folded) {
        g_autofree char *title = g_markup_escape_text(block->title, -1);
        fprintf(stream, "<details><summary>%s (%u)</summary>\n\n", title, block->lines->len);
    } else if (block->title) {
        fputs(block->tone ? "**" : "### ", stream);
        put_text(stream, block->title);
        fputs(block->tone ? "**: " : "\n\n", stream);
    }
    if (block->text) {
        if (block->title && block->tone)
            put_text(stream, block->text);
        else
            put_line_start(stream, block->text);
        fputs("\n\n", stream);
    }
}

static void put_block(FILE *stream, const struct pmb_block *block)
{
    put_title(stream, block);
    gboolean spans = block->lines->len && put_table(stream, block);
    for (guint i = 0; i < block->items->len; i++) {
        fputs("- ", stream);
        put_line_start(stream, block->items->pdata[i]);
        fputs(i + 1 < block->items->len ? "\n" : "\n\n", stream);
    }
    if (spans || block->footnotes->len) {
        fputs(spans ? "<sub>" SPAN_MARK " the value to the left is for both modes." : "<sub>",
              stream);
        for (guint i = 0; i < block->footnotes->len; i++) {
            fputs(spans || i > 0 ? "<br>" : "", stream);
            put_text(stream, block->footnotes->pdata[i]);
        }
        fputs("</sub>\n\n", stream);
    }
    if (block->folded)
        fputs("</details>\n\n", stream);
}

static void write_view(const struct pmb_view *view, FILE *stream,
                       G_GNUC_UNUSED const struct pmb_report_options *options)
{
    for (guint i = 0; i < view->blocks->len; i++)
        put_block(stream, view->blocks->pdata[i]);
}

const struct pmb_report_format pmb_markdown_format = {
    .name = "markdown", .endings = {"md"}, .write_view = write_view};
