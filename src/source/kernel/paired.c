/* The parent's part of a paired run: it starts a worker for each round, and makes the rows. */
#include "source/kernel/paired.h"

#include "source/kernel/notes.h"
#include "source/kernel/paired_round.h"

#include <inttypes.h>
#include <math.h>

#define SAMPLE_LIMIT 4000000 /* kept in all, where time and not a number of rounds ends the run */
#define QUICKEST_ROUND 0.002 /* seconds for each pair of points */
#define FEWEST_ROUNDS 32     /* that there is room for: enough for any number of rows */

struct pmb_pairs {
    struct pmb_pairs_round round; /* the next */
    struct pmb_pairs_options options;
    struct pmb_random random;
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

gboolean pmb_pairs_align(struct pmb_request *request, const struct pmb_machine *machine,
                         GError **error)
{
    struct pmb_kernel *old = request->kernels->pdata[0], *new = request->kernels->pdata[1];
    const char *variants = old->variants ? old->variants : new->variants;
    int64_t line = machine->info.line_size;
    GArray **axes = request->axes;
    old->copied = new->copied = TRUE;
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

static size_t room_for_rounds(const struct pmb_plan *plan, const struct pmb_measurands *measurands,
                              const struct pmb_pairs_options *options)
{
    if (options->rounds)
        return options->rounds;
    double points = (double)plan->count;
    double series = points * (double)measurands->count * PMB_PHASES * (double)(plan->threads + 1);
    double rounds = fmin(options->seconds / (QUICKEST_ROUND * points / 2), SAMPLE_LIMIT / series);
    return (size_t)fmax(rounds, FEWEST_ROUNDS);
}

struct pmb_pairs *pmb_pairs_new(const struct pmb_plan *plan,
                                const struct pmb_measurands *measurands,
                                const struct pmb_pairs_options *options, GError **error)
{
    g_autoptr(PmbSampleStore) store =
        pmb_sample_store_new(plan, measurands, room_for_rounds(plan, measurands, options), error);
    struct pmb_sample_store *scratch =
        store ? pmb_sample_store_new(plan, measurands, PMB_PAIRS_PER_ROUND, error) : NULL;
    if (!scratch)
        return NULL;
    struct pmb_pairs *pairs = g_new(struct pmb_pairs, 1);
    *pairs = (struct pmb_pairs){.round = {.store = g_steal_pointer(&store),
                                          .scratch = scratch,
                                          .splits_cpu_time = options->splits_cpu_time},
                                .options = *options,
                                .random = {options->seed}};
    return pairs;
}

void pmb_pairs_free(struct pmb_pairs *pairs)
{
    pmb_sample_store_free(pairs->round.store);
    pmb_sample_store_free(pairs->round.scratch);
    g_free(pairs);
}

size_t pmb_pairs_rounds(const struct pmb_pairs *pairs)
{
    return pairs->round.index;
}

gboolean pmb_pairs_full(const struct pmb_pairs *pairs)
{
    return pairs->round.index == pairs->round.store->rounds;
}

static gboolean work(struct pmb_worker *worker, void *data, GError **error)
{
    return pmb_pairs_round_work(worker, &((struct pmb_pairs *)data)->round, error);
}

static void tick(void *data)
{
    const struct pmb_pairs_options *options = &((const struct pmb_pairs *)data)->options;
    if (options->tick)
        options->tick(options->data);
}

gboolean pmb_pairs_measure(struct pmb_pairs *pairs, GError **error)
{
    const struct pmb_sample_store *store = pairs->round.store;
    const struct pmb_plan *plan = store->plan;
    const struct pmb_worker_task job = {plan->machine, plan->request->timeout, work, tick, pairs,
                                        NULL};
    g_autoptr(GError) cause = NULL;
    pairs->round.random = (struct pmb_random){pmb_random_next(&pairs->random)};
    if (pmb_worker_run(&job, &cause)) {
        pairs->round.index++;
        return TRUE;
    }
    if (cause->code != PMB_ERROR_INTERRUPTED) {
        size_t index = store->progress->step;
        g_autofree char *where = pmb_point_describe(&plan->points[index], plan);
        g_prefix_error(&cause, "the %s side, %s (%s): ", index < plan->count / 2 ? "old" : "new",
                       plan->points[index].kernel->name, where);
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

struct pmb_result *pmb_pairs_result(const struct pmb_pairs *pairs, size_t *first_new_row)
{
    const struct pmb_sample_store *store = pairs->round.store;
    const struct pmb_plan *plan = store->plan;
    struct pmb_result *result = pmb_rows_begin(store);
    g_autoptr(GArray) measured_points = pmb_rows_add(store, pairs->round.index, result);
    pmb_kernel_notes_add(plan, store->measurands, measured_points, result);
    *first_new_row =
        g_array_index(measured_points, struct pmb_point_rows, plan->count / 2).first_row;
    return result;
}
