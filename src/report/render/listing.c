/* A plain terminal table with one line of headings, drawn by libsmartcols. */
#include "report/render/listing.h"

#include "report/rows/text.h"

#include <libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define GAP "  "
#define LEAST_WRAPPED_WIDTH 24

struct pmb_listing {
    GPtrArray *headings;
    GPtrArray *cells; /* line by line */
};

struct pmb_listing *pmb_listing_new(const char *heading, ...)
{
    struct pmb_listing *listing = g_new(struct pmb_listing, 1);
    listing->headings = g_ptr_array_new_with_free_func(g_free);
    listing->cells = g_ptr_array_new_with_free_func(g_free);
    va_list arguments;
    va_start(arguments, heading);
    for (; heading; heading = va_arg(arguments, const char *))
        g_ptr_array_add(listing->headings, pmb_text_clean(heading));
    va_end(arguments);
    return listing;
}

void pmb_listing_free(struct pmb_listing *listing)
{
    g_ptr_array_unref(listing->headings);
    g_ptr_array_unref(listing->cells);
    g_free(listing);
}

void pmb_listing_add(struct pmb_listing *listing, ...)
{
    va_list arguments;
    va_start(arguments, listing);
    for (guint i = 0; i < listing->headings->len; i++)
        g_ptr_array_add(listing->cells, pmb_text_clean(va_arg(arguments, const char *)));
    va_end(arguments);
}

static const char *without_mark(const char *heading)
{
    return heading + (*heading == '>' || *heading == '~');
}

/* What the other columns leave of `width`. */
static int room_for(const struct pmb_listing *listing, guint wrapped, int width)
{
    guint columns = listing->headings->len;
    for (guint column = 0; column < columns; column++) {
        if (column == wrapped)
            continue;
        int widest = pmb_text_width(without_mark(listing->headings->pdata[column]));
        for (guint i = column; i < listing->cells->len; i += columns)
            widest = MAX(widest, pmb_text_width(listing->cells->pdata[i]));
        width -= widest + (int)strlen(GAP);
    }
    return MAX(width, LEAST_WRAPPED_WIDTH);
}

/* Returns the index of the column that wraps, or the number of columns. */
static guint add_columns(struct libscols_table *table, const GPtrArray *headings)
{
    guint wrapped = headings->len;
    gboolean headed = FALSE;
    for (guint i = 0; i < headings->len; i++) {
        const char *heading = headings->pdata[i];
        pmb_need_memory(scols_table_new_column(table, without_mark(heading), 0,
                                               *heading == '>' ? SCOLS_FL_RIGHT : 0));
        if (*heading == '~')
            wrapped = MIN(wrapped, i);
        headed |= *without_mark(heading) != '\0';
    }
    scols_table_enable_noheadings(table, !headed);
    return wrapped;
}

/* libsmartcols would wrap in the middle of a word, so each piece gets a line of its own here. */
static void add_line(struct libscols_table *table, char **cells, guint wrapped, int room)
{
    size_t columns = scols_table_get_ncols(table);
    g_auto(GStrv) pieces = pmb_text_wrap(wrapped < columns ? cells[wrapped] : "", room);
    for (size_t piece = 0; pieces[piece]; piece++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);
        pmb_need_memory(line);
        for (size_t i = 0; i < columns; i++)
            if (i == wrapped || piece == 0)
                pmb_need_memory(
                    !scols_line_set_data(line, i, i == wrapped ? pieces[piece] : cells[i]));
    }
}

/* libsmartcols measures text by the thread's locale, and ours is UTF-8 whatever the user's is. */
static char *draw(struct libscols_table *table)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    char *text = NULL;
    pmb_need_memory(!scols_print_table_to_string(table, &text));
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return text;
}

void pmb_listing_print(const struct pmb_listing *listing, FILE *stream,
                       const struct pmb_report_options *options)
{
    if (!listing->cells->len)
        return;
    struct libscols_table *table = scols_new_table();
    pmb_need_memory(table && !scols_table_set_column_separator(table, GAP));
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(table, 1);
    guint wrapped = add_columns(table, listing->headings);
    int room = room_for(listing, wrapped, options->width);
    for (guint i = 0; i < listing->cells->len; i += listing->headings->len)
        add_line(table, (char **)listing->cells->pdata + i, wrapped, room);

    char *text = draw(table);
    gboolean bold = options->colour && !scols_table_is_noheadings(table);
    char *rest = text;
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        fprintf(stream, bold ? "\033[1m%s\033[0m\n" : "%s\n", g_strchomp(line));
        bold = FALSE;
    }
    free(text);
    scols_unref_table(table);
}
