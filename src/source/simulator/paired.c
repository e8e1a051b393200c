/* Simulates the two sides of `ab` once, after the first real round has shown that they work. */
#include "source/simulator/paired.h"

#include "base/clock.h"
#include "source/kernel/paired.h"
#include "source/simulator/source.h"

struct simulated_pairs {
    struct pmb_source source;
    struct pmb_source *pairs;
    const struct pmb_simulator *simulator;
    struct pmb_result *said; /* the simulation's notes and model */
};

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    struct pmb_source *pairs = ((struct simulated_pairs *)source)->pairs;
    return pairs->ops->warm_up(pairs, error);
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    const struct simulated_pairs *self = (struct simulated_pairs *)source;
    if (!self->pairs->ops->take_rounds(self->pairs, experiment, 1, error))
        return FALSE;
    if (!source->rounds) {
        int64_t start = pmb_now_ns();
        if (!pmb_simulate_sides(self->simulator, pmb_paired_store(self->pairs), self->said,
                                experiment, error))
            return FALSE;
        pmb_experiment_excuse(experiment, pmb_now_ns() - start);
    }
    source->rounds++;
    return TRUE;
}

static GPtrArray *results(struct pmb_source *source, GError **error)
{
    const struct simulated_pairs *self = (struct simulated_pairs *)source;
    const pmb_messages *notes = &self->said->header.notes;
    GPtrArray *both = self->pairs->ops->results(self->pairs, error);
    struct pmb_result *old = both->pdata[PMB_OLD];
    pmb_need_memory(
        pmb_record_copy(&pmb_simulation_info_record, &old->simulation, &self->said->simulation));
    for (size_t i = 0; i < notes->count; i++)
        pmb_need_memory(
            pmb_record_append(&pmb_message_record, &old->header.notes, &notes->items[i]));
    return both;
}

static void close_source(struct pmb_source *source)
{
    pmb_document_free(((struct simulated_pairs *)source)->said);
}

static const struct pmb_source_ops ops = {.failure_code = "kernel-failed",
                                          .warm_up = warm_up,
                                          .take_rounds = take_round,
                                          .results = results,
                                          .close = close_source};

struct pmb_source *pmb_simulated_pairs_open(const struct pmb_simulator *simulator,
                                            struct pmb_source *pairs)
{
    struct simulated_pairs *self = g_new(struct simulated_pairs, 1);
    *self = (struct simulated_pairs){{&ops, pairs->design, .limit = pairs->limit},
                                     pairs,
                                     simulator,
                                     pmb_document_new(&pmb_result_type)};
    pmb_need_memory(self->said);
    return &self->source;
}
