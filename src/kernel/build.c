/* Compiles a source once, then links it once per code offset.
 *
 * The section that holds `kernel` has its alignment cleared in the object file, and is linked right
 * behind a padding section of the same name. So the very same bytes move, loops and all, whatever
 * alignment directives they were assembled with; padding in the source would be swallowed by the
 * first one. This asks of a linker only that it joins sections of one name in command-line order.
 * A linker script would not do: mold has no SECTIONS, and GNU ld's versions differ on SUBALIGN.
 */
#include "kernel/build.h"

#include "kernel/assembly.h"
#include "kernel/compiler.h"
#include "kernel/expression.h"
#include "kernel/loop.h"
#include "kernel/object.h"
#include "kernel/traits.h"
#include "util/regex.h"

#include <inttypes.h>

static struct pmb_kernel_object *inspect(const char *label, const char *path, gboolean shared,
                                         GError **error)
{
    struct pmb_kernel_object *object = pmb_kernel_object_read(path, shared, error);
    if (!object)
        g_prefix_error(error, "%s: ", label);
    return object;
}

static gboolean take_traits(struct pmb_kernel *kernel, const char *label,
                            const struct pmb_kernel_object *object, GError **error)
{
    if (!object->traits || pmb_traits_apply(kernel, object->traits, error))
        return TRUE;
    g_prefix_error(error, "%s: kernel_traits: ", label);
    return FALSE;
}

/* The loader is asked for plain names only. */
static gboolean take_functions(struct pmb_kernel *kernel, const char *label,
                               const struct pmb_kernel_object *library, GError **error)
{
    kernel->has_reset = library->defines[PMB_ABI_RESET];
    for (size_t i = 0; i < PMB_ABI_FUNCTIONS; i++)
        if (library->mangled[i])
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "%s: '%s' has a C++ name; declare it extern \"C\"", label,
                            pmb_abi_functions[i]);
    return TRUE;
}

/* Links the library for `code_offset`, with `padding` bytes before the kernel's section. */
static gboolean link_padded(const struct pmb_compiler *build, const char *object_path,
                            const struct pmb_kernel_object *object, int64_t code_offset,
                            uint64_t padding, GError **error)
{
    /* The padding is never empty, and has an exported symbol, so that no linker discards it. */
    g_autofree char *section = g_strescape(object->section, NULL);
    uint64_t page = MAX(object->alignment, 4096);
    g_autofree char *text = g_strdup_printf(".section \"%s\", \"ax\", %%progbits\n"
                                            ".balign %" PRIu64 "\n"
                                            ".globl pmb_padding\n"
                                            "pmb_padding: .skip %" PRIu64 "\n"
                                            ".section .note.GNU-stack, \"\", %%progbits\n",
                                            section, page, page + padding);
    g_autofree char *padding_path = pmb_compiler_write(build, "padding.s", text, error);
    if (!padding_path)
        return FALSE;

    char *library = g_strdup_printf("%s/%" PRId64 ".so", build->folder, code_offset);
    build->kernel->code.libraries[code_offset] = library;
    if (!pmb_compiler_link(build, padding_path, object_path, library, error))
        return FALSE;

    g_autoptr(PmbKernelObject) linked = inspect(build->label, library, TRUE, error);
    if (linked && (linked->address - object->address - padding) % PMB_CODE_BLOCK != 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the linker did not put %s at code offset %" PRId64
                        "; leave out any of --cflags that sorts or reorders sections",
                        build->label, code_offset);
    return linked && take_functions(build->kernel, build->label, linked, error);
}

static gboolean link_all(const struct pmb_compiler *build, const char *object_path,
                         const struct pmb_kernel_object *object, const GArray *code_offsets,
                         GError **error)
{
    if (!pmb_kernel_object_clear_alignment(object_path, object, error))
        return FALSE;

    /* Unless asked to move, code keeps the alignment that its author gave it. */
    if (!code_offsets) {
        uint64_t padding = -object->address % PMB_CODE_BLOCK;
        return link_padded(build, object_path, object, 0, padding - padding % object->alignment,
                           error);
    }
    for (unsigned i = 0; i < code_offsets->len; i++) {
        int64_t offset = g_array_index(code_offsets, int64_t, i);
        uint64_t padding = ((uint64_t)offset - object->address) % PMB_CODE_BLOCK;
        if (!build->kernel->code.libraries[offset] &&
            !link_padded(build, object_path, object, offset, padding, error))
            return FALSE;
    }
    return TRUE;
}

/* Takes in the files of .include, from where the assembler would. */
static char *inline_includes(const struct pmb_compiler *build, const char *text, const char *name,
                             const char *home)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autofree char *here = pmb_revision_locate(build->revision, ".");
    g_autofree char *beside = pmb_revision_locate(build->revision, home);
    g_ptr_array_add(folders, here);
    g_ptr_array_add(folders, beside);
    g_ptr_array_extend(folders, build->include_folders, NULL, NULL);
    return pmb_assembly_inline(text, name, folders, build->kernel->inputs);
}

/* The file to hand to the compiler: `path` itself, or the copy from pmb_assembly_normalize. */
static char *usable_source(const struct pmb_compiler *build, const char *path, const char *home,
                           GError **error)
{
    char *located = pmb_revision_locate(build->revision, path);
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    gsize length;

    g_ptr_array_add(build->kernel->inputs, located);
    if (!g_file_get_contents(located, &text, &length, &cause)) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s", cause->message);
        return NULL;
    }
    if (strlen(text) != length) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s is binary or UTF-16; save it as UTF-8", path);
        return NULL;
    }
    if (g_str_has_suffix(path, ".S")) {
        g_free(text);
        if (!(text = pmb_compiler_preprocess(build, path, home, error)))
            return NULL;
    } else if (!g_str_has_suffix(path, ".s")) {
        return g_strdup(path);
    }

    g_autofree char *whole = inline_includes(build, text, path, home);
    g_autofree char *normalized = pmb_assembly_normalize(whole, path);
    return normalized ? pmb_compiler_write(build, "source.s", normalized, error) : g_strdup(path);
}

/* The compiler would take "-x.S" for an option, and "@x.S" for a file of options. */
static char *plain_path(const char *path)
{
    return g_strconcat(strchr("-@", *path) ? "./" : "", path, NULL);
}

static gboolean compile_file(const struct pmb_compiler *build, const char *path,
                             const char *object_path, GError **error)
{
    g_autofree char *plain = plain_path(path);
    g_autofree char *home = g_path_get_dirname(plain);
    g_autofree char *source = usable_source(build, plain, home, error);
    return source && pmb_compiler_compile(build, source, home, object_path, error);
}

/* Each source among --cflags gives way to its object. */
static gboolean compile_more_sources(const struct pmb_compiler *build, GError **error)
{
    for (guint i = 0; i < build->sources->len; i++) {
        void **word = &build->link_flags->pdata[g_array_index(build->sources, guint, i)];
        g_autofree char *source = *word;
        *word = g_strdup_printf("%s/more-%u.o", build->folder, i);
        if (!compile_file(build, source, *word, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean link_kernel(const struct pmb_compiler *build, const char *object_path,
                            const GArray *code_offsets, GError **error)
{
    g_autoptr(PmbKernelObject) object = inspect(build->label, object_path, FALSE, error);
    for (size_t i = 0; object && i < PMB_ABI_FUNCTIONS; i++)
        if (object->mangled[i])
            g_ptr_array_add(
                build->link_flags,
                g_strdup_printf("-Wl,--defsym=%s=%s", pmb_abi_functions[i], object->mangled[i]));
    return object && take_traits(build->kernel, build->label, object, error) &&
           compile_more_sources(build, error) &&
           link_all(build, object_path, object, code_offsets, error);
}

static gboolean any_input_names(const struct pmb_compiler *build, const char *name)
{
    const GPtrArray *inputs = build->kernel->inputs;
    for (guint i = 0; i < inputs->len; i++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(inputs->pdata[i], FALSE, NULL);
        if (file && !g_str_has_suffix(inputs->pdata[i], "/pmubench/kernel.h") &&
            g_mapped_file_get_length(file) &&
            memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), name,
                   strlen(name)))
            return TRUE;
    }
    return FALSE;
}

/* A function that is static or inline leaves no symbol, and would silently never run. */
static gboolean check_lost_functions(const struct pmb_compiler *build, const char *source,
                                     const char *home, const char *object_path, GError **error)
{
    g_autoptr(PmbKernelObject) object = inspect(build->label, object_path, FALSE, error);
    for (size_t i = PMB_ABI_SETUP; object && i < PMB_ABI_FUNCTIONS; i++) {
        const char *name = pmb_abi_functions[i];
        if (object->defines[i] || !any_input_names(build, name))
            continue;
        g_autofree char *text = pmb_compiler_preprocess(build, source, home, error);
        g_autofree char *definition = g_strdup_printf("\\b%s\\s*\\([^;{]*\\{", name);
        if (!text)
            return FALSE;
        if (g_regex_match_simple(definition, text, PMB_REGEX_BYTES, 0))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "%s: '%s' is not global, so it would never run; make it neither static "
                            "nor inline, and keep it out of any namespace",
                            build->label, name);
    }
    return object != NULL;
}

gboolean pmb_kernel_build_file(struct pmb_kernel *kernel, const char *path,
                               const struct pmb_kernel_options *options, GError **error)
{
    g_auto(PmbCompiler) build = {.kernel = kernel, .label = path, .revision = options->revision};
    if (!pmb_compiler_open(&build, options->cflags, error))
        return FALSE;

    build.links_cxx |= pmb_is_cxx(path);
    g_autofree char *object = g_build_filename(build.folder, "kernel.o", NULL);
    g_autofree char *plain = plain_path(path), *home = g_path_get_dirname(plain);
    return compile_file(&build, path, object, error) &&
           (kernel->origin != PMB_COMPILED ||
            check_lost_functions(&build, plain, home, object, error)) &&
           link_kernel(&build, object, options->code_offsets, error);
}

gboolean pmb_kernel_build_asm(struct pmb_kernel *kernel, const char *body,
                              const struct pmb_kernel_options *options, GError **error)
{
    g_auto(PmbCompiler) build = {.kernel = kernel, .label = "--asm", .revision = options->revision};
    if (!pmb_compiler_open(&build, options->cflags, error))
        return FALSE;

    g_autofree char *whole = inline_includes(&build, body, "--asm", ".");
    g_autofree char *text = pmb_loop_source(whole);
    g_autofree char *source = pmb_compiler_write(&build, "source.s", text, error);
    g_autofree char *object = g_build_filename(build.folder, "kernel.o", NULL);
    return source && pmb_compiler_compile(&build, source, ".", object, error) &&
           link_kernel(&build, object, options->code_offsets, error);
}

static gboolean compile_call(const struct pmb_compiler *build, const char *expression,
                             const GPtrArray *headers, const GPtrArray *params, gboolean plain,
                             const char *object, GError **error)
{
    gboolean cxx = pmb_expression_is_cxx(expression, headers, build->link_flags);
    g_autofree char *text = pmb_expression_source(expression, headers, params, cxx, plain);
    g_autofree char *source = pmb_compiler_write(build, cxx ? "call.cc" : "call.c", text, error);
    return source && pmb_compiler_compile(build, source, ".", object, error) &&
           check_lost_functions(build, source, ".", object, error);
}

gboolean pmb_kernel_build_call(struct pmb_kernel *kernel, const char *expression,
                               const struct pmb_kernel_options *options, GError **error)
{
    g_auto(PmbCompiler)
        build = {.kernel = kernel, .label = "--call", .revision = options->revision};
    g_autoptr(GPtrArray) headers = pmb_expression_headers(options->includes, error);
    if (!headers || !pmb_compiler_open(&build, options->cflags, error))
        return FALSE;

    build.links_cxx |= pmb_expression_is_cxx(expression, headers, build.link_flags);
    g_autofree char *object = g_build_filename(build.folder, "kernel.o", NULL);
    g_autoptr(GError) cause = NULL;
    if (!compile_call(&build, expression, headers, options->params, FALSE, object, &cause)) {
        if (compile_call(&build, expression, headers, options->params, TRUE, object, error))
            g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (pmb_expression_vanished(expression, object))
        return pmb_fail(
            error, PMB_ERROR_MEASURE,
            "the compiler has removed the work of --call '%s': its result is constant "
            "or unused; end with the result, or pass it to PMB_KEEP, and write a constant "
            "as in PMB_HIDE(1.5)",
            expression);
    return link_kernel(&build, object, options->code_offsets, error);
}

gboolean pmb_kernel_adopt_library(struct pmb_kernel *kernel, const char *path,
                                  const struct pmb_kernel_options *options, GError **error)
{
    g_autoptr(PmbKernelObject) object = inspect(path, path, TRUE, error);
    if (!object || !take_traits(kernel, path, object, error) ||
        !take_functions(kernel, path, object, error))
        return FALSE;

    const GArray *offsets = options->code_offsets;
    int64_t actual = (int64_t)(object->address % PMB_CODE_BLOCK);
    for (unsigned i = 0; offsets && i < offsets->len; i++)
        if (g_array_index(offsets, int64_t, i) != actual)
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "--code-offset cannot move %s, which is linked already, at offset "
                            "%" PRId64 "; give its source instead",
                            path, actual);

    /* Given a bare name, dlopen would search the library path. */
    kernel->code.libraries[offsets ? actual : 0] =
        g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    return TRUE;
}
