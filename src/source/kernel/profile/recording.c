/* The sampling clock runs all the time, and a sample is kept if its time lies inside a phase. So
 * nothing but two clock reads surrounds a call, and short phases add up without bias. */
#include "source/kernel/profile/recording.h"

#include "base/clock.h"
#include "source/kernel/cputime_sampler.h"
#include "source/kernel/harness.h"

#include <link.h>
#include <math.h>

enum {
    ENOUGH_SAMPLES = 2000,  /* a share is then within 2.2 points, at 95% */
    BUDGET_NS = 1000000000, /* for a point that is slow to give them */
    OFF_BEAT_NS = 37,       /* keeps the samples out of step with the timer tick */
};

struct sample_record {
    struct perf_event_header header;
    uint64_t ip, time;
};
#define RING_SAMPLES (PMB_CPUTIME_RING_BYTES / sizeof(struct sample_record))

/* The threads' function for a counted call takes no data, and a worker has one recording. */
static struct {
    struct pmb_recording *recording;
    struct pmb_recorded_phase *phase; /* NULL while nothing is to be kept */
    GMutex lock;
    struct pmb_cause cause;
} shared;
static _Thread_local struct pmb_cputime_sampler sampler;

struct window {
    int64_t start, end;
    size_t bytes;
};

static void add_record(const struct perf_event_header *record, void *data)
{
    struct window *window = data;
    struct pmb_recorded_phase *phase = shared.phase;
    const struct sample_record *sample = (const void *)record;
    window->bytes += record->size;
    phase->lost |= record->type == PERF_RECORD_THROTTLE;
    if (record->type != PERF_RECORD_SAMPLE || (int64_t)sample->time < window->start ||
        (int64_t)sample->time > window->end)
        return;
    gboolean user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    if (phase->count < phase->room)
        phase->samples[phase->count++] = (struct pmb_recorded_sample){sample->ip, !user};
    else
        phase->lost = TRUE;
}

static void open_sampler(void)
{
    struct pmb_cause cause = pmb_cputime_sampler_open_places(&sampler, shared.recording->period);
    g_mutex_lock(&shared.lock);
    if (cause.code)
        shared.cause = cause;
    g_mutex_unlock(&shared.lock);
}

static void sample_call(const struct pmb_call *call, struct pmb_sample *sample)
{
    if (!sampler.ring.page)
        open_sampler();
    gboolean keeps = sampler.ring.page && shared.phase;
    if (keeps)
        pmb_cputime_sampler_begin(&sampler);
    int64_t cpu_start = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct window window = {.start = pmb_now_ns()};
    uint64_t clobbered = pmb_call_make(call);
    window.end = pmb_now_ns();
    int64_t on_cpu = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
    *sample = (struct pmb_sample){sample->values, window.start, window.end, .clobbered = clobbered};
    if (!keeps)
        return;
    g_mutex_lock(&shared.lock);
    pmb_ring_drain(&sampler.ring, add_record, &window);
    shared.phase->lost |= pmb_cputime_sampler_filled(&sampler, window.bytes);
    shared.phase->cpu_ns += (double)MIN(on_cpu, window.end - window.start);
    g_mutex_unlock(&shared.lock);
}

gboolean pmb_recording_has_phase(const struct pmb_recording *recording, enum pmb_phase phase)
{
    const struct pmb_point *point = &recording->store->plan->points[recording->index];
    return pmb_point_threads(point, phase) &&
           (phase == PMB_PHASE_MAIN || point->variant != PMB_WARM);
}

static gboolean wants_more(const struct pmb_recording *recording, enum pmb_phase phase)
{
    const struct pmb_recorded_phase *recorded = &recording->phases[phase];
    double periods = recorded->cpu_ns / (double)recording->period;
    return pmb_recording_has_phase(recording, phase) &&
           (recording->sees_kernel ? (double)recorded->count : periods) < ENOUGH_SAMPLES;
}

static void begin_phase(struct pmb_recording *recording, enum pmb_phase phase)
{
    shared.phase = wants_more(recording, phase) ? &recording->phases[phase] : NULL;
    if (shared.phase)
        shared.phase->runs++;
}

/* As a round does. */
static gboolean run_once(struct pmb_recording *recording, struct pmb_harness *harness,
                         gboolean fresh, GError **error)
{
    const struct pmb_point *point = &recording->store->plan->points[recording->index];
    int64_t repeats = MAX(recording->store->stats[recording->index].repeats, 1);
    begin_phase(recording, PMB_PHASE_INIT);
    if (fresh &&
        (!pmb_harness_map(harness, point, error) ||
         (pmb_point_threads(point, PMB_PHASE_INIT) && !pmb_harness_init(harness, point, error)) ||
         !pmb_harness_prepare(harness, point, error) ||
         (repeats >= 4 && !pmb_harness_warm(harness, point, repeats / 4, error))))
        return FALSE;
    begin_phase(recording, PMB_PHASE_MAIN);
    return pmb_harness_main(harness, point, repeats, error) &&
           (!shared.cause.code || pmb_fail(error, PMB_ERROR_MEASURE, "%s", shared.cause.message));
}

static int add_object(struct dl_phdr_info *info, G_GNUC_UNUSED size_t size, void *data)
{
    struct pmb_recording *recording = data;
    struct pmb_recorded_object *object = &recording->objects[recording->object_count++];
    object->begin = UINT64_MAX;
    object->bias = info->dlpi_addr;
    g_strlcpy(object->path, info->dlpi_name, sizeof object->path);
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        if (at->p_type != PT_LOAD)
            continue;
        object->begin = MIN(object->begin, object->bias + at->p_vaddr);
        object->end = MAX(object->end, object->bias + at->p_vaddr + at->p_memsz);
    }
    return recording->object_count == PMB_RECORDED_OBJECTS;
}

static gboolean work(struct pmb_worker *worker, void *data, GError **error)
{
    struct pmb_recording *recording = shared.recording = data;
    const struct pmb_sample_store *store = recording->store;
    const struct pmb_point *point = &store->plan->points[recording->index];
    struct pmb_harness *harness = pmb_harness_new(worker, store->plan, store->measurands, error);
    struct pmb_entry entry;
    if (!harness || !pmb_harness_load(harness, point, &entry, error))
        return FALSE;
    pmb_thread_pool_count_with(harness->pool, sample_call);
    /* Each thread opens its sampler at its first call, and is not to be late for a real one. */
    for (int64_t i = 0; i < point->threads; i++)
        harness->calls[i] = (struct pmb_call){.run = pmb_kernel_empty, .repeats = 1};
    pmb_thread_pool_run(harness->pool, harness->calls, (size_t)point->threads, TRUE);

    int64_t until = pmb_now_ns() + BUDGET_NS;
    gboolean fresh = TRUE;
    do {
        if (!run_once(recording, harness, fresh, error))
            return FALSE;
        fresh = point->variant != PMB_WARM;
    } while (pmb_now_ns() < until &&
             (wants_more(recording, PMB_PHASE_INIT) || wants_more(recording, PMB_PHASE_MAIN)));
    recording->entry = (uintptr_t)entry.run;
    dl_iterate_phdr(add_object, recording);
    return TRUE;
}

gboolean pmb_recording_take(struct pmb_recording *recording, GError **error)
{
    const struct pmb_plan *plan = recording->store->plan;
    return pmb_worker_run(&(struct pmb_worker_task){.machine = plan->machine,
                                                    .timeout = plan->request->timeout,
                                                    .work = work,
                                                    .data = recording},
                          error);
}

/* The ring is read only after a phase, so it must hold twice the longest that the rounds saw. */
static uint64_t choose_period(const struct pmb_sample_store *store, size_t index, size_t rounds)
{
    double longest = 0;
    for (enum pmb_phase phase = PMB_PHASE_INIT; phase < PMB_PHASES; phase++)
        for (size_t i = 0; pmb_point_threads(&store->plan->points[index], phase) && i < rounds; i++)
            longest = fmax(longest,
                           pmb_sample_store_series(store, index, phase, PMB_NONE, PMB_TIME_ID)[i]);
    return MAX(pmb_cputime_period_now(), (uint64_t)(2 * longest) / RING_SAMPLES) + OFF_BEAT_NS;
}

struct pmb_recording *pmb_recording_new(const struct pmb_sample_store *store, size_t index,
                                        size_t rounds, gboolean sees_kernel)
{
    size_t room = ENOUGH_SAMPLES + RING_SAMPLES * (size_t)store->plan->points[index].threads;
    size_t size =
        sizeof(struct pmb_recording) + PMB_PHASES * room * sizeof(struct pmb_recorded_sample);
    struct pmb_recording *recording = pmb_shared_new(size);
    pmb_need_memory(recording);
    recording->store = store;
    recording->index = index;
    recording->period = choose_period(store, index, rounds);
    recording->sees_kernel = sees_kernel;
    recording->size = size;
    for (size_t i = 0; i < PMB_PHASES; i++)
        recording->phases[i] =
            (struct pmb_recorded_phase){recording->samples + i * room, .room = room};
    return recording;
}

void pmb_recording_free(struct pmb_recording *recording)
{
    pmb_shared_free(recording, recording->size);
}
