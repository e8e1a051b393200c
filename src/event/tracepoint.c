/* Tracepoints, by the names that tracefs gives them: kmem:mm_page_alloc. */
#include "event/lookup.h"
#include "event/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

/* Returns 0, or the errno that best explains why there is no such folder to be read. */
static int find_tracefs(const struct pmb_target *target, char *path)
{
    static const char *const mounts[] = {"tracing", "debug/tracing"};
    int number = ENOENT;
    for (size_t i = 0; i < 2; i++) {
        snprintf(path, PATH_MAX, "%s/sys/kernel/%s/events", target->root, mounts[i]);
        if (pmb_sysfs_exists("%s/.", path))
            return 0;
        if (errno == EACCES)
            number = EACCES;
    }
    return number;
}

/* Linux ignores exclude_user for tracepoints. Those that fire with the user's registers, system
 * calls and probes in programs, would therefore be counted under both modes. */
static bool fires_in_both_modes(const char *system)
{
    return strcmp(system, "syscalls") == 0 || strcmp(system, "uprobes") == 0 ||
           strncmp(system, "probe_", 6) == 0 || strncmp(system, "sdt_", 4) == 0;
}

static bool is_identifier(const char *text)
{
    return text && *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-")];
}

enum pmb_lookup pmb_tracepoint_lookup(const struct pmb_resolver *resolver, const char *name,
                                      struct pmb_draft *draft, struct pmb_error *error)
{
    char text[PMB_NAME_LIMIT], tracefs[PATH_MAX], *point = text;
    pmb_name_lower(text, name);
    const char *system = strsep(&point, ":");
    if (!is_identifier(system) || !is_identifier(point))
        return PMB_ABSENT;
    int number = find_tracefs(resolver->target, tracefs);
    if (number) {
        /* Only a hint: the name may as well be a misspelt event of libpfm's. */
        pmb_refuse(error, "if it is a tracepoint, %s",
                   number == EACCES
                       ? "only root can read its id in /sys/kernel/tracing"
                       : "mount tracefs: sudo mount -t tracefs nodev /sys/kernel/tracing");
        return PMB_ABSENT;
    }
    pmb_name_lower(draft->name, name);
    int64_t id = pmb_sysfs_number("%s/%s/%s/id", tracefs, system, point);
    if (id == PMB_NONE) { /* a few have capitals */
        pmb_name_copy(draft->name, name);
        id = pmb_sysfs_number("%s/%s/%s/id", tracefs, system, name + (point - text));
    }
    if (id == PMB_NONE)
        return PMB_ABSENT;
    draft->event = pmb_target_event(resolver->target, PERF_TYPE_TRACEPOINT, (uint64_t)id, 0);
    if (fires_in_both_modes(system))
        memcpy(draft->event.modes, (bool[3]){[PMB_MODE_ALL] = true}, sizeof draft->event.modes);
    return PMB_FOUND;
}

struct tracefs_walk {
    char tracefs[PATH_MAX];
    const char *system;
    pmb_name_fn *visit;
    void *data;
};

static void visit_point(const char *point, void *data)
{
    const struct tracefs_walk *walk = data;
    if (strcmp(point, "enable") == 0 || strcmp(point, "filter") == 0)
        return;
    char name[PMB_NAME_LIMIT];
    snprintf(name, sizeof name, "%s:%s", walk->system, point);
    walk->visit(&(struct pmb_name){name, "tracepoint", NULL}, walk->data);
}

static void visit_system(const char *system, void *data)
{
    struct tracefs_walk *walk = data;
    walk->system = system;
    if (strcmp(system, "ftrace") != 0) /* the tracer's own records */
        pmb_sysfs_each(visit_point, walk, "%s/%s", walk->tracefs, system);
}

void pmb_tracepoint_each(const struct pmb_resolver *resolver, pmb_name_fn *visit, void *data)
{
    struct tracefs_walk walk = {.visit = visit, .data = data};
    if (find_tracefs(resolver->target, walk.tracefs) == 0)
        pmb_sysfs_each(visit_system, &walk, "%s", walk.tracefs);
}
