/* Shrinks a forked child to less than the smallest ordinary program. Best effort: if this fails,
 * ru_maxrss starts higher and small peaks are lost. */
#include "process/reset_maxrss.h"

#include "base/macros.h"

#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ranges {
    struct {
        uintptr_t start, end;
    } items[256];
    size_t count;
};

/* The whole pages between two addresses. */
static void add(struct ranges *ranges, uintptr_t start, uintptr_t end)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    start = (start + page - 1) / page * page;
    end = end / page * page;
    if (start < end && ranges->count < PMB_COUNT(ranges->items)) {
        ranges->items[ranges->count].start = start;
        ranges->items[ranges->count++].end = end;
    }
}

/* Read-only segments come back from their files as needed. libpfm's relocated tables are most of
 * the rest; its dynamic section lies among them, and the dynamic linker still reads that. */
static int add_object(struct dl_phdr_info *object, size_t size, void *ranges)
{
    (void)size;
    const ElfW(Phdr) *first = object->dlpi_phdr, *last = first + object->dlpi_phnum,
                     *dynamic = first;
    while (dynamic < last && dynamic->p_type != PT_DYNAMIC)
        dynamic++;
    for (const ElfW(Phdr) *segment = first; segment < last; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type != PT_LOAD || dynamic == last)
            continue;
        uintptr_t kept = object->dlpi_addr + dynamic->p_vaddr;
        if (!(segment->p_flags & PF_W)) {
            add(ranges, start, end);
        } else if (strstr(object->dlpi_name, "/libpfm.so")) {
            add(ranges, start, kept < end ? kept : end);
            add(ranges, kept < start ? start : kept + dynamic->p_memsz, end);
        }
    }
    return 0;
}

void pmb_reset_maxrss(void)
{
    struct ranges ranges = {0};
    int references = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    dl_iterate_phdr(add_object, &ranges);
    while (ranges.count--)
        syscall(SYS_madvise, ranges.items[ranges.count].start,
                ranges.items[ranges.count].end - ranges.items[ranges.count].start, MADV_DONTNEED);
    syscall(SYS_write, references, "5", 1); /* see proc(5) */
}
