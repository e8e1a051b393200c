/* What the targets for events, metrics, sets and tables share. */
#pragma once

#include "select/event_names.h"
#include "select/selection.h"

#include <sys/mman.h>
#include <unistd.h>

/* Skylake's names, on a machine with no sysfs. */
static inline struct pmb_names *skylake(void)
{
    static struct pmb_names *names;
    if (!names) {
        g_setenv("PMUBENCH_DATA", PMB_SOURCE_DIR, TRUE);
        names = pmb_names_new_for_encoding(&(struct pmb_target){0}, "skylake", NULL, NULL);
        names->target.root = "/nonexistent";
    }
    return names;
}

/* The path of a file that holds the input until the next call. */
static inline char *as_file(const uint8_t *data, size_t size)
{
    static int fd;
    static char path[32];
    if (!fd)
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    g_assert(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return path;
}

static inline void check_events(const pmb_events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const char *name = events->items[i].info.name;
        const bool *modes = events->items[i].modes;
        g_assert(*name && g_utf8_validate(name, -1, NULL));
        g_assert(modes[PMB_MODE_ALL] != (modes[PMB_MODE_USER] || modes[PMB_MODE_KERNEL]));
    }
}

/* A request is either refused with a message, or gives sound events. */
static inline struct pmb_selection *gather(const struct pmb_selection_request *request)
{
    g_autoptr(GError) error = NULL;
    struct pmb_selection *selection = pmb_selection_gather(request, skylake(), &error);
    g_assert(!selection != !error);
    if (selection)
        check_events(&selection->events);
    return selection;
}
