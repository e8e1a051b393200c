/* Builds the plain tables of `list`, `encode` and `doctor`, for pmb_table_format to draw. */
#pragma once

#include "report/views/view.h"

/* One heading per column, then NULL. A heading that starts with '>' aligns its column to the
 * right. The last column wraps to fit the terminal. */
G_GNUC_NULL_TERMINATED struct pmb_view *pmb_listing_new(const char *heading, ...);

/* Adds a line: exactly one text per column, which is copied and cleaned. NULL is an empty cell. */
void pmb_listing_add(struct pmb_view *listing, ...);
