/* Lays out the ledger, and carries a pass's counters through it. */
#include "region/shm.h"

#include <sys/mman.h>

/* Tallies of different threads keep out of each other's cache lines, and of their prefetched
 * neighbours. */
#define SEPARATE(size) (((size) + 127) / 128 * 128)

struct pmb_ledger *pmb_ledger_map(int fd)
{
    void *memory = mmap(NULL, PMB_LEDGER_SIZE, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, PMB_LEDGER_SIZE, MADV_DONTDUMP);
    return memory;
}

void pmb_ledger_unmap(struct pmb_ledger *ledger)
{
    if (ledger)
        munmap(ledger, PMB_LEDGER_SIZE);
}

static struct pmb_ledger_counter pack_counter(const struct pmb_counter *counter)
{
    const struct pmb_event *event = counter->event;
    return (struct pmb_ledger_counter){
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
    };
}

static struct pmb_event unpack_event(const struct pmb_ledger_counter *packed)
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

void pmb_ledger_init(struct pmb_ledger *ledger, const struct pmb_schedule *schedule, size_t pass)
{
    ledger->magic = PMB_LEDGER_MAGIC;
    ledger->version = PMB_LEDGER_VERSION;
    if (!schedule)
        return;
    ledger->request = PMB_LEDGER_MEASURE;
    for (size_t i = 0; pass == 0 && i < schedule->column_count; i++) {
        if (schedule->columns[i].source == PMB_SOURCE_CPU_TIME)
            ledger->request |= PMB_LEDGER_CPU_TIME;
        if (schedule->columns[i].source == PMB_SOURCE_RUSAGE)
            ledger->request |= PMB_LEDGER_RUSAGE;
    }
    if (pass >= schedule->pass_count)
        return;
    const struct pmb_pass *counted = &schedule->passes[pass];
    if (counted->path == PMB_READ_USER)
        ledger->request |= PMB_LEDGER_USER_READS;
    ledger->counter_count = (uint32_t)counted->count;
    for (size_t i = 0; i < counted->count; i++)
        ledger->counters[i] = pack_counter(&counted->counters[i]);
}

struct pmb_group *pmb_ledger_open_group(const struct pmb_ledger *ledger)
{
    struct pmb_event events[ledger->counter_count];
    struct pmb_counter counters[ledger->counter_count];
    for (size_t i = 0; i < ledger->counter_count; i++) {
        events[i] = unpack_event(&ledger->counters[i]);
        counters[i] = (struct pmb_counter){&events[i], ledger->counters[i].mode};
    }
    const struct pmb_group_options options = {
        .path = ledger->request & PMB_LEDGER_USER_READS ? PMB_READ_USER : PMB_READ_SYSCALL};
    return pmb_group_open(counters, ledger->counter_count, &options);
}

size_t pmb_tally_size(size_t counter_count)
{
    const struct pmb_tally *tally = NULL;
    return SEPARATE(sizeof *tally + (PMB_TALLY_COUNTERS + counter_count) * sizeof *tally->figures);
}

static size_t capacity(size_t counter_count)
{
    return (PMB_LEDGER_SIZE - SEPARATE(sizeof(struct pmb_ledger))) / pmb_tally_size(counter_count);
}

static struct pmb_tally *tally_at(const struct pmb_ledger *ledger, size_t counter_count,
                                  size_t index)
{
    return (void *)((char *)ledger + SEPARATE(sizeof *ledger) +
                    index * pmb_tally_size(counter_count));
}

struct pmb_tally *pmb_ledger_claim(struct pmb_ledger *ledger)
{
    uint64_t index = atomic_fetch_add(&ledger->tally_count, 1);
    if (index >= capacity(ledger->counter_count))
        return NULL;
    return tally_at(ledger, ledger->counter_count, index);
}

size_t pmb_ledger_count(const struct pmb_ledger *ledger, size_t counter_count)
{
    uint64_t claimed = ledger->tally_count;
    return claimed < capacity(counter_count) ? claimed : capacity(counter_count);
}

const struct pmb_tally *pmb_ledger_tally(const struct pmb_ledger *ledger, size_t counter_count,
                                         size_t index)
{
    const struct pmb_tally *tally = tally_at(ledger, counter_count, index);
    return tally->ready && tally->name[0] && !tally->name[PMB_REGION_NAME_SIZE - 1] ? tally : NULL;
}
