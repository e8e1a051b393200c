/* The guest's end of protocol.h. */
#include "source/simulator/doorbell.h"

struct pmb_mailbox pmb_mailbox;

/* Aligned, so that its own address is on the bell instruction's page. */
__attribute__((noinline, aligned(256))) void pmb_doorbell_ring_at(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("mov %c1(%%rdi), %%eax"
                     :
                     : "D"((uintptr_t)address - PMB_DOORBELL_X86_OFFSET),
                       "i"(PMB_DOORBELL_X86_OFFSET)
                     : "eax", "memory");
#else
    register uintptr_t base __asm__("x0") = (uintptr_t)address - PMB_DOORBELL_AARCH64_OFFSET;
    __asm__ volatile("ldr wzr, [%0, %1]"
                     :
                     : "r"(base), "i"(PMB_DOORBELL_AARCH64_OFFSET)
                     : "memory");
#endif
}

void pmb_send_report(const struct pmb_guest_report *report)
{
    pmb_mailbox.report = *report;
    pmb_doorbell_ring(PMB_DOORBELL_REPORT);
}
