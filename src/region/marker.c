/* The markers: they set a thread up at its first region, and add each call to its slot.
 *
 * The counters are read last at a beginning and first at an end, so that they see neither the
 * search for the name nor the clocks. */
#include "region/marker.h"

#include "base/clock.h"
#include "region/api.h"
#include "region/calibration.h"
#include "region/host.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

/* This model needs no call to find the variable. */
static __thread struct pmb_thread self __attribute__((tls_model("initial-exec")));

static _Atomic bool idle; /* known to have no shm */
static struct pmb_shm *_Atomic current;
static bool hosted;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t farewell;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of `threads` */
static struct pmb_thread *threads;

static void retire(struct pmb_thread *thread)
{
    if (thread->link)
        *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    pmb_thread_close(thread);
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void retire_self(void *unused)
{
    (void)unused;
    take_lock();
    retire(&self);
    drop_lock();
}

/* Also runs in a forked child, whose copies of the counters would go on counting the parent. */
static void retire_all_and_unlock(void)
{
    while (threads)
        retire(threads);
    drop_lock();
}

static void set_up(void)
{
    pthread_key_create(&farewell, retire_self);
    pthread_atfork(take_lock, drop_lock, retire_all_and_unlock);
    current = pmb_host_attach(&hosted);
    idle = !current;
}

/* The clocks that take a system call. */
static void read_slow_clocks(uint64_t *clocks)
{
    struct rusage usage;
    if (self.request & PMB_SHM_CPU_TIME)
        clocks[PMB_SLOT_CPU_TIME] = (uint64_t)pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (self.request & PMB_SHM_RUSAGE && getrusage(RUSAGE_THREAD, &usage) == 0) {
        clocks[PMB_SLOT_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
        clocks[PMB_SLOT_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
        clocks[PMB_SLOT_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    }
}

/* The first use of a name allocates, and may take page faults. So it is measured as a region would
 * be, and the regions around it take it for a pair of markers and a cost to leave out. */
static __attribute__((noinline)) struct pmb_thread_region *add_entry_aside(const char *name)
{
    uint64_t begin[PMB_SLOT_COUNTERS] = {0}, end[PMB_SLOT_COUNTERS] = {0};
    read_slow_clocks(begin);
    begin[PMB_SLOT_TIME] = (uint64_t)pmb_now_ns();
    if (self.groups)
        pmb_group_set_begin(self.groups, self.before);
    struct pmb_thread_region *entry = pmb_thread_add(&self, name);
    if (self.groups)
        pmb_group_set_end(self.groups, self.after);
    end[PMB_SLOT_TIME] = (uint64_t)pmb_now_ns();
    read_slow_clocks(end);

    self.marks += 2;
    for (size_t i = 0; i < pmb_thread_values(&self); i++) {
        size_t counter = i - PMB_SLOT_COUNTERS;
        uint64_t cost = i < PMB_SLOT_COUNTERS
                            ? end[i] - begin[i]
                            : self.after->values[counter] - self.before->values[counter];
        self.set_aside[i] += cost - self.blank->values[i].empty;
    }
    return entry;
}

static struct pmb_thread_region *entry_of(const char *name)
{
    struct pmb_thread_region *entry =
        name ? pmb_thread_find(self.slots, self.slot_count, name) : NULL;
    return entry && entry->slot ? entry : add_entry_aside(name);
}

static bool enlist(struct pmb_shm *shm)
{
    take_lock();
    self.next = threads;
    self.link = &threads;
    if (threads)
        threads->link = &self.next;
    threads = &self;
    drop_lock();
    pthread_setspecific(farewell, &self);

    if (!pmb_thread_open(&self, shm)) {
        shm->trouble |= PMB_SHM_FULL;
        retire_self(NULL);
        return false;
    }
    pmb_calibrate_markers(&self);
    return true;
}

/* Whether regions are being measured. A thread's first call sets it up. */
static __attribute__((noinline)) bool join(void)
{
    int saved = errno;
    pthread_once(&once, set_up);
    struct pmb_shm *shm = current;
    bool joined = shm && enlist(shm);
    errno = saved;
    return joined;
}

static inline bool active(void)
{
    return self.shm || (!atomic_load_explicit(&idle, memory_order_relaxed) && join());
}

/* Returns where the opening read of the counters is to go; NULL if none is due. */
static __attribute__((noinline)) struct pmb_reading *open_call(const char *name)
{
    struct pmb_thread_region *entry = active() ? entry_of(name) : NULL;
    if (!entry)
        return NULL;
    /* Entering it again reads the same clocks, so that every marker costs a region around it alike.
     */
    bool outermost = entry->slot->depth++ == 0;
    uint64_t unused[PMB_SLOT_COUNTERS], *clocks = outermost ? entry->clocks : unused;
    self.marks++;
    if (outermost) {
        entry->marks = self.marks;
        memcpy(entry->set_aside, self.set_aside, pmb_thread_values(&self) * sizeof *self.set_aside);
    }
    read_slow_clocks(clocks);
    clocks[PMB_SLOT_TIME] = (uint64_t)pmb_now_ns();
    entry->durations->began = entry->clocks[PMB_SLOT_TIME];
    if (!self.groups)
        return NULL;
    return outermost ? entry->counters : self.counters;
}

/* The markers' cost is taken off each call as it is off the total, but only down to 0. */
static inline void record_duration(const struct pmb_thread_region *entry, uint64_t now,
                                   uint64_t marks)
{
    const struct pmb_slot *slot = entry->slot;
    uint64_t cost = slot->values[PMB_SLOT_TIME].empty +
                    (marks - entry->marks) * slot->values[PMB_SLOT_TIME].pair / 2 +
                    self.set_aside[PMB_SLOT_TIME] - entry->set_aside[PMB_SLOT_TIME];
    int64_t net = (int64_t)(now - entry->clocks[PMB_SLOT_TIME] - cost);
    pmb_durations_add(entry->durations, (uint64_t)(net & ~(net >> 63)));
}

static __attribute__((noinline)) void close_call(const char *name)
{
    if (!active())
        return;
    uint64_t clocks[PMB_SLOT_COUNTERS] = {[PMB_SLOT_TIME] = (uint64_t)pmb_now_ns()};
    read_slow_clocks(clocks);
    uint64_t marks = self.marks++;
    struct pmb_thread_region *entry = entry_of(name);
    if (!entry)
        return;
    struct pmb_slot *slot = entry->slot;
    if (slot->depth == 0)
        slot->flags |= PMB_SLOT_STRAY_END;
    if (slot->depth == 0 || --slot->depth > 0)
        return;

    entry->durations->began = 0;
    slot->calls++;
    slot->inner_marks += marks - entry->marks;
    for (size_t i = 0; i < PMB_SLOT_COUNTERS; i++)
        slot->values[i].total += clocks[i] - entry->clocks[i];
    record_duration(entry, clocks[PMB_SLOT_TIME], marks);
    for (size_t i = 0; marks != entry->marks && i < pmb_thread_values(&self); i++)
        slot->values[i].total -= self.set_aside[i] - entry->set_aside[i];
    if (!pmb_readings_whole(entry->counters, self.counters))
        slot->flags |= PMB_SLOT_PARTIAL;
    if (!pmb_readings_software_whole(entry->counters, self.counters))
        slot->flags = (slot->flags | PMB_SLOT_PARTIAL) & ~PMB_SLOT_SOFTWARE_WHOLE;
    for (size_t i = 0; i < self.counter_count; i++)
        slot->values[PMB_SLOT_COUNTERS + i].total +=
            self.counters->values[i] - entry->counters->values[i];
}

void pmb_region_mark(const char *name, enum pmb_edge edge)
{
    if (edge == PMB_EDGE_END && self.only) {
        pmb_group_end(self.only, self.counters);
        close_call(name);
    } else if (atomic_load_explicit(&idle, memory_order_relaxed)) {
        return;
    } else if (edge == PMB_EDGE_END) {
        if (self.groups)
            pmb_group_set_end(self.groups, self.counters);
        close_call(name);
    } else {
        struct pmb_reading *snapshot = open_call(name);
        if (snapshot)
            pmb_group_set_begin(self.groups, snapshot);
    }
}

void pmb_region_work(const char *name, enum pmb_work unit, uint64_t amount)
{
    struct pmb_thread_region *entry = active() ? entry_of(name) : NULL;
    if (!entry)
        return;
    struct pmb_slot *slot = entry->slot;
    if (!unit || (slot->unit && slot->unit != unit))
        slot->flags |= PMB_SLOT_BAD_UNIT;
    slot->unit = unit;
    slot->work += amount;
    entry->durations->works++;
}

void pmb_thread_number(int number)
{
    self.numbered = number >= 0;
    self.number = number;
    for (size_t i = 0; i < self.slot_count; i++)
        if (self.slots[i].slot)
            self.slots[i].slot->thread = self.numbered ? number : -1;
}

bool pmb_markers_hosted(void)
{
    pthread_once(&once, set_up);
    return hosted;
}

const struct pmb_shm *pmb_markers_shm(void)
{
    return current;
}

void pmb_markers_start(struct pmb_shm *shm)
{
    current = shm;
    idle = false;
    join();
}

void pmb_markers_stop(void)
{
    idle = true;
    take_lock();
    retire_all_and_unlock();
    pmb_shm_unmap(atomic_exchange(&current, NULL));
}

const struct pmb_slot *pmb_markers_slot(const char *name)
{
    return self.shm ? pmb_thread_find(self.slots, self.slot_count, name)->slot : NULL;
}
