/* Rebuilds two programs under many layouts, checks that their code moved, and judges across them.
 */
#include "source/program/relink.h"

#include "base/clock.h"
#include "elf/binary.h"
#include "source/program/shuffle.h"
#include "stats/median.h"
#include "util/files.h"

#include <math.h>

#define LINE 64

/* Where one side's functions have been. */
struct tracks {
    GHashTable *offsets; /* from a function's name to a mask of its offsets in a cache line */
    uint64_t last_build; /* a hash of every function's address */
};

typedef struct {
    const struct pmb_luck_plan *plan;
    struct pmb_contest *contest;
    struct tracks tracks[2];
    size_t finished; /* layouts */
} Luck;

static void luck_clear(Luck *luck)
{
    g_hash_table_unref(luck->tracks[PMB_OLD].offsets);
    g_hash_table_unref(luck->tracks[PMB_NEW].offsets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Luck, luck_clear)

/* Returns the build's hash. Of functions that share a name and a source, it follows the first. */
static uint64_t follow_functions(struct tracks *tracks, const struct pmb_binary *binary)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t build = 0;
    for (guint i = 0; i < binary->functions->len; i++) {
        const struct pmb_function *function = binary->functions->pdata[i];
        build = (build + function->address) * 0x100000001b3 + g_str_hash(function->name);
        char *key = g_strconcat(function->name, " ", function->source, NULL);
        if (!g_hash_table_add(seen, key))
            continue;
        uint64_t *mask = g_hash_table_lookup(tracks->offsets, key);
        if (!mask)
            g_hash_table_insert(tracks->offsets, g_strdup(key), mask = g_new0(uint64_t, 1));
        *mask |= (uint64_t)1 << function->address % LINE;
    }
    return build;
}

static guint count_moved(const struct tracks *tracks)
{
    guint moved = 0;
    GHashTableIter iterator;
    void *mask;
    g_hash_table_iter_init(&iterator, tracks->offsets);
    while (g_hash_table_iter_next(&iterator, NULL, &mask))
        moved += __builtin_popcountll(*(uint64_t *)mask) > 1;
    return moved;
}

static gboolean fail_unmoved(const Luck *luck, enum pmb_side side, const char *what, GError **error)
{
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "the layout of %s did not vary: %s. --build-%s must compile every file afresh "
                    "with $PMUBENCH_CFLAGS and link with $PMUBENCH_LDFLAGS; put it in single "
                    "quotes, so that your own shell does not expand them",
                    luck->plan->binaries[side], what, pmb_side_names[side]);
}

static gboolean inspect(Luck *luck, enum pmb_side side, GError **error)
{
    const char *path = luck->plan->binaries[side], *name = pmb_side_names[side];
    g_autoptr(GError) cause = NULL;
    g_autoptr(PmbBinary) binary = pmb_binary_open(path, &cause);
    if (!binary)
        return pmb_fail(error, PMB_ERROR_MEASURE, "%s; --binary-%s names what --build-%s makes",
                        cause->message, name, name);
    if (binary->functions->len == 0)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "%s has no symbols, so its layout cannot be checked; build it unstripped, "
                        "or name what --build-%s makes with --binary-%s",
                        path, name, name);
    struct tracks *tracks = &luck->tracks[side];
    uint64_t before = tracks->last_build;
    tracks->last_build = follow_functions(tracks, binary);
    /* Fail early, but only once the padding has certainly changed. */
    if (tracks->last_build == before && !count_moved(tracks) &&
        luck->finished + 1 >= (size_t)MIN(luck->plan->layouts, 3 + luck->plan->layouts / 8))
        return fail_unmoved(luck, side, "every function stayed where it was", error);
    return TRUE;
}

static gboolean build_both(Luck *luck, GError **error)
{
    const struct pmb_luck_plan *plan = luck->plan;
    g_auto(GStrv) envp = pmb_shuffle_environment(luck->finished, (size_t)plan->layouts,
                                                 &luck->contest->random, error);
    if (!envp)
        return FALSE;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        if (!pmb_run_helper(plan->builds[side], envp, plan->show_output, error)) {
            g_prefix_error(error, "--build-%s: ", pmb_side_names[side]);
            return FALSE;
        }
    }
    if (strcmp(plan->builds[PMB_OLD], plan->builds[PMB_NEW]) != 0 &&
        pmb_same_file(plan->binaries[PMB_OLD], plan->binaries[PMB_NEW]))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "both sides run %s, so one build would replace the other; build each in a "
                        "folder of its own, or name them with --binary-old and --binary-new",
                        plan->binaries[PMB_OLD]);
    return inspect(luck, PMB_OLD, error) && inspect(luck, PMB_NEW, error);
}

static gboolean measure(Luck *luck, GError **error)
{
    struct pmb_contest *contest = luck->contest;
    const struct pmb_rules *rules = contest->rules;
    int64_t started = pmb_now_ns();
    for (; luck->finished < (size_t)luck->plan->layouts; luck->finished++) {
        if (rules->max_time_given && luck->finished >= 2 &&
            (double)(pmb_now_ns() - started) / 1e9 > rules->max_time)
            break;
        contest->progress((double)luck->finished / (double)luck->plan->layouts);
        if (!build_both(luck, error) || !pmb_contest_warm_up(contest, error))
            return FALSE;
        for (int64_t i = 0; i < contest->pairs; i++)
            if (!pmb_contest_pair(contest, error))
                return FALSE;
    }
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        if (!count_moved(&luck->tracks[side]))
            return fail_unmoved(luck, side, "no function moved within its cache line", error);
    return TRUE;
}

/* The machine's speed drifts between layouts, and a layout's fastest run shows least of that. */
static void describe_spread(const Luck *luck, struct pmb_result *result)
{
    const struct pmb_row *clock = result->rows.items;
    size_t pairs = (size_t)luck->contest->pairs;
    g_autofree double *runs = g_memdup2(clock->samples.items, clock->samples.count * sizeof *runs);
    g_autofree double *gaps = g_new(double, luck->finished);
    double fastest = INFINITY, slowest = 0;
    for (size_t i = 0; i < luck->finished; i++) {
        double *own = runs + i * pairs;
        pmb_sort(own, pairs);
        gaps[i] = own[pairs / 2] / own[0] - 1;
        fastest = fmin(fastest, own[0]);
        slowest = fmax(slowest, own[0]);
    }
    g_autofree char *noise = g_strdup_printf("; runs of one layout differ by about %.1f%%",
                                             100 * pmb_median(gaps, luck->finished));
    pmb_need_memory(pmb_messages_add(
        &result->header.findings, "layout-spread", clock->key.benchmark,
        "layout alone spreads %s by %.1f%%, from %.4g ms to %.4g ms%s", clock->key.event,
        100 * (slowest / fastest - 1), fastest / 1e6, slowest / 1e6, pairs > 1 ? noise : ""));
}

static void describe_moves(const Luck *luck, enum pmb_side side, struct pmb_result *result)
{
    const struct tracks *tracks = &luck->tracks[side];
    pmb_need_memory(pmb_messages_add(
        &result->header.findings, "layout-moves", result->rows.items->key.benchmark,
        "over %zu layouts, %u of %u functions moved within their cache lines", luck->finished,
        count_moved(tracks), g_hash_table_size(tracks->offsets)));
}

/* Pairs of one layout share its luck, so each layout gives one sample: their median. */
static void fold_rows(const Luck *luck, struct pmb_result *result)
{
    size_t pairs = (size_t)luck->contest->pairs;
    for (size_t i = 0; i < result->rows.count; i++) {
        struct pmb_row *row = &result->rows.items[i];
        row->samples.count = MIN(row->samples.count / pairs, luck->finished);
        for (size_t j = 0; j < row->samples.count; j++)
            row->samples.items[j] = pmb_median(row->samples.items + j * pairs, pairs);
        pmb_need_memory(pmb_row_summarize(row));
    }
}

struct pmb_comparison *pmb_luck_compare(const struct pmb_luck_plan *plan,
                                        struct pmb_contest *contest, GError **error)
{
    g_auto(Luck) luck = {.plan = plan, .contest = contest};
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        luck.tracks[side].offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GError) stop = NULL;
    if (!measure(&luck, &stop) && stop->code != PMB_ERROR_INTERRUPTED) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return NULL;
    }
    g_autoptr(GPtrArray) results = pmb_contest_results(contest);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        if (luck.finished >= 2) {
            describe_moves(&luck, side, results->pdata[side]);
            describe_spread(&luck, results->pdata[side]);
        }
        fold_rows(&luck, results->pdata[side]);
    }
    return pmb_contest_judge(contest, results, PMB_DESIGN_FIXED_PAIRS, stop != NULL);
}
