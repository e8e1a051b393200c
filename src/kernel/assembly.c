/* Writes the loop around --asm, and tells Intel syntax from AT&T. */
#include "kernel/assembly.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OUTSIDE_COMMENTS                                                                           \
    "(?:/\\*(?s:.*?)(?:\\*/|$)|//.*|#(?! *define).*|\"[^\"\\n]*\")(*SKIP)(*FAIL)|"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* The loop keeps its state in three registers that the body does not name, and sets the first
 * argument register anew for each line, so a body may change any register that a function may. That
 * costs three instructions per line, as in store_line. The loop starts a 64-byte block, so the code
 * offset is the loop's too. */
#define LOOP_REGISTERS 3

#if defined(__x86_64__)

static const char *const spare_registers[] = {"r15", "r14", "r13", "r12", "rbp", "r11", "r10"};

static const char loop_head[] = "    push %{END}; push %{LEFT}; push %{STEP}\n"
                                "    xor %r8d, %r8d; xor %r9d, %r9d\n"
                                "    xor %r10d, %r10d; xor %r11d, %r11d\n"
                                "    mov 48(%rcx), %rax\n"
                                "    .set .Lpmb_index, 0\n"
                                "    .irp param, r8, r9, r10, r11\n"
                                "    cmpq $.Lpmb_index, 56(%rcx); jbe .Lpmb_ready\n"
                                "    mov 8 * .Lpmb_index(%rax), %\\param\n"
                                "    .set .Lpmb_index, .Lpmb_index + 1\n"
                                "    .endr\n"
                                ".Lpmb_ready:\n"
                                "    xor %eax, %eax\n"
                                "    mov %rsi, %{END}; mov %rdx, %{STEP}\n"
                                "    mov %rdi, %{LEFT}; sub %rsi, %{LEFT}\n"
                                "    .balign 64\n"
                                ".Lpmb_line:\n"
                                "    lea (%{END}, %{LEFT}), %rdi\n";

static const char loop_tail[] = "    .att_syntax prefix\n"
                                "    add %{STEP}, %{LEFT}\n"
                                "    jnz .Lpmb_line\n"
                                "    pop %{STEP}; pop %{LEFT}; pop %{END}\n"
                                "    ret\n";

static gboolean names_register(const char *body, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b[re]?%s[dwbl]?\\b", name + 1);
    return matches(pattern, body);
}

#define DIRECTIVE_OR_ATT "\\.(intel|att)_syntax|%(?!function|object|progbits)[a-z]"
#define SIZED_OPERAND "(byte|word)( +ptr\\b| *\\[)"
#define BARE_REGISTER "\\b([re]?([a-d]x|[sd]i|[sb]p)|[a-d][lh]|r(8|9|1[0-5])[dwb]?|[xyz]?mm\\d+)\\b"

/* Intel syntax writes registers without a percent sign. */
static gboolean is_undeclared_intel(const char *text)
{
    return !matches(OUTSIDE_COMMENTS DIRECTIVE_OR_ATT, text) &&
           matches(OUTSIDE_COMMENTS SIZED_OPERAND "|" BARE_REGISTER, text);
}

#else

static const char *const spare_registers[] = {"x28", "x27", "x26", "x25", "x24",
                                              "x23", "x22", "x21", "x20", "x19"};

static const char loop_head[] = "    stp {END}, {LEFT}, [sp, #-32]!; stp {STEP}, x30, [sp, #16]\n"
                                "    mov x4, #0; mov x5, #0; mov x6, #0; mov x7, #0\n"
                                "    ldp x9, x10, [x3, #48]\n"
                                "    .irp param, x4, x5, x6, x7\n"
                                "    cbz x10, .Lpmb_ready\n"
                                "    ldr \\param, [x9], #8; sub x10, x10, #1\n"
                                "    .endr\n"
                                ".Lpmb_ready:\n"
                                "    mov {END}, x1; mov {STEP}, x2; sub {LEFT}, x0, x1\n"
                                "    .balign 64\n"
                                ".Lpmb_line:\n"
                                "    add x0, {END}, {LEFT}\n";

static const char loop_tail[] = "    adds {LEFT}, {LEFT}, {STEP}\n"
                                "    b.ne .Lpmb_line\n"
                                "    ldp {STEP}, x30, [sp, #16]; ldp {END}, {LEFT}, [sp], #32\n"
                                "    ret\n";

static gboolean names_register(const char *body, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b[xw]%s\\b", name + 1);
    return matches(pattern, body);
}

static gboolean is_undeclared_intel(const char *text G_GNUC_UNUSED)
{
    return FALSE;
}

#endif

/* Makes the assembler count lines from 1 again, and call the file `name`. */
static void append_line_marker(GString *source, const char *name)
{
    g_autofree char *escaped = g_strescape(name, NULL);
    g_string_append_printf(source, "# 1 \"%s\"\n", escaped);
}

/* Without `ptr`, the assembler takes NASM's `dword [rdi]` for `[rdi + 4]`, and says nothing. */
static char *add_ptr(const char *text)
{
    g_autoptr(GRegex) size =
        g_regex_new(OUTSIDE_COMMENTS "\\b(byte|(?:[dqo]|[xyz]mm)?word)(?=[ \\t]*\\[)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace(size, text, -1, 0, "\\1 ptr", 0, NULL);
}

static void append_normalized(GString *source, const char *text, const char *name)
{
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    g_autofree char *intel = is_undeclared_intel(text) ? add_ptr(text) : NULL;
    if (intel) {
        g_string_append(source, "    .intel_syntax noprefix\n");
        text = intel;
    }
    append_line_marker(source, name);
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            g_string_append_c(source, *text == '\r' ? '\n' : *text);
    g_string_append_c(source, '\n');
}

static void append_template(GString *source, const char *template, const char *const *registers)
{
    static const char *const roles[LOOP_REGISTERS] = {"{END}", "{LEFT}", "{STEP}"};
    g_autoptr(GString) text = g_string_new(template);

    for (size_t i = 0; i < LOOP_REGISTERS; i++)
        g_string_replace(text, roles[i], registers[i], 0);
    g_string_append(source, text->str);
}

char *pmb_assembly_loop(const char *body, GError **error)
{
    const char *registers[LOOP_REGISTERS];
    size_t found = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(spare_registers) && found < LOOP_REGISTERS; i++)
        if (!names_register(body, spare_registers[i]))
            registers[found++] = spare_registers[i];
    if (found < LOOP_REGISTERS) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "--asm names so many registers that none is left for its loop; write the whole "
                 "kernel in a .S file");
        return NULL;
    }

    GString *source = g_string_new("    .text\n"
                                   "    .globl kernel\n"
                                   "    .type kernel, %function\n"
                                   "kernel:\n");
    append_template(source, loop_head, registers);
    append_normalized(source, body, "--asm");
    append_line_marker(source, "the loop after --asm");
    append_template(source, loop_tail, registers);
    g_string_append(source, "    .size kernel, . - kernel\n");
    return g_string_free(source, FALSE);
}

char *pmb_assembly_normalize(const char *text, const char *path)
{
    if (!g_str_has_prefix(text, BYTE_ORDER_MARK) && !strchr(text, '\r') &&
        !is_undeclared_intel(text))
        return NULL;

    GString *source = g_string_new(NULL);
    append_normalized(source, text, path);
    return g_string_free(source, FALSE);
}
