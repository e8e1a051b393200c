/* Matches a typed name against the known ones. */
#include "util/nearest.h"

#include "util/failure.h"

#include <string.h>

enum {
    LONGEST = 128,
    SUGGESTIONS = 3
};

/* Spellings that differ only in case or in their separators fold to one. */
static char *fold(const char *name)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "_:.", '-');
}

/* Edits that turn `a` into `b`, where swapping two neighbours is one. */
static int distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int rows[3][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        int *row = rows[i % 3], *above = rows[(i + 2) % 3], *further = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = (int)(i + j);
                continue;
            }
            row[j] = MIN(MIN(row[j - 1], above[j]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], further[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* Lower is nearer; -1 is too far. A name that merely contains the text ranks behind any typo. */
static int remoteness(const char *typed, const char *name)
{
    g_autofree char *folded = fold(name);
    size_t typed_length = strlen(typed), length = strlen(folded);
    if (typed_length > LONGEST || length > LONGEST)
        return -1;
    int edits = distance(typed, typed_length, folded, length);
    if (edits <= MIN(4, MAX(1, (int)typed_length / 3)))
        return edits;
    return typed_length >= 3 && strstr(folded, typed) ? LONGEST + edits : -1;
}

void pmb_append_choices(GString *text, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
}

char *pmb_list_some(const GPtrArray *names, guint most)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > most)
        g_string_append_printf(text, " and %u more", names->len - most);
    return g_string_free(text, FALSE);
}

char *pmb_nearest(const char *typed, const char *const *names)
{
    g_autofree char *folded = fold(typed);
    const char *best[SUGGESTIONS + 2] = {NULL};
    int scores[SUGGESTIONS + 1];
    size_t count = 0;
    for (; *names; names++) {
        int score = remoteness(folded, *names);
        if (score < 0 || g_strv_contains(best, *names))
            continue;
        size_t at = count;
        for (; at > 0 && scores[at - 1] > score; at--) {
            best[at] = best[at - 1];
            scores[at] = scores[at - 1];
        }
        best[at] = *names;
        scores[at] = score;
        count = MIN(count + 1, SUGGESTIONS);
    }
    if (count == 0)
        return g_strdup("");
    GString *text = g_string_new("; did you mean ");
    pmb_append_choices(text, best, count);
    return g_string_free(g_string_append_c(text, '?'), FALSE);
}

int pmb_choose(const char *what, const char *typed, const char *const *names, GError **error)
{
    g_autofree char *folded = fold(typed);
    int count = 0;
    for (; names[count]; count++) {
        g_autofree char *name = fold(names[count]);
        if (strcmp(name, folded) == 0)
            return count;
    }
    g_autofree char *nearest = pmb_nearest(typed, names);
    g_autoptr(GString) advice = g_string_new(nearest);
    if (!*nearest && count)
        pmb_append_choices(g_string_append(advice, "; choose "), names, (size_t)count);
    pmb_fail(error, PMB_ERROR_INPUT, "unknown %s '%s'%s", what, typed, advice->str);
    return -1;
}
