/* The system calls behind a counter. */
#include "perf/backend.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int linux_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Never with PERF_IOC_FLAG_GROUP: siblings of another PMU then read 0 while seeming to run. */
static int linux_enable(int fd)
{
    return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

static struct perf_event_mmap_page *linux_map(int fd)
{
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : page;
}

static void linux_unmap(struct perf_event_mmap_page *page)
{
    munmap(page, (size_t)getpagesize());
}

const struct pmb_backend pmb_linux_backend = {linux_open, linux_enable, read,
                                              linux_map,  linux_unmap,  close};
