/* Reads the one-line files and the folders of /sys and /proc. Paths are given as for printf. */
#pragma once

#include "result/record.h"

/* The first line, without its end. False with errno, and an empty `line`, if it cannot be read. */
__attribute__((format(printf, 3, 4))) bool pmb_sysfs_line(char *line, size_t size,
                                                          const char *format, ...);
/* A decimal or 0x number; PMB_NONE if there is none. */
__attribute__((format(printf, 1, 2))) int64_t pmb_sysfs_number(const char *format, ...);
__attribute__((format(printf, 1, 2))) bool pmb_sysfs_exists(const char *format, ...);

/* Calls `visit` for each entry whose name has no dot, in alphabetical order. */
__attribute__((format(printf, 3, 4))) void
pmb_sysfs_each(void (*visit)(const char *name, void *data), void *data, const char *format, ...);

/* Takes the next range from a list such as "0-3,8", and moves past it. False at the list's end. */
bool pmb_range_next(const char **list, long *first, long *last);
