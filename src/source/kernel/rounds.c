/* The worker's part of a run. Points are interleaved, so that drift does not look like a trend. */
#include "source/kernel/rounds.h"

#include "source/kernel/harness.h"
#include "source/kernel/residency.h"

#include <math.h>

enum {
    WARM_NS = 2000000, /* long enough to sample, short enough to fit between preemptions */
    ATTEMPTS = 3,      /* at a sample that needs a fresh mapping */
    WARM_ATTEMPTS = 10,
};

/* One pass of one point in one round. */
struct turn {
    const struct pmb_sheet *sheet;
    struct pmb_stage *stage;
    size_t index, pass, round;
    const struct pmb_point *point;
    struct pmb_evidence *evidence;
};

static double zero_share(const struct turn *turn)
{
    const struct pmb_point *point = turn->point;
    if (point->pages == PMB_PAGES_HUGETLB || point->backing > PMB_BACKING_HEAP)
        return 0; /* these never map it */
    return pmb_buffer_zero_share(&turn->stage->buffers[0], pmb_point_span(point));
}

static gboolean is_first(const struct turn *turn)
{
    return turn->round == 0 && turn->pass == 0;
}

/* Transparent huge pages can be refused at any fault, so they are checked every time. */
static void check_pages(const struct turn *turn)
{
    struct pmb_evidence *evidence = turn->evidence;
    if (is_first(turn))
        evidence->zero_page_share_after = zero_share(turn);
    if (is_first(turn) || turn->point->pages == PMB_PAGES_THP)
        evidence->huge_share =
            fmin(evidence->huge_share, pmb_buffer_huge_share(&turn->stage->buffers[0]));
}

/* A fresh mapping, taken up to the start of `main`. Clears `whole` if `init` was not counted. */
static gboolean set_up(const struct turn *turn, gboolean *whole, GError **error)
{
    const struct pmb_point *point = turn->point;
    size_t threads = pmb_point_threads(point, PMB_PHASE_INIT);
    turn->sheet->progress->mapping = TRUE;
    if (!pmb_stage_map(turn->stage, point, error))
        return FALSE;
    turn->sheet->progress->mapping = FALSE;

    if (threads) {
        const struct pmb_sample *samples = pmb_stage_init(turn->stage, point, error);
        if (!samples)
            return FALSE;
        *whole = pmb_samples_whole(samples, threads);
        pmb_sheet_write(turn->sheet, turn->index, PMB_PHASE_INIT, turn->pass, turn->round, samples);
    }
    if (is_first(turn))
        turn->evidence->zero_page_share = point->variant == PMB_LOAD_INIT ? zero_share(turn) : 0;
    if (!pmb_stage_prepare(turn->stage, point, error))
        return FALSE;
    if (!turn->evidence->repeats)
        turn->evidence->repeats = pmb_stage_calibrate(turn->stage, point, WARM_NS, error);
    return turn->evidence->repeats > 0;
}

static const struct pmb_sample *measure_main(const struct turn *turn, GError **error)
{
    int64_t repeats = turn->evidence->repeats;
    if (repeats >= 4 && !pmb_stage_warm(turn->stage, turn->point, repeats / 4, error))
        return NULL;
    return pmb_stage_main(turn->stage, turn->point, repeats, error);
}

static gboolean take_turn(const struct turn *turn, gboolean fresh, GError **error)
{
    const struct pmb_point *point = turn->point;
    struct pmb_evidence *evidence = turn->evidence;
    size_t threads = (size_t)point->threads;
    gboolean warm = point->variant == PMB_WARM, init_whole = TRUE, whole = FALSE, overlap = FALSE;
    const struct pmb_sample *samples = NULL;
    if (!pmb_team_use_pass(turn->stage->team, threads, turn->pass, error))
        return FALSE;

    for (int attempt = 0; attempt < (warm ? WARM_ATTEMPTS : ATTEMPTS); attempt++) {
        if (fresh && !set_up(turn, &init_whole, error))
            return FALSE;
        if (!(samples = measure_main(turn, error)))
            return FALSE;
        whole = init_whole && pmb_samples_whole(samples, threads);
        overlap = pmb_samples_overlap(samples, threads);
        /* Only a short sample that needs no new mapping has a fair chance of a quieter try. */
        if (whole && overlap && !(samples->disturbed && evidence->repeats > 1))
            break;
        fresh = !warm || !init_whole;
    }

    if (overlap)
        pmb_sheet_write(turn->sheet, turn->index, PMB_PHASE_MAIN, turn->pass, turn->round, samples);
    evidence->samples++;
    evidence->disturbed += samples->disturbed;
    evidence->short_counts += !whole;
    evidence->apart += !overlap;
    check_pages(turn);
    return TRUE;
}

static gboolean measure_point(struct turn *turn, GError **error)
{
    gboolean keeps = pmb_point_keeps_mapping(turn->point);
    for (turn->pass = 0; turn->pass < turn->sheet->figures->passes; turn->pass++)
        if (!take_turn(turn, turn->pass == 0 || !keeps, error))
            return FALSE;
    return TRUE;
}

gboolean pmb_rounds_measure_overhead(const struct pmb_sheet *sheet, struct pmb_team *team,
                                     size_t round, GError **error)
{
    const struct pmb_figures *figures = sheet->figures;
    for (size_t pass = 0; pass < figures->passes && pass != figures->sampling_pass; pass++) {
        if (!pmb_team_use_pass(team, 1, pass, error))
            return FALSE;
        pmb_overhead_measure(team, figures, pass, sheet->costs + round * figures->count);
    }
    return TRUE;
}

gboolean pmb_rounds_work(struct pmb_worker *worker, void *data, GError **error)
{
    const struct pmb_sheet *sheet = data;
    const struct pmb_plan *plan = sheet->plan;
    struct turn turn = {sheet, pmb_stage_new(worker, plan, sheet->figures, error),
                        .round = SIZE_MAX};
    if (!turn.stage)
        return FALSE;
    for (struct pmb_progress *at = sheet->progress; at->step < sheet->rounds * plan->count;
         at->step++) {
        gboolean new_round = turn.round != at->step / plan->count;
        turn.round = at->step / plan->count;
        turn.index = at->step % plan->count;
        turn.point = &plan->points[turn.index];
        turn.evidence = &sheet->evidence[turn.index];
        if ((new_round &&
             !pmb_rounds_measure_overhead(sheet, turn.stage->team, turn.round, error)) ||
            (!turn.evidence->failure && !measure_point(&turn, error)))
            return FALSE;
    }
    return TRUE;
}
