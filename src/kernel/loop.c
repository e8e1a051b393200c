/* Writes the loop around --asm.
 *
 * The loop keeps its state in three registers that the body does not use, and sets the first
 * argument register anew for each line. That costs three instructions per line, as in store_line.
 * If the body leaves no three, the state is on the stack. Only the callee-saved registers that
 * either of them uses are saved. The loop starts a 64-byte block, so the code offset is the loop's
 * too. */
#include "kernel/loop.h"

#include "kernel/assembly.h"
#include "util/regex.h"

#define LOOP_REGISTERS 3

/* Register names that a macro puts together, and instructions that are given as numbers. */
#define COMPUTED_NAME                                                                              \
    "\\b[rexwbhsdqvz]\\d?\\\\|\\\\\\(\\)[\\dxp\\\\]|%\\w*\\\\\\w+\\\\|\\.altmacro|\\.include"
#define RAW_CODE "\\.([248]?byte|short|h?word|int|long|quad|inst|insn|incbin|ascii|fill)\\b"

enum role {
    SPARE = 1, /* the loop may have it */
    SAVED = 2, /* the caller expects it back */
};

struct cpu_register {
    const char *name;
    enum role roles;
    const char *uses; /* matches its names, and the instructions that write it unnamed */
};

struct loop_text {
    const char *head, *tail;
};

#if defined(__x86_64__)

#define NUMBERED(n) "r" #n "[dwbl]?"
#define CALL "|callq?"

static const struct cpu_register registers[] = {
    {"r15", SPARE | SAVED, NUMBERED(15)},
    {"r14", SPARE | SAVED, NUMBERED(14)},
    {"r13", SPARE | SAVED, NUMBERED(13)},
    {"r12", SPARE | SAVED, NUMBERED(12)},
    {"rbp", SPARE | SAVED, "[re]?bpl?|enterq?|leaveq?"},
    {"r11", SPARE, NUMBERED(11) CALL "|syscall"},
    {"r10", SPARE, NUMBERED(10) CALL},
    {"rbx", SPARE | SAVED, "[re]?bx|b[lh]|cpuid|enclu|getsec"},
    {"r9", SPARE, NUMBERED(9) CALL},
    {"r8", SPARE, NUMBERED(8) CALL},
};

static const char own_syntax[] = "    .att_syntax prefix\n";

static const char load_params[] = "    xor %r8d, %r8d; xor %r9d, %r9d\n"
                                  "    xor %r10d, %r10d; xor %r11d, %r11d\n"
                                  "    mov 48(%rcx), %rax\n"
                                  "    .set .Lpmb_index, 0\n"
                                  "    .irp param, r8, r9, r10, r11\n"
                                  "    cmpq $.Lpmb_index, 56(%rcx); jbe .Lpmb_ready\n"
                                  "    mov 8 * .Lpmb_index(%rax), %\\param\n"
                                  "    .set .Lpmb_index, .Lpmb_index + 1\n"
                                  "    .endr\n"
                                  ".Lpmb_ready:\n"
                                  "    xor %eax, %eax\n";

static const struct loop_text in_registers = {
    "    mov %rsi, %{END}; mov %rdx, %{STEP}\n"
    "    mov %rdi, %{LEFT}; sub %rsi, %{LEFT}\n"
    "    .balign 64\n"
    ".Lpmb_line:\n"
    "    lea (%{END}, %{LEFT}), %rdi\n",

    "    add %{STEP}, %{LEFT}\n"
    "    jnz .Lpmb_line\n",
};

static const struct loop_text on_stack = {
    "    push %rsi; push %rsi; push %rdx; push %rdi\n"
    "    .balign 64\n"
    ".Lpmb_line:\n",

    "    mov (%rsp), %rdi; add 8(%rsp), %rdi; mov %rdi, (%rsp)\n"
    "    cmp 16(%rsp), %rdi\n"
    "    jb .Lpmb_line\n"
    "    add $32, %rsp\n",
};

/* An odd number of pushes aligns the stack for a call in the body. */
static void append_saves(GString *saves, GString *restores, GPtrArray *names)
{
    if (names->len % 2 == 0)
        g_ptr_array_add(names, "rax");
    for (guint i = 0; i < names->len; i++) {
        g_string_append_printf(saves, "    push %%%s\n", (char *)names->pdata[i]);
        g_string_append_printf(restores, "    pop %%%s\n",
                               (char *)names->pdata[names->len - 1 - i]);
    }
}

#else

#define GENERAL(n)                                                                                 \
    {                                                                                              \
        "x" #n, SPARE | SAVED, "[xw]" #n                                                           \
    }
/* A list such as {v7.4s-v10.4s} leaves some unnamed, and SME's streaming mode zeroes them all. */
#define VECTOR(n)                                                                                  \
    {                                                                                              \
        "d" #n, SAVED, "[bhsdqvz]" #n "|[vz]\\d+\\.\\w+ *- *[vz]\\d+|smstart|smstop"               \
    }

static const struct cpu_register registers[] = {
    GENERAL(28),
    GENERAL(27),
    GENERAL(26),
    GENERAL(25),
    GENERAL(24),
    GENERAL(23),
    GENERAL(22),
    GENERAL(21),
    GENERAL(20),
    GENERAL(19),
    {"x29", SAVED, "[xw]29|fp"},
    VECTOR(8),
    VECTOR(9),
    VECTOR(10),
    VECTOR(11),
    VECTOR(12),
    VECTOR(13),
    VECTOR(14),
    VECTOR(15),
};

static const char own_syntax[] = "";

static const char load_params[] = "    mov x4, #0; mov x5, #0; mov x6, #0; mov x7, #0\n"
                                  "    ldp x9, x10, [x3, #48]\n"
                                  "    .irp param, x4, x5, x6, x7\n"
                                  "    cbz x10, .Lpmb_ready\n"
                                  "    ldr \\param, [x9], #8; sub x10, x10, #1\n"
                                  "    .endr\n"
                                  ".Lpmb_ready:\n";

static const struct loop_text in_registers = {
    "    mov {END}, x1; mov {STEP}, x2; sub {LEFT}, x0, x1\n"
    "    .balign 64\n"
    ".Lpmb_line:\n"
    "    add x0, {END}, {LEFT}\n",

    "    adds {LEFT}, {LEFT}, {STEP}\n"
    "    b.ne .Lpmb_line\n",
};

static const struct loop_text on_stack = {
    "    stp x0, x2, [sp, #-32]!; str x1, [sp, #16]\n"
    "    .balign 64\n"
    ".Lpmb_line:\n",

    "    str x1, [sp, #24]\n"
    "    ldp x0, x1, [sp]; add x0, x0, x1; str x0, [sp]\n"
    "    ldr x1, [sp, #16]; cmp x0, x1\n"
    "    ldr x1, [sp, #24]\n"
    "    b.lo .Lpmb_line\n"
    "    add sp, sp, #32\n",
};

/* In pairs, where two of a kind are neighbours. */
static void append_saves(GString *saves, GString *restores, GPtrArray *names)
{
    g_ptr_array_insert(names, 0, "x30");
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        gboolean pair = i + 1 < names->len && *(char *)names->pdata[i + 1] == *name;
        g_autofree char *operands =
            pair ? g_strdup_printf("p %s, %s", name, (char *)names->pdata[++i])
                 : g_strdup_printf("r %s", name);
        g_autofree char *restore = g_strdup_printf("    ld%s, [sp], #16\n", operands);
        g_string_append_printf(saves, "    st%s, [sp, #-16]!\n", operands);
        g_string_prepend(restores, restore);
    }
}

#endif

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, PMB_REGEX_BYTES | G_REGEX_CASELESS, 0);
}

/* Fills in `own`, the loop's registers, and `saved`. Returns whether the loop has enough. */
static gboolean choose_registers(const char *body, const char **own, GPtrArray *saved)
{
    gboolean any = matches(COMPUTED_NAME, body), raw = matches(RAW_CODE, body);
    size_t found = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++) {
        const struct cpu_register *candidate = &registers[i];
        g_autofree char *pattern = g_strdup_printf("\\b(%s)\\b", candidate->uses);
        gboolean used = any || matches(pattern, body);
        gboolean taken = !used && (candidate->roles & SPARE) && found < LOOP_REGISTERS;
        if (taken)
            own[found++] = candidate->name;
        if ((used || taken || raw) && (candidate->roles & SAVED))
            g_ptr_array_add(saved, (char *)candidate->name);
    }
    return found == LOOP_REGISTERS;
}

static void append_template(GString *source, const char *template, const char *const *own)
{
    static const char *const roles[LOOP_REGISTERS] = {"{END}", "{LEFT}", "{STEP}"};
    g_autoptr(GString) text = g_string_new(template);

    for (size_t i = 0; i < LOOP_REGISTERS && own[i]; i++)
        g_string_replace(text, roles[i], own[i], 0);
    g_string_append(source, text->str);
}

char *pmb_loop_source(const char *body)
{
    const char *own[LOOP_REGISTERS] = {NULL};
    g_autoptr(GPtrArray) saved = g_ptr_array_new();
    const struct loop_text *loop = choose_registers(body, own, saved) ? &in_registers : &on_stack;
    g_autoptr(GString) restores = g_string_new(NULL);
    GString *source = g_string_new(own_syntax);

    g_string_append(source, "    .text\n"
                            "    .globl kernel\n"
                            "    .type kernel, %function\n"
                            "kernel:\n");
    append_saves(source, restores, saved);
    g_string_append(source, load_params);
    append_template(source, loop->head, own);
    pmb_assembly_append(source, body, "--asm");
    g_string_append_printf(source, "# 1 \"the loop after --asm\"\n%s", own_syntax);
    append_template(source, loop->tail, own);
    g_string_append_printf(source, "%s    ret\n    .size kernel, . - kernel\n", restores->str);
    return g_string_free(source, FALSE);
}
