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
#include "kernel/object.h"
#include "kernel/traits.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/subprocess.h"

#include <inttypes.h>

extern const char pmb_kernel_header[];

struct build {
    struct pmb_kernel *kernel;
    const char *label; /* what errors call the source */
    GStrv compiler, flags;
    char *folder;
};
typedef struct build Build;

static void build_clear(struct build *build)
{
    g_strfreev(build->compiler);
    g_strfreev(build->flags);
    g_free(build->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

/* Splits `text` as a shell would, or `otherwise` if it is unset or blank. */
static GStrv split_words(const char *what, const char *text, const char *otherwise, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GStrv words = NULL;

    if (g_shell_parse_argv(text ? text : "", NULL, &words, &cause))
        return words;
    if (g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
        return g_strsplit(otherwise, " ", -1);
    pmb_fail(error, PMB_ERROR_INPUT, "%s has an unfinished quote or escape: %s", what, text);
    return NULL;
}

/* Returns the new file's path. */
static char *write_file(const struct build *build, const char *name, const char *text,
                        GError **error)
{
    g_autofree char *path = g_build_filename(build->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;

    g_mkdir_with_parents(parent, 0700);
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause))
        return g_steal_pointer(&path);
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot build %s: %s", build->label, cause->message);
    return NULL;
}

static gboolean build_start(struct build *build, const char *cflags, GError **error)
{
    static unsigned builds;

    build->compiler = split_words("$CC", g_getenv("CC"), "cc", error);
    build->flags = build->compiler ? split_words("--cflags", cflags, "", error) : NULL;
    const char *scratch = build->flags ? pmb_scratch_dir(error) : NULL;
    if (!scratch)
        return FALSE;

    g_autofree char *folder = g_strdup_printf("%s/kernel-%u", scratch, builds++);
    build->folder = g_canonicalize_filename(folder, NULL);
    g_autofree char *header = write_file(build, "pmubench/kernel.h", pmb_kernel_header, error);
    return header != NULL;
}

/* Runs the compiler with the user's flags between `before` and `after`. What it printed goes to
 * `warnings` if it succeeds, and into the error if not. */
static gboolean run_compiler(const struct build *build, const char *const *before,
                             const char *const *after, char **warnings, GError **error)
{
    const char *const *parts[] = {(const char *const *)build->compiler, before,
                                  (const char *const *)build->flags, after};
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const char *const *word = parts[i]; *word; word++)
            g_ptr_array_add(argv, (char *)*word);
    g_ptr_array_add(argv, NULL);

    g_auto(PmbSubprocess) cc = {0};
    gboolean built = pmb_subprocess_run(&cc, (const char *const *)argv->pdata);
    if (cc.start_error)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "cannot run the compiler '%s' to build %s: %s; install gcc or clang, or "
                        "set CC to one",
                        build->compiler[0], build->label,
                        cc.start_error->code == G_SPAWN_ERROR_NOENT ? "not found"
                                                                    : cc.start_error->message);
    if (pmb_interrupted())
        return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");

    g_autofree char *text = g_strchomp(g_strconcat(cc.out, cc.err, NULL));
    if (!built)
        return pmb_fail(error, PMB_ERROR_INPUT, "%s could not build %s%s%s", build->compiler[0],
                        build->label, *text ? ":\n" : ", and did not say why", text);
    if (warnings && *text)
        *warnings = g_steal_pointer(&text);
    return TRUE;
}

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

/* Links the library for `code_offset`, with `padding` bytes before the kernel's section. */
static gboolean link_padded(const struct build *build, const char *object_path,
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
    g_autofree char *padding_path = write_file(build, "padding.s", text, error);
    if (!padding_path)
        return FALSE;

    char *library = g_strdup_printf("%s/%" PRId64 ".so", build->folder, code_offset);
    build->kernel->code.libraries[code_offset] = library;
    /* -Bsymbolic lets assembly refer to its own global symbols directly. */
    const char *before[] = {"-shared", "-Wl,-Bsymbolic,-z,defs,-z,noexecstack", padding_path,
                            object_path, NULL};
    const char *after[] = {"-lm", "-o", library, NULL};
    if (!run_compiler(build, before, after, NULL, error))
        return FALSE;

    g_autoptr(PmbKernelObject) linked = inspect(build->label, library, TRUE, error);
    if (linked && (linked->address - object->address - padding) % PMB_CODE_BLOCK != 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the linker did not put %s at code offset %" PRId64
                        "; leave out any of --cflags that sorts or reorders sections",
                        build->label, code_offset);
    return linked != NULL;
}

static gboolean link_all(const struct build *build, const char *object_path,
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

/* `home` is the folder in which the source's own includes are. */
static gboolean compile_and_link(const struct build *build, const char *source, const char *home,
                                 const GArray *code_offsets, GError **error)
{
    g_autofree char *object_path = g_build_filename(build->folder, "kernel.o", NULL);
    const char *before[] = {"-O2", "-falign-functions=64", "-I", build->folder, "-I", home, NULL};
    const char *after[] = {"-fPIC", "-fno-lto", "-c", source, "-o", object_path, NULL};

    /* clang warns of options that mean nothing to its assembler. */
    size_t c_only = g_str_has_suffix(source, ".c") ? 0 : 2;
    if (!run_compiler(build, before + c_only, after + c_only, &build->kernel->warnings, error))
        return FALSE;

    g_autoptr(PmbKernelObject) object = inspect(build->label, object_path, FALSE, error);
    build->kernel->plain_c = object && !c_only && !object->has_setup;
    return object && take_traits(build->kernel, build->label, object, error) &&
           link_all(build, object_path, object, code_offsets, error);
}

/* The file to hand to the compiler: `path` itself, or the copy from pmb_assembly_normalize. */
static char *usable_source(const struct build *build, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, &cause)) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s", cause->message);
        return NULL;
    }
    if (strlen(text) != length) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s is binary or UTF-16; save it as UTF-8", build->label);
        return NULL;
    }

    g_autofree char *normalized =
        g_str_has_suffix(path, ".c") ? NULL : pmb_assembly_normalize(text, path);
    if (!normalized)
        return g_strdup(path);
    return write_file(build, g_str_has_suffix(path, ".S") ? "source.S" : "source.s", normalized,
                      error);
}

gboolean pmb_kernel_build_file(struct pmb_kernel *kernel, const char *path,
                               const struct pmb_kernel_options *options, GError **error)
{
    g_auto(Build) build = {.kernel = kernel, .label = path};
    if (!build_start(&build, options->cflags, error))
        return FALSE;

    /* The compiler would take "-x.S" for an option, and "@x.S" for a file of options. */
    g_autofree char *plain = g_strconcat(strchr("-@", *path) ? "./" : "", path, NULL);
    g_autofree char *home = g_path_get_dirname(plain);
    g_autofree char *source = usable_source(&build, plain, error);
    return source && compile_and_link(&build, source, home, options->code_offsets, error);
}

gboolean pmb_kernel_build_asm(struct pmb_kernel *kernel, const char *body,
                              const struct pmb_kernel_options *options, GError **error)
{
    g_auto(Build) build = {.kernel = kernel, .label = "--asm"};
    g_autofree char *text = pmb_assembly_loop(body, error);
    if (!text || !build_start(&build, options->cflags, error))
        return FALSE;

    g_autofree char *source = write_file(&build, "source.s", text, error);
    return source && compile_and_link(&build, source, ".", options->code_offsets, error);
}

gboolean pmb_kernel_adopt_library(struct pmb_kernel *kernel, const char *path,
                                  const struct pmb_kernel_options *options, GError **error)
{
    g_autoptr(PmbKernelObject) object = inspect(path, path, TRUE, error);
    if (!object || !take_traits(kernel, path, object, error))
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
