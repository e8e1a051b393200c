/* The instructions that read a counter and that order work around the read. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

#define PMB_USER_READ_NAME "rdpmc"
#define PMB_COUNTER_INDEXES UINT32_MAX

/* Earlier instructions finish before later ones start. Linux makes lfence do that on AMD too. */
static inline void pmb_cpu_fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}

/* Also waits for earlier stores, which retire long before they leave the store buffer. */
static inline void pmb_cpu_drain(void)
{
    __asm__ volatile("mfence; lfence" ::: "memory");
}

static inline void pmb_cpu_relax(void)
{
    __asm__ volatile("pause" ::: "memory");
}

static inline uint64_t pmb_cpu_counter(uint32_t index)
{
    uint64_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return high << 32 | low;
}

#elif defined(__aarch64__)

#define PMB_USER_READ_NAME "mrs"
#define PMB_COUNTER_INDEXES 32 /* 31 event counters, then the cycle counter */

static inline void pmb_cpu_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}

static inline void pmb_cpu_drain(void)
{
    __asm__ volatile("dsb ish; isb" ::: "memory");
}

static inline void pmb_cpu_relax(void)
{
    __asm__ volatile("yield" ::: "memory");
}

/* The register is part of the instruction, so jump into a table of them. Every index then costs the
 * same, and the overhead does not depend on which counter an event was given. `hint 36` is a BTI
 * landing pad, and a no-op on older cores. */
static inline uint64_t pmb_cpu_counter(uint32_t index)
{
    uint64_t value;
    __asm__ volatile("adr %0, 1f\n"
                     "add %0, %0, %w1, uxtw #4\n"
                     "br %0\n"
                     "1:\n"
                     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,"
                     "26,27,28,29,30\n"
                     "hint 36; mrs %0, pmevcntr\\n\\()_el0; b 2f; nop\n"
                     ".endr\n"
                     "hint 36; mrs %0, pmccntr_el0; b 2f\n"
                     "2:"
                     : "=&r"(value)
                     : "r"(index));
    return value;
}

#endif
