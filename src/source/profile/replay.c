/* Replays perf_event records in order of time. Their layouts are in perf_event_open(2). */
#include "source/profile/replay.h"

#include "elf/sorted.h"

struct sample_record {
    struct perf_event_header header;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time;
};

struct mmap_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, size, offset;
    char path[];
};

/* PERF_RECORD_COMM starts so too, with a thread where this has the parent. */
struct fork_record {
    struct perf_event_header header;
    uint32_t pid, parent;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, lost;
};

struct mapping {
    uint64_t address, size, offset;
    GHashTable *samples; /* its file's */
};

struct happening {
    uint64_t time; /* first, to be sorted like an address */
    uint32_t type, pid, parent;
    struct mapping mapping; /* of a sample, only the address */
};

struct pmb_timeline {
    struct pmb_profile *profile;
    GArray *waiting;       /* of struct happening */
    GHashTable *processes; /* from a pid to its mappings, oldest first */
    uint64_t latest, settled;
};

struct pmb_timeline *pmb_timeline_new(void)
{
    struct pmb_timeline *timeline = g_new0(struct pmb_timeline, 1);
    timeline->profile = g_new0(struct pmb_profile, 1);
    timeline->profile->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    timeline->waiting = g_array_new(FALSE, FALSE, sizeof(struct happening));
    timeline->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return timeline;
}

void pmb_profile_free(struct pmb_profile *profile)
{
    if (profile)
        g_hash_table_unref(profile->files);
    g_free(profile);
}

void pmb_timeline_free(struct pmb_timeline *timeline)
{
    pmb_profile_free(timeline->profile);
    g_array_unref(timeline->waiting);
    g_hash_table_unref(timeline->processes);
    g_free(timeline);
}

static GHashTable *samples_of(struct pmb_timeline *timeline, const char *path)
{
    GHashTable *samples = g_hash_table_lookup(timeline->profile->files, path);
    if (!samples) {
        samples = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(timeline->profile->files, g_strdup(path), samples);
    }
    return samples;
}

static void count(GHashTable *samples, uint64_t offset)
{
    void *key = GSIZE_TO_POINTER(offset);
    gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(samples, key));
    g_hash_table_insert(samples, key, GSIZE_TO_POINTER(before + 1));
}

void pmb_timeline_add(const struct perf_event_header *record, void *data)
{
    struct pmb_timeline *timeline = data;
    const struct sample_record *sample = (const void *)record;
    const struct mmap_record *map = (const void *)record;
    const struct fork_record *fork = (const void *)record;
    struct happening happening = {.type = record->type};
    /* Every kind of record ends in its time. */
    memcpy(&happening.time, (const char *)record + record->size - sizeof(uint64_t),
           sizeof(uint64_t));
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
            count(samples_of(timeline, PMB_KERNEL_FILE), 0);
            return;
        }
        happening.pid = sample->pid;
        happening.mapping.address = sample->ip;
        break;
    case PERF_RECORD_MMAP:
        happening.pid = map->pid;
        happening.mapping = (struct mapping){
            map->address, map->size, map->offset,
            samples_of(timeline, strcmp(map->path, "//anon") ? map->path : PMB_ANONYMOUS_FILE)};
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        if (record->type == PERF_RECORD_COMM ? !(record->misc & PERF_RECORD_MISC_COMM_EXEC)
                                             : fork->pid == fork->parent)
            return;
        happening.pid = fork->pid;
        happening.parent = fork->parent;
        break;
    case PERF_RECORD_LOST:
        timeline->profile->lost += ((const struct lost_record *)(const void *)record)->lost;
        return;
    default:
        timeline->profile->throttled |= record->type == PERF_RECORD_THROTTLE;
        return;
    }
    timeline->latest = MAX(timeline->latest, happening.time);
    g_array_append_val(timeline->waiting, happening);
}

static GArray *mappings_of(struct pmb_timeline *timeline, uint32_t pid)
{
    GArray *mappings = g_hash_table_lookup(timeline->processes, GUINT_TO_POINTER(pid));
    if (!mappings) {
        mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
        g_hash_table_insert(timeline->processes, GUINT_TO_POINTER(pid), mappings);
    }
    return mappings;
}

static void place_sample(struct pmb_timeline *timeline, GArray *mappings, uint64_t address)
{
    for (guint i = mappings->len; i > 0; i--) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i - 1);
        if (address - mapping->address < mapping->size) {
            count(mapping->samples, address - mapping->address + mapping->offset);
            return;
        }
    }
    count(samples_of(timeline, PMB_ANONYMOUS_FILE), address);
}

static void replay(struct pmb_timeline *timeline, uint64_t until)
{
    pmb_sort_by_address(timeline->waiting);
    guint ready = pmb_count_up_to(timeline->waiting, until);
    for (guint i = 0; i < ready; i++) {
        const struct happening *happening = &g_array_index(timeline->waiting, struct happening, i);
        GArray *mappings = mappings_of(timeline, happening->pid);
        if (happening->type == PERF_RECORD_SAMPLE)
            place_sample(timeline, mappings, happening->mapping.address);
        else if (happening->type == PERF_RECORD_MMAP)
            g_array_append_val(mappings, happening->mapping);
        else if (happening->type == PERF_RECORD_COMM)
            g_array_set_size(mappings, 0);
        else
            g_hash_table_insert(timeline->processes, GUINT_TO_POINTER(happening->pid),
                                g_array_copy(mappings_of(timeline, happening->parent)));
    }
    if (ready > 0)
        g_array_remove_range(timeline->waiting, 0, ready);
}

/* Whatever happened before the end of the previous sweep has been read by the end of this one. */
void pmb_timeline_advance(struct pmb_timeline *timeline)
{
    replay(timeline, timeline->settled);
    timeline->settled = timeline->latest;
}

struct pmb_profile *pmb_timeline_finish(struct pmb_timeline *timeline)
{
    replay(timeline, UINT64_MAX);
    return g_steal_pointer(&timeline->profile);
}
