/* The assembler macros that make a file a built-in kernel. docs/kernels.md shows their use.
 *
 * The code between KERNEL and END is copied elsewhere for --code-offset, so it must not refer to
 * anything outside itself. A set-up routine stays in place and may.
 *
 * Without PMB_BUILTIN, the file is a user's kernel as well, made of its first version, or of the
 * first that a list such as -DPMB_VERSIONS=avx2,neon names. */
#pragma once
/* clang-format off */

/* Offsets into struct pmb_args. */
#define MORE_THREAD 16
#define MORE_SOURCE0 32
#define MORE_SOURCE1 40
#define MORE_ARGS 48
#define MORE_ARG_COUNT 56

/* The most steps that one call takes, in the kernels that declare a visit_limit. */
#define VISIT_LIMIT 65536

/* Knuth's multiplier for a linear congruential generator modulo 2^64. */
#define RANDOM_MULTIPLIER 6364136223846793005

    .section .note.GNU-stack, "", %progbits
    .text

.macro FUNCTION name
    .balign 64
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro END_FUNCTION name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro EXPORT name, target
#ifndef PMB_BUILTIN
    .ifndef .Lexported_\name
    .set    .Lexported_\name, 1
    .globl  \name
    .set    \name, \target
    .endif
#endif
.endm

/* Once per file. `traits` has the syntax of a user's kernel_traits. */
.macro DESCRIBE name, summary, traits="", setup=0, visit_limit=0
    .pushsection .rodata
.Lname:
    .asciz "\name"
.Lsummary:
    .asciz "\summary"
.Ltraits:
    .ascii "\traits"
    .if \visit_limit
    .ascii " visit_limit=\visit_limit"
    .endif
    .byte 0
    .popsection
    .pushsection .data.rel.ro, "aw"
    .balign 8
.Ldescription: /* struct description of src/kernel/builtin.c */
    .quad .Lname, .Lsummary, .Ltraits, \setup
    .popsection
    EXPORT  kernel_traits, .Ltraits
#ifndef PMB_BUILTIN
    .ifnc \setup, 0 /* a jump, as the routine may be in another file, which no alias can name */
    .pushsection .text.setup, "ax", %progbits
    .globl  kernel_setup
    FUNCTION kernel_setup
#ifdef __x86_64__
    jmp     \setup
#else
    b       \setup
#endif
    END_FUNCTION kernel_setup
    .popsection
    .endif
#endif
.endm

/* Opens one version of the kernel; the first that the CPU can run is the default. `isa` is a name
 * from src/kernel/cpu.c, with a suffix if the version is tuned. The counts are the known answers for
 * `per` lines; -1 declares none. */
.macro KERNEL symbol, isa, per=1, instructions=-1, loads=-1, stores=-1, branches=-1
    .pushsection .rodata
.L\symbol\()_isa:
    .asciz "\isa"
    .popsection
    .pushsection pmb_kernels, "aw"
    .balign 8 /* struct pmb_version of src/kernel/builtin.c */
    .quad .Ldescription, .L\symbol\()_isa
    .quad \symbol, .L\symbol\()_end - \symbol
    .quad \per, \instructions, \loads, \stores, \branches
    .popsection
    FUNCTION \symbol
#ifdef PMB_VERSIONS
    .irp wanted, PMB_VERSIONS
    .ifc \isa, \wanted
    EXPORT  kernel, \symbol
    .endif
    .endr
#else
    EXPORT  kernel, \symbol
#endif
.endm

.macro END symbol
.L\symbol\()_end:
    END_FUNCTION \symbol
.endm
