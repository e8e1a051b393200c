/* Matches a typed name against the known ones. */
#pragma once

#include <glib.h>

/* Appends "a, b or c". */
void pmb_append_choices(GString *text, const char *const *names, size_t count);

/* "a, b and 3 more": the first `most` of `names`. */
char *pmb_list_some(const GPtrArray *names, guint most);

/* "; did you mean a, b or c?", or "" if none of `names`, which ends with NULL, comes close. */
char *pmb_nearest(const char *typed, const char *const *names);

/* The index of `typed` in `names`, ignoring case, outer blanks and the difference of - and _;
 * else -1, with an error that calls it an unknown `what` and gives the nearest or all the names. */
int pmb_choose(const char *what, const char *typed, const char *const *names, GError **error);
