/* A plain terminal table with one line of headings, drawn by libsmartcols. */
#pragma once

#include "report/formats.h"

typedef struct pmb_listing PmbListing;

/* One argument per column, then NULL. A heading that starts with '>' aligns its column to the
 * right; the first that starts with '~' wraps, so that the table fits the terminal. If every
 * heading is otherwise empty, there is no heading line. */
G_GNUC_NULL_TERMINATED struct pmb_listing *pmb_listing_new(const char *heading, ...);
void pmb_listing_free(struct pmb_listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbListing, pmb_listing_free)

/* Adds a line: exactly one text per column, which is copied and cleaned. NULL is an empty cell. */
void pmb_listing_add(struct pmb_listing *listing, ...);

void pmb_listing_print(const struct pmb_listing *listing, FILE *stream,
                       const struct pmb_report_options *options);
