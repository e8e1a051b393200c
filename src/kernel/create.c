/* Makes a kernel from what the user named. */
#include "kernel/kernel.h"

#include "kernel/build.h"
#include "kernel/builtin.h"
#include "kernel/compiler.h"
#include "kernel/cpu.h"
#include "kernel/expression.h"
#include "util/regex.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

static const struct pmb_kernel_options no_options;

gboolean pmb_kernel_set_location(struct pmb_kernel *kernel, int64_t code_offset,
                                 const char *location, GError **error)
{
    if (pmb_kernel_location(kernel, code_offset))
        return TRUE;
    if (strchr(location, '/')) {
        kernel->code.libraries[code_offset] = g_strdup(location);
        return TRUE;
    }
    g_autoptr(PmbKernel) builtin = pmb_builtin_new(location, FALSE, error);
    if (!builtin)
        return FALSE;
    kernel->summary = g_steal_pointer(&builtin->summary);
    kernel->code.linked = builtin->code.linked;
    kernel->code.size = builtin->code.size;
    kernel->code.version = g_steal_pointer(&builtin->code.version);
    return TRUE;
}

static gboolean check_offsets(const GArray *offsets, GError **error)
{
    for (unsigned i = 0; offsets && i < offsets->len; i++) {
        int64_t offset = g_array_index(offsets, int64_t, i);
        if (offset < 0 || offset >= PMB_CODE_BLOCK)
            return pmb_fail(error, PMB_ERROR_INPUT, "--code-offset %" PRId64 " is outside 0..63",
                            offset);
        if (offset & (PMB_CPU_CODE_ALIGNMENT - 1))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "--code-offset %" PRId64 " is impossible on " PMB_CPU_NAME
                            ", whose instructions start at multiples of 4; use 0..60+4",
                            offset);
    }
    return TRUE;
}

static gboolean check_movable(const struct pmb_kernel *kernel, const GArray *offsets,
                              GError **error)
{
    for (unsigned i = 0; kernel->executes && offsets && i < offsets->len; i++)
        if (g_array_index(offsets, int64_t, i) != 0)
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "--code-offset cannot move kernel %s, whose code is the buffer itself",
                            kernel->name);
    return TRUE;
}

static gboolean check_file(const char *path, const char *suffix, GError **error)
{
    static const char *const suffixes[] = {".S", ".s", ".c", ".so", NULL};
    struct stat status;

    if (stat(path, &status) != 0)
        return pmb_fail(error, PMB_ERROR_INPUT, "cannot read kernel %s: %s", path,
                        g_strerror(errno));
    if (!S_ISREG(status.st_mode) || !suffix ||
        !(g_strv_contains(suffixes, suffix) || pmb_is_cxx(path)))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is not a kernel: give a .S, .s, .c, .cpp or .so file, or a name from "
                        "'pmubench list kernels'",
                        path);
    return TRUE;
}

static struct pmb_kernel *new_from_file(const char *path, const struct pmb_kernel_options *options,
                                        GError **error)
{
    g_autofree char *base = g_path_get_basename(path);
    const char *suffix = strrchr(base, '.');
    if (!check_file(path, suffix, error))
        return NULL;

    g_autofree char *stem = suffix > base ? g_strndup(base, (size_t)(suffix - base)) : NULL;
    g_autoptr(PmbKernel) kernel = pmb_kernel_blank(stem ? stem : base);
    kernel->origin = g_str_equal(suffix, ".so")         ? PMB_PREBUILT
                     : g_ascii_strcasecmp(suffix, ".s") ? PMB_COMPILED
                                                        : PMB_ASSEMBLED;
    gboolean made = kernel->origin == PMB_PREBUILT
                        ? pmb_kernel_adopt_library(kernel, path, options, error)
                        : pmb_kernel_build_file(kernel, path, options, error);
    return made ? g_steal_pointer(&kernel) : NULL;
}

struct pmb_kernel *pmb_kernel_new(const char *what, const struct pmb_kernel_options *options,
                                  GError **error)
{
    options = options ? options : &no_options;
    if (!check_offsets(options->code_offsets, error))
        return NULL;

    g_autoptr(PmbKernel) kernel = strpbrk(what, "./")
                                      ? new_from_file(what, options, error)
                                      : pmb_builtin_new(what, options->simulated, error);
    if (!kernel || !check_movable(kernel, options->code_offsets, error))
        return NULL;
    return g_steal_pointer(&kernel);
}

struct pmb_kernel *pmb_kernel_new_asm(const char *body, const struct pmb_kernel_options *options,
                                      GError **error)
{
    g_autoptr(PmbKernel) kernel = pmb_kernel_blank("asm");
    kernel->needs.whole_strides = TRUE;

    options = options ? options : &no_options;
    if (!check_offsets(options->code_offsets, error) ||
        !pmb_kernel_build_asm(kernel, body, options, error))
        return NULL;
    return g_steal_pointer(&kernel);
}

struct pmb_kernel *pmb_kernel_new_call(const char *expression,
                                       const struct pmb_kernel_options *options, GError **error)
{
    g_autoptr(GRegex) ends =
        g_regex_new("\\A[ \\t-\\r]+|[; \\t-\\r]+\\z|\\r", PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GRegex) gaps = g_regex_new("[ \\t\\n]+", PMB_REGEX_BYTES, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(ends, expression, -1, 0, "", 0, NULL);
    g_autofree char *name = g_regex_replace_literal(gaps, bare, -1, 0, " ", 0, NULL);
    if (!*bare) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "--call is empty; give an expression, as in --call 'memcpy(dst, src, n)'");
        return NULL;
    }
    for (guint i = 0; options->params && i < options->params->len; i++) {
        if (g_strv_contains((const char *[]){"src", "dst", "n", NULL}, options->params->pdata[i])) {
            pmb_fail(error, PMB_ERROR_INPUT,
                     "--param %s has the name of a variable of --call; choose another",
                     (const char *)options->params->pdata[i]);
            return NULL;
        }
    }
    g_autoptr(PmbKernel) kernel = pmb_kernel_blank(name);
    kernel->origin = PMB_COMPILED;
    pmb_expression_describe(kernel, bare);
    if (!check_offsets(options->code_offsets, error) ||
        !pmb_kernel_build_call(kernel, bare, options, error))
        return NULL;
    return g_steal_pointer(&kernel);
}
