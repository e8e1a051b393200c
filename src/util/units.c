/* Numbers, sizes and axes as people type them. */
#include "util/units.h"

#include "util/failure.h"
#include "util/regex.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Whole numbers up to here survive every JSON tool. */
#define EXACT_LIMIT ((int64_t)1 << 53)

struct unit {
    const char *names; /* in lower case, each between blanks */
    double scale;
};

static const struct unit size_units[] = {
    {"  b byte bytes ", 1}, {" k kb kib ", 0x1p10}, {" m mb mib ", 0x1p20},
    {" g gb gib ", 0x1p30}, {" t tb tib ", 0x1p40}, {NULL, 0},
};
static const struct unit amount_units[] = {
    {"  byte bytes ", 1}, {" k kb ", 1e3},
    {" m mb ", 1e6},      {" g gb ", 1e9},
    {" t tb ", 1e12},     {" ki kib ", 0x1p10},
    {" mi mib ", 0x1p20}, {" gi gib ", 0x1p30},
    {" ti tib ", 0x1p40}, {NULL, 0},
};
static const struct unit time_units[] = {
    {"  s sec secs second seconds ", 1},
    {" ms ", 1e-3},
    {" m min mins minute minutes ", 60},
    {" h hour hours ", 3600},
    {NULL, 0},
};
static const struct unit percent_units[] = {{"  % ", 0.01}, {NULL, 0}};

/* A number without a sign, times its unit's scale; NaN for anything else. */
static double parse_scaled(const char *text, const struct unit *units)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    if (!g_ascii_isdigit(lower[0]) && lower[0] != '.')
        return NAN;
    char *end;
    double number = g_ascii_strtod(lower, &end);
    if (end == lower || !isfinite(number) || strchr(g_strchug(end), ' '))
        return NAN;
    g_autofree char *word = g_strdup_printf(" %s ", end);
    for (; units->names; units++)
        if (strstr(units->names, word))
            return number * units->scale;
    return NAN;
}

static gboolean is_hexadecimal(const char *text)
{
    return g_ascii_strncasecmp(text + (*text == '-' || *text == '+'), "0x", 2) == 0;
}

gboolean pmb_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                           GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    char *end;
    errno = 0;
    int64_t number = g_ascii_strtoll(bare, &end, is_hexadecimal(bare) ? 16 : 10);
    if (end == bare || *end)
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a whole number", text);
    if (errno || number < least || number > most)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is outside the limits of %" PRId64 " to %" PRId64, bare, least, most);
    *value = number;
    return TRUE;
}

gboolean pmb_parse_size(const char *text, int64_t *bytes, GError **error)
{
    double size = parse_scaled(text, size_units);
    if (isnan(size))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a size such as 4096, 16K or 64M",
                        text);
    if (size < 1 || size != floor(size))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a whole number of bytes above 0",
                        text);
    if (size > (double)EXACT_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is larger than any memory", text);
    *bytes = (int64_t)size;
    return TRUE;
}

gboolean pmb_parse_amount(const char *text, double *amount, GError **error)
{
    double parsed = parse_scaled(text, amount_units);
    if (!(parsed >= 1e-9 && parsed <= 1e30))
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "'%s' is not an amount above 0, such as 1000, 1e6, 2M (two million) or 64Mi", text);
    *amount = parsed;
    return TRUE;
}

gboolean pmb_parse_seconds(const char *text, double *seconds, GError **error)
{
    double parsed = parse_scaled(text, time_units);
    if (!(parsed > 0 && parsed < 1e9))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a time above 0 such as 2, 0.5s or 3m",
                        text);
    *seconds = parsed;
    return TRUE;
}

gboolean pmb_parse_percent(const char *text, double *fraction, GError **error)
{
    double parsed = parse_scaled(text, percent_units);
    if (isnan(parsed))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a percentage such as 2%% or 0.5%%",
                        text);
    *fraction = parsed;
    return TRUE;
}

struct axis {
    gboolean bytes;
    GArray *values;
    GHashTable *seen;
    int listed; /* repeats included */
};

static gboolean axis_add(struct axis *axis, int64_t value, GError **error)
{
    if (++axis->listed > PMB_POINT_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "more values than the limit of %d points in a sweep", PMB_POINT_LIMIT);
    if (g_hash_table_add(axis->seen, g_memdup2(&value, sizeof value)))
        g_array_append_val(axis->values, value);
    return TRUE;
}

static gboolean parse_value(const struct axis *axis, const char *text, int64_t *value,
                            GError **error)
{
    gboolean has_unit = !is_hexadecimal(text) && g_ascii_isdigit(*text) && strpbrk(text, "kKmMgG");
    return axis->bytes || has_unit
               ? pmb_parse_size(text, value, error)
               : pmb_parse_integer(text, -EXACT_LIMIT, EXACT_LIMIT, value, error);
}

static gboolean add_multiples(struct axis *axis, int64_t first, int64_t last, const char *step,
                              GError **error)
{
    static const struct unit none[] = {{"  ", 1}, {NULL, 0}};
    double factor = parse_scaled(step, none);
    if (!(factor > 1))
        return pmb_fail(error, PMB_ERROR_INPUT, "the factor '%s' is not a number above 1", step);
    if (first <= 0)
        return pmb_fail(error, PMB_ERROR_INPUT, "a range that multiplies must start above 0");
    for (int i = 0;; i++) {
        double value = round((double)first * pow(factor, i));
        if (value > (double)last)
            return TRUE;
        if (!axis_add(axis, (int64_t)value, error))
            return FALSE;
    }
}

/* `rest` is what follows the two dots: B, B+N or BxF. */
static gboolean add_range(struct axis *axis, const char *from, char *rest, GError **error)
{
    char *step =
        *rest ? strpbrk(rest + (is_hexadecimal(rest) ? 2 + (*rest != '0') : 1), "+xX*") : NULL;
    gboolean multiplies = step ? *step != '+' : axis->bytes;
    if (step)
        *step++ = '\0';

    int64_t first = 0, last = 0, increment = 1;
    if (!parse_value(axis, from, &first, error) || !parse_value(axis, rest, &last, error))
        return FALSE;
    if (first > last)
        return pmb_fail(error, PMB_ERROR_INPUT, "the range %s..%s runs backwards", from, rest);
    if (multiplies)
        return add_multiples(axis, first, last, step ? step : "2", error);
    if (step && !parse_value(axis, step, &increment, error))
        return FALSE;
    if (increment <= 0)
        return pmb_fail(error, PMB_ERROR_INPUT, "the step '%s' is not above 0", step);
    for (int64_t value = first; value <= last; value += increment)
        if (!axis_add(axis, value, error))
            return FALSE;
    return TRUE;
}

static gboolean add_item(struct axis *axis, char *item, GError **error)
{
    char *dots = strstr(item, "..");
    int64_t value = 0;
    if (dots) {
        *dots = '\0';
        if (dots[2] == '.')
            return pmb_fail(error, PMB_ERROR_INPUT, "write a range with two dots, as in 4..64");
        return add_range(axis, item, dots + 2, error);
    }
    if (item[0] == '0' && g_ascii_isdigit(item[1]) && strspn(item, "0123456789") == 3)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "'%s' looks like part of a number; commas separate values, so write 4096 "
                        "and not 4,096",
                        item);
    if (*item && strchr(item + 1, '-'))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is no value; write a range as A..B", item);
    return parse_value(axis, item, &value, error) && axis_add(axis, value, error);
}

/* Blanks separate values, except before a unit and around a range's operators. */
static char *join_blanks(const char *text)
{
    GString *joined = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (!g_ascii_isspace(*c))
            g_string_append_c(joined, *c);
        else if (joined->len && !strchr(".+xX*", joined->str[joined->len - 1]) &&
                 (g_ascii_isdigit(c[1]) || c[1] == '-'))
            g_string_append_c(joined, ',');
    }
    return g_string_free(joined, FALSE);
}

/* Such as 64,128,256, which is a list, and unlike 65,536 or 8,192. */
static gboolean are_round_sizes(const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    gboolean powers = TRUE, lines = TRUE;
    for (char **item = items; *item; item++) {
        uint64_t size = g_ascii_strtoull(*item, NULL, 10);
        powers &= !(size & (size - 1));
        lines &= size % 64 == 0;
    }
    return powers || lines;
}

/* Refuses sizes that read just as well as one number with thousands separators. */
static gboolean check_separators(const char *text, GError **error)
{
    g_autoptr(GRegex) grouped =
        g_regex_new("(?<![0-9]|[0-9][,.])[1-9][0-9]{0,2}(,[1-9][0-9]{2})+(?![0-9]|,[0-9]+(,|$))",
                    PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(grouped, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 0);
        if (!are_round_sizes(found))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "'%s' could be one size or several; write one without separators, as "
                            "in 65536, and several with their units, as in 100B,200B",
                            found);
    }
    return TRUE;
}

GArray *pmb_parse_axis(const char *text, gboolean bytes, GError **error)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct axis axis = {bytes, values, seen, 0};
    g_autofree char *joined = join_blanks(text);
    g_auto(GStrv) items = pmb_split_list(joined);
    if (!items[0]) {
        pmb_fail(error, PMB_ERROR_INPUT, "needs at least one value");
        return NULL;
    }
    if (bytes && !check_separators(text, error))
        return NULL;
    for (char **item = items; *item; item++)
        if (!add_item(&axis, *item, error))
            return NULL;
    return g_steal_pointer(&values);
}

GStrv pmb_split_list(const char *text)
{
    GStrv items = g_strsplit_set(text, ",; \t\r\n", -1);
    char **kept = items;
    for (char **item = items; *item; item++) {
        if (**item)
            *kept++ = *item;
        else
            g_free(*item);
    }
    *kept = NULL;
    return items;
}

char *pmb_format_size(double bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 1024 && unit + 1 < G_N_ELEMENTS(names); unit++)
        bytes /= 1024;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("%s %s", g_ascii_formatd(number, sizeof number, "%.4g", bytes),
                           names[unit]);
}
