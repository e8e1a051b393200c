/* Rebuilds two programs under many layouts, and checks that their code moved. */
#include "source/program/relink.h"

#include "elf/binary.h"
#include "source/program/command_line.h"
#include "source/program/program.h"
#include "source/program/shuffle.h"
#include "stats/median.h"
#include "util/files.h"

#include <math.h>

enum {
    LINE = 64,
    DEFAULT_PAIRS = 5, /* under each layout */
};

/* Where one side's functions have been. */
struct placements {
    char *binary;
    GHashTable *offsets; /* from a function's name to a mask of its offsets in a cache line */
    uint64_t last_build; /* a hash of every function's address */
};

struct relink {
    struct pmb_source source;
    const struct pmb_program_job *job;
    struct pmb_source *programs;
    size_t pairs; /* under each layout */
    struct placements sides[2];
};

/* Returns the build's hash. Of functions that share a name and a source, it follows the first. */
static uint64_t follow_functions(struct placements *placements, const struct pmb_binary *binary)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t build = 0;
    for (guint i = 0; i < binary->functions->len; i++) {
        const struct pmb_function *function = binary->functions->pdata[i];
        build = (build + function->address) * 0x100000001b3 + g_str_hash(function->name);
        char *key = g_strconcat(function->name, " ", function->source, NULL);
        if (!g_hash_table_add(seen, key))
            continue;
        uint64_t *mask = g_hash_table_lookup(placements->offsets, key);
        if (!mask)
            g_hash_table_insert(placements->offsets, g_strdup(key), mask = g_new0(uint64_t, 1));
        *mask |= (uint64_t)1 << function->address % LINE;
    }
    return build;
}

static guint count_moved(const struct placements *placements)
{
    guint moved = 0;
    GHashTableIter iterator;
    void *mask;
    g_hash_table_iter_init(&iterator, placements->offsets);
    while (g_hash_table_iter_next(&iterator, NULL, &mask))
        moved += __builtin_popcountll(*(uint64_t *)mask) > 1;
    return moved;
}

static gboolean fail_unmoved(const struct relink *self, enum pmb_side side, const char *what,
                             GError **error)
{
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "the layout of %s did not vary: %s. --build-%s must compile every file afresh "
                    "with $PMUBENCH_CFLAGS and link with $PMUBENCH_LDFLAGS; put it in single "
                    "quotes, so that your own shell does not expand them",
                    self->sides[side].binary, what, pmb_side_names[side]);
}

static gboolean inspect(struct relink *self, enum pmb_side side, GError **error)
{
    const char *path = self->sides[side].binary, *name = pmb_side_names[side];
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
    struct placements *placements = &self->sides[side];
    uint64_t before = placements->last_build;
    placements->last_build = follow_functions(placements, binary);
    /* Fail early, but only once the padding has certainly changed. */
    if (placements->last_build == before && !count_moved(placements) &&
        self->source.rounds + 1 >= MIN(self->source.limit, 3 + self->source.limit / 8))
        return fail_unmoved(self, side, "every function stayed where it was", error);
    return TRUE;
}

static gboolean build_both(struct relink *self, struct pmb_random *random, GError **error)
{
    const struct pmb_program_job *job = self->job;
    g_auto(GStrv) envp =
        pmb_shuffle_environment(self->source.rounds, self->source.limit, random, error);
    if (!envp)
        return FALSE;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        if (!pmb_run_helper(NULL, job->builds[side], envp, job->show_output, error)) {
            g_prefix_error(error, "--build-%s: ", pmb_side_names[side]);
            return FALSE;
        }
    }
    if (strcmp(job->builds[PMB_OLD], job->builds[PMB_NEW]) != 0 &&
        pmb_same_file(self->sides[PMB_OLD].binary, self->sides[PMB_NEW].binary))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "both sides run %s, so one build would replace the other; build each in a "
                        "folder of its own, or name them with --binary-old and --binary-new",
                        self->sides[PMB_OLD].binary);
    return inspect(self, PMB_OLD, error) && inspect(self, PMB_NEW, error);
}

static gboolean take_layout(struct pmb_source *source, struct pmb_experiment *experiment,
                            G_GNUC_UNUSED size_t most, GError **error)
{
    struct relink *self = (struct relink *)source;
    struct pmb_source *programs = self->programs;
    if (!build_both(self, &experiment->random, error) || !programs->ops->warm_up(programs, error))
        return FALSE;
    for (size_t i = 0; i < self->pairs; i++)
        if (!programs->ops->take_rounds(programs, experiment, 1, error))
            return FALSE;
    source->rounds++;
    return TRUE;
}

/* The machine's speed drifts between layouts, and a layout's fastest run shows least of that. */
static void describe_spread(const struct relink *self, struct pmb_result *result)
{
    const struct pmb_row *clock = result->rows.items;
    size_t pairs = self->pairs;
    g_autofree double *runs = g_memdup2(clock->samples.items, clock->samples.count * sizeof *runs);
    g_autofree double *gaps = g_new(double, self->source.rounds);
    double fastest = INFINITY, slowest = 0;
    for (size_t i = 0; i < self->source.rounds; i++) {
        double *own = runs + i * pairs;
        pmb_sort(own, pairs);
        gaps[i] = own[pairs / 2] / own[0] - 1;
        fastest = fmin(fastest, own[0]);
        slowest = fmax(slowest, own[0]);
    }
    g_autofree char *noise = g_strdup_printf("; runs of one layout differ by about %.1f%%",
                                             100 * pmb_median(gaps, self->source.rounds));
    pmb_say(&result->header.findings, "layout-spread", clock->key.benchmark,
            "layout alone spreads %s by %.1f%%, from %.4g ms to %.4g ms%s", clock->key.event,
            100 * (slowest / fastest - 1), fastest / 1e6, slowest / 1e6, pairs > 1 ? noise : "");
}

static void describe_moves(const struct relink *self, enum pmb_side side, struct pmb_result *result)
{
    const struct placements *placements = &self->sides[side];
    pmb_say(&result->header.findings, "layout-moves", result->rows.items->key.benchmark,
            "over %zu layouts, %u of %u functions moved within their cache lines",
            self->source.rounds, count_moved(placements), g_hash_table_size(placements->offsets));
}

/* Pairs of one layout share its code placement, so each layout gives one sample: their median.
 * Their mean keeps any stalls. */
static void fold_rows(const struct relink *self, struct pmb_result *result)
{
    size_t pairs = self->pairs;
    for (size_t i = 0; i < result->rows.count; i++) {
        struct pmb_row *row = &result->rows.items[i];
        row->samples.count = MIN(row->samples.count / pairs, self->source.rounds);
        row->totals =
            (pmb_numbers){calloc(row->samples.count + 1, sizeof(double)), row->samples.count};
        pmb_need_memory(row->totals.items);
        for (size_t j = 0; j < row->samples.count; j++) {
            double *runs = row->samples.items + j * pairs;
            for (size_t k = 0; k < pairs; k++)
                row->totals.items[j] += runs[k] / (double)pairs;
            row->samples.items[j] = pmb_median(runs, pairs);
        }
        pmb_need_memory(pmb_row_summarize(row));
    }
}

static GPtrArray *results(struct pmb_source *source, GError **error)
{
    const struct relink *self = (struct relink *)source;
    g_autoptr(GPtrArray) both = self->programs->ops->results(self->programs, NULL);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        if (!count_moved(&self->sides[side])) {
            fail_unmoved(self, side, "no function moved within its cache line", error);
            return NULL;
        }
        if (source->rounds >= source->fewest) {
            describe_moves(self, side, both->pdata[side]);
            describe_spread(self, both->pdata[side]);
        }
        fold_rows(self, both->pdata[side]);
    }
    return g_steal_pointer(&both);
}

static void close_source(struct pmb_source *source)
{
    struct relink *self = (struct relink *)source;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        g_free(self->sides[side].binary);
        g_hash_table_unref(self->sides[side].offsets);
    }
}

static const struct pmb_source_ops ops = {.failure_code = "command-failed",
                                          .rounds_name = "layouts",
                                          .take_rounds = take_layout,
                                          .results = results,
                                          .close = close_source};

struct pmb_source *pmb_relink_source_open(const struct pmb_job *job, struct pmb_source *programs,
                                          char *const *commands)
{
    struct relink *self = g_new(struct relink, 1);
    *self = (struct relink){
        {&ops, PMB_DESIGN_FIXED_PAIRS, .limit = (size_t)job->programs.layouts, .fewest = 2},
        .job = &job->programs,
        .programs = programs,
        .pairs = job->rounds ? (size_t)job->rounds : DEFAULT_PAIRS};
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        const char *binary = job->programs.binaries[side];
        self->sides[side] = (struct placements){
            .binary = binary ? g_strdup(binary) : pmb_command_program(commands[side]),
            .offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    }
    return &self->source;
}
