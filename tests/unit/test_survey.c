/* Levels in the latency curves of made-up machines. */
#include "measure/survey/levels.h"
#include "stats/random.h"
#include "test.h"

#include <glib.h>
#include <math.h>

#define KIB ((int64_t)1024)
#define MIB (KIB * KIB)
#define PAGE (4 * KIB)
#define LINE 64
#define SEEDS 200

struct model {
    int64_t caches[3], reported[3]; /* a cache of size 0 is not there */
    double ns[4];                   /* of each cache, and of memory */
    int64_t entries[2];
    double miss_ns[2];
    bool huge;
    int64_t top;
};

static const struct model zen = {.caches = {48 * KIB, MIB, 8 * MIB},
                                 .reported = {48 * KIB, MIB, 32 * MIB},
                                 .ns = {1.25, 4.3, 16, 130},
                                 .entries = {96, 4096},
                                 .miss_ns = {2.2, 30},
                                 .top = 256 * MIB};
static const struct model skylake = {.caches = {32 * KIB, 256 * KIB, 8 * MIB},
                                     .reported = {32 * KIB, 256 * KIB, 8 * MIB},
                                     .ns = {1, 3, 10, 70},
                                     .entries = {64, 1536},
                                     .miss_ns = {2.2, 10},
                                     .huge = true,
                                     .top = 256 * MIB};

/* Steeper than random replacement, and gentler than LRU. */
static double missing(double used, int64_t capacity)
{
    return 1 - pow(fmin((double)capacity / used, 1), 4);
}

static double load_ns(const struct model *model, double lines, double pages)
{
    double ns = model->ns[0];
    for (size_t i = 0; i < 3; i++)
        ns += (model->ns[i + 1] - model->ns[i]) *
              missing(lines * LINE, model->caches[i] ? model->caches[i] : model->caches[i - 1]);
    for (size_t i = 0; i < 2; i++)
        ns += model->miss_ns[i] * missing(pages, model->entries[i]);
    return ns;
}

/* With a seed, every point is up to 8% slow, and each curve has one peak. */
static struct pmb_curve curve_of(const struct model *model, int64_t stride, uint64_t seed)
{
    struct pmb_random random = {seed};
    struct pmb_curve curve = {0};
    int64_t top = stride == LINE ? model->top : MIN(model->top, 64 * MIB);
    for (int64_t octave = stride == LINE ? 4 * KIB : 4 * PAGE; octave <= top; octave *= 2) {
        for (int64_t size = octave; size < 2 * octave && size <= top; size += octave / 4) {
            double pages = stride == LINE && model->huge ? 1 : (double)size / PAGE;
            double noise = seed ? (double)pmb_random_below(&random, 80) / 1000 : 0;
            curve.points[curve.count++] = (struct pmb_curve_point){
                size, load_ns(model, (double)size / (double)stride, pages) * (1 + noise), NULL};
        }
    }
    if (seed)
        curve.points[pmb_random_below(&random, curve.count - 1)].ns *= 5;
    return curve;
}

static struct pmb_curves curves_of(const struct model *model, uint64_t seed)
{
    return (struct pmb_curves){curve_of(model, LINE, seed),
                               curve_of(model, PAGE, seed * SEEDS),
                               model->huge,
                               LINE,
                               PAGE,
                               {model->reported[0], model->reported[1], model->reported[2]}};
}

static struct pmb_levels levels_of(const struct model *model, uint64_t seed)
{
    const struct pmb_curves curves = curves_of(model, seed);
    return pmb_levels_find(&curves);
}

/* Within one step of the curve. */
static void assert_near(const struct pmb_found_level *level, int64_t size)
{
    assert_in_range(level->size, size * 3 / 4, size * 5 / 4);
    assert_in_range(level->typical, 1, size * 3 / 4);
}

static void assert_no_size(const struct pmb_found_level *level, const char *code)
{
    assert_int_equal(level->size, 0);
    assert_string_equal(level->reason.code, code);
}

TEST(sizes_come_from_noisy_curves_and_not_from_the_report)
{
    const struct model *models[] = {&zen, &skylake};
    for (size_t m = 0; m < G_N_ELEMENTS(models); m++) {
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            struct pmb_levels levels = levels_of(models[m], seed);
            assert_int_equal(levels.cache_count, 3);
            for (size_t i = 0; i < 3; i++)
                assert_near(&levels.caches[i], models[m]->caches[i]);
            for (size_t i = 0; i < PMB_TLB_LEVELS; i++)
                assert_near(&levels.tlbs[i], models[m]->entries[i] * PAGE);
            assert_int_equal(levels.memory.typical, models[m]->top);
        }
    }
}

TEST(a_level_that_the_curve_lacks_has_no_figures)
{
    struct model model = zen;
    model.caches[2] = 0;
    model.miss_ns[1] = 200; /* a step in memory, which is no cache's */
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct pmb_levels levels = levels_of(&model, seed);
        assert_in_range(levels.caches[1].size, 3 * MIB / 4, 5 * MIB / 4);
        assert_no_size(&levels.caches[2], "no-step");
        assert_int_equal(levels.caches[2].typical, 0);
    }
}

TEST(a_tlb_step_is_not_taken_for_a_cache)
{
    struct model model = zen;
    model.caches[2] = model.reported[2] = 96 * MIB;
    model.top = 512 * MIB;
    assert_no_size((struct pmb_found_level[]){levels_of(&model, 0).caches[2]}, "ambiguous-step");
    model.miss_ns[1] = 60;
    assert_no_size((struct pmb_found_level[]){levels_of(&model, 0).caches[2]}, "mixed-step");
    model.huge = true;
    assert_near((struct pmb_found_level[]){levels_of(&model, 0).caches[2]}, 96 * MIB);
}

TEST(a_cache_step_is_not_taken_for_a_tlb)
{
    struct model model = skylake;
    model.miss_ns[1] = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(levels_of(&model, seed).tlbs[1].size, 0);
    model = skylake;
    model.entries[1] = 512;
    assert_no_size((struct pmb_found_level[]){levels_of(&model, 0).tlbs[1]}, "mixed-step");
}

TEST(a_step_into_disturbed_points_gives_no_size)
{
    static const struct pmb_reason disturbed = {"disturbed", "made up"};
    struct pmb_curves curves = curves_of(&zen, 0);
    for (size_t i = 0; i < curves.lines.count; i++)
        if (curves.lines.points[i].size > 4 * MIB)
            curves.lines.points[i] =
                (struct pmb_curve_point){curves.lines.points[i].size, 400, &disturbed};
    struct pmb_levels levels = pmb_levels_find(&curves);
    assert_near(&levels.caches[1], MIB);
    assert_no_size(&levels.caches[2], "disturbed");
}

TEST(a_short_curve_does_not_reach_memory)
{
    struct model model = zen;
    model.top = 8 * MIB;
    struct pmb_levels levels = levels_of(&model, 0);
    assert_near(&levels.caches[1], MIB);
    assert_no_size(&levels.caches[2], "no-step");
    assert_no_size(&levels.tlbs[1], "no-step");
    assert_int_equal(levels.memory.typical, 0);
    assert_string_equal(levels.memory.reason.code, "not-reached");
}

TEST(levels_go_by_their_order_where_the_report_is_absent_or_made_up)
{
    const int64_t reports[][3] = {{0}, {64 * KIB, 512 * KIB, 16 * MIB}};
    for (size_t r = 0; r < G_N_ELEMENTS(reports); r++) {
        struct model model = zen;
        memcpy(model.reported, reports[r], sizeof model.reported);
        struct pmb_levels levels = levels_of(&model, 0);
        assert_int_equal(levels.cache_count, 3);
        for (size_t i = 0; i < 3; i++)
            assert_near(&levels.caches[i], zen.caches[i]);
    }
}

TEST(half_of_the_first_cache_suggests_a_shared_core)
{
    struct model model = zen;
    assert_false(levels_of(&model, 1).shared_core);
    model.caches[0] /= 2;
    assert_true(levels_of(&model, 1).shared_core);
}
