/* Parses a kernel's traits, and checks a run's settings against the needs that they declare. */
#include "kernel/traits.h"

#include "util/nearest.h"
#include "util/regex.h"
#include "util/units.h"

#include <inttypes.h>
#include <unistd.h>

typedef gboolean parser(const char *value, void *field, GError **error);

static gboolean parse_text(const char *value, void *field, GError **error G_GNUC_UNUSED)
{
    g_free(*(char **)field);
    *(char **)field = g_strdup(value);
    return TRUE;
}

static gboolean parse_bytes(const char *value, void *field, GError **error)
{
    if (g_ascii_strcasecmp(value, "page") != 0)
        return pmb_parse_size(value, field, error);
    *(int64_t *)field = sysconf(_SC_PAGESIZE);
    return TRUE;
}

static gboolean parse_count(const char *value, void *field, GError **error)
{
    return pmb_parse_integer(value, 1, INT32_MAX, field, error);
}

static gboolean parse_up_to(int64_t most, const char *value, unsigned *field, GError **error)
{
    int64_t number;
    if (!pmb_parse_integer(value, 0, most, &number, error))
        return FALSE;
    *field = (unsigned)number;
    return TRUE;
}

static gboolean parse_sources(const char *value, void *field, GError **error)
{
    return parse_up_to(2, value, field, error);
}

static gboolean parse_streams(const char *value, void *field, GError **error)
{
    return parse_up_to(16, value, field, error);
}

static gboolean parse_per(const char *value, void *field, GError **error)
{
    int index = pmb_choose("unit", value, pmb_per_names, error);
    *(enum pmb_per *)field = (enum pmb_per)MAX(index, 0);
    return index >= 0;
}

static gboolean parse_fill(const char *value, void *field, GError **error)
{
    int index = pmb_choose("fill", value, pmb_fill_names, error);
    *(enum pmb_fill_kind *)field = (enum pmb_fill_kind)MAX(index, 0);
    return index >= 0;
}

static gboolean parse_param(const char *value, void *field, GError **error)
{
    struct pmb_kernel_param *param = field;
    g_auto(GStrv) parts = g_regex_split_simple(":|\\.\\.", value, PMB_REGEX_BYTES, 0);

    if (g_strv_length(parts) != 3 || !*parts[0])
        return pmb_fail(error, PMB_ERROR_INPUT, "'%s' is not NAME:LEAST..MOST", value);
    return parse_text(parts[0], &param->name, error) &&
           pmb_parse_integer(parts[1], INT64_MIN, INT64_MAX, &param->least, error) &&
           pmb_parse_integer(parts[2], param->least, INT64_MAX, &param->most, error);
}

#define FIELD(member) offsetof(struct pmb_kernel, member)

static const struct trait {
    const char *name;
    size_t field;
    parser *parse; /* NULL for a flag, which takes no value */
} traits[] = {
    {"variants", FIELD(variants), parse_text},
    {"size", FIELD(size), parse_bytes},
    {"per", FIELD(per), parse_per},
    {"fill", FIELD(fill), parse_fill},
    {"stride", FIELD(stride), parse_bytes},
    {"threads", FIELD(threads), parse_count},
    {"sources", FIELD(sources), parse_sources},
    {"streams", FIELD(streams), parse_streams},
    {"visit_limit", FIELD(visit_limit), parse_count},
    {"param", FIELD(param), parse_param},
    {"stride_multiple", FIELD(needs.stride_multiple), parse_bytes},
    {"min_size", FIELD(needs.min_size), parse_bytes},
    {"max_size", FIELD(needs.max_size), parse_bytes},
    {"dense", FIELD(needs.dense), NULL},
    {"spaced", FIELD(needs.spaced), NULL},
    {"shares", FIELD(shares), NULL},
    {"executes", FIELD(executes), NULL},
    {"uncached", FIELD(uncached), NULL},
    {"keeps_mapping", FIELD(keeps_mapping), NULL},
    {"repeats", FIELD(repeats), NULL},
    {"steady", FIELD(steady), NULL},
};

static const struct trait *find_trait(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(traits) + 1] = {NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        names[i] = traits[i].name;
    int index = pmb_choose("trait", name, names, error);
    return index < 0 ? NULL : &traits[index];
}

static gboolean apply_one(struct pmb_kernel *kernel, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    const struct trait *trait = find_trait(parts[0], error);
    if (!trait)
        return FALSE;

    const char *value = parts[1];
    void *field = (char *)kernel + trait->field;
    if (!trait->parse) {
        if (value)
            return pmb_fail(error, PMB_ERROR_INPUT, "%s takes no value", trait->name);
        *(gboolean *)field = TRUE;
        return TRUE;
    }
    if (!value || !*value)
        return pmb_fail(error, PMB_ERROR_INPUT, "write %s=VALUE, without spaces", trait->name);
    if (trait->parse(value, field, error))
        return TRUE;
    g_prefix_error(error, "%s: ", trait->name);
    return FALSE;
}

gboolean pmb_traits_apply(struct pmb_kernel *kernel, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);

    for (char **word = words; *word; word++)
        if (**word && !apply_one(kernel, *word, error))
            return FALSE;
    return TRUE;
}

static gboolean accepts_stride(const struct pmb_kernel *kernel, int64_t stride, int64_t line_size,
                               GError **error)
{
    int64_t multiple = kernel->needs.stride_multiple;

    if (kernel->needs.dense && stride != line_size)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "kernel %s covers every byte, so its --stride can only be the line size, "
                        "%" PRId64 "; load_line and store_line take any stride",
                        kernel->name, line_size);
    if (multiple && stride % multiple)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "kernel %s needs a --stride that is a multiple of %" PRId64
                        ", not %" PRId64,
                        kernel->name, multiple, stride);
    return TRUE;
}

static gboolean refuse_length(const struct pmb_kernel *kernel, const char *bound, double limit,
                              int64_t length, GError **error)
{
    g_autofree char *wanted = pmb_format_size(limit);
    g_autofree char *given = pmb_format_size((double)length);

    return pmb_fail(error, PMB_ERROR_INPUT, "kernel %s needs a --size of %s %s%s, not %s",
                    kernel->name, bound, wanted, kernel->shares ? "" : " per thread", given);
}

static gboolean accepts_param(const struct pmb_kernel *kernel, int64_t length,
                              const struct pmb_args *more, GError **error)
{
    const struct pmb_kernel_param *param = &kernel->param;
    if (!param->name || more->arg_count == 0)
        return TRUE;

    int64_t value = more->args[0];
    if (value < param->least || value > param->most)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "kernel %s needs --param %s from %" PRId64 " to %" PRId64 ", not %" PRId64,
                        kernel->name, param->name, param->least, param->most, value);

    double reach = (double)value * (double)more->threads;
    if (kernel->needs.spaced && reach > (double)length)
        return refuse_length(kernel, "at least", reach, length, error);
    return TRUE;
}

gboolean pmb_kernel_accepts(const struct pmb_kernel *kernel, int64_t length, int64_t stride,
                            const struct pmb_args *more, GError **error)
{
    const struct pmb_kernel_needs *needs = &kernel->needs;

    if (length < needs->min_size)
        return refuse_length(kernel, "at least", (double)needs->min_size, length, error);
    if (needs->max_size && length > needs->max_size)
        return refuse_length(kernel, "at most", (double)needs->max_size, length, error);
    return accepts_stride(kernel, stride, (int64_t)more->line_size, error) &&
           accepts_param(kernel, length, more, error);
}
