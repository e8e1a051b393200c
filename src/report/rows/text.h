/* Numbers and names as people read them. Every function returns text that the caller frees. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Three significant digits (two below 0.01), or all the whole ones: 0.0156, 39.1, 4,
 * 16,384, 3.1e-5. Only 0 gives "0", and NaN gives "n/a". */
char *pmb_format_number(double value);
/* The same with its unit, scaled where that is "ns" or "bytes": 52.3 ms, 12.5 MiB, 41.2 GB/s. The
 * units "events" and "ratio", and NULL, add nothing. */
char *pmb_format_quantity(double value, const char *unit);
/* A signed percentage from a fraction: +1.02%, -37.5%, 0%. */
char *pmb_format_change(double fraction);

/* Valid UTF-8 on one line, with control characters spelt out as \n or \x1b. NULL gives "". */
char *pmb_text_clean(const char *text);
/* One clean line of a reason that may hold a build's output: the first that names an error, or else
 * the last. */
char *pmb_text_brief_failure(const char *reason);
/* The terminal columns that clean text takes. */
int pmb_text_width(const char *text);
/* Breaks clean text into lines of at most `width` columns: at a space where it can, else after
 * punctuation, else anywhere. There is always at least one line. */
GStrv pmb_text_wrap(const char *text, int width);

/* Appends `separator`, unless `list` is empty, and then the formatted item. */
G_GNUC_PRINTF(3, 4)
void pmb_text_join(GString *list, const char *separator, const char *format, ...);
