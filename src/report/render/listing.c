/* Builds a view that holds one plain table. */
#include "report/render/listing.h"

struct pmb_view *pmb_listing_new(const char *heading, ...)
{
    struct pmb_view *listing = pmb_view_new(&pmb_table_format, NULL);
    struct pmb_block *block = pmb_view_add_block(listing, NULL, NULL);
    block->plain = TRUE;
    va_list arguments;
    va_start(arguments, heading);
    for (; heading; heading = va_arg(arguments, const char *))
        pmb_block_add_column(block, NULL, heading + (*heading == '>'), *heading != '>');
    va_end(arguments);
    return listing;
}

void pmb_listing_add(struct pmb_view *listing, ...)
{
    struct pmb_block *block = listing->blocks->pdata[0];
    struct pmb_table_line *line = pmb_block_add_line(block);
    va_list arguments;
    va_start(arguments, listing);
    for (guint i = 0; i < block->columns->len; i++)
        pmb_cell_set(&line->cells[i], va_arg(arguments, const char *));
    va_end(arguments);
}
