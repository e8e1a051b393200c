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

struct timed_record {
    uint64_t time; /* first, to be sorted like an address */
    uint32_t type, pid, parent;
    struct mapping mapping; /* of a sample, only the address */
};

struct pmb_replay {
    struct pmb_profile *profile;
    GArray *waiting;       /* of struct timed_record */
    GHashTable *processes; /* from a pid to its mappings, oldest first */
    uint64_t latest, settled;
};

struct pmb_replay *pmb_replay_new(void)
{
    struct pmb_replay *replay = g_new0(struct pmb_replay, 1);
    replay->profile = g_new0(struct pmb_profile, 1);
    replay->profile->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    replay->waiting = g_array_new(FALSE, FALSE, sizeof(struct timed_record));
    replay->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return replay;
}

void pmb_profile_free(struct pmb_profile *profile)
{
    if (profile)
        g_hash_table_unref(profile->files);
    g_free(profile);
}

void pmb_replay_free(struct pmb_replay *replay)
{
    pmb_profile_free(replay->profile);
    g_array_unref(replay->waiting);
    g_hash_table_unref(replay->processes);
    g_free(replay);
}

static GHashTable *samples_of(struct pmb_replay *replay, const char *path)
{
    GHashTable *samples = g_hash_table_lookup(replay->profile->files, path);
    if (!samples) {
        samples = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(replay->profile->files, g_strdup(path), samples);
    }
    return samples;
}

static void count(GHashTable *samples, uint64_t offset)
{
    void *key = GSIZE_TO_POINTER(offset);
    gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(samples, key));
    g_hash_table_insert(samples, key, GSIZE_TO_POINTER(before + 1));
}

void pmb_replay_add(const struct perf_event_header *record, void *data)
{
    struct pmb_replay *replay = data;
    const struct sample_record *sample = (const void *)record;
    const struct mmap_record *map = (const void *)record;
    const struct fork_record *fork = (const void *)record;
    struct timed_record entry = {.type = record->type};
    /* Every kind of record ends in its time. */
    memcpy(&entry.time, (const char *)record + record->size - sizeof(uint64_t), sizeof(uint64_t));
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
            count(samples_of(replay, PMB_KERNEL_FILE), sample->ip);
            return;
        }
        entry.pid = sample->pid;
        entry.mapping.address = sample->ip;
        break;
    case PERF_RECORD_MMAP:
        entry.pid = map->pid;
        entry.mapping = (struct mapping){
            map->address, map->size, map->offset,
            samples_of(replay, strcmp(map->path, "//anon") ? map->path : PMB_ANONYMOUS_FILE)};
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        if (record->type == PERF_RECORD_COMM ? !(record->misc & PERF_RECORD_MISC_COMM_EXEC)
                                             : fork->pid == fork->parent)
            return;
        entry.pid = fork->pid;
        entry.parent = fork->parent;
        break;
    case PERF_RECORD_LOST:
        replay->profile->lost += ((const struct lost_record *)(const void *)record)->lost;
        return;
    default:
        replay->profile->throttled |= record->type == PERF_RECORD_THROTTLE;
        return;
    }
    replay->latest = MAX(replay->latest, entry.time);
    g_array_append_val(replay->waiting, entry);
}

static GArray *mappings_of(struct pmb_replay *replay, uint32_t pid)
{
    GArray *mappings = g_hash_table_lookup(replay->processes, GUINT_TO_POINTER(pid));
    if (!mappings) {
        mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
        g_hash_table_insert(replay->processes, GUINT_TO_POINTER(pid), mappings);
    }
    return mappings;
}

static void place_sample(struct pmb_replay *replay, GArray *mappings, uint64_t address)
{
    for (guint i = mappings->len; i > 0; i--) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i - 1);
        if (address - mapping->address < mapping->size) {
            count(mapping->samples, address - mapping->address + mapping->offset);
            return;
        }
    }
    count(samples_of(replay, PMB_ANONYMOUS_FILE), address);
}

static void replay_until(struct pmb_replay *replay, uint64_t until)
{
    pmb_sort_by_address(replay->waiting);
    guint ready = pmb_count_up_to(replay->waiting, until);
    for (guint i = 0; i < ready; i++) {
        const struct timed_record *entry = &g_array_index(replay->waiting, struct timed_record, i);
        GArray *mappings = mappings_of(replay, entry->pid);
        if (entry->type == PERF_RECORD_SAMPLE)
            place_sample(replay, mappings, entry->mapping.address);
        else if (entry->type == PERF_RECORD_MMAP)
            g_array_append_val(mappings, entry->mapping);
        else if (entry->type == PERF_RECORD_COMM)
            g_array_set_size(mappings, 0);
        else
            g_hash_table_insert(replay->processes, GUINT_TO_POINTER(entry->pid),
                                g_array_copy(mappings_of(replay, entry->parent)));
    }
    if (ready > 0)
        g_array_remove_range(replay->waiting, 0, ready);
}

/* A record from before the end of the previous drain has been read by the end of this one. */
void pmb_replay_advance(struct pmb_replay *replay)
{
    replay_until(replay, replay->settled);
    replay->settled = replay->latest;
}

struct pmb_profile *pmb_replay_finish(struct pmb_replay *replay)
{
    replay_until(replay, UINT64_MAX);
    return g_steal_pointer(&replay->profile);
}
