/* Makes the compiler's command lines, and reads what it says. */
#include "kernel/compiler.h"

#include "kernel/dynamic.h"
#include "kernel/flags.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/regex.h"
#include "util/shadow.h"

#include <unistd.h>

extern const char pmb_kernel_header[];

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, PMB_REGEX_BYTES, 0);
}

gboolean pmb_is_cxx(const char *path)
{
    return matches(PMB_CXX_ENDINGS, path);
}

gboolean pmb_compiler_open(struct pmb_compiler *compiler, const char *cflags, GError **error)
{
    static unsigned builds;

    if (!pmb_compiler_read_flags(compiler, cflags, error))
        return FALSE;
    const char *scratch = pmb_scratch_dir(error);
    if (!scratch)
        return FALSE;
    compiler->folder = g_strdup_printf("%s/kernel-%u", scratch, builds++);
    g_autofree char *header =
        pmb_compiler_write(compiler, "pmubench/kernel.h", pmb_kernel_header, error);
    return header != NULL;
}

void pmb_compiler_clear(struct pmb_compiler *compiler)
{
    g_clear_pointer(&compiler->command, g_ptr_array_unref);
    g_clear_pointer(&compiler->cxx_command, g_ptr_array_unref);
    g_clear_pointer(&compiler->compile_flags, g_ptr_array_unref);
    g_clear_pointer(&compiler->link_flags, g_ptr_array_unref);
    g_clear_pointer(&compiler->include_folders, g_ptr_array_unref);
    g_clear_pointer(&compiler->library_folders, g_ptr_array_unref);
    g_clear_pointer(&compiler->run_folders, g_ptr_array_unref);
    g_clear_pointer(&compiler->sources, g_array_unref);
    g_free(compiler->folder);
}

char *pmb_compiler_write(const struct pmb_compiler *compiler, const char *name, const char *text,
                         GError **error)
{
    g_autofree char *path = g_build_filename(compiler->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;

    g_mkdir_with_parents(parent, 0700);
    unlink(path); /* GLib 2.74 would leave the end of a longer file */
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause))
        return g_steal_pointer(&path);
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot build %s: %s", compiler->label, cause->message);
    return NULL;
}

static void add_warnings(struct pmb_kernel *kernel, const char *text)
{
    g_autofree char *earlier = kernel->warnings;
    gboolean known = !*text || (earlier && strstr(earlier, text));
    kernel->warnings = known     ? g_steal_pointer(&earlier)
                       : earlier ? g_strconcat(earlier, "\n", text, NULL)
                                 : g_strdup(text);
}

/* A last line for what the compiler said of a failure, or "". */
static const char *remedy(const struct pmb_compiler *compiler, const char *said)
{
    if (matches("undefined (reference to .|symbol: )\\w+\\(", said))
        return "\nName the source or library that defines it with --libs; if that is C, its header "
               "needs extern \"C\"";
    if (matches("undefined (reference|symbol)", said))
        return "\nName the source or library that defines it with --libs, as in --libs 'more.c "
               "-lz'";
    if (matches("recompile with -fPIC", said))
        return "\nA kernel is a shared object: build that library with -fPIC, or give its sources "
               "or its .so to --libs";
    if (matches("cannot execute .*cc1plus", said))
        return "\nInstall g++, or set CXX to a C++ compiler";
    if (compiler->kernel->expression && matches("-Werror.*unused-value", said))
        return "\nThe compiler would drop that part; pass its value to PMB_KEEP";
    if (compiler->kernel->expression &&
        matches("implicit(ly)? declar|undeclared|not (been )?declared|is not a member of", said))
        return "\nA --call has src, dst, n and its --param values; name headers with --include";
    return "";
}

/* A standard of one language is an error to clang in the other. */
static gboolean suits(const char *flag, gboolean cxx)
{
    return !g_str_has_prefix(flag, "-std=") || cxx == (strstr(flag, "++") != NULL);
}

/* Runs the compiler with the user's flags between `before` and `after`, and returns its output. */
static char *run(const struct pmb_compiler *compiler, gboolean cxx, const char *const *before,
                 GPtrArray *flags, const char *const *after, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    gboolean own_driver = cxx && compiler->cxx_command->len;
    g_ptr_array_extend(argv, own_driver ? compiler->cxx_command : compiler->command, NULL, NULL);
    for (; *before; before++)
        g_ptr_array_add(argv, (char *)*before);
    for (guint i = 0; i < flags->len; i++)
        if (!compiler->links_cxx || suits(flags->pdata[i], cxx))
            g_ptr_array_add(argv, flags->pdata[i]);
    if (cxx && !own_driver && flags == compiler->link_flags)
        g_ptr_array_add(argv, "-lstdc++");
    for (; *after; after++)
        g_ptr_array_add(argv, (char *)*after);
    g_ptr_array_add(argv, NULL);

    const char *name = argv->pdata[0];
    g_auto(PmbSubprocess) cc = pmb_revision_subprocess(compiler->revision);
    gboolean built = pmb_subprocess_run(&cc, (const char *const *)argv->pdata);
    if (cc.start_error)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "cannot run the compiler '%s' to build %s: %s; install gcc or clang, or set %s to "
                 "one",
                 name, compiler->label,
                 cc.start_error->code == G_SPAWN_ERROR_NOENT ? "not found"
                                                             : cc.start_error->message,
                 own_driver ? "CXX" : "CC");
    else if (pmb_interrupted())
        pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    else if (!built)
        pmb_fail(error, PMB_ERROR_INPUT, "%s could not build %s%s%s%s", name, compiler->label,
                 *g_strchomp(cc.err) ? ":\n" : ", and did not say why", cc.err,
                 remedy(compiler, cc.err));
    else if (flags == compiler->compile_flags)
        add_warnings(compiler->kernel, g_strchomp(cc.err));
    return built && !pmb_interrupted() ? g_steal_pointer(&cc.out) : NULL;
}

/* From the rule that -MD writes for make, which escapes spaces and doubles dollars. */
static void add_headers(const struct pmb_compiler *compiler, const char *rule_path)
{
    g_autofree char *rule = NULL;
    if (!g_file_get_contents(rule_path, &rule, NULL, NULL))
        return;
    g_autoptr(GRegex) gap = g_regex_new("(?:\\\\\\n|(?<!\\\\)[ \\n])+", PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GRegex) escape = g_regex_new("\\\\(?=[ #])|\\$(?=\\$)", PMB_REGEX_BYTES, 0, NULL);
    g_auto(GStrv) words = g_regex_split(gap, rule, 0);

    for (char **word = words; *word; word++) {
        g_autofree char *path = g_regex_replace_literal(escape, *word, -1, 0, "", 0, NULL);
        if (*path && !g_str_has_suffix(path, ":"))
            g_ptr_array_add(compiler->kernel->inputs,
                            pmb_revision_locate(compiler->revision, path));
    }
}

/* `step` is -E or -c. */
static char *translate(const struct pmb_compiler *compiler, const char *step, const char *source,
                       const char *home, const char *output, GError **error)
{
    g_autofree char *rule = g_build_filename(compiler->folder, "headers.d", NULL);
    /* clang would warn of each option that means nothing to its assembler. */
    gboolean assembly = matches("\\.[sS]$", source);
    gboolean cxx = pmb_is_cxx(source);
    /* The header gives C++'s kernel_traits its linkage. */
    const char *own[] = {"-O2",
                         "-falign-functions=64",
                         "-I",
                         compiler->folder,
                         cxx ? "-include" : NULL,
                         "pmubench/kernel.h",
                         NULL};
    /* A side's -I comes before `home`, which may hold the other side's header. */
    const char *after[] = {"-fPIC", "-fno-lto", "-I",  home,  step, source,
                           "-o",    output,     "-MD", "-MF", rule, NULL};
    if (assembly)
        own[1] = after[1] = "-Wno-unused-command-line-argument";

    char *printed =
        run(compiler, cxx, own + assembly, compiler->compile_flags, after + assembly, error);
    add_headers(compiler, rule);
    unlink(rule);
    return printed;
}

char *pmb_compiler_preprocess(const struct pmb_compiler *compiler, const char *source,
                              const char *home, GError **error)
{
    return translate(compiler, "-E", source, home, "-", error);
}

gboolean pmb_compiler_compile(const struct pmb_compiler *compiler, const char *source,
                              const char *home, const char *object, GError **error)
{
    g_autofree char *printed = translate(compiler, "-c", source, home, object, error);
    if (printed)
        add_warnings(compiler->kernel, g_strchomp(printed));
    return printed != NULL;
}

/* The first file of that name in the folders, or NULL. */
static char *find_in(const GPtrArray *folders, const char *name)
{
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static gboolean lies_in(const GPtrArray *folders, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *there = g_build_filename(folders->pdata[i], name, NULL);
        if (pmb_same_file(there, path))
            return TRUE;
    }
    return FALSE;
}

/* Whether `other`, of the same soname, is another build than the linked one at `path`: one of them
 * may be a stub, or installed. In the very folder of that one, it is only left over. */
static gboolean is_rival(const char *other, const char *path)
{
    if (!other)
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(other), *name = g_path_get_basename(path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    return !pmb_same_file(beside, path) && !pmb_same_contents(other, path);
}

static gboolean is_given_by_path(const struct pmb_compiler *compiler, const char *path)
{
    for (guint i = 0; i < compiler->link_flags->len; i++) {
        g_autofree char *word =
            pmb_revision_locate(compiler->revision, compiler->link_flags->pdata[i]);
        if (pmb_same_file(word, path))
            return TRUE;
    }
    return FALSE;
}

/* The loader splits a run path at each colon, and expands these tokens; see ld.so(8). */
static gboolean suits_run_path(const char *path)
{
    return !matches(":|\\$\\{?(ORIGIN|LIB|PLATFORM)", path);
}

/* The loader looks for a library by its soname, which may be no file, or another one. */
static gboolean link_soname(const struct pmb_compiler *compiler, const char *path, GError **error)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autoptr(PmbDynamic) dynamic = strstr(base, ".so") && lies_in(compiler->library_folders, path)
                                        ? pmb_dynamic_new(pmb_image_open(path, NULL))
                                        : NULL;
    const char *soname = dynamic && dynamic->soname ? dynamic->soname : base;
    if (!dynamic || strchr(soname, '/'))
        return TRUE;

    g_autofree char *link = g_build_filename(compiler->folder, soname, NULL);
    g_autofree char *found = find_in(compiler->library_folders, soname);
    g_autofree char *wanted = find_in(compiler->run_folders, soname);
    if (is_rival(wanted, path))
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "%s is linked with %s, but its -rpath leads to %s; link the one to measure, "
            "and leave out -rpath, which a kernel does not need",
            compiler->label, path, wanted);
    if (is_rival(found, path) && !is_given_by_path(compiler, path))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "%s is linked with %s, but an earlier -L leads to %s; in place of -l, give "
                        "the path of the one to measure",
                        compiler->label, path, found);
    gboolean in_place = pmb_same_file(found, path);
    if (!(in_place && suits_run_path(found)) && !suits_run_path(link))
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "%s needs a link to %s, which the loader could not find in %s; set TMPDIR to "
            "a folder whose path has no ':' or '$'",
            compiler->label, path, g_get_tmp_dir());
    return in_place || pmb_same_file(link, path) || pmb_make_link(path, link, error);
}

/* A line of --trace is FILE, or ARCHIVE(MEMBER), or older GNU ld's "-lNAME (FILE)"; mold starts it
 * with "trace: ". */
static gboolean add_linked(const struct pmb_compiler *compiler, const char *trace, GError **error)
{
    g_autoptr(GRegex) line = g_regex_new("^(?:trace: |-l\\S+ \\()?(.+?)(?:\\([^/\\n]*\\)|\\))?$",
                                         PMB_REGEX_BYTES | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(line, trace, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        char *path = pmb_revision_locate(compiler->revision, name);
        g_ptr_array_add(compiler->kernel->inputs, path);
        if (!link_soname(compiler, path, error))
            return FALSE;
    }
    return TRUE;
}

static void append_folder(GString *run_path, const char *folder)
{
    if (suits_run_path(folder))
        g_string_append_printf(run_path, "%s%s", run_path->len ? ":" : "-rpath=", folder);
}

/* A link stands for a folder that a run path cannot name. */
static gboolean make_run_path(const struct pmb_compiler *compiler, GString *run_path,
                              GError **error)
{
    if (compiler->library_folders->len)
        append_folder(run_path, compiler->folder);
    for (guint i = 0; i < compiler->library_folders->len; i++) {
        const char *folder = compiler->library_folders->pdata[i];
        g_autofree char *link = g_strdup_printf("%s/folder-%u", compiler->folder, i);
        gboolean plain = suits_run_path(folder);
        unlink(link); /* that of another code offset */
        if (!plain && !pmb_make_link(folder, link, error))
            return FALSE;
        append_folder(run_path, plain ? folder : link);
    }
    return TRUE;
}

gboolean pmb_compiler_link(const struct pmb_compiler *compiler, const char *first,
                           const char *second, const char *library, GError **error)
{
    g_autoptr(GString) run_path = g_string_new(NULL);
    if (!make_run_path(compiler, run_path, error))
        return FALSE;

    /* -Bsymbolic lets assembly refer to its own global symbols directly. Our run path comes before
     * any of the user's. Its old tag, DT_RPATH, comes before $LD_LIBRARY_PATH too, and also serves
     * the libraries' own needs. */
    const char *before[] = {
        "-Xlinker", run_path->str, "-shared", "-Wl,-Bsymbolic,-z,defs,-z,noexecstack,--trace",
        first,      second,        NULL};
    const char *after[] = {"-Wl,--disable-new-dtags", "-lm", "-o", library, NULL};
    g_autofree char *trace = run(compiler, compiler->links_cxx, before + (run_path->len ? 0 : 2),
                                 compiler->link_flags, after + (run_path->len ? 0 : 1), error);
    return trace && add_linked(compiler, trace, error);
}
