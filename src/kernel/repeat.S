/* pmb_kernel_repeat. Its loop is part of every Warm figure, so neither the compiler nor the linker
 * has a say in it: a jump across a 32-byte boundary, for one, is slow on Skylake. */

    .section .note.GNU-stack, "", %progbits
    .text
    .globl  pmb_kernel_repeat
    .hidden pmb_kernel_repeat
    .type   pmb_kernel_repeat, %function

    .balign 64
pmb_kernel_repeat:
    .cfi_startproc

#if defined(__x86_64__)

    .irp    saved, rbx, rbp, r12, r13, r14, r15
    push    %\saved
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\saved, 0
    .endr
    sub     $8, %rsp
    .cfi_adjust_cfa_offset 8
    mov     %rdi, %rbp
    mov     %rsi, %r12
    mov     %rdx, %r13
    mov     %rcx, %r14
    mov     %r8, %r15
    mov     %r9, %rbx

    .balign 32
1:  mov     %rbp, %rdi
    mov     %r12, %rsi
    mov     %r13, %rdx
    mov     %r14, %rcx
    call    *%r15
    sub     $1, %rbx
    jnz     1b

    /* As in pmb_kernel_call. */
    pushfq
    .cfi_adjust_cfa_offset 8
    andl    $~0x40400, (%rsp)
    popfq
    .cfi_adjust_cfa_offset -8
    add     $8, %rsp
    .cfi_adjust_cfa_offset -8
    .irp    saved, r15, r14, r13, r12, rbp, rbx
    pop     %\saved
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\saved
    .endr
    ret

#elif defined(__aarch64__)

    stp     x29, x30, [sp, #-64]!
    .cfi_def_cfa_offset 64
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov     x29, sp
    stp     x19, x20, [sp, #16]
    stp     x21, x22, [sp, #32]
    stp     x23, x24, [sp, #48]
    mov     x19, x0
    mov     x20, x1
    mov     x21, x2
    mov     x22, x3
    mov     x23, x4
    mov     x24, x5

    .balign 32
1:  mov     x0, x19
    mov     x1, x20
    mov     x2, x21
    mov     x3, x22
    blr     x23
    subs    x24, x24, #1
    b.ne    1b

    ldp     x19, x20, [sp, #16]
    ldp     x21, x22, [sp, #32]
    ldp     x23, x24, [sp, #48]
    ldp     x29, x30, [sp], #64
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret

#endif

    .cfi_endproc
    .size   pmb_kernel_repeat, . - pmb_kernel_repeat
