/* Turns what was typed for an option into the value of its field. */
#include "cli/option_types.h"

#include "source/kernel/plan.h"
#include "util/nearest.h"
#include "util/regex.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* Defines pmb_option_NAME, whose parser's body follows. */
#define TYPE(name, is_list)                                                                        \
    static gboolean parse_##name(const struct pmb_option *, GStrv, void *, GError **);             \
    const struct pmb_option_type pmb_option_##name = {parse_##name, is_list};                      \
    static gboolean parse_##name(G_GNUC_UNUSED const struct pmb_option *option,                    \
                                 G_GNUC_UNUSED GStrv values, G_GNUC_UNUSED void *field,            \
                                 G_GNUC_UNUSED GError **error)

const struct pmb_option_type pmb_option_kernel_body = {.list = TRUE};
const struct pmb_option_type pmb_option_kernel_call = {.list = TRUE};

TYPE(flag, FALSE)
{
    *(gboolean *)field = TRUE;
    return TRUE;
}

TYPE(text, FALSE)
{
    *(const char **)field = *values;
    return TRUE;
}

TYPE(texts, TRUE)
{
    *(GStrv *)field = values;
    return TRUE;
}

const struct pmb_option_type pmb_option_list_of_one = {parse_texts, FALSE};

TYPE(sink, FALSE)
{
    static const char *const sinks[] = {"pipe", "null", NULL};
    const char *typed = strcmp(*values, "/dev/null") == 0 ? "null" : *values;
    int index = pmb_choose("sink", typed, sinks, error);
    *(gboolean *)field = index == 1;
    return index >= 0;
}

TYPE(input, FALSE)
{
    const char *path = *(const char **)field = *values;
    struct stat status = {.st_mode = S_IFIFO}; /* as "-" is taken to be */
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0))
        return pmb_fail(error, PMB_ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s can be read only once, but every run needs it; save it to a file, or "
                        "give it on standard input without --input",
                        path);
    return !S_ISDIR(status.st_mode) || pmb_fail(error, PMB_ERROR_INPUT, "%s is a folder", path);
}

/* Splits lists as pmb_split_list does, but not between the slashes of cpu/event=1,umask=2/. */
TYPE(gate, TRUE)
{
    g_autoptr(GRegex) entry =
        g_regex_new("(?:/[^/ \t\r\n]*=[^/]*/|[^,; \t\r\n])+", PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (char **list = values; *list; list++) {
        g_autoptr(GMatchInfo) found = NULL;
        g_regex_match(entry, *list, 0, &found);
        for (; g_match_info_matches(found); g_match_info_next(found, NULL)) {
            g_autofree char *text = g_match_info_fetch(found, 0);
            g_strv_builder_add(entries, text);
        }
    }
    GStrv gate = *(GStrv *)field = g_strv_builder_end(entries);
    return *gate || pmb_fail(error, PMB_ERROR_INPUT, "name an event, as in --gate time");
}

TYPE(integer, FALSE)
{
    return pmb_parse_integer(*values, option->least, option->most, field, error);
}

TYPE(count, FALSE)
{
    *(int64_t *)field = option->most;
    return g_ascii_strcasecmp(g_strstrip(*values), "all") == 0 ||
           parse_integer(option, values, field, error);
}

/* As a flag, it stands for both. */
TYPE(sides, FALSE)
{
    static const char *const masks[] = {"old", "new", "both", NULL}; /* from 1 */
    int index = pmb_choose("side", option->placeholder ? *values : "both", masks, error);
    *(int64_t *)field = index + 1;
    return index >= 0;
}

TYPE(seconds, FALSE)
{
    return pmb_parse_seconds(*values, field, error);
}

TYPE(milliseconds, FALSE)
{
    gboolean bare = !strpbrk(*values, "smhSMH");
    if (!pmb_parse_seconds(*values, field, NULL))
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not a time such as 100, 250ms or 2s",
                        *values);
    *(double *)field /= bare ? 1000 : 1;
    return TRUE;
}

TYPE(percent, FALSE)
{
    return pmb_parse_percent(*values, field, error);
}

/* A count as 1000, 1e6 or 2.5, or a size as 64M. */
TYPE(amount, FALSE)
{
    return pmb_parse_amount(*values, field, error);
}

TYPE(unit, FALSE)
{
    *(const char **)field = *values;
    return pmb_choose("unit", *values, pmb_per_names, error) >= 0;
}

/* The field is the job. */
TYPE(unit_or_amount, FALSE)
{
    struct pmb_job *job = field;
    return strpbrk(*values, "0123456789") ? parse_amount(option, values, &job->programs.per, error)
                                          : parse_unit(option, values, &job->kernels.per, error);
}

TYPE(axis, TRUE)
{
    g_autofree char *text = g_strjoinv(";", values); /* a comma could pass for one in a number */
    GArray *axis = *(GArray **)field =
        option->choices ? pmb_parse_choices(option->noun, text, option->choices, error)
                        : pmb_parse_axis(text, option->type == &pmb_option_size_axis, error);
    for (guint i = 0; axis && !option->choices && i < axis->len; i++) {
        int64_t value = g_array_index(axis, int64_t, i);
        gboolean low = value < option->least;
        if (low || value > option->most)
            return pmb_fail(error, PMB_ERROR_INPUT, "%" PRId64 " is %s the limit of %" PRId64,
                            value, low ? "below" : "above", low ? option->least : option->most);
    }
    return axis != NULL;
}

const struct pmb_option_type pmb_option_size_axis = {parse_axis, TRUE};

static gboolean add_param(struct pmb_sweep *sweep, const char *typed, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(typed, "=", 2);
    if (!parts[0] || !parts[1] || !*g_strstrip(parts[0]) || !g_utf8_validate(parts[0], -1, NULL))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--param '%s': write a name and its values, as in --param distance=0..8",
                        typed);
    if (g_ptr_array_find_with_equal_func(sweep->arg_names, parts[0], g_str_equal, NULL))
        return pmb_fail(error, PMB_ERROR_INPUT, "--param %s is given twice; list its values in one",
                        parts[0]);
    GArray *axis = pmb_parse_axis(parts[1], FALSE, error);
    if (!axis) {
        g_prefix_error(error, "--param %s: ", parts[0]);
        return FALSE;
    }
    g_ptr_array_add(sweep->arg_names, g_strdup(parts[0]));
    g_ptr_array_add(sweep->arg_axes, axis);
    return TRUE;
}

TYPE(params, TRUE)
{
    struct pmb_sweep *sweep = field;
    sweep->arg_names = g_ptr_array_new_with_free_func(g_free);
    sweep->arg_axes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (char **param = values; *param; param++)
        if (!add_param(sweep, *param, error))
            return FALSE;
    return TRUE;
}

TYPE(format, FALSE)
{
    return (*(const struct pmb_report_format **)field =
                pmb_report_format_by_name(*values, error)) != NULL;
}
