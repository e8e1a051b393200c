/* The parent's part of a paired run: it starts a worker for each round, and makes the rows. */
#include "source/kernel/paired.h"

#include "source/kernel/dead_code.h"
#include "source/kernel/notes.h"
#include "source/kernel/paired_round.h"
#include "source/kernel/race.h"
#include "source/kernel/steadiness.h"

#include <inttypes.h>
#include <math.h>

#define SAMPLE_LIMIT 4000000 /* kept in all, where time and not a number of rounds ends the run */
#define QUICKEST_ROUND 0.002 /* seconds for each pair of points */
#define FEWEST_ROUNDS 96     /* the store holds at least these: enough for a verdict */

struct paired_source {
    struct pmb_source source;
    struct pmb_paired_round round; /* the next */
    const struct pmb_job *job;
    const struct pmb_experiment *experiment;
};

static gboolean refuse_unequal(const char *option, const struct pmb_request *request, int64_t old,
                               int64_t new, GError **error)
{
    struct pmb_kernel **kernels = (struct pmb_kernel **)request->kernels->pdata;
    return old == new ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "%s defaults to --%s %" PRId64 " and %s to %" PRId64 "; give --%s, so that "
                    "both do the same work",
                    kernels[0]->name, option, old, kernels[1]->name, new, option);
}

gboolean pmb_paired_align(struct pmb_request *request, const struct pmb_machine *machine,
                          GError **error)
{
    struct pmb_kernel *old = request->kernels->pdata[0], *new = request->kernels->pdata[1];
    const char *variants = old->variants ? old->variants : new->variants;
    int64_t line = machine->info.line_size;
    GArray **axes = request->sweep.axes;
    old->copied = new->copied = TRUE;
    old->per = new->per = MAX(old->per, new->per);
    old->size = new->size = old->size ? old->size : new->size;
    old->fill = new->fill = old->fill == PMB_FILL_NONE ? new->fill : old->fill;
    if (!axes[PMB_AXIS_VARIANT] && variants &&
        !(axes[PMB_AXIS_VARIANT] =
              pmb_parse_choices("variant", variants, pmb_variant_names, error)))
        return FALSE;
    return (axes[PMB_AXIS_STRIDE] ||
            refuse_unequal("stride", request, old->stride ? old->stride : line,
                           new->stride ? new->stride : line, error)) &&
           (axes[PMB_AXIS_THREADS] ||
            refuse_unequal("threads", request, old->threads, new->threads, error));
}

/* A call that is timed alone cannot overlap with the next, and a restored buffer is fresh in the
 * cache. So what one side needs, both get. */
static void measure_alike(const struct pmb_plan *plan)
{
    for (size_t i = 0, half = plan->count / 2; i < half; i++) {
        struct pmb_point *old = &plan->points[i], *new = &plan->points[half + i];
        gboolean restores = old->restores || new->restores;
        old->one_by_one = new->one_by_one = old->one_by_one || new->one_by_one;
        old->restores = restores && !old->kernel->steady;
        new->restores = restores && !new->kernel->steady;
    }
}

static gboolean try_sides(struct pmb_source *source, GError **error)
{
    const struct paired_source *self = (struct paired_source *)source;
    const struct pmb_sample_store *store = self->round.store;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        const struct pmb_kernel *kernel = store->plan->request->kernels->pdata[side];
        g_auto(GStrv) cflags = pmb_side_cflags(self->job, side);
        if (!pmb_dead_code_check(self->job, store, side, cflags, error)) {
            g_prefix_error(error, "no verdict: the %s side, %s: ", pmb_side_names[side],
                           kernel->name);
            return FALSE;
        }
        pmb_steadiness_check(store, kernel);
    }
    measure_alike(store->plan);
    return TRUE;
}

static gboolean name_failed_point(const struct pmb_sample_store *store, GError **error)
{
    const struct pmb_plan *plan = store->plan;
    size_t index = store->progress->step;
    g_autofree char *where = pmb_point_describe(&plan->points[index], plan);
    g_prefix_error(error, "the %s side, %s (%s): ", pmb_side_names[index >= plan->count / 2],
                   plan->points[index].kernel->name, where);
    return FALSE;
}

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    const struct pmb_sample_store *store = ((struct paired_source *)source)->round.store;
    return try_sides(source, error) && (pmb_race(store, error) || name_failed_point(store, error));
}

static gboolean work(struct pmb_worker *worker, void *data, GError **error)
{
    return pmb_paired_round_work(worker, &((struct paired_source *)data)->round, error);
}

static void tick(void *data)
{
    const struct paired_source *self = data;
    pmb_experiment_tick(self->experiment, (double)self->source.rounds);
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    struct paired_source *self = (struct paired_source *)source;
    const struct pmb_sample_store *store = self->round.store;
    const struct pmb_plan *plan = store->plan;
    self->experiment = experiment;
    self->round.index = source->rounds;
    self->round.random = (struct pmb_random){pmb_random_next(&experiment->random)};
    if (pmb_worker_run(&(struct pmb_worker_task){plan->machine, plan->request->timeout, work, tick,
                                                 self, NULL},
                       error)) {
        source->rounds++;
        return TRUE;
    }
    return name_failed_point(store, error);
}

/* A buffer that holds addresses, say, differs even between one side's rounds. */
static void note_contents(const struct pmb_sample_store *store, size_t rounds,
                          struct pmb_result *result)
{
    size_t half = store->plan->count / 2;
    for (size_t i = 0; i < half; i++) {
        const uint64_t *old = store->stats[i].contents, *new = store->stats[half + i].contents;
        if (!*old || !*new || *old == *new || (rounds > 1 && old[0] != old[1] && new[0] != new[1]))
            continue;
        g_autofree char *where = pmb_point_describe(&store->plan->points[i], store->plan);
        pmb_say(&result->header.notes, "results-differ", NULL,
                "the two sides leave different bytes in the buffer (%s), so they do not do the "
                "same work",
                where);
        return;
    }
}

/* The notes speak of both sides at once, so the rows are made together and split afterwards. */
static GPtrArray *results(struct pmb_source *source, G_GNUC_UNUSED GError **error)
{
    const struct pmb_sample_store *store = ((struct paired_source *)source)->round.store;
    struct pmb_result *old = pmb_rows_begin(store), *new = pmb_rows_begin(store);
    if (source->rounds) {
        g_autoptr(GArray) points = pmb_rows_add(store, source->rounds, old);
        pmb_kernel_notes_add(store->plan, store->measurands, points, old);
        note_contents(store, source->rounds, old);
        size_t first_new = g_array_index(points, struct pmb_point_rows, points->len / 2).first_row;
        new->rows.count = old->rows.count - first_new;
        new->rows.items =
            g_memdup2(old->rows.items + first_new, new->rows.count * sizeof *new->rows.items);
        old->rows.count = first_new;
        pmb_need_memory(pmb_record_append(&pmb_state_record, &new->states,
                                          &old->states.items[old->states.count / 2]));
    }
    GPtrArray *both = pmb_results_new(old);
    g_ptr_array_add(both, new);
    return both;
}

static void close_source(struct pmb_source *source)
{
    struct paired_source *self = (struct paired_source *)source;
    pmb_sample_store_free(self->round.store);
    pmb_sample_store_free(self->round.scratch);
}

static const struct pmb_source_ops ops = {.failure_code = "kernel-failed",
                                          .warm_up = warm_up,
                                          .take_rounds = take_round,
                                          .results = results,
                                          .close = close_source};

static size_t room_for_rounds(const struct pmb_job *job, const struct pmb_plan *plan,
                              const struct pmb_measurands *measurands)
{
    if (job->rounds)
        return (size_t)job->rounds;
    double points = (double)plan->count;
    double seconds = job->max_time ? job->max_time : PMB_DEFAULT_MAX_TIME;
    double series = points * (double)measurands->count * PMB_PHASES * (double)(plan->threads + 1);
    double rounds = fmin(seconds / (QUICKEST_ROUND * points / 2), SAMPLE_LIMIT / series);
    return (size_t)fmax(rounds, FEWEST_ROUNDS);
}

/* A buffer that threads share is not cut down as one that is sliced is. */
static gboolean check_sizes(const struct pmb_plan *plan, GError **error)
{
    size_t half = plan->count / 2;
    gboolean alike = plan->count % 2 == 0;
    for (size_t i = 0; alike && i < half; i++)
        alike = json_equal(plan->points[i].params, plan->points[half + i].params) &&
                (plan->points[i].kernel->expression == plan->points[half + i].kernel->expression ||
                 plan->points[i].threads == 1);
    return alike ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "the sides would get buffers of different sizes or contents; give a --size "
                    "that is a whole number of strides for each thread, and compare a --call "
                    "with another");
}

struct pmb_source *pmb_paired_source_open(const struct pmb_job *job, const struct pmb_plan *plan,
                                          const struct pmb_measurands *measurands, GError **error)
{
    if (!check_sizes(plan, error))
        return NULL;
    size_t room = room_for_rounds(job, plan, measurands);
    g_autoptr(PmbSampleStore) store = pmb_sample_store_new(plan, measurands, room, error);
    if (!store || !(store->totals = pmb_sample_store_new(plan, measurands, room, error)))
        return NULL;
    struct pmb_sample_store *scratch =
        pmb_sample_store_new(plan, measurands, PMB_PAIRS_PER_ROUND, error);
    if (!scratch)
        return NULL;
    const struct pmb_selection_request *asked = &job->selection;
    /* The default set's sampled rows would double the time, and are too coarse for a verdict. */
    gboolean splits_cpu_time =
        asked->events || asked->sets || asked->metrics || pmb_rules_name(&job->rules, "cpu-time");
    struct paired_source *self = g_new(struct paired_source, 1);
    *self = (struct paired_source){{&ops, PMB_DESIGN_PAIRED, .limit = room},
                                   .job = job,
                                   .round = {.store = g_steal_pointer(&store),
                                             .scratch = scratch,
                                             .splits_cpu_time = splits_cpu_time}};
    return &self->source;
}

const struct pmb_sample_store *pmb_paired_store(const struct pmb_source *source)
{
    return ((const struct paired_source *)source)->round.store;
}
