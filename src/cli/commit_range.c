/* Splits a range of commits into its ends. */
#include "cli/commit_range.h"

#include <string.h>

static char *end_from(const char *text, size_t length)
{
    g_autofree char *end = g_strstrip(g_strndup(text, length));
    return g_strdup(*end ? end : "HEAD");
}

GStrv pmb_cli_commit_range(GStrv words)
{
    const char *dots = words[0] ? strstr(words[0], "..") : NULL;
    if (g_strv_length(words) != (dots ? 1 : 2) || g_strv_contains((const char **)words, ""))
        return NULL;
    const char *new = dots ? dots + strspn(dots, ".") : words[1];
    GStrv ends = g_new0(char *, 3);
    ends[0] = end_from(words[0], dots ? (size_t)(dots - words[0]) : strlen(words[0]));
    ends[1] = end_from(new, strlen(new));
    return ends;
}
