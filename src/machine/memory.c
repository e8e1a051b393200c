/* How much memory a measurement may take. */
#include "event/sysfs.h"
#include "machine/machine.h"

#include <sys/resource.h>
#include <unistd.h>

struct cgroup_files {
    const char *mount, *limit, *usage;
    const char *cache[2]; /* lines of memory.stat: page cache, which is given up on demand */
};
static const struct cgroup_files version_2 = {
    "", "memory.max", "memory.current", {"\ninactive_file ", "\nactive_file "}};
static const struct cgroup_files version_1 = {"/memory",
                                              "memory.limit_in_bytes",
                                              "memory.usage_in_bytes",
                                              {"\ntotal_inactive_file ", "\ntotal_active_file "}};

static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static int64_t number_after(const char *text, const char *key, int64_t otherwise)
{
    const char *found = strstr(text, key);
    return found ? g_ascii_strtoll(found + strlen(key), NULL, 10) : otherwise;
}

static int64_t room_in_cgroup(const char *folder, const struct cgroup_files *files)
{
    int64_t limit = pmb_sysfs_number("%s/%s", folder, files->limit);
    if (limit == PMB_NONE)
        return INT64_MAX;
    g_autofree char *stat = read_file(folder, "/memory.stat");
    int64_t usage = pmb_sysfs_number("%s/%s", folder, files->usage);
    int64_t cache = number_after(stat, files->cache[0], 0) + number_after(stat, files->cache[1], 0);
    return usage > cache ? limit - (usage - cache) : limit;
}

/* Every ancestor's limit applies too. */
static int64_t room_in_hierarchy(char *path, const struct cgroup_files *files)
{
    int64_t room = INT64_MAX;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat("/sys/fs/cgroup", files->mount, path, NULL);
        int64_t here = room_in_cgroup(folder, files);
        room = MIN(room, here);
    }
    return room;
}

static int64_t room_in_cgroups(void)
{
    g_autofree char *text = read_file("/proc", "/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int64_t room = INT64_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* id, controllers, path */
        if (g_strv_length(fields) < 3 || (*fields[1] && !strstr(fields[1], "memory")))
            continue;
        int64_t here = room_in_hierarchy(fields[2], *fields[1] ? &version_1 : &version_2);
        room = MIN(room, here);
    }
    return room;
}

static int64_t room_in_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    int64_t pages = pmb_sysfs_number("/proc/self/statm");
    return (int64_t)limit.rlim_cur - MAX(pages, 0) * sysconf(_SC_PAGESIZE);
}

int64_t pmb_memory_available(void)
{
    g_autofree char *meminfo = read_file("/proc", "/meminfo");
    int64_t installed = sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
    int64_t system = number_after(meminfo, "MemAvailable:", installed) * 1024;
    int64_t cgroups = room_in_cgroups(), address_space = room_in_address_space();
    return CLAMP(MIN(cgroups, address_space), 0, system);
}
