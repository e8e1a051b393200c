/* Builds and names the kernels that a job asks for. */
#include "source/kernel/request.h"

#include "kernel/flags.h"
#include "kernel/isolate.h"
#include "util/nearest.h"

#define DEFAULT_TIMEOUT 60
#define SHORT_NAME 32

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
        job->timeout ? job->timeout : DEFAULT_TIMEOUT,
        g_new0(struct pmb_fills, 1),
        job->kernels.fill != NULL};
    for (size_t i = 0; i < PMB_AXES; i++)
        request->sweep.axes[i] = sweep->axes[i] ? g_array_ref(sweep->axes[i]) : NULL;
    return request;
}

void pmb_request_free(struct pmb_request *request)
{
    pmb_sweep_clear(&request->sweep);
    g_ptr_array_unref(request->kernels);
    pmb_fills_clear(request->fills);
    g_free(request->fills);
    g_free(request);
}

static void warn(const struct pmb_experiment *experiment, const char *text)
{
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    if (lines && experiment->observer.warn)
        experiment->observer.warn(lines);
}

static gboolean take_options(struct pmb_request *request, const struct pmb_kernel_job *job,
                             struct pmb_kernel *kernel, GError **error)
{
    if (job->per)
        kernel->per = (enum pmb_per)pmb_choose("unit", job->per, pmb_per_names, NULL);
    if (!job->fill)
        return TRUE;
    if (kernel->executes || (kernel->summary && kernel->code.linked.setup))
        return pmb_fail(error, PMB_ERROR_INPUT, "%s writes its own data, so it takes no --fill",
                        kernel->name);
    pmb_fills_clear(request->fills);
    if (!pmb_fills_parse(request->fills, job->fill, &kernel->fill, error))
        return FALSE;
    if (request->fills->file)
        kernel->size = (int64_t)g_bytes_get_size(request->fills->file);
    return TRUE;
}

/* `options` lacks what comes from the job. Returns the request's new kernel. */
static struct pmb_kernel *add(struct pmb_request *request, const struct pmb_experiment *experiment,
                              const struct pmb_kernel_spec *spec, GStrv more_cflags,
                              struct pmb_kernel_options options, GError **error)
{
    const struct pmb_kernel_job *job = &experiment->job->kernels;
    g_autofree char *cflags = pmb_flags_join(job->cflags, more_cflags, job->libs);
    options.cflags = cflags;
    options.includes = job->includes;
    options.params = request->sweep.arg_names;
    options.code_offsets = request->sweep.axes[PMB_AXIS_CODE_OFFSET];
    struct pmb_kernel *kernel = spec->body   ? pmb_kernel_new_asm(spec->body, &options, error)
                                : spec->call ? pmb_kernel_new_call(spec->call, &options, error)
                                             : pmb_kernel_new(spec->operand, &options, error);
    if (!kernel)
        return NULL;
    pmb_kernel_isolate(kernel, request->kernels, options.revision);
    g_ptr_array_add(request->kernels, kernel);
    warn(experiment, kernel->warnings);
    return take_options(request, job, kernel, error) ? kernel : NULL;
}

gboolean pmb_request_add(struct pmb_request *request, const struct pmb_experiment *experiment,
                         const struct pmb_kernel_spec *spec, GStrv more_cflags, gboolean simulated,
                         GError **error)
{
    const struct pmb_kernel *kernel =
        add(request, experiment, spec, more_cflags,
            (struct pmb_kernel_options){.simulated = simulated, .revision = spec->tree}, error);
    g_autoptr(GString) untracked = g_string_new(NULL);
    return kernel &&
           (!spec->tree || pmb_revision_check(spec->tree, kernel->inputs, FALSE, untracked, error));
}

gboolean pmb_request_add_revision(struct pmb_request *request,
                                  const struct pmb_experiment *experiment, const char *typed,
                                  GStrv more_cflags, GError **error)
{
    g_autoptr(PmbRevision) revision = pmb_revision_new(typed, error);
    if (!revision)
        return FALSE;
    const struct pmb_kernel *kernel =
        add(request, experiment, &(struct pmb_kernel_spec){.operand = pmb_revision_file(revision)},
            more_cflags, (struct pmb_kernel_options){.revision = revision}, error);
    g_autoptr(GString) untracked = g_string_new(NULL);
    if (!kernel ||
        !pmb_revision_check(revision, kernel->inputs, more_cflags != NULL, untracked, error)) {
        g_prefix_error(error, "%s: ", typed);
        return FALSE;
    }
    if (untracked->len) {
        g_autofree char *text =
            g_strdup_printf("%s uses files as they are now, since git does not track them: %s",
                            typed, untracked->str);
        warn(experiment, text);
    }
    return TRUE;
}

const struct pmb_kernel_spec *pmb_job_spec(const struct pmb_job *job, guint index)
{
    const GArray *specs = job->kernels.specs;
    return &g_array_index(specs, struct pmb_kernel_spec, MIN(index, specs->len - 1));
}

GStrv pmb_side_cflags(const struct pmb_job *job, enum pmb_side side)
{
    g_autoptr(GString) text = g_string_new(NULL);
    pmb_flags_append(text, job->kernels.side_cflags[side]);
    pmb_flags_append(text, job->kernels.side_libs[side]);
    return text->len ? g_strdupv((char *[]){text->str, NULL}) : NULL;
}

static gboolean is_linked_here(const struct pmb_kernel *kernel)
{
    return !kernel->summary && kernel->origin != PMB_PREBUILT;
}

gboolean pmb_request_check_unused(const struct pmb_request *request, const struct pmb_job *job,
                                  GError **error)
{
    gboolean calls = FALSE, links = FALSE;
    for (guint i = 0; i < request->kernels->len; i++) {
        const struct pmb_kernel *kernel = request->kernels->pdata[i];
        calls |= kernel->expression;
        links |= is_linked_here(kernel);
        if (i <= PMB_NEW && (job->kernels.side_libs[i] || job->kernels.specs->len == 1) &&
            (job->kernels.side_libs[i] || job->kernels.side_cflags[i]) && !is_linked_here(kernel))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "%s is built already, so the %s side's flags and libraries cannot "
                            "change it; give its source, or a --call",
                            kernel->name, pmb_side_names[i]);
    }
    if (job->kernels.includes && !calls)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--include is for --call; a kernel file has its own #include lines");
    return links || !job->kernels.libs ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "--libs has nothing to be linked with; give a source file, or a --call");
}

/* Its words, with a semicolon for each line break. NULL for a file or a built-in kernel. */
static char *spec_text(const struct pmb_kernel_spec *spec)
{
    if (spec->operand)
        return NULL;
    g_autofree char *text = g_utf8_make_valid(spec->body ? spec->body : spec->call, -1);
    g_auto(GStrv) lines = g_regex_split_simple("\\s*\\R\\s*", g_strstrip(text), 0, 0);
    g_autofree char *line = g_strjoinv("; ", lines);
    g_auto(GStrv) words = g_regex_split_simple("\\s+", line, 0, 0);
    return g_strjoinv(" ", words);
}

/* Bodies and calls that would share a name are named by their text if that is short and tells them
 * apart, and are numbered otherwise. */
static void name_apart(GPtrArray *kernels, const GArray *specs)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean by_text = TRUE;
    for (guint i = 0; i < specs->len; i++) {
        const char *name = ((struct pmb_kernel *)kernels->pdata[i])->name;
        g_ptr_array_add(texts, spec_text(&g_array_index(specs, struct pmb_kernel_spec, i)));
        if (texts->pdata[i] && !g_hash_table_add(names, g_strdup(name)))
            g_hash_table_add(shared, g_strdup(name));
    }
    for (guint i = 0; i < specs->len; i++) {
        char *text = texts->pdata[i];
        if (text && g_hash_table_contains(shared, ((struct pmb_kernel *)kernels->pdata[i])->name))
            by_text &= *text && strlen(text) <= SHORT_NAME && g_hash_table_add(seen, text);
    }
    for (guint i = 0, number = 0; i < specs->len; i++) {
        struct pmb_kernel *kernel = kernels->pdata[i];
        if (!texts->pdata[i] || !g_hash_table_contains(shared, kernel->name))
            continue;
        g_autofree char *common = kernel->name;
        kernel->name =
            by_text ? g_strdup(texts->pdata[i]) : g_strdup_printf("%s#%u", common, ++number);
    }
}

/* One --name for each kernel is taken whole, commas and all; otherwise commas separate names. */
gboolean pmb_request_name(struct pmb_request *request, const struct pmb_job *job, GError **error)
{
    GPtrArray *kernels = request->kernels;
    GStrv typed = job->names;
    if (!typed) {
        name_apart(kernels, job->kernels.specs);
        return TRUE;
    }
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

gboolean pmb_request_check_names(const struct pmb_request *request, GError **error)
{
    const GPtrArray *kernels = request->kernels;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < kernels->len; i++) {
        const struct pmb_kernel *kernel = kernels->pdata[i];
        if (!g_hash_table_add(seen, g_utf8_normalize(kernel->name, -1, G_NORMALIZE_NFC)))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "two benchmarks are named '%s'; give each its own with --name a,b",
                            kernel->name);
    }
    return TRUE;
}
