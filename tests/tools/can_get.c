/* can_get huge-pages|memory-policy: exits 0 if Linux gives this process 64 MiB of transparent huge
 * pages, or lets it choose a NUMA policy. */
#include <linux/mempolicy.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool gets_huge_pages(void)
{
    const size_t size = 64 << 20;
    char *block = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *begin = block + -(uintptr_t)block % size;
    if (block == MAP_FAILED || madvise(begin, size, MADV_HUGEPAGE) != 0)
        return false;
    memset(begin, 1, size);

    static const char field[] = "AnonHugePages:";
    FILE *smaps = fopen("/proc/self/smaps_rollup", "re");
    if (!smaps)
        return false;
    size_t kib = 0;
    for (char line[256]; fgets(line, sizeof line, smaps);)
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoul(line + strlen(field), NULL, 10);
    fclose(smaps);
    return kib << 10 >= size;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "huge-pages") == 0)
        return !gets_huge_pages();
    return syscall(SYS_set_mempolicy, (long)MPOL_LOCAL, NULL, 0L) != 0;
}
