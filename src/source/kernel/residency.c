/* Asks Linux which pages really back a buffer. */
#include "source/kernel/residency.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PROBES = 8
};
#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_EXCLUSIVE (1ULL << 56)

double pmb_buffer_huge_share(const struct pmb_buffer *buffer)
{
    /* Rss leaves out hugetlb pages. */
    static const struct {
        const char *name;
        gboolean resident, huge;
    } fields[] = {
        {"Rss:", TRUE, FALSE},
        {"AnonHugePages:", FALSE, TRUE},
        {"ShmemPmdMapped:", FALSE, TRUE},
        {"FilePmdMapped:", FALSE, TRUE},
        {"Shared_Hugetlb:", TRUE, TRUE},
        {"Private_Hugetlb:", TRUE, TRUE},
    };
    /* smaps also walks the heap, which grows with a sweep, so it is read only if need be. */
    if (!buffer->fits_huge_page)
        return 0;
    FILE *smaps = fopen("/proc/self/smaps", "re");
    if (!smaps)
        return NAN;
    double resident = 0, huge = 0;
    gboolean inside = FALSE;
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, smaps) > 0;) {
        char *end;
        uintptr_t start = strtoull(line, &end, 16), begin = (uintptr_t)buffer->begin;
        if (*end == '-' && start >= begin + buffer->size)
            break;
        if (*end == '-')
            inside = start >= begin;
        for (size_t i = 0; inside && i < G_N_ELEMENTS(fields); i++) {
            if (g_str_has_prefix(line, fields[i].name)) {
                double amount = strtod(line + strlen(fields[i].name), NULL);
                resident += fields[i].resident ? amount : 0;
                huge += fields[i].huge ? amount : 0;
            }
        }
    }
    fclose(smaps);
    return resident > 0 ? huge / resident : NAN;
}

/* A page that is present, yet not this process's alone, is the zero page: the buffer was mapped
 * after the last fork. This needs no privilege, unlike frame numbers. */
double pmb_buffer_zero_share(const struct pmb_buffer *buffer, size_t length)
{
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NAN;
    size_t page = (size_t)getpagesize(), pages = pmb_round_up(length, page) / page;
    size_t probes = MIN(pages, PROBES), answered = 0, zero = 0;
    for (uint64_t entry; answered < probes; answered++) {
        size_t index = (uintptr_t)buffer->begin / page + answered * pages / probes;
        if (pread(fd, &entry, sizeof entry, (off_t)(index * sizeof entry)) != sizeof entry)
            break;
        zero += (entry & PAGEMAP_PRESENT) && !(entry & PAGEMAP_EXCLUSIVE);
    }
    close(fd);
    return answered == probes ? (double)zero / (double)probes : NAN;
}
