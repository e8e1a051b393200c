/* The options that say which kernels run and how. */
#include "source/kernel/request.h"

#include "util/units.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *option, *help;
    const char *const *choices; /* NULL for numbers */
    const char *noun;
    gboolean bytes;
    int64_t least, most;
} axis_options[PMB_AXES] = {
    [PMB_AXIS_VARIANT] = {"variant", "NoInit, LoadInit, StoreInit, Populate, Flushed, Warm, or all",
                          .choices = pmb_variant_names, .noun = "variant"},
    [PMB_AXIS_SIZE] = {"size", "The buffer's size (default 64M); a range such as 4K..1G doubles",
                       .bytes = TRUE, .least = 1, .most = INT64_MAX},
    [PMB_AXIS_STRIDE] = {"stride", "Bytes from one access to the next (default: a cache line)",
                         .bytes = TRUE, .least = 1, .most = INT64_MAX},
    [PMB_AXIS_PAGES] = {"pages", "small (default), thp or hugetlb", .choices = pmb_pages_names,
                        .noun = "page size"},
    [PMB_AXIS_BACKING] = {"backing", "anon (default), heap, shared, file-private or file-shared",
                          .choices = pmb_backing_names, .noun = "backing"},
    [PMB_AXIS_CODE_OFFSET] = {"code-offset",
                              "Where the code starts in a 64-byte block, such as 0..63",
                              .most = 63},
    [PMB_AXIS_THREADS] = {"threads", "How many pinned threads share the buffer out", .least = 1,
                          .most = G_MAXINT},
};

void pmb_lab_options_init(struct pmb_lab_options *lab)
{
    const GOptionEntry others[] = {
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lab->params,
         "A number for the kernel, which can be swept", "NAME=AXIS"},
        {"asm", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lab->bodies,
         "A kernel that runs these instructions once per line", "TEXT"},
        {"cflags", 0, 0, G_OPTION_ARG_FILENAME, &lab->cflags, "Flags for building kernels with $CC",
         "FLAGS"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lab->names,
         "The benchmarks' names, one for each kernel", "LIST"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &lab->timeout,
         "The longest that a kernel may take over one sample (default 60)", "SECONDS"},
    };
    *lab = (struct pmb_lab_options){.entries =
                                        g_new0(GOptionEntry, PMB_AXES + G_N_ELEMENTS(others) + 1)};
    for (size_t i = 0; i < PMB_AXES; i++)
        lab->entries[PMB_AXES - 1 - i] =
            (GOptionEntry){.long_name = axis_options[i].option,
                           .arg = G_OPTION_ARG_FILENAME_ARRAY,
                           .arg_data = &lab->axes[i],
                           .description = axis_options[i].help,
                           .arg_description = axis_options[i].choices ? "LIST" : "AXIS"};
    memcpy(lab->entries + PMB_AXES, others, sizeof others);
}

void pmb_lab_options_clear(struct pmb_lab_options *lab)
{
    for (size_t i = 0; i < PMB_AXES; i++)
        g_strfreev(lab->axes[i]);
    g_strfreev(lab->params);
    g_strfreev(lab->bodies);
    g_strfreev(lab->names);
    g_free(lab->cflags);
    g_free(lab->timeout);
    g_free(lab->entries);
}

static GArray *parse_axis(enum pmb_axis which, GStrv typed, GError **error)
{
    g_autofree char *text = g_strjoinv(",", typed);
    if (axis_options[which].choices)
        return pmb_parse_choices(axis_options[which].noun, text, axis_options[which].choices,
                                 error);
    g_autoptr(GArray) axis = pmb_parse_axis(text, axis_options[which].bytes, error);
    for (guint i = 0; axis && i < axis->len; i++) {
        int64_t value = g_array_index(axis, int64_t, i);
        gboolean low = value < axis_options[which].least;
        if (low || value > axis_options[which].most) {
            pmb_fail(error, PMB_ERROR_INPUT, "%" PRId64 " is %s the limit of %" PRId64, value,
                     low ? "below" : "above",
                     low ? axis_options[which].least : axis_options[which].most);
            return NULL;
        }
    }
    return g_steal_pointer(&axis);
}

static gboolean add_param(struct pmb_request *request, const char *typed, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(typed, "=", 2);
    if (!parts[0] || !parts[1] || !*g_strstrip(parts[0]) || !g_utf8_validate(parts[0], -1, NULL))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--param '%s': write a name and its values, as in --param distance=0..8",
                        typed);
    if (g_ptr_array_find_with_equal_func(request->arg_names, parts[0], g_str_equal, NULL))
        return pmb_fail(error, PMB_ERROR_INPUT, "--param %s is given twice; list its values in one",
                        parts[0]);
    GArray *axis = pmb_parse_axis(parts[1], FALSE, error);
    if (!axis) {
        g_prefix_error(error, "--param %s: ", parts[0]);
        return FALSE;
    }
    g_ptr_array_add(request->arg_names, g_strdup(parts[0]));
    g_ptr_array_add(request->arg_axes, axis);
    return TRUE;
}

struct pmb_request *pmb_lab_request(const struct pmb_lab_options *lab, GError **error)
{
    g_autoptr(PmbRequest) request = pmb_request_new();
    for (enum pmb_axis i = 0; i < PMB_AXES; i++) {
        if (lab->axes[i] && !(request->axes[i] = parse_axis(i, lab->axes[i], error))) {
            g_prefix_error(error, "--%s: ", axis_options[i].option);
            return NULL;
        }
    }
    for (char **param = lab->params; param && *param; param++)
        if (!add_param(request, *param, error))
            return NULL;
    if (lab->timeout && !pmb_parse_seconds(lab->timeout, &request->timeout, error)) {
        g_prefix_error(error, "--timeout: ");
        return NULL;
    }
    return g_steal_pointer(&request);
}

/* One --name for each kernel is taken whole, commas and all; otherwise commas separate names. */
gboolean pmb_lab_name_kernels(const struct pmb_lab_options *lab, struct pmb_request *request,
                              GError **error)
{
    GStrv typed = lab->names;
    GPtrArray *kernels = request->kernels;
    if (!typed)
        return TRUE;
    g_autofree char *joined = g_strjoinv(",", typed);
    g_auto(GStrv) names =
        g_strv_length(typed) == kernels->len ? g_strdupv(typed) : g_strsplit(joined, ",", -1);
    if (g_strv_length(names) != kernels->len)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--name lists %u for %u kernels; give one name for each",
                        g_strv_length(names), kernels->len);
    for (guint i = 0; i < kernels->len; i++) {
        struct pmb_kernel *kernel = kernels->pdata[i];
        if (!*g_strstrip(names[i]))
            return pmb_fail(error, PMB_ERROR_INPUT, "--name: a name is empty");
        g_free(kernel->name);
        kernel->name = g_utf8_make_valid(names[i], -1);
    }
    return TRUE;
}

GArray *pmb_lab_sources(const struct pmb_lab_options *lab, const struct pmb_options *options)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct pmb_lab_source));
    char **operand = options->operands, **body = lab->bodies;
    for (guint i = 0; i < options->order->len; i++) {
        const char *option = options->order->pdata[i];
        if (!option)
            g_array_append_vals(sources, &(struct pmb_lab_source){.operand = *operand++}, 1);
        else if (strcmp(option, "asm") == 0)
            g_array_append_vals(sources, &(struct pmb_lab_source){.body = *body++}, 1);
    }
    for (operand = options->after; operand && *operand; operand++)
        g_array_append_vals(sources, &(struct pmb_lab_source){.operand = *operand}, 1);
    return sources;
}

gboolean pmb_lab_add_kernel(const struct pmb_lab_options *lab, const struct pmb_lab_source *source,
                            const char *cflags, struct pmb_request *request, GError **error)
{
    g_autofree char *both =
        lab->cflags ? g_strjoin(" ", lab->cflags, cflags, NULL) : g_strdup(cflags);
    const struct pmb_kernel_options options = {.cflags = both,
                                               .code_offsets = request->axes[PMB_AXIS_CODE_OFFSET],
                                               .simulated = lab->simulated};
    struct pmb_kernel *kernel = source->body ? pmb_kernel_new_asm(source->body, &options, error)
                                             : pmb_kernel_new(source->operand, &options, error);
    if (!kernel)
        return FALSE;
    g_ptr_array_add(request->kernels, kernel);
    if (kernel->warnings)
        fputs(kernel->warnings, stderr);
    return TRUE;
}
