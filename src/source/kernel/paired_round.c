/* One worker's pairs. Both sides get the same buffer, in the state that their variant names, and
 * the same number of calls; all else that could favour one is drawn afresh for each worker. */
#include "source/kernel/paired_round.h"

#include "base/clock.h"
#include "source/kernel/harness.h"
#include "source/kernel/residency.h"
#include "source/kernel/rounds.h"
#include "stats/interval.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIDE_NS = 150000,  /* 0.2 ms with its warm-up: seldom preempted, even beside a busy loop */
    TURN_NS = 3000000, /* CPU time after which a point and pass start no further pair */
    LONG_TURN_NS = 20000000, /* the same, while there are under three pairs */
    SAMPLING_STRETCH = 15,   /* a Warm side is this much longer in the sampling pass */
};

/* One pass of one point, on both sides. */
struct turn {
    struct pmb_pairs_round *round;
    struct pmb_stage *stage;
    size_t points[2]; /* old, new */
    size_t pass;
    const struct pmb_point *mapped; /* whose buffers the stage holds, if they can be used again */
};

static const struct pmb_point *enter_side(const struct turn *turn, size_t side)
{
    const struct pmb_sheet *sheet = turn->round->sheet;
    sheet->progress->step = turn->points[side];
    return &sheet->plan->points[turn->points[side]];
}

static struct pmb_evidence *evidence_of(const struct turn *turn, size_t side)
{
    return &turn->round->sheet->evidence[turn->points[side]];
}

static gboolean same_buffers(const struct pmb_point *a, const struct pmb_point *b)
{
    return a->kernel->sources == b->kernel->sources && a->kernel->shares == b->kernel->shares &&
           a->kernel->executes == b->kernel->executes;
}

/* Up to the start of `main`. Warm keeps its pages, whose cache colours then favour neither side,
 * and wipes what the other side left in them. Every other variant gets a fresh mapping. */
static gboolean set_up(struct turn *turn, const struct pmb_point *point, GError **error)
{
    gboolean warm = point->variant == PMB_WARM;
    if (!turn->mapped || !same_buffers(turn->mapped, point)) {
        /* An extra `init` takes the faults, so that the first side is set up as the later are. */
        if (!pmb_stage_map(turn->stage, point, error) ||
            (warm && !pmb_stage_init(turn->stage, point, error)))
            return FALSE;
        turn->mapped = warm ? point : NULL;
    }
    if (warm)
        pmb_stage_wipe(turn->stage, point);
    return (point->variant == PMB_NO_INIT || pmb_stage_init(turn->stage, point, error)) &&
           pmb_stage_prepare(turn->stage, point, error);
}

/* The slower side sets the number of calls for both. */
static gboolean calibrate(struct turn *turn, GError **error)
{
    int64_t repeats = INT64_MAX;
    for (size_t side = 0; side < 2 && repeats > 0; side++) {
        const struct pmb_point *point = enter_side(turn, side);
        if (!set_up(turn, point, error))
            return FALSE;
        int64_t own = pmb_stage_calibrate(turn->stage, point, SIDE_NS, error);
        turn->round->scratch->evidence[turn->points[side]].repeats = own;
        repeats = MIN(repeats, own - (own > 1)); /* rounded down: shorter is steadier */
    }
    evidence_of(turn, 0)->repeats = evidence_of(turn, 1)->repeats = repeats;
    return repeats > 0;
}

/* Sampling needs each side to last, however much quicker one is than the other. */
static int64_t calls_of(const struct turn *turn, size_t side)
{
    const struct pmb_sheet *scratch = turn->round->scratch;
    size_t index = turn->points[side];
    if (turn->pass == scratch->figures->sampling_pass &&
        scratch->plan->points[index].variant == PMB_WARM)
        return scratch->evidence[index].repeats * SAMPLING_STRETCH;
    return evidence_of(turn, side)->repeats;
}

static gboolean measure_side(struct turn *turn, size_t side, size_t pair, GError **error)
{
    const struct pmb_point *point = enter_side(turn, side);
    struct pmb_evidence *evidence = evidence_of(turn, side);
    int64_t repeats = evidence->repeats;
    if (!set_up(turn, point, error) ||
        (repeats >= 4 && !pmb_stage_warm(turn->stage, point, repeats / 4, error)))
        return FALSE;
    const struct pmb_sample *samples =
        pmb_stage_main(turn->stage, point, calls_of(turn, side), error);
    if (!samples)
        return FALSE;

    gboolean overlap = pmb_samples_overlap(samples, (size_t)point->threads);
    if (overlap)
        pmb_sheet_write(turn->round->scratch, turn->points[side], PMB_PHASE_MAIN, turn->pass, pair,
                        samples);
    evidence->samples++;
    evidence->disturbed += samples->disturbed;
    evidence->short_counts += !pmb_samples_whole(samples, (size_t)point->threads);
    evidence->apart += !overlap;
    if (pair == 0 && (point->pages == PMB_PAGES_THP || evidence->samples == 1))
        evidence->huge_share =
            fmin(evidence->huge_share, pmb_buffer_huge_share(&turn->stage->buffers[0]));
    return TRUE;
}

struct pair {
    double sides[2];
    double ratio;
};

static int by_ratio(const void *left, const void *right)
{
    double a = ((const struct pair *)left)->ratio, b = ((const struct pair *)right)->ratio;
    return (a > b) - (a < b);
}

/* Empties the scratch series of one figure, and keeps its middle pair as the round's. Each side's
 * own median would be noisier, since the two could come from different moments. */
static void keep_middle_pair(const struct turn *turn, int64_t thread, size_t figure)
{
    const struct pmb_pairs_round *round = turn->round;
    struct pair pairs[PMB_PAIRS_PER_ROUND];
    size_t count = 0;
    for (size_t i = 0; i < PMB_PAIRS_PER_ROUND; i++) {
        struct pair *pair = &pairs[count];
        for (size_t side = 0; side < 2; side++) {
            double *series = pmb_sheet_series(round->scratch, turn->points[side], PMB_PHASE_MAIN,
                                              thread, figure);
            pair->sides[side] = series[i];
            series[i] = NAN;
        }
        pair->ratio = pmb_relative(pair->sides[0], pair->sides[1]);
        count += !isnan(pair->ratio);
    }
    qsort(pairs, count, sizeof *pairs, by_ratio);
    for (size_t side = 0; count && side < 2; side++) {
        double share = (double)evidence_of(turn, side)->repeats / (double)calls_of(turn, side);
        double middle = (pairs[(count - 1) / 2].sides[side] + pairs[count / 2].sides[side]) / 2;
        pmb_sheet_series(round->sheet, turn->points[side], PMB_PHASE_MAIN, thread,
                         figure)[round->index] = middle * share;
    }
}

/* A worker's first side is often its slowest, and a median needs three to leave it out. */
static gboolean room_for_more(size_t pairs, int64_t spent)
{
    return pairs < PMB_PAIRS_PER_ROUND && spent < (pairs < 3 ? LONG_TURN_NS : TURN_NS);
}

static gboolean take_turn(struct turn *turn, GError **error)
{
    int64_t threads = enter_side(turn, 0)->threads;
    if (!pmb_team_use_pass(turn->stage->team, (size_t)threads, turn->pass, error) ||
        (!evidence_of(turn, 0)->repeats && !calibrate(turn, error)))
        return FALSE;

    /* One draw holds every pair's order, so that a seed repeats it however many pairs fit. */
    uint64_t orders = pmb_random_next(&turn->round->random);
    int64_t start = pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    size_t pair = 0;
    do {
        size_t first = (orders >> pair) & 1;
        if (!measure_side(turn, first, pair, error) || !measure_side(turn, !first, pair, error))
            return FALSE;
    } while (room_for_more(++pair, pmb_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));

    const GArray *wanted = turn->round->sheet->figures->in_pass[turn->pass];
    for (guint i = 0; i < wanted->len; i++) {
        size_t figure = g_array_index(wanted, size_t, i);
        keep_middle_pair(turn, PMB_NONE, figure);
        for (int64_t thread = 0; threads > 1 && thread < threads; thread++)
            keep_middle_pair(turn, thread, figure);
    }
    return TRUE;
}

/* Forked workers would all map the same things at the same addresses. Gaps of many sizes fill the
 * holes that there are, and push the next mapping on. They last as long as the worker. */
static void shift_addresses(struct pmb_random *random)
{
    for (uint64_t most = 4; most <= 1024; most *= 2) {
        size_t size = (1 + pmb_random_below(random, most)) * (size_t)getpagesize();
        (void)mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}

static gboolean place_code(const struct turn *turn, gboolean *placed, GError **error)
{
    size_t first = pmb_random_below(&turn->round->random, 2);
    for (size_t i = 0; i < 2; i++) {
        struct pmb_entry entry;
        shift_addresses(&turn->round->random);
        if (!pmb_stage_load(turn->stage, enter_side(turn, first ^ i), &entry, error))
            return FALSE;
    }
    return *placed = TRUE;
}

static G_GNUC_NO_INLINE gboolean measure_points(struct pmb_pairs_round *round,
                                                struct pmb_stage *stage, GError **error)
{
    const struct pmb_sheet *sheet = round->sheet;
    const struct pmb_figures *figures = sheet->figures;
    size_t half = sheet->plan->count / 2;
    gboolean placed[64] = {FALSE}; /* by code offset */
    for (size_t i = 0; i < half; i++) {
        struct turn turn = {round, stage, .points = {i, half + i}};
        gboolean *code = &placed[sheet->plan->points[i].code_offset];
        if (!*code && !place_code(&turn, code, error))
            return FALSE;
        for (; turn.pass < figures->passes; turn.pass++)
            if ((round->splits_cpu_time || turn.pass != figures->sampling_pass) &&
                !take_turn(&turn, error))
                return FALSE;
    }
    return TRUE;
}

gboolean pmb_pairs_round_work(struct pmb_worker *worker, struct pmb_pairs_round *round,
                              GError **error)
{
    const struct pmb_sheet *sheet = round->sheet;
    sheet->progress->step = 0;
    struct pmb_stage *stage = pmb_stage_new(worker, sheet->plan, sheet->figures, error);
    if (!stage || !pmb_rounds_measure_overhead(sheet, stage->team, round->index, error))
        return FALSE;
    /* The stack's offset in its page moves too. */
    volatile char *gap = g_alloca(1 + pmb_random_below(&round->random, 4096));
    gap[0] = 0;
    gboolean measured = measure_points(round, stage, error);
    gap[0] = 1; /* keeps the call from replacing this frame */
    return measured;
}
