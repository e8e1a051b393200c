/* A plan goes in; a result comes out. A worker that dies is replaced, and the run goes on. */
#include "source/kernel/source.h"

#include "source/kernel/findings/findings.h"
#include "source/kernel/notes.h"
#include "source/kernel/rounds.h"

struct run {
    struct pmb_sample_store *store;
    const struct pmb_run_options *options;
    struct pmb_result *result;
    size_t alive; /* points that have not failed */
};

static gboolean work(struct pmb_worker *worker, void *data, GError **error)
{
    return pmb_rounds_work(worker, ((const struct run *)data)->store, error);
}

static void tick(void *data)
{
    const struct run *run = data;
    const struct pmb_sample_store *store = run->store;
    double points = (double)store->plan->count;
    double done = (double)store->progress->step / (double)store->rounds / points;
    if (store->simulated) /* which takes most of the time */
        done = 0.2 * done + 0.8 * (double)store->progress->simulated / points;
    if (run->options->progress)
        run->options->progress(done);
}

/* Drops the point under way, and the later ones that would fail as it did: those of its kernel, or
 * those that need at least as large a buffer of its kind. */
static void drop_points(struct run *run, const GError *cause)
{
    const struct pmb_sample_store *store = run->store;
    const struct pmb_plan *plan = store->plan;
    size_t index = store->progress->step % plan->count;
    const struct pmb_point *failed = &plan->points[index];
    gboolean mapping = store->progress->mapping;
    g_autofree char *where = pmb_point_describe(failed, plan);
    pmb_need_memory(pmb_messages_add(&run->result->header.failures,
                                     mapping ? "no-buffer" : "kernel-failed", failed->kernel->name,
                                     "%s (%s): %s", failed->kernel->name, where, cause->message));

    for (size_t i = index; i < plan->count; i++) {
        const struct pmb_point *point = &plan->points[i];
        gboolean alike = mapping
                             ? point->pages == failed->pages && point->backing == failed->backing &&
                                   point->size >= failed->size &&
                                   point->kernel->sources >= failed->kernel->sources
                             : point->kernel == failed->kernel;
        if (alike && !store->stats[i].failure) {
            store->stats[i].failure = (int)run->result->header.failures.count;
            run->alive--;
        }
    }
    store->progress->mapping = FALSE;
}

static void run_workers(struct run *run)
{
    const struct pmb_plan *plan = run->store->plan;
    const struct pmb_worker_task job = {plan->machine, plan->request->timeout, work, tick, run,
                                        NULL};
    for (size_t before = SIZE_MAX; run->alive && run->alive < before;) {
        g_autoptr(GError) cause = NULL;
        before = run->alive;
        if (pmb_worker_run(&job, &cause))
            return;
        run->result->header.partial = cause->code == PMB_ERROR_INTERRUPTED;
        if (!run->result->header.partial)
            drop_points(run, cause);
    }
}

struct pmb_result *pmb_run(const struct pmb_plan *plan, const struct pmb_measurands *measurands,
                           const struct pmb_run_options *options, GError **error)
{
    g_autoptr(PmbSampleStore) store =
        pmb_sample_store_new(plan, measurands, options->rounds, error);
    if (!store)
        return NULL;
    struct pmb_result *result = pmb_rows_begin(store);

    struct run run = {store, options, result, plan->count};
    run_workers(&run);
    size_t rounds = store->progress->step / plan->count;
    if (rounds == 0 || run.alive == 0)
        return result;
    if (rounds < options->rounds)
        pmb_need_memory(pmb_messages_add(&result->header.notes, "partial", NULL,
                                         "stopped after %zu of %zu rounds", rounds,
                                         options->rounds));
    /* Only now, so that QEMU does not disturb the real rounds. */
    if (store->simulated)
        options->simulate(options->simulator, store, result, tick, &run);

    g_autoptr(GArray) measured_points = pmb_rows_add(store, rounds, result);
    pmb_kernel_notes_add(plan, measurands, measured_points, result);
    if (options->explain)
        pmb_findings_add(plan, measured_points, result);
    return result;
}
