/* Reads the one-line files and the folders of /sys and /proc. */
#include "event/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_PATH(path, format)                                                                  \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        vsnprintf(path, sizeof(path), format, args);                                               \
        va_end(args);                                                                              \
    } while (0)

bool pmb_sysfs_line(char *line, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);
    line[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, line, size - 1);
    close(fd);
    if (length < 0)
        return false;
    line[length] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return true;
}

int64_t pmb_sysfs_number(const char *format, ...)
{
    char path[PATH_MAX], line[64], *end;
    FORMAT_PATH(path, format);
    pmb_sysfs_line(line, sizeof line, "%s", path);
    int64_t value = strtoll(line, &end, 0);
    return end == line ? PMB_NONE : value;
}

bool pmb_sysfs_exists(const char *format, ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);
    return access(path, F_OK) == 0;
}

static int has_no_dot(const struct dirent *entry)
{
    return !strchr(entry->d_name, '.');
}

void pmb_sysfs_each(void (*visit)(const char *name, void *data), void *data, const char *format,
                    ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);
    struct dirent **entries;
    int count = scandir(path, &entries, has_no_dot, versionsort);
    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        visit(entries[i]->d_name, data);
        free(entries[i]);
    }
    free(entries);
}

bool pmb_range_next(const char **list, long *first, long *last)
{
    if (!isdigit((unsigned char)**list))
        return false;
    char *end;
    *first = *last = strtol(*list, &end, 10);
    if (*end == '-')
        *last = strtol(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}
