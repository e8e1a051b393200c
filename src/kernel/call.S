/* pmb_kernel_call and pmb_kernel_empty.
 *
 * Each callee-saved register enters the kernel holding a mark of its own, whose upper half is all
 * ones so that a 32-bit write cannot reproduce it. The check has no branch, and reads only the stack. The
 * mask's bits follow the order of the names in cpu.c. */

#define MARK(n) (-0x5a00 - 16 * (n))

    .section .note.GNU-stack, "", %progbits
    .text
    .globl  pmb_kernel_call, pmb_kernel_empty
    .hidden pmb_kernel_call, pmb_kernel_empty
    .type   pmb_kernel_call, %function
    .type   pmb_kernel_empty, %function

    .balign 64
pmb_kernel_call:
    .cfi_startproc
    .set    .Lbit, 0

#if defined(__x86_64__)

    .irp    saved, rbx, rbp, r12, r13, r14, r15
    push    %\saved
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\saved, 0
    mov     $(MARK(.Lbit)), %\saved
    .set    .Lbit, .Lbit + 1
    .endr
    sub     $8, %rsp
    .cfi_adjust_cfa_offset 8

    call    *%r8

    /* Left set, the direction flag would turn the harness's own memcpy around, and on AMD the
     * alignment-check flag would trap its unaligned vector moves. */
    pushfq
    .cfi_adjust_cfa_offset 8
    andl    $~0x40400, (%rsp)
    popfq
    .cfi_adjust_cfa_offset -8
    add     $8, %rsp
    .cfi_adjust_cfa_offset -8
    xor     %eax, %eax
    .irp    saved, r15, r14, r13, r12, rbp, rbx
    .set    .Lbit, .Lbit - 1
    xor     $(MARK(.Lbit)), %\saved
    neg     %\saved /* carries unless zero */
    adc     %eax, %eax
    pop     %\saved
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\saved
    .endr
    ret

#elif defined(__aarch64__)

.macro EACH_PAIR move
    \move   x19, x20, [sp, #16]
    \move   x21, x22, [sp, #32]
    \move   x23, x24, [sp, #48]
    \move   x25, x26, [sp, #64]
    \move   x27, x28, [sp, #80]
    \move   d8, d9, [sp, #96]
    \move   d10, d11, [sp, #112]
    \move   d12, d13, [sp, #128]
    \move   d14, d15, [sp, #144]
.endm

.macro CHECK value
    .set    .Lbit, .Lbit - 1
    mov     x10, #MARK(.Lbit)
    eor     x10, x10, \value
    cmp     x10, #1 /* carries unless zero */
    adc     x0, x0, x0
.endm

    stp     x29, x30, [sp, #-160]!
    .cfi_def_cfa_offset 160
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    EACH_PAIR stp
    .irp    saved, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29
    mov     \saved, #MARK(.Lbit)
    .set    .Lbit, .Lbit + 1
    .endr
    .irp    saved, d8, d9, d10, d11, d12, d13, d14, d15
    mov     x9, #MARK(.Lbit)
    fmov    \saved, x9
    .set    .Lbit, .Lbit + 1
    .endr

    blr     x4

    mov     x0, #0
    .irp    saved, d15, d14, d13, d12, d11, d10, d9, d8
    fmov    x9, \saved
    CHECK   x9
    .endr
    .irp    saved, x29, x28, x27, x26, x25, x24, x23, x22, x21, x20, x19
    CHECK   \saved
    .endr
    EACH_PAIR ldp
    ldp     x29, x30, [sp], #160
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret

#endif

    .cfi_endproc
    .size   pmb_kernel_call, . - pmb_kernel_call

    .balign 64
pmb_kernel_empty:
    .cfi_startproc
    ret
    .cfi_endproc
    .size   pmb_kernel_empty, . - pmb_kernel_empty
