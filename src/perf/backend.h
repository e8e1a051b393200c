/* The system calls behind a counter, as a table that tests replace with a fake PMU. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

struct pmb_backend {
    /* Each fails as its system call does, with -1 or NULL and errno. */
    int (*open)(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
    int (*enable)(int fd);
    ssize_t (*read)(int fd, void *buffer, size_t size);
    struct perf_event_mmap_page *(*map)(int fd);
    void (*unmap)(struct perf_event_mmap_page *page);
    int (*close)(int fd);
};

extern const struct pmb_backend pmb_linux_backend;
