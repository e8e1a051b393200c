/* Fits a block's table to a terminal. */
#pragma once

#include "report/views/view.h"

/* The parts of a number that line up down a column: "16,384" ".25 ms" " ±2%". */
struct pmb_number_width {
    int head, tail, suffix;
};

struct pmb_column_width {
    int width;
    int before, after; /* the spaces on each side, which take a cell's shade */
    struct pmb_number_width
        numbers[2]; /* of the cells that have this column alone, and those that span */
};

struct pmb_widths {
    gboolean aligned; /* on the decimal point, rather than the last digit */
    struct pmb_column_width columns[];
};

/* The widest spacing that fits in `limit` columns. If none does, the result is wider. Free it with
 * g_free. */
struct pmb_widths *pmb_widths_fit(const struct pmb_block *block, int limit);

/* Of the columns from `first` to before `end`, with all their spaces. */
int pmb_widths_sum(const struct pmb_widths *widths, guint first, guint end);
/* The same without the outer spaces: the room for a text that spans those columns. */
int pmb_widths_inner(const struct pmb_widths *widths, guint first, guint end);

struct pmb_number_width pmb_number_width_of(const struct pmb_cell *cell, gboolean aligned);
