/* Lays out the regions' shared memory, and passes the counters to open through it. */
#include "region/shm.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

_Static_assert(PMB_SHM_COUNTERS > PMB_PASS_LIMIT, "a pass must fit");

/* Slots of different threads keep out of each other's cache lines, and of their prefetched
 * neighbours. */
#define SEPARATE(size) (((size) + 127) / 128 * 128)

_Static_assert(SEPARATE(sizeof(struct pmb_shm)) == 3200 && sizeof(struct pmb_slot) == 176,
               "other releases of the library find the slots by these sizes");

#define ROOM (PMB_SHM_SIZE - SEPARATE(sizeof(struct pmb_shm)))
#define HISTOGRAM_ROOM ((size_t)64 << 20) /* past it, a region keeps only its slowest call */
#define DURATIONS_STEP 64

struct pmb_shm *pmb_shm_map(int fd)
{
    void *memory = mmap(NULL, PMB_SHM_SIZE, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, PMB_SHM_SIZE, MADV_DONTDUMP);
    return memory;
}

void pmb_shm_unmap(struct pmb_shm *shm)
{
    if (shm)
        munmap(shm, PMB_SHM_SIZE);
}

static struct pmb_shm_counter pack_counter(const struct pmb_counter *counter)
{
    const struct pmb_event *event = counter->event;
    return (struct pmb_shm_counter){
        .type = event->info.type,
        .bp_type = event->bp_type,
        .config = event->info.config,
        .config1 = event->info.config1,
        .config2 = event->info.config2,
        .mode = (uint8_t)counter->mode,
        .hardware = event->kind == PMB_EVENT_HARDWARE,
        .no_exclude = event->no_exclude,
        .user_access = event->user_access,
        .needs_slots = event->needs_slots,
        .others = (uint8_t)event->others.count,
    };
}

static struct pmb_event unpack_event(const struct pmb_shm_counter *packed)
{
    return (struct pmb_event){
        .info = {.type = packed->type,
                 .config = packed->config,
                 .config1 = packed->config1,
                 .config2 = packed->config2},
        .kind = packed->hardware ? PMB_EVENT_HARDWARE : PMB_EVENT_SOFTWARE,
        .bp_type = packed->bp_type,
        .no_exclude = packed->no_exclude,
        .user_access = packed->user_access,
        .needs_slots = packed->needs_slots,
    };
}

void pmb_shm_init(struct pmb_shm *shm, const struct pmb_schedule *schedule, size_t pass)
{
    shm->magic = PMB_SHM_MAGIC;
    shm->version = PMB_SHM_VERSION;
    if (!schedule)
        return;
    shm->request = PMB_SHM_MEASURE;
    for (size_t i = 0; pass == 0 && i < schedule->measurand_count; i++) {
        if (schedule->measurands[i].instrument == PMB_BY_CPU_CLOCK)
            shm->request |= PMB_SHM_CPU_TIME;
        if (schedule->measurands[i].instrument == PMB_BY_RUSAGE)
            shm->request |= PMB_SHM_RUSAGE;
    }
    if (pass >= schedule->pass_count)
        return;
    const struct pmb_pass *counted = &schedule->passes[pass];
    if (counted->path == PMB_READ_USER)
        shm->request |= PMB_SHM_USER_READS;
    shm->counter_count = (uint32_t)counted->count;
    struct pmb_shm_counter *next = shm->counters + counted->count;
    for (size_t i = 0; i < counted->count; i++) {
        const struct pmb_counter *counter = &counted->counters[i];
        shm->counters[i] = pack_counter(counter);
        for (size_t pmu = 1; pmu <= counter->event->others.count; pmu++) {
            const struct pmb_event there = pmb_event_on_pmu(counter->event, pmu);
            *next++ = pack_counter(&(struct pmb_counter){&there, counter->mode});
        }
    }
}

struct pmb_group_set *pmb_shm_open_counters(const struct pmb_shm *shm)
{
    struct pmb_event events[shm->counter_count];
    struct pmb_counter counters[shm->counter_count];
    struct pmb_encoding encodings[PMB_SHM_COUNTERS];
    for (size_t i = 0; i < PMB_SHM_COUNTERS; i++) {
        const struct pmb_shm_counter *packed = &shm->counters[i];
        encodings[i] = (struct pmb_encoding){PMB_NONE, packed->type, packed->config,
                                             packed->config1, packed->config2};
    }
    for (size_t i = 0, next = shm->counter_count; i < shm->counter_count; i++) {
        events[i] = unpack_event(&shm->counters[i]);
        events[i].others.items = encodings + next;
        events[i].others.count = shm->counters[i].others;
        counters[i] = (struct pmb_counter){&events[i], shm->counters[i].mode};
        if ((next += events[i].others.count) > PMB_SHM_COUNTERS) {
            errno = EINVAL;
            return NULL;
        }
    }
    const struct pmb_group_options options = {
        .path = shm->request & PMB_SHM_USER_READS ? PMB_READ_USER : PMB_READ_SYSCALL,
        .guarded = true};
    return pmb_group_set_open(counters, shm->counter_count, &options);
}

size_t pmb_slot_size(size_t counter_count)
{
    const struct pmb_slot *slot = NULL;
    return SEPARATE(sizeof *slot + (PMB_SLOT_COUNTERS + counter_count) * sizeof *slot->values);
}

/* Either end adds its claim before it reads the other's, so the two cannot overlap. */
static size_t capacity(const struct pmb_shm *shm, size_t counter_count)
{
    uint64_t taken = shm->durations_size;
    return taken < ROOM ? (ROOM - taken) / pmb_slot_size(counter_count) : 0;
}

static struct pmb_slot *slot_at(const struct pmb_shm *shm, size_t counter_count, size_t index)
{
    return (void *)((char *)shm + SEPARATE(sizeof *shm) + index * pmb_slot_size(counter_count));
}

struct pmb_slot *pmb_shm_claim(struct pmb_shm *shm)
{
    uint64_t index = atomic_fetch_add(&shm->slot_count, 1);
    if (index >= capacity(shm, shm->counter_count))
        return NULL;
    return slot_at(shm, shm->counter_count, index);
}

struct pmb_durations *pmb_shm_claim_durations(struct pmb_shm *shm, struct pmb_slot *slot)
{
    size_t buckets = shm->durations_size < HISTOGRAM_ROOM ? PMB_BUCKETS : 1;
    size_t size = buckets > 1 ? SEPARATE(pmb_durations_size(buckets)) : DURATIONS_STEP;
    uint64_t from_end = atomic_fetch_add(&shm->durations_size, size) + size;
    if (shm->slot_count > capacity(shm, shm->counter_count))
        return NULL;
    struct pmb_durations *durations = (void *)((char *)shm + PMB_SHM_SIZE - from_end);
    explicit_bzero(durations, size);
    durations->last_bucket = buckets - 1;
    slot->durations = from_end / DURATIONS_STEP;
    return durations;
}

const struct pmb_durations *pmb_shm_durations(const struct pmb_shm *shm,
                                              const struct pmb_slot *slot)
{
    /* A whole histogram can be read at any place that passes: the first claim is always one. */
    size_t from_end = (size_t)slot->durations * DURATIONS_STEP;
    if (from_end < pmb_durations_size(PMB_BUCKETS) || from_end > ROOM)
        return NULL;
    return (const void *)((const char *)shm + PMB_SHM_SIZE - from_end);
}

size_t pmb_shm_count(const struct pmb_shm *shm, size_t counter_count)
{
    uint64_t claimed = shm->slot_count, most = capacity(shm, counter_count);
    return claimed < most ? claimed : most;
}

const struct pmb_slot *pmb_shm_slot(const struct pmb_shm *shm, size_t counter_count, size_t index)
{
    const struct pmb_slot *slot = slot_at(shm, counter_count, index);
    return slot->ready && slot->name[0] && !slot->name[PMB_REGION_NAME_SIZE - 1] ? slot : NULL;
}
