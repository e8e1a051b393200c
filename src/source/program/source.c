/* Programs as a source. */
#include "source/program/source.h"

/* The environment lies above the stack, so this many bytes more of it give the stack every offset
 * in a page. */
#define PADDING_RANGE 4096

struct program_source {
    struct pmb_source source;
    const GPtrArray *programs;
    int64_t warmups;
};

static gboolean warm_up_each(const GPtrArray *programs, gboolean hash_output, GError **error)
{
    for (guint i = 0; i < programs->len; i++)
        if (!pmb_program_warm_up(programs->pdata[i], hash_output, error))
            return FALSE;
    return TRUE;
}

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    const struct program_source *self = (struct program_source *)source;
    const GPtrArray *programs = self->programs;
    for (int64_t i = 0; i < self->warmups; i++)
        if (!warm_up_each(programs, programs->len > 1, error))
            return FALSE;
    for (guint i = 1; self->warmups && i < programs->len; i++)
        if (pmb_programs_need_rehash(programs->pdata[0], programs->pdata[i]))
            return warm_up_each(programs, TRUE, error);
    return TRUE;
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    const GPtrArray *all = ((struct program_source *)source)->programs;
    g_autofree size_t *order = g_new(size_t, all->len);
    g_autofree struct pmb_program **programs = g_new(struct pmb_program *, all->len);
    pmb_random_order(&experiment->random, order, all->len);
    for (size_t i = 0; i < all->len; i++)
        programs[i] = all->pdata[order[i]];
    size_t padding = all->len > 1 ? 1 + pmb_random_below(&experiment->random, PADDING_RANGE) : 0;
    if (!pmb_programs_round(programs, all->len, padding, error))
        return FALSE;
    source->rounds++;
    return TRUE;
}

static GPtrArray *results(struct pmb_source *source, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *programs = ((struct program_source *)source)->programs;
    GPtrArray *all = pmb_results_new(pmb_program_result(programs->pdata[0]));
    for (guint i = 1; i < programs->len; i++) {
        g_ptr_array_add(all, pmb_program_result(programs->pdata[i]));
        pmb_programs_note_output(programs->pdata[0], programs->pdata[i], all->pdata[i]);
    }
    return all;
}

static const struct pmb_source_ops ops = {.failure_code = "command-failed",
                                          .warm_up = warm_up,
                                          .take_rounds = take_round,
                                          .results = results};

size_t pmb_program_rounds(const struct pmb_job *job)
{
    const struct pmb_program_job *own = &job->programs;
    return !job->rounds && (own->pids || own->duration || own->interval) ? 1 : pmb_job_rounds(job);
}

struct pmb_source *pmb_program_source_open(const struct pmb_job *job, const GPtrArray *programs)
{
    gboolean paired = programs->len > 1;
    int64_t warmups = job->programs.warmups;
    struct program_source *self = g_new(struct program_source, 1);
    *self = (struct program_source){
        {&ops, paired ? PMB_DESIGN_PAIRED : PMB_DESIGN_UNPAIRED,
         .limit = paired && !job->rounds ? SIZE_MAX : pmb_program_rounds(job)},
        programs,
        warmups == PMB_NONE ? paired : warmups};
    return &self->source;
}
