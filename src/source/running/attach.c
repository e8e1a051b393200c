/* Attaches counters to threads that go on running.
 *
 * A thread that starts meanwhile inherits the counters of the one that starts it, if that has them
 * yet, and Linux does not say whether it did. To attach to it might count it twice, and not to
 * might miss it. So the threads are listed again afterwards, and unless every newcomer soon ends,
 * all counters are closed and the work starts over. */
#include "source/running/attach.h"

#include "base/clock.h"
#include "perf/cause.h"
#include "perf/descriptors.h"
#include "perf/group_set.h"
#include "process/task_clock.h"
#include "source/program/program_internal.h"
#include "source/running/tasks.h"
#include "util/interrupt.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 32
#define NAP_US 1000 /* also lets a thread that was half made at the last open show in /proc */
/* The first tries wait for no newcomer, as one may hand its work on before it ends. Each later one
 * waits twice as long as the last. */
#define HASTY_TRIES 8
#define FIRST_PATIENCE_NS 5e6
#define MOST_SECONDS 10

struct thread {
    struct pmb_group *clock;
    struct pmb_group_set *group; /* NULL in a schedule without passes */
    struct pmb_reading *begin;
    double clock_begin;
};

struct pmb_attachment {
    const struct pmb_schedule *schedule;
    size_t pass;
    const struct pmb_counter *counters;
    size_t count;
    GArray *threads;    /* struct thread */
    GArray *processes;  /* struct pmb_ticks, as at the start */
    GHashTable *listed; /* the tids that were there before the first open */
    GHashTable *denied; /* pids */
    struct pmb_reading *end;
    struct rlimit limit;
};

static void thread_clear(void *data)
{
    struct thread *thread = data;
    pmb_group_set_close(thread->group);
    pmb_group_close(thread->clock);
    free(thread->begin);
}

/* Returns 0, or the errno. */
static int attach_thread(struct pmb_attachment *self, pid_t tid)
{
    const struct pmb_group_options options = {.pid = tid, .attach = true};
    struct thread thread = {.clock = pmb_task_clock_open(&options)};
    if (!thread.clock)
        return errno;
    if (self->count &&
        !(thread.group = pmb_group_set_open(self->counters, self->count, &options))) {
        int number = errno;
        thread_clear(&thread);
        return number;
    }
    pmb_need_memory((thread.begin = pmb_reading_new(self->count)));
    g_array_append_val(self->threads, thread);
    return 0;
}

static gboolean check_descriptors(const struct pmb_attachment *self, guint threads, GError **error)
{
    size_t each = 1;
    for (size_t i = 0; i < self->count; i++)
        each += 1 + self->counters[i].event->others.count;
    return threads * each + SPARE_DESCRIPTORS <= self->limit.rlim_max ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "%u threads need %zu open files, and the hard limit is %ju; raise it with "
                    "ulimit -Hn, or count fewer events",
                    threads, threads * each + SPARE_DESCRIPTORS, (uintmax_t)self->limit.rlim_max);
}

/* A child that may not be counted is left out. All else is an error. */
static gboolean take_refusal(struct pmb_attachment *self, const struct pmb_targets *targets,
                             struct pmb_task task, int number, struct pmb_census *census,
                             GError **error)
{
    gboolean denied = number == EACCES || number == EPERM;
    const struct pmb_counter *counter = self->count ? self->counters : &pmb_task_clock;
    g_autofree char *why = denied ? pmb_explain_denial(task.tid)
                                  : g_strdup(pmb_cause_explain(counter, number, NULL).message);
    if (!denied || pmb_targets_hold(targets, task.pid))
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot count PID %d: %s", task.pid, why);
    g_hash_table_add(self->denied, GINT_TO_POINTER(task.pid));
    g_free(census->denied);
    census->denied =
        g_strdup_printf("the figures lack %u of the child processes, such as PID %d: %s",
                        g_hash_table_size(self->denied), task.pid, why);
    return TRUE;
}

static gboolean attach_listed(struct pmb_attachment *self, const struct pmb_targets *targets,
                              struct pmb_census *census, GError **error)
{
    g_array_set_size(self->threads, 0);
    g_array_set_size(self->processes, 0);
    g_hash_table_remove_all(self->listed);
    g_hash_table_remove_all(self->denied);
    g_free(census->denied);
    *census = (struct pmb_census){0};

    g_autoptr(GArray) tasks = pmb_tasks_list(targets->pids);
    if (!check_descriptors(self, tasks->len, error))
        return FALSE;
    pid_t latest = 0;
    for (guint i = 0; i < tasks->len; i++) {
        const struct pmb_task task = g_array_index(tasks, struct pmb_task, i);
        g_hash_table_add(self->listed, GINT_TO_POINTER(task.tid));
        int number = attach_thread(self, task.tid);
        if (number && number != ESRCH && !pmb_task_has_ended(task.tid) &&
            !take_refusal(self, targets, task, number, census, error))
            return FALSE;
        if (number || task.pid == latest)
            continue;
        g_array_append_vals(self->processes, &(struct pmb_ticks){.pid = latest = task.pid}, 1);
        census->children += !pmb_targets_hold(targets, task.pid);
    }
    census->threads = self->threads->len;
    return TRUE;
}

/* Whether each thread that has started since the list has ended within `patience` nanoseconds. */
static gboolean newcomers_end(const struct pmb_attachment *self, const struct pmb_targets *targets,
                              double patience)
{
    g_usleep(NAP_US);
    g_autoptr(GArray) tasks = pmb_tasks_list(targets->pids);
    int64_t start = pmb_now_ns();
    for (guint i = 0; i < tasks->len; i++) {
        const struct pmb_task task = g_array_index(tasks, struct pmb_task, i);
        if (g_hash_table_contains(self->listed, GINT_TO_POINTER(task.tid)) ||
            g_hash_table_contains(self->denied, GINT_TO_POINTER(task.pid)))
            continue;
        if (patience == 0)
            return FALSE;
        for (; !pmb_task_has_ended(task.tid); g_usleep(NAP_US))
            if ((double)(pmb_now_ns() - start) >= patience || pmb_interrupted())
                return FALSE;
    }
    return TRUE;
}

struct pmb_attachment *pmb_attach(const struct pmb_targets *targets,
                                  const struct pmb_schedule *schedule, size_t pass,
                                  struct pmb_census *census, GError **error)
{
    g_autoptr(PmbAttachment) self = g_new(struct pmb_attachment, 1);
    const struct pmb_pass own =
        pass < schedule->pass_count ? schedule->passes[pass] : (struct pmb_pass){0};
    *self =
        (struct pmb_attachment){.schedule = schedule,
                                .pass = pass,
                                .counters = own.counters,
                                .count = own.count,
                                .threads = g_array_new(FALSE, FALSE, sizeof(struct thread)),
                                .processes = g_array_new(FALSE, FALSE, sizeof(struct pmb_ticks)),
                                .listed = g_hash_table_new(NULL, NULL),
                                .denied = g_hash_table_new(NULL, NULL),
                                .end = pmb_reading_new(own.count),
                                .limit = pmb_descriptors_raise_limit()};
    pmb_need_memory(self->end);
    g_array_set_clear_func(self->threads, thread_clear);
    int64_t start = pmb_now_ns();
    for (int tries = 0; !pmb_interrupted(); tries++) {
        if (!attach_listed(self, targets, census, error))
            return NULL;
        double left = MOST_SECONDS * 1e9 - (double)(pmb_now_ns() - start);
        double patience = tries < HASTY_TRIES ? 0 : ldexp(FIRST_PATIENCE_NS, tries - HASTY_TRIES);
        if (newcomers_end(self, targets, fmin(patience, left)))
            return g_steal_pointer(&self);
        if (left <= patience) {
            pmb_fail(error, PMB_ERROR_MEASURE,
                     "for %d s, threads kept starting faster than counters could be attached to "
                     "them all; attach before the load starts, as -- COMMAND does",
                     MOST_SECONDS);
            return NULL;
        }
    }
    pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
    return NULL;
}

void pmb_attachment_free(struct pmb_attachment *attachment)
{
    g_array_unref(attachment->threads);
    g_array_unref(attachment->processes);
    g_hash_table_unref(attachment->listed);
    g_hash_table_unref(attachment->denied);
    free(attachment->end);
    setrlimit(RLIMIT_NOFILE, &attachment->limit);
    g_free(attachment);
}

/* Each clock is read inside its counters, so that those have run for at least as long. */
void pmb_attachment_begin(struct pmb_attachment *attachment)
{
    for (guint i = 0; i < attachment->threads->len; i++) {
        struct thread *thread = &g_array_index(attachment->threads, struct thread, i);
        if (thread->group)
            pmb_group_set_peek(thread->group, thread->begin);
        thread->clock_begin = pmb_task_clock_read(thread->clock);
    }
    for (guint i = 0; i < attachment->processes->len; i++)
        pmb_ticks_read(&g_array_index(attachment->processes, struct pmb_ticks, i));
}

void pmb_attachment_read(void *attachment, double *values)
{
    const struct pmb_attachment *self = attachment;
    struct pmb_reading *end = self->end;
    g_autofree uint64_t *sums = g_new0(uint64_t, self->count);
    gboolean hardware = TRUE, software = TRUE;
    uint64_t running = 0;
    double cpu_time = 0;
    for (guint i = 0; i < self->threads->len; i++) {
        const struct thread *thread = &g_array_index(self->threads, struct thread, i);
        cpu_time += pmb_task_clock_read(thread->clock) - thread->clock_begin;
        if (!thread->group)
            continue;
        pmb_group_set_peek(thread->group, end);
        hardware &= pmb_readings_whole(thread->begin, end);
        software &= pmb_readings_software_whole(thread->begin, end);
        running += end->running - thread->begin->running;
        for (size_t k = 0; k < self->count; k++)
            sums[k] += end->values[k] - thread->begin->values[k];
    }
    hardware &= pmb_task_clock_covered(cpu_time, running);
    values[PMB_PROGRAM_CPU_TIME] = cpu_time;
    for (size_t i = 0; i < self->schedule->measurand_count; i++) {
        const struct pmb_measurand *measurand = &self->schedule->measurands[i];
        if (measurand->instrument == PMB_BY_COUNTER && measurand->pass == self->pass &&
            (measurand->counter.event->kind == PMB_EVENT_HARDWARE ? hardware : software))
            values[PMB_PROGRAM_MEASURANDS + i] = (double)sums[measurand->position];
    }
}

struct pmb_tick_sums pmb_attachment_ticks(const struct pmb_attachment *attachment)
{
    struct pmb_tick_sums sums = {0};
    for (guint i = 0; i < attachment->processes->len; i++) {
        const struct pmb_ticks *before = &g_array_index(attachment->processes, struct pmb_ticks, i);
        struct pmb_ticks after = {.pid = before->pid};
        if (!pmb_ticks_read(&after) || after.birth != before->birth)
            continue;
        sums.user += after.user - before->user;
        sums.kernel += after.kernel - before->kernel;
        sums.slack += 2e9 / (double)sysconf(_SC_CLK_TCK);
    }
    return sums;
}
