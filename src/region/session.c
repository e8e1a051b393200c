/* A program that measures itself: opens events, reads its regions, and writes a result. */
#include "event/hybrid.h"
#include "event/hypervisor.h"
#include "perf/arm_events.h"
#include "perf/cause.h"
#include "perf/self_check.h"
#include "region/api.h"
#include "region/marker.h"
#include "region/save.h"
#include "region/totals.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the next two, and of libpfm */
static pmb_events opened;
static struct pmb_schedule *schedule; /* NULL unless pmb_open has succeeded */

/* A thread's message is allocated when it first needs one, since thread-local space is scarce in a
 * library that may be loaded late. */
static pthread_key_t message_key;
static pthread_once_t message_once = PTHREAD_ONCE_INIT;

static void make_message_key(void)
{
    pthread_key_create(&message_key, free);
}

static char *own_message(void)
{
    pthread_once(&message_once, make_message_key);
    return pthread_getspecific(message_key);
}

const char *pmb_last_error(void)
{
    const char *message = own_message();
    return message ? message : "";
}

/* One call of a public function. */
struct call {
    struct pmb_error error;
    int saved_errno;
    bool hosted;
};

static void enter(struct call *call)
{
    call->saved_errno = errno;
    call->error.message[0] = '\0';
    call->hosted = pmb_markers_hosted();
    pthread_mutex_lock(&lock);
}

static void leave(const struct call *call)
{
    pthread_mutex_unlock(&lock);
    if (call->error.message[0]) {
        free(own_message());
        pthread_setspecific(message_key, strdup(call->error.message));
    }
    errno = call->saved_errno;
}

static void close_session(void)
{
    pmb_markers_stop();
    pmb_schedule_free(schedule);
    schedule = NULL;
    pmb_events_clear(&opened);
}

/* The tool warns of a named event that an Arm core lacks. The library has no place for a warning.
 */
static bool refuse_unimplemented(const struct pmb_target *target, size_t pmu)
{
    static const struct pmb_reason lacks = {"unsupported", PMB_ARM_LACKS};
    uint64_t listed = pmb_arm_listed(target);
    for (size_t i = 0; i < opened.count; i++) {
        const struct pmb_event there = pmb_event_on_pmu(&opened.items[i], pmu);
        if (!there.unavailable.code && pmb_arm_lacks(target, listed, &there, NULL) &&
            !pmb_record_copy(&pmb_reason_record, &opened.items[i].unavailable, &lacks))
            return false;
    }
    return true;
}

/* False when out of memory. */
static bool check_pmu(const struct pmb_target *target, size_t pmu)
{
    struct pmb_machine_info machine = {.cpu_id = target->cpu_id};
    bool ok = pmb_hypervisor_describe(&machine) && refuse_unimplemented(target, pmu) &&
              pmb_self_check(&opened, &(struct pmb_self_check){target, pmu, .machine = &machine});
    free((char *)machine.hypervisor);
    return ok;
}

/* Encodes and checks the events for each kind of core that the calling thread may run on. */
static bool resolve(const char *list, const struct pmb_target *target, struct pmb_error *error)
{
    struct pmb_resolver home = {.target = target};
    if (list && list[strspn(list, " \t\r\n")] && !pmb_resolver_add(&home, &opened, list, error))
        return false;
    const struct pmb_cpus allowed = pmb_cpus_allowed();
    struct pmb_target others[PMB_CORE_PMU_LIMIT];
    bool ok = check_pmu(target, 0);
    for (size_t i = 0, count = pmb_hybrid_targets(target, &allowed, others); ok && i < count; i++) {
        struct pmb_resolver other = {.target = &others[i]};
        pmb_events twins = {0};
        ok = pmb_hybrid_find_twins(&opened, &home, &other, &twins) &&
             pmb_hybrid_join(&opened, &twins, &others[i]) && check_pmu(&others[i], i + 1);
        pmb_events_clear(&twins);
    }
    /* There is one pass, so the list stands as if in braces. */
    for (size_t i = 0; i < opened.count; i++)
        opened.items[i].alone = false;
    return ok || pmb_error_no_memory(error);
}

static void plan(void *unused)
{
    (void)unused;
    schedule = pmb_schedule_new(&opened, NULL);
}

static bool open_session(const char *list, struct pmb_error *error)
{
    const struct pmb_target target = pmb_target_for_caller("", -1, NULL);
    if (!resolve(list, &target, error))
        return false;
    /* A trial would fail if the thread moved to another kind of core meanwhile. */
    if (!target.hybrid || !pmb_linux_backend.run_on(target.cpu, plan, NULL))
        plan(NULL);
    if (!schedule)
        return pmb_error_no_memory(error);
    if (schedule->pass_count > 1)
        return pmb_error_set(error, PMB_ERROR_MEASURE,
                             "these events need %zu passes over the counters, as each mode takes "
                             "one; ask for fewer, add :u, or run the program under pmubench stat",
                             schedule->pass_count);
    struct pmb_shm *shm = pmb_shm_map(-1);
    if (!shm)
        return pmb_error_no_memory(error);
    pmb_shm_init(shm, schedule, 0);
    pmb_markers_start(shm);
    return true;
}

static bool fail_for_measurand(const struct pmb_measurand *measurand, struct pmb_error *error)
{
    return pmb_error_set(error, PMB_ERROR_MEASURE, "cannot count %s: %s",
                         measurand->counter.event->info.name, measurand->reason.message);
}

/* Whether each event is counted in at least one mode. */
static bool all_counted(struct pmb_error *error)
{
    for (size_t i = 0; i < opened.count; i++) {
        const struct pmb_measurand *best = NULL;
        for (size_t j = 0; j < schedule->measurand_count; j++) {
            const struct pmb_measurand *measurand = &schedule->measurands[j];
            if (measurand->counter.event == &opened.items[i] &&
                (!best || measurand->instrument != PMB_BY_NOTHING))
                best = measurand;
        }
        if (best && best->instrument == PMB_BY_NOTHING)
            return fail_for_measurand(best, error);
    }
    return true;
}

int pmb_open(const char *events)
{
    struct call call;
    int status = -1;
    enter(&call);
    if (call.hosted)
        status = 0;
    else if (schedule)
        pmb_error_set(&call.error, PMB_ERROR_INPUT,
                      "events are already open; call pmb_close first");
    else if (open_session(events, &call.error))
        status = all_counted(&call.error) ? 0 : 1;
    else
        close_session();
    leave(&call);
    return status;
}

void pmb_close(void)
{
    struct call call;
    enter(&call);
    if (!call.hosted)
        close_session();
    leave(&call);
}

/* `histogram` may be NULL. */
static bool sum_region(const char *name, enum pmb_scope scope, struct pmb_sum *sum,
                       struct pmb_histogram *histogram, struct pmb_error *error)
{
    const struct pmb_shm *shm = pmb_markers_shm();
    size_t counters = shm->counter_count;
    size_t count = scope == PMB_ALL_THREADS ? pmb_shm_count(shm, counters) : 1;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        const struct pmb_slot *slot =
            scope == PMB_ALL_THREADS ? pmb_shm_slot(shm, counters, i) : pmb_markers_slot(name);
        if (slot && strcmp(slot->name, name) == 0) {
            pmb_sum_add(sum, slot, counters);
            if (histogram)
                pmb_histogram_add(histogram, pmb_shm_durations(shm, slot), slot->calls);
            found = true;
        }
    }
    if (shm->trouble & PMB_SHM_FULL)
        return pmb_error_set(error, PMB_ERROR_MEASURE, "there was no room to record every region");
    return found || pmb_error_set(error, PMB_ERROR_INPUT, "no region '%s' has begun%s", name,
                                  scope == PMB_ALL_THREADS ? "" : " in this thread");
}

static double net_value(const struct pmb_sum *sum, const struct pmb_measurand *measurand)
{
    double overhead, total = pmb_sum_value(sum, measurand, &overhead);
    return (total - overhead) * (measurand ? pmb_event_scale(measurand->counter.event) : 1);
}

/* Splits a final ":u" or ":k" off a name. */
static enum pmb_mode typed_mode(const char *typed, size_t *length)
{
    *length = strlen(typed);
    const char *suffix = *length > 2 ? typed + *length - 2 : "";
    if (strcasecmp(suffix, ":u") != 0 && strcasecmp(suffix, ":k") != 0)
        return PMB_MODE_ALL;
    *length -= 2;
    return strcasecmp(suffix, ":u") == 0 ? PMB_MODE_USER : PMB_MODE_KERNEL;
}

static bool is_called(const struct pmb_event *event, const char *typed, size_t length)
{
    const char *const names[] = {event->info.name, event->info.spec};
    for (size_t i = 0; i < 2; i++)
        if (names[i] && strncasecmp(names[i], typed, length) == 0 && !names[i][length])
            return true;
    return false;
}

static bool read_event(const struct pmb_sum *sum, const char *typed, double *value,
                       struct pmb_error *error)
{
    size_t length, found = 0;
    enum pmb_mode mode = typed_mode(typed, &length);
    bool suspect = false;
    *value = 0;
    for (size_t i = 0; schedule && i < schedule->measurand_count; i++) {
        const struct pmb_measurand *measurand = &schedule->measurands[i];
        const struct pmb_event *event = measurand->counter.event;
        if (!is_called(event, typed, length) ||
            (mode != PMB_MODE_ALL && mode != measurand->counter.mode))
            continue;
        if (measurand->instrument == PMB_BY_NOTHING)
            return fail_for_measurand(measurand, error);
        if (measurand->instrument != PMB_BY_CPU_CLOCK)
            *value += net_value(sum, measurand);
        else if (mode == PMB_MODE_ALL &&
                 event->modes[PMB_MODE_USER] == event->modes[PMB_MODE_KERNEL])
            *value = net_value(sum, measurand);
        else
            return pmb_error_set(error, PMB_ERROR_INPUT, "a region's CPU time has no modes");
        suspect |= event->suspect;
        found++;
    }
    if (!found)
        return pmb_error_set(error, PMB_ERROR_INPUT, "'%s' is not among the events being counted",
                             typed);
    if (suspect && *value == 0)
        return pmb_error_set(error, PMB_ERROR_MEASURE, "%s", pmb_maybe_filtered.message);
    return !isnan(*value) ||
           pmb_error_set(error, PMB_ERROR_MEASURE, "%s", pmb_region_not_counted.message);
}

static double read_total(const char *name, const char *event, enum pmb_scope scope,
                         struct pmb_error *error)
{
    struct pmb_sum sum = {0};
    double value;
    if (!sum_region(name, scope, &sum, NULL, error))
        return NAN;
    if (strcasecmp(event, "calls") == 0)
        return sum.calls;
    if (strcasecmp(event, "time") == 0)
        return net_value(&sum, NULL);
    if (strcasecmp(event, PMB_BANDWIDTH) != 0)
        return read_event(&sum, event, &value, error) ? value : NAN;
    if (isnan(value = pmb_sum_bandwidth(&sum)))
        pmb_error_set(error, PMB_ERROR_INPUT,
                      "region '%s' has no bandwidth: it needs work in PMB_WORK_BYTES alone, and "
                      "calls that take longer than their markers",
                      name);
    return value;
}

static double read_call_figure(const char *name, const struct pmb_call_figure *figure,
                               enum pmb_scope scope, struct pmb_error *error)
{
    struct pmb_sum sum = {0};
    struct pmb_histogram *histogram = calloc(1, sizeof *histogram); /* large for a small stack */
    const struct pmb_reason *reason = NULL;
    double value = NAN;
    if (!histogram)
        pmb_error_no_memory(error);
    else if (sum_region(name, scope, &sum, histogram, error))
        value = pmb_histogram_figure(histogram, figure, &reason);
    if (reason)
        pmb_error_set(error, PMB_ERROR_MEASURE, "%s", reason->message);
    free(histogram);
    return value;
}

static double read_region(const char *name, const char *event, enum pmb_scope scope,
                          struct pmb_error *error)
{
    for (size_t i = 0; i < PMB_CALL_FIGURES; i++)
        if (strcasecmp(event, pmb_call_figures[i].event) == 0)
            return read_call_figure(name, &pmb_call_figures[i], scope, error);
    return read_total(name, event, scope, error);
}

static bool check_open(const struct call *call, struct pmb_error *error)
{
    return pmb_markers_shm() ||
           pmb_error_set(error, PMB_ERROR_INPUT,
                         call->hosted ? "pmubench stat is not measuring regions in this run"
                                      : "no events are open; call pmb_open first");
}

double pmb_region_read(const char *name, const char *event, enum pmb_scope scope)
{
    struct call call;
    double value = NAN;
    enter(&call);
    if (!name || !event)
        pmb_error_set(&call.error, PMB_ERROR_INPUT, "a region and an event must be named");
    else if (check_open(&call, &call.error))
        value = read_region(name, event, scope, &call.error);
    leave(&call);
    return value;
}

int pmb_write(const char *path)
{
    struct call call;
    enter(&call);
    bool done = call.hosted || (check_open(&call, &call.error) &&
                                pmb_regions_save(pmb_markers_shm(), schedule, path, &call.error));
    leave(&call);
    return done ? 0 : -1;
}
