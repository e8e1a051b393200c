/* Writes the loops around a body's copies, and builds them.
 *
 * The short and the long loop differ only in their number of copies, so the call, the set-up and
 * the loop itself drop out of their difference. --init is never renamed: it runs once for each
 * lane, on the registers as written, and the lane's own registers then take over the values. */
#include "source/insn/code.h"

#include "kernel/assembly.h"
#include "kernel/build.h"
#include "kernel/compiler.h"
#include "source/insn/emit.h"
#include "util/regex.h"

#include <stdio.h>

/* In instructions. The short loop is beyond the loop buffers of Golden Cove (192) and Zen 4 (144),
 * and the long one well within Skylake's op cache (1,536), so that both are fetched alike. */
#define SHORT_LENGTH 200
/* With fewer, an address that moves on by a line per copy stays within the first-level cache. */
#define WALKING_LENGTH 64

struct writer {
    const struct pmb_body *body;
    GString *out;
    char *init;
    char *single; /* lane 0 */
};

size_t pmb_code_copies(const struct pmb_body *body, enum pmb_arrangement arrangement)
{
    size_t lanes = pmb_code_lanes(body, arrangement), group = lanes * body->scan->length;
    size_t length = body->walkers ? WALKING_LENGTH : SHORT_LENGTH;
    return (length + group - 1) / group * lanes;
}

/* On x86, GNU as takes // for a comment only at the start of a line. */
static void append_text(GString *out, const char *text, const char *name)
{
    g_autoptr(GRegex) comment = g_regex_new(
        "(?:/\\*(?s:.*?)\\*/|\"[^\"\\n]*\")(*SKIP)(*FAIL)|//[^\\r\\n]*", PMB_REGEX_BYTES, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(comment, text, -1, 0, "", 0, NULL);
    pmb_assembly_append(out, bare ? bare : text, name);
}

/* The first lanes of a text, ready for the assembler. */
static char *mend(const struct pmb_scan *scan, const int8_t (*maps)[PMB_REGISTERS], size_t lanes,
                  const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t lane = 0; lane < lanes; lane++) {
        g_autofree char *copy = pmb_scan_copy(scan, maps[lane]);
        if (lane)
            g_string_append_printf(text, "# 1 \"%s\"\n", name);
        g_string_append_printf(text, "%s\n", copy);
    }
    GString *mended = g_string_new(NULL);
    append_text(mended, text->str, name);
    g_string_append_printf(mended, "# 1 \"the code after %s\"\n%s", name, pmb_emit_own_syntax);
    return g_string_free(mended, FALSE);
}

static void set_up_lane(const struct writer *writer, size_t lane)
{
    const struct pmb_body *body = writer->body;
    pmb_resources wanted = body->used | body->init->named | body->pointers;
    if (body->scan->directive)
        wanted |= PMB_RANGE(PMB_VECTOR, PMB_VECTOR + 16);
    if (lane == 0 || body->init->length)
        wanted |= body->scan->isa->renameable & PMB_GENERALS;
    PMB_EACH(resource, wanted & PMB_GENERALS & ~body->loop)
        pmb_emit_load(writer->out, body, resource, PMB_IN_FRAME(generals[lane][resource]));
    PMB_EACH(resource, wanted & (PMB_RANGE(PMB_VECTOR, PMB_CARRY) | PMB_ONLY(PMB_X87)))
        pmb_emit_default(writer->out, body, resource);
    g_string_append(writer->out, writer->init);
    pmb_emit_after_init(writer->out, body);
    PMB_EACH(resource, lane ? body->renamed : body->walkers)
        pmb_emit_store(writer->out, body, resource,
                       PMB_IN_FRAME(starts[body->maps[lane][resource]]));
}

static void set_up(const struct writer *writer, size_t lanes)
{
    const struct pmb_body *body = writer->body;
    pmb_emit_enter(writer->out, body);
    for (size_t lane = lanes; lane--;)
        set_up_lane(writer, lane);
    for (size_t lane = 1; lane < lanes; lane++) {
        PMB_EACH(resource, body->renamed) {
            int own = (uint8_t)body->maps[lane][resource];
            pmb_emit_load(writer->out, body, own, PMB_IN_FRAME(starts[own]));
        }
    }
}

static void write_loop(const struct writer *writer, enum pmb_arrangement arrangement,
                       enum pmb_loop loop, const char *group)
{
    const struct pmb_body *body = writer->body;
    GString *out = writer->out;
    size_t lanes = pmb_code_lanes(body, arrangement);
    size_t groups = pmb_code_copies(body, arrangement) / lanes;
    g_autofree char *top = g_strdup_printf(".Lpmb_top%d%d", arrangement, loop);

    g_string_append_printf(out, ".balign 64\n.Lpmb_loop%d%d:\n", arrangement, loop);
    set_up(writer, lanes);
    if (loop == PMB_PROBE) {
        pmb_emit_clear_exceptions(out, body);
        g_string_append(out, writer->single);
        pmb_emit_store_exceptions(out, body, PMB_IN_FRAME(exceptions[0]));
    }
    g_string_append_printf(out, ".balign 64\n%s:\n.rept %zu\n%s.endr\n%s_end:\n", top,
                           loop == PMB_SHORT_LOOP ? groups : PMB_LONG_FACTOR * groups, group, top);
    for (size_t lane = 0; lane < lanes; lane++) {
        PMB_EACH(resource, body->walkers) {
            int own = (uint8_t)body->maps[lane][resource];
            pmb_emit_rewind(out, body, own, PMB_IN_FRAME(starts[own]));
        }
    }
    pmb_emit_turn(out, body, top);
    if (loop == PMB_PROBE) {
        pmb_emit_store_exceptions(out, body, PMB_IN_FRAME(exceptions[1]));
        pmb_emit_clear_exceptions(out, body);
        g_string_append(out, writer->single);
        pmb_emit_store_exceptions(out, body, PMB_IN_FRAME(exceptions[2]));
    }
    pmb_emit_leave(out, body);
}

static char *write_source(const struct pmb_body *body)
{
    g_autofree char *init = mend(body->init, body->maps, 1, "--init");
    g_autofree char *single = mend(body->scan, body->maps, 1, "the body");
    g_autofree char *group = mend(body->scan, body->maps, body->lanes, "the body");
    const struct writer writer = {body, g_string_new(pmb_emit_own_syntax), init, single};
    g_autoptr(GString) loops = g_string_new(NULL), sizes = g_string_new(NULL);

    g_string_append_printf(writer.out, ".text\n.globl kernel\n.type kernel, %%function\nkernel: %s",
                           pmb_emit_give_frame);
    for (enum pmb_arrangement each = 0; each < PMB_ARRANGEMENTS; each++) {
        gboolean possible = each == PMB_CHAINED || !body->obstacle;
        for (enum pmb_loop loop = 0; loop < PMB_LOOPS; loop++) {
            gboolean wanted = possible && (loop != PMB_PROBE || pmb_body_is_float(body));
            if (wanted)
                write_loop(&writer, each, loop, each == PMB_CHAINED ? single : group);
            g_string_append_printf(loops, wanted ? ".quad .Lpmb_loop%d%d\n" : ".quad 0\n", each,
                                   loop);
        }
        g_string_append_printf(sizes,
                               possible ? ".quad .Lpmb_top%d%d_end - .Lpmb_top%d%d\n" : ".quad 0\n",
                               each, PMB_LONG_LOOP, each, PMB_LONG_LOOP);
    }
    g_string_append_printf(writer.out,
                           ".data\n.balign 64\n" PMB_FRAME_LABEL ":\n%s%s.skip %zu\n"
                           ".section .note.GNU-stack, \"\", %%progbits\n",
                           loops->str, sizes->str, sizeof(struct pmb_frame) - PMB_IN_FRAME(turns));
    return g_string_free(writer.out, FALSE);
}

/* The user's text once, and as typed, so that each error comes once and names the right line. */
static char *write_plain(const struct pmb_body *body)
{
    GString *source = g_string_new(pmb_emit_own_syntax);
    append_text(source, body->init->text, "--init");
    g_string_append(source, pmb_emit_own_syntax);
    append_text(source, body->scan->text, "the body");
    return g_string_free(source, FALSE);
}

/* Takes `text`. Returns the library's path. */
static char *assemble(const struct pmb_compiler *compiler, char *text, GError **error)
{
    g_autofree char *source = pmb_compiler_write(compiler, "body.s", text, error);
    g_autofree char *object = g_build_filename(compiler->folder, "body.o", NULL);
    g_autofree char *library = g_build_filename(compiler->folder, "body.so", NULL);
    g_free(text);
    gboolean built = source && pmb_compiler_compile(compiler, source, ".", object, error) &&
                     pmb_compiler_link(compiler, object, NULL, library, error);
    return built ? g_steal_pointer(&library) : NULL;
}

/* Each copy has repeated what the compiler had to say. */
static void drop_repeated_lines(char **text)
{
    g_auto(GStrv) lines = g_strsplit(*text, "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (g_hash_table_add(seen, *line))
            g_string_append_printf(kept, "%s%s", kept->len ? "\n" : "", *line);
    g_free(*text);
    *text = g_string_free(kept, FALSE);
}

/* To the assembler, a misspelt register is a symbol, which the linker then misses. */
static void explain_symbol(const struct pmb_compiler *compiler, GError **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:undefined (?:reference to|symbol:?)|against symbol) [`']?([\\w.$]+)",
                    PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!error || !g_regex_match(regex, (*error)->message, 0, &match))
        return;
    g_autofree char *symbol = g_match_info_fetch(match, 1);
    g_clear_error(error);
    pmb_fail(error, PMB_ERROR_INPUT, "cannot build %s: '%s' is neither a register nor a label",
             compiler->label, symbol);
}

static char *build_library(const struct pmb_compiler *compiler, struct pmb_body *body,
                           GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *library = assemble(compiler, write_source(body), &cause);
    if (library)
        return library;
    if (cause->code == PMB_ERROR_INPUT) {
        g_autofree char *plain = assemble(compiler, write_plain(body), error);
        if (!plain) {
            explain_symbol(compiler, error);
            return NULL;
        }
        if (body->lanes > 1) {
            pmb_body_obstruct(body, "not-independent",
                              "the assembler does not take it with other registers");
            return build_library(compiler, body, error);
        }
    }
    drop_repeated_lines(&cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

struct pmb_kernel *pmb_code_build(struct pmb_body *body, GError **error)
{
    g_autofree char *name = g_utf8_make_valid(body->scan->text, -1);
    g_autofree char *label = g_strdup_printf("'%s'", name);
    g_autoptr(PmbKernel) kernel = pmb_kernel_blank(name);
    g_auto(PmbCompiler) compiler = {.kernel = kernel, .label = label};
    if (!pmb_compiler_open(&compiler, NULL, error))
        return NULL;
    g_autofree char *library = build_library(&compiler, body, error);
    if (!library ||
        !pmb_kernel_adopt_library(kernel, library, &(struct pmb_kernel_options){0}, error))
        return NULL;
    if (kernel->warnings)
        drop_repeated_lines(&kernel->warnings);
    return g_steal_pointer(&kernel);
}
