/* Builds and names the kernels that a job asks for. */
#include "source/kernel/request.h"

#define DEFAULT_TIMEOUT 60

static GPtrArray *share(GPtrArray *array)
{
    return array ? g_ptr_array_ref(array) : g_ptr_array_new();
}

struct pmb_request *pmb_request_new(const struct pmb_job *job)
{
    const struct pmb_sweep *sweep = &job->kernels.sweep;
    struct pmb_request *request = g_new(struct pmb_request, 1);
    *request = (struct pmb_request){
        g_ptr_array_new_with_free_func((GDestroyNotify)pmb_kernel_free),
        {.arg_names = share(sweep->arg_names), .arg_axes = share(sweep->arg_axes)},
        job->timeout ? job->timeout : DEFAULT_TIMEOUT};
    for (size_t i = 0; i < PMB_AXES; i++)
        request->sweep.axes[i] = sweep->axes[i] ? g_array_ref(sweep->axes[i]) : NULL;
    return request;
}

void pmb_request_free(struct pmb_request *request)
{
    pmb_sweep_clear(&request->sweep);
    g_ptr_array_unref(request->kernels);
    g_free(request);
}

gboolean pmb_request_add(struct pmb_request *request, const struct pmb_experiment *experiment,
                         const struct pmb_kernel_spec *spec, GStrv more_cflags, gboolean simulated,
                         GError **error)
{
    GStrv own_cflags = experiment->job->kernels.cflags;
    g_autofree char *own = own_cflags ? g_strjoinv(" ", own_cflags) : NULL;
    g_autofree char *more = more_cflags ? g_strjoinv(" ", more_cflags) : NULL;
    g_autofree char *cflags = own ? g_strjoin(" ", own, more, NULL) : g_strdup(more);
    const struct pmb_kernel_options options = {.cflags = cflags,
                                               .code_offsets =
                                                   request->sweep.axes[PMB_AXIS_CODE_OFFSET],
                                               .simulated = simulated};
    struct pmb_kernel *kernel = spec->body ? pmb_kernel_new_asm(spec->body, &options, error)
                                           : pmb_kernel_new(spec->operand, &options, error);
    if (!kernel)
        return FALSE;
    g_ptr_array_add(request->kernels, kernel);
    if (kernel->warnings && experiment->observer.warn)
        experiment->observer.warn(kernel->warnings);
    return TRUE;
}

/* One --name for each kernel is taken whole, commas and all; otherwise commas separate names. */
gboolean pmb_request_name(struct pmb_request *request, GStrv typed, GError **error)
{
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
