/* Numbers and names as people read them. */
#include "report/rows/text.h"

#include <math.h>
#include <string.h>

static char *with_thousands(double value)
{
    g_autofree char *digits = g_strdup_printf("%.0f", fabs(value));
    GString *text = g_string_new(digits);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    if (value < 0)
        g_string_prepend_c(text, '-');
    return g_string_free(text, FALSE);
}

/* As %.1e, without the exponent's plus sign and leading zero. */
static char *with_exponent(double value)
{
    g_autofree char *text = g_strdup_printf("%.1e", value);
    char *exponent = strchr(text, 'e');
    *exponent = '\0';
    return g_strdup_printf("%se%d", text, (int)g_ascii_strtoll(exponent + 1, NULL, 10));
}

char *pmb_format_number(double value)
{
    /* Each bound is where rounding would carry into a further digit. */
    static const double bounds[] = {99.95, 9.995, 0.9995, 0.09995, 0.000995};
    double size = fabs(value);
    if (!isfinite(value))
        return g_strdup("n/a");
    if (size >= 1e15 || (size > 0 && size < 1e-4))
        return with_exponent(value);
    if (size >= bounds[0] || size == floor(size))
        return with_thousands(value);
    int decimals = 1;
    while (decimals < (int)G_N_ELEMENTS(bounds) && size < bounds[decimals])
        decimals++;
    return g_strdup_printf("%.*f", decimals, value);
}

char *pmb_format_quantity(double value, const char *unit)
{
    static const struct {
        const char *unit;
        double step;
        const char *names[6];
    } scales[] = {
        {"ns", 1000, {"ns", "us", "ms", "s"}},
        {"bytes", 1024, {"B", "KiB", "MiB", "GiB", "TiB"}},
    };
    if (!isfinite(value) || !unit || g_str_equal(unit, "events") || g_str_equal(unit, "ratio"))
        return pmb_format_number(value);
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
        if (!g_str_equal(unit, scales[i].unit))
            continue;
        const char *const *name = scales[i].names;
        for (; name[1] && fabs(value) >= scales[i].step - 0.5; name++)
            value /= scales[i].step;
        unit = *name;
        break;
    }
    g_autofree char *number = pmb_format_number(value);
    return g_strdup_printf("%s %s", number, unit);
}

char *pmb_format_change(double fraction)
{
    double percent = fraction * 100;
    if (!isfinite(percent))
        return g_strdup("n/a");
    if (fabs(percent) >= 0.01 && fabs(percent) < 99.95)
        return g_strdup_printf("%+.*f%%", fabs(percent) < 9.995 ? 2 : 1, percent);
    g_autofree char *number = pmb_format_number(percent);
    return g_strdup_printf("%s%s%%", percent > 0 ? "+" : "", number);
}

/* Controls, line separators, the marks that reverse the direction of text, and what XML bars. */
static gboolean is_unprintable(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
           c == 0xfffe || c == 0xffff;
}

char *pmb_text_clean(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    GString *clean = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\n')
            g_string_append(clean, "\\n");
        else if (c == '\t')
            g_string_append(clean, "\\t");
        else if (is_unprintable(c))
            g_string_append_printf(clean, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(clean, c);
    }
    return g_string_free(clean, FALSE);
}

static int character_width(const char *at)
{
    if ((guchar)*at < 0x80)
        return 1;
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

int pmb_text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

static const char *end_of_line(const char *text, int width)
{
    const char *space = NULL;
    const char *punctuation = NULL;
    const char *at = text;
    for (; *at; at = g_utf8_next_char(at)) {
        if (at > text && *at == ' ')
            space = at;
        width -= character_width(at);
        if (width < 0 && at > text)
            break;
        if (strchr("._:/,-", *at))
            punctuation = at + 1;
    }
    if (!*at)
        return at;
    if (space)
        return space;
    return punctuation ? punctuation : at;
}

GStrv pmb_text_wrap(const char *text, int width)
{
    GPtrArray *lines = g_ptr_array_new();
    do {
        const char *end = end_of_line(text, width);
        g_ptr_array_add(lines, g_strndup(text, end - text));
        text = end + strspn(end, " ");
    } while (*text);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

void pmb_text_join(GString *list, const char *separator, const char *format, ...)
{
    if (list->len)
        g_string_append(list, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}

char *pmb_text_brief_failure(const char *reason)
{
    const glong limit = 200; /* characters */
    g_autofree char *whole = g_strstrip(g_strdup(reason ? reason : ""));
    g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
    char **line = lines;
    while (*line && line[1] && !strstr(*line, "error"))
        line++;
    g_autofree char *clean = pmb_text_clean(*line ? g_strstrip(*line) : NULL);
    return g_utf8_substring(clean, 0, MIN(limit, g_utf8_strlen(clean, -1)));
}
