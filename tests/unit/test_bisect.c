/* The search of `bisect`, on made-up histories whose commits each add a known loss. */
#include "stats/random.h"
#include "suite/bisect_search.h"
#include "test.h"

#include <math.h>

#define COMMITS 64
#define TRIALS 200
#define BIT(commit) ((uint64_t)1 << (unsigned)(commit) % COMMITS)

struct world {
    struct pmb_random random;
    int count, parents[COMMITS][2]; /* -1 for none; a parent comes before its child */
    uint64_t reach[COMMITS];        /* a commit and its ancestors */
    double effect[COMMITS];
    uint64_t broken;
    double noise; /* of a pair; 0 for an exact count */
    int batches, stop_at;
    size_t pairs;

    /* What the search gave: */
    int first_bad;
    uint64_t named, suspects; /* the commits of single steps; those of all steps and ranges */
    unsigned kinds;
};

static char ids[COMMITS];

static int index_of(const char *commit)
{
    return (int)(commit - ids);
}

static int below(struct world *world, int bound)
{
    return (int)pmb_random_below(&world->random, (uint64_t)bound);
}

static int add_commit(struct world *world, int first, int second)
{
    int commit = world->count++;
    world->parents[commit][0] = first;
    world->parents[commit][1] = second;
    world->reach[commit] = BIT(commit) | (first < 0 ? 0 : world->reach[first]) |
                           (second < 0 ? 0 : world->reach[second]);
    return commit;
}

static struct world line(uint64_t seed, int count, double noise)
{
    struct world world = {.random = {seed}, .noise = noise};
    while (world.count < count)
        add_commit(&world, world.count - 1, -1);
    return world;
}

/* Three branches that grow and merge one another at random, and are all merged in the end. */
static struct world tangle(uint64_t seed, double noise)
{
    struct world world = line(seed, 1, noise);
    int tips[3] = {0};
    while (world.count < COMMITS - 2) {
        int branch = below(&world, 3), other = tips[below(&world, 3)];
        gboolean merges = below(&world, 3) == 0 && !(world.reach[tips[branch]] & BIT(other));
        tips[branch] = add_commit(&world, tips[branch], merges ? other : -1);
    }
    add_commit(&world, add_commit(&world, tips[0], tips[1]), tips[2]);
    return world;
}

static int one_of(struct world *world, uint64_t commits)
{
    for (;;) {
        int commit = below(world, world->count);
        if (commits & BIT(commit))
            return commit;
    }
}

static GPtrArray *path(void *data, const char *old, const char *new)
{
    const struct world *world = data;
    GPtrArray *commits = g_ptr_array_new();
    int commit = index_of(new);
    while (commit != index_of(old)) {
        g_ptr_array_insert(commits, 0, &ids[commit]);
        const int *parents = world->parents[commit];
        commit = parents[!(world->reach[parents[0]] & BIT(index_of(old)))];
        assert_true(commit >= 0);
    }
    g_ptr_array_insert(commits, 0, &ids[commit]);
    return commits;
}

static GPtrArray *parents(void *data, const char *commit)
{
    const int *known = ((const struct world *)data)->parents[index_of(commit)];
    GPtrArray *commits = g_ptr_array_new();
    for (int i = 0; i < 2 && known[i] >= 0; i++)
        g_ptr_array_add(commits, &ids[known[i]]);
    return commits;
}

static GPtrArray *merge_bases(void *data, const char *one, const char *other)
{
    const struct world *world = data;
    uint64_t common = world->reach[index_of(one)] & world->reach[index_of(other)];
    GPtrArray *bases = g_ptr_array_new();
    while (common) {
        int latest = 63 - __builtin_clzll(common);
        g_ptr_array_add(bases, &ids[latest]);
        common &= ~world->reach[latest];
    }
    return bases;
}

static double level(const struct world *world, const char *commit)
{
    double sum = 0;
    for (int i = 0; i < world->count; i++)
        sum += world->reach[index_of(commit)] & BIT(i) ? world->effect[i] : 0;
    return sum;
}

/* Cauchy's, whose tails stand for a busy machine's preemptions. */
static double noise(struct world *world)
{
    return world->noise * tan(G_PI * ((below(world, 1 << 20) + 0.5) / (1 << 20) - 0.5));
}

static enum pmb_batch take(void *data, struct pmb_contrast *contrast, size_t pairs, char **failure)
{
    struct world *world = data;
    if (++world->batches == world->stop_at)
        return PMB_BATCH_STOPPED;
    if (world->broken & (BIT(index_of(contrast->old)) | BIT(index_of(contrast->new)))) {
        *failure = g_strdup("it does not build");
        return PMB_BATCH_FAILED;
    }
    double loss = level(world, contrast->new) - level(world, contrast->old);
    contrast->final = world->noise == 0;
    contrast->loss = (struct pmb_interval){loss, loss, loss};
    for (size_t i = 0; i < pairs; i++) {
        double sample = loss + noise(world);
        g_array_append_val(contrast->losses, sample);
    }
    contrast->seconds += (double)pairs;
    world->pairs += pairs;
    return PMB_BATCH_TAKEN;
}

/* False if the ends showed no regression. */
static gboolean bisect(struct world *world, int good, int bad)
{
    struct pmb_evidence evidence = {.take = take, .data = world, .max_time = 1000};
    pmb_evidence_init(&evidence);
    struct pmb_search search = {{path, parents, merge_bases, world}, &evidence, .threshold = 0.01};
    struct pmb_contrast *ends = pmb_evidence_contrast(&evidence, &ids[good], &ids[bad], FALSE);
    gboolean regressed =
        pmb_evidence_ask(&evidence, ends, (struct pmb_question){0.01, 0.01, 0}) == PMB_ABOVE;
    if (regressed)
        pmb_search_run(&search, ends);
    g_autoptr(GArray) spans = search.spans;
    world->first_bad = search.first_bad ? index_of(search.first_bad) : -1;
    for (guint i = 0; spans && i < spans->len; i++) {
        const struct pmb_span *span = &g_array_index(spans, struct pmb_span, i);
        world->kinds |= 1U << span->kind;
        if (span->kind == PMB_BISECT_COMMIT || span->kind == PMB_BISECT_MERGE)
            world->named |= BIT(index_of(span->new));
        if (span->kind != PMB_BISECT_UNDONE)
            world->suspects |=
                world->reach[index_of(span->new)] & ~world->reach[index_of(span->old)];
    }
    pmb_evidence_clear(&evidence);
    return regressed;
}

/* A tangle with a loss of 2% after some good commit, which it returns. */
static int plant(struct world *world, int *culprit)
{
    int good = below(world, 24);
    *culprit = one_of(world, ~world->reach[good]);
    world->effect[*culprit] = 0.02;
    return good;
}

TEST(an_exact_step_is_found_at_every_place_with_few_comparisons)
{
    for (int culprit = 1; culprit < 33; culprit++) {
        struct world world = line(0, 33, 0);
        world.effect[culprit] = 0.02;
        assert_true(bisect(&world, 0, 32));
        assert_int_equal(world.first_bad, culprit);
        assert_int_equal(world.batches, 1 + 5 + 1);
    }
}

TEST(a_noisy_step_is_found_among_merges_and_no_other_is_named)
{
    int found = 0, tangled = 0, merges = 0;
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = tangle(seed, 0.02);
        int culprit, good = plant(&world, &culprit);
        if (!bisect(&world, good, COMMITS - 1))
            continue;
        assert_int_equal(world.named & ~BIT(culprit), 0);
        assert_true(world.suspects & BIT(culprit));
        found += world.first_bad == culprit;
        tangled += world.kinds == 1U << PMB_BISECT_TANGLED;
        merges += world.kinds == 1U << PMB_BISECT_MERGE;
    }
    assert_in_range(found + tangled, TRIALS * 98 / 100, TRIALS);
    assert_in_range(tangled, 1, TRIALS / 5);
    assert_true(merges > 10);
}

TEST(what_changed_before_the_good_commit_does_not_mislead)
{
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = tangle(seed, 0);
        int culprit, good = plant(&world, &culprit);
        world.effect[good] = seed % 2 ? 0.1 : -0.1;
        bisect(&world, good, COMMITS - 1);
        assert_int_equal(world.named & ~BIT(culprit), 0);
        assert_true(world.suspects & BIT(culprit));
        assert_true(world.first_bad == culprit || world.kinds == 1U << PMB_BISECT_TANGLED);
    }
}

TEST(broken_commits_leave_the_culprit_or_a_range_that_holds_it)
{
    int found = 0, ranges = 0;
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = seed % 2 ? tangle(seed, 0.005) : line(seed, COMMITS, 0.005);
        int culprit, good = plant(&world, &culprit);
        for (int i = 0; i < COMMITS - 1; i++)
            world.broken |= i != good && below(&world, 5) == 0 ? BIT(i) : 0;
        assert_true(bisect(&world, good, COMMITS - 1));
        assert_int_equal(world.named & ~BIT(culprit), 0);
        assert_true(world.suspects & BIT(culprit));
        if (seed % 2 == 0) {
            assert_int_equal(world.first_bad < 0,
                             (world.broken & (BIT(culprit) | BIT(culprit - 1))) != 0);
            assert_int_equal(__builtin_popcountll(world.suspects & ~world.broken), 1);
        }
        found += world.first_bad == culprit;
        ranges += world.kinds == 1U << PMB_BISECT_SKIPPED;
    }
    assert_true(found > TRIALS / 3 && ranges > TRIALS / 5);
}

TEST(a_loss_that_builds_up_gives_its_range)
{
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = line(seed, COMMITS, seed % 2 ? 0.005 : 0);
        int first = 1 + below(&world, 40), parts = 4 + below(&world, 2);
        uint64_t planted = 0;
        for (int i = 0; i < parts; i++) {
            world.effect[first + 2 * i] = 0.025 / parts;
            planted |= BIT(first + 2 * i);
        }
        assert_true(bisect(&world, 0, COMMITS - 1));
        assert_int_equal(world.first_bad, -1);
        assert_int_equal(world.kinds, 1U << PMB_BISECT_SPREAD);
        assert_true(__builtin_popcountll(planted & ~world.suspects) <= (world.noise > 0));
        if (world.noise == 0)
            assert_int_equal(__builtin_popcountll(world.suspects), 2 * parts - 1);
    }
}

TEST(equal_steps_are_each_named_and_none_for_the_whole)
{
    int complete = 0;
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = line(seed, COMMITS, 0.01);
        uint64_t planted = 0;
        for (int i = 0; i < 2 + seed % 2; i++) {
            int commit = one_of(&world, ~(planted | 1));
            world.effect[commit] = 0.03;
            planted |= BIT(commit);
        }
        assert_true(bisect(&world, 0, COMMITS - 1));
        assert_int_equal(world.first_bad, -1);
        assert_int_equal(world.named & ~planted, 0);
        complete += world.named == planted;
    }
    assert_in_range(complete, TRIALS * 95 / 100, TRIALS);
}

TEST(noise_does_not_make_one_of_two_small_halves_the_whole)
{
    int blamed = 0;
    for (int seed = 0; seed < 2 * TRIALS; seed++) {
        struct world world = line(seed, COMMITS, 0.01);
        int first = 1 + below(&world, 30), second = 31 + below(&world, 30);
        world.effect[first] = world.effect[second] = 0.01;
        bisect(&world, 0, COMMITS - 1);
        assert_int_equal(world.named & ~(BIT(first) | BIT(second)), 0);
        blamed += world.first_bad >= 0;
    }
    assert_in_range(blamed, 0, 1);
}

TEST(a_small_step_beside_the_main_one_is_listed_too)
{
    struct world world = line(0, COMMITS, 0);
    world.effect[10] = 0.02;
    world.effect[40] = 0.2;
    bisect(&world, 0, COMMITS - 1);
    assert_int_equal(world.first_bad, 40);
    assert_int_equal(world.named, BIT(10) | BIT(40));
}

TEST(a_step_that_is_partly_undone_is_still_the_culprit)
{
    struct world world = line(0, COMMITS, 0.002);
    world.effect[20] = 0.05;
    world.effect[45] = -0.03;
    bisect(&world, 0, COMMITS - 1);
    assert_int_equal(world.first_bad, 20);
    assert_int_equal(world.kinds, 1U << PMB_BISECT_COMMIT | 1U << PMB_BISECT_UNDONE);
}

TEST(a_step_that_is_wholly_undone_is_not)
{
    struct world world = line(0, COMMITS, 0.002);
    world.effect[20] = 0.05;
    world.effect[45] = -0.05;
    world.effect[55] = 0.02;
    bisect(&world, 0, COMMITS - 1);
    assert_int_equal(world.first_bad, 55);
    assert_int_equal(world.named, BIT(55));
}

TEST(ends_on_two_branches_are_searched_from_their_fork)
{
    struct world world = line(0, 10, 0);
    int good = add_commit(&world, 3, -1);
    struct world faster = world;
    world.effect[6] = 0.02;
    assert_true(bisect(&world, good, 9));
    assert_int_equal(world.first_bad, 6);
    faster.effect[good] = -0.02;
    assert_true(bisect(&faster, good, 9));
    assert_int_equal(faster.suspects, 0);
}

TEST(an_interrupt_leaves_a_range_that_holds_the_culprit)
{
    int narrowed = 0;
    for (int seed = 0; seed < TRIALS; seed++) {
        struct world world = tangle(seed, 0.005);
        int culprit, good = plant(&world, &culprit);
        world.stop_at = 3 + seed % 12;
        if (!bisect(&world, good, COMMITS - 1))
            continue;
        assert_true(world.batches <= world.stop_at);
        assert_int_equal(world.named & ~BIT(culprit), 0);
        assert_true(world.suspects & BIT(culprit));
        narrowed += world.first_bad < 0 && __builtin_popcountll(world.suspects) < 8;
    }
    assert_true(narrowed > 10);
}

TEST(noise_gets_more_pairs_and_too_much_of_it_a_range)
{
    size_t pairs[3] = {0};
    int unclear = 0;
    for (int seed = 0; seed < 90; seed++) {
        struct world world = line(seed, 33, (double[]){0.001, 0.02, 0.1}[seed % 3]);
        int culprit = 1 + below(&world, 32);
        world.effect[culprit] = 0.02;
        if (bisect(&world, 0, 32))
            assert_true(world.suspects & BIT(culprit));
        assert_int_equal(world.named & ~BIT(culprit), 0);
        pairs[seed % 3] += world.pairs;
        unclear += (world.kinds & 1U << PMB_BISECT_UNCLEAR) != 0;
    }
    assert_true(pairs[1] > 3 * pairs[0]);
    assert_true(unclear > 0);
}
