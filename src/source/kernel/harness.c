/* Takes a point's fresh buffers through its variant. */
#include "source/kernel/harness.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

static pmb_kernel_fn *load_builtin(const char *name, GError **error)
{
    struct pmb_kernel *kernel = pmb_kernel_new(name, NULL, error); /* lasts with the worker */
    struct pmb_entry entry;
    return kernel && pmb_kernel_load(kernel, 0, &entry, error) ? entry.run : NULL;
}

struct pmb_stage *pmb_stage_new(struct pmb_worker *worker, const struct pmb_plan *plan,
                                const struct pmb_figures *figures, GError **error)
{
    size_t threads = (size_t)plan->threads;
    struct pmb_stage stage = {.worker = worker, .plan = plan, .flush = pmb_kernel_flush};
    if (!(stage.load_line = load_builtin("load_line", error)) ||
        !(stage.store_line = load_builtin("store_line", error)) ||
        !(stage.team = pmb_team_new(plan->machine, figures, threads, error)))
        return NULL;
    stage.more = g_new0(struct pmb_args, threads);
    stage.calls = g_new0(struct pmb_call, threads);
    return g_memdup2(&stage, sizeof stage);
}

/* A loop of the harness over every line of one of the buffers. Each thread takes its own slice, so
 * that on a NUMA machine the pages are on its node. */
static const struct pmb_sample *sweep(struct pmb_stage *stage, const struct pmb_point *point,
                                      size_t buffer, pmb_kernel_fn *loop, gboolean counted)
{
    size_t line = (size_t)stage->plan->machine->info.line_size;
    size_t threads = point->kernel->shares ? 1 : (size_t)point->threads;
    for (size_t i = 0; i < threads; i++) {
        char *begin = stage->buffers[buffer].begin + i * pmb_point_spacing(point);
        stage->calls[i] = (struct pmb_call){
            loop, begin,           begin + pmb_round_up((size_t)point->length, line),
            line, &stage->more[i], 1};
    }
    return pmb_team_run(stage->team, stage->calls, threads, counted);
}

static void write_sources(struct pmb_stage *stage, const struct pmb_point *point)
{
    for (size_t i = 1; i <= point->kernel->sources; i++)
        sweep(stage, point, i, stage->store_line, FALSE);
}

void pmb_stage_unmap(struct pmb_stage *stage)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stage->buffers); i++)
        pmb_buffer_unmap(&stage->buffers[i]);
    pmb_worker_watch(stage->worker, stage->buffers);
}

gboolean pmb_stage_map(struct pmb_stage *stage, const struct pmb_point *point, GError **error)
{
    const struct pmb_machine_info *machine = &stage->plan->machine->info;
    pmb_stage_unmap(stage);
    for (size_t i = 0; i <= point->kernel->sources; i++) {
        struct pmb_buffer_kind kind = {point->pages, i ? PMB_BACKING_ANON : point->backing,
                                       i == 0 && point->kernel->executes};
        if (!pmb_buffer_map(&stage->buffers[i], pmb_point_span(point), &kind, machine, error))
            return FALSE;
    }
    pmb_worker_watch(stage->worker, stage->buffers);

    for (size_t i = 0; i < (size_t)point->threads; i++) {
        stage->more[i] = (struct pmb_args){.size = sizeof(struct pmb_args),
                                           .line_size = (uint64_t)machine->line_size,
                                           .thread = i,
                                           .threads = (uint64_t)point->threads,
                                           .args = point->args,
                                           .arg_count = stage->plan->request->arg_names->len};
        for (size_t s = 0; s < point->kernel->sources; s++)
            stage->more[i].source[s] = stage->buffers[1 + s].begin + i * pmb_point_spacing(point);
    }
    write_sources(stage, point);
    return TRUE;
}

void pmb_stage_wipe(struct pmb_stage *stage, const struct pmb_point *point)
{
    for (size_t i = 0; i <= point->kernel->sources; i++)
        memset(stage->buffers[i].begin, 0, pmb_point_span(point));
    write_sources(stage, point);
}

static atomic_int populate_errno;

/* MAP_POPULATE would fault the pages in before the advice on their size could be given. */
static void populate(char *begin, char *end, size_t stride, const struct pmb_args *more)
{
    (void)stride, (void)more;
    if (madvise(begin, (size_t)(end - begin), MADV_POPULATE_WRITE) != 0)
        populate_errno = errno;
}

const struct pmb_sample *pmb_stage_init(struct pmb_stage *stage, const struct pmb_point *point,
                                        GError **error)
{
    if (point->variant != PMB_POPULATE)
        return sweep(stage, point, 0,
                     point->variant == PMB_LOAD_INIT ? stage->load_line : stage->store_line, TRUE);

    populate_errno = 0;
    populate(stage->buffers[0].begin, stage->buffers[0].begin, 0, NULL); /* touches the code */
    const struct pmb_sample *samples = sweep(stage, point, 0, populate, TRUE);
    if (!populate_errno)
        return samples;
    pmb_fail(error, PMB_ERROR_MEASURE, "cannot populate the buffer: %s%s",
             g_strerror(populate_errno),
             populate_errno == EINVAL ? "; that needs Linux 5.14, so use StoreInit" : "");
    return NULL;
}

gboolean pmb_stage_load(struct pmb_stage *stage, const struct pmb_point *point,
                        struct pmb_entry *entry, GError **error)
{
    pmb_worker_enter(stage->worker, "the kernel's start-up code");
    gboolean loaded = pmb_kernel_load(point->kernel, point->code_offset, entry, error);
    pmb_worker_leave(stage->worker);
    return loaded;
}

static const struct pmb_sample *call(struct pmb_stage *stage, const struct pmb_point *point,
                                     struct pmb_call model, const char *what, gboolean counted,
                                     GError **error)
{
    size_t threads = (size_t)point->threads;
    for (size_t i = 0; i < threads; i++) {
        char *begin = stage->buffers[0].begin + i * pmb_point_spacing(point);
        stage->calls[i] = (struct pmb_call){
            model.run,       begin,        begin + point->length, (size_t)point->stride,
            &stage->more[i], model.repeats};
    }
    pmb_worker_enter(stage->worker, what);
    const struct pmb_sample *samples = pmb_team_run(stage->team, stage->calls, threads, counted);
    pmb_worker_leave(stage->worker);

    for (size_t i = 0; i < threads; i++) {
        if (samples[i].clobbered) {
            g_autofree char *names = pmb_kernel_clobbered_names(samples[i].clobbered);
            pmb_fail(
                error, PMB_ERROR_MEASURE,
                "%s clobbered callee-saved registers: %s; save and restore them, or use others",
                what, names);
            return NULL;
        }
    }
    return samples;
}

static const struct pmb_sample *call_kernel(struct pmb_stage *stage, const struct pmb_point *point,
                                            int64_t repeats, gboolean counted, GError **error)
{
    struct pmb_entry entry;
    if (!pmb_stage_load(stage, point, &entry, error))
        return NULL;
    return call(stage, point, (struct pmb_call){.run = entry.run, .repeats = repeats}, "the kernel",
                counted, error);
}

gboolean pmb_stage_prepare(struct pmb_stage *stage, const struct pmb_point *point, GError **error)
{
    struct pmb_entry entry;
    if (!pmb_stage_load(stage, point, &entry, error))
        return FALSE;
    if (entry.setup && !call(stage, point, (struct pmb_call){.run = entry.setup, .repeats = 1},
                             "kernel_setup", FALSE, error))
        return FALSE;
    for (size_t i = 0; point->variant == PMB_FLUSHED && i <= point->kernel->sources; i++)
        sweep(stage, point, i, stage->flush, FALSE);
    /* A single call is checked for clobbered registers, which repeated calls would not survive. */
    return point->variant != PMB_WARM || pmb_stage_warm(stage, point, 1, error);
}

const struct pmb_sample *pmb_stage_main(struct pmb_stage *stage, const struct pmb_point *point,
                                        int64_t repeats, GError **error)
{
    return call_kernel(stage, point, repeats, TRUE, error);
}

const struct pmb_sample *pmb_stage_warm(struct pmb_stage *stage, const struct pmb_point *point,
                                        int64_t repeats, GError **error)
{
    return call_kernel(stage, point, repeats, FALSE, error);
}

/* The slowest thread's own time, in the better of two tries, since a preemption only ever adds. */
static int64_t time_calls(struct pmb_stage *stage, const struct pmb_point *point, int64_t repeats,
                          GError **error)
{
    int64_t best = INT64_MAX;
    for (int attempt = 0; attempt < 2; attempt++) {
        const struct pmb_sample *samples = pmb_stage_warm(stage, point, repeats, error);
        if (!samples)
            return -1;
        int64_t slowest = 0;
        for (int64_t i = 0; i < point->threads; i++)
            slowest = MAX(slowest, samples[i].end - samples[i].start);
        best = MIN(best, slowest);
    }
    return best;
}

int64_t pmb_stage_calibrate(struct pmb_stage *stage, const struct pmb_point *point, int64_t ns,
                            GError **error)
{
    for (int64_t repeats = 1;; repeats *= 4) {
        int64_t took = time_calls(stage, point, repeats, error);
        if (took < 0)
            return 0;
        if (took > MAX(ns / 16, 0))
            return (ns * repeats + took - 1) / took;
    }
}
