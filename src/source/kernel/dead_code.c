/* A kernel may rightly leave its buffer alone, or be very quick. What shows that the optimizer has
 * removed its work is that the same source, built with -O0, does far more. */
#include "source/kernel/dead_code.h"

#include "base/clock.h"
#include "source/kernel/harness.h"

#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Even -O0 drops a call whose value is unused, if it knows the function or is told that it is pure.
 */
#define UNOPTIMIZED "-O0 -w -fno-builtin -D__pure__=__unused__"

enum {
    SLICES = 32,            /* of a buffer: each is protected until it is touched */
    TRIAL_SIZE = 256 << 10, /* for each thread: enough for that many, and quick even at -O0 */
    TIMEOUT = 2,            /* seconds */
    SHORT_CALL_NS = 10000,  /* is timed again, many times in a row */
    REPEATS = 1000,
    EMPTY_LINE_NS = 4,      /* more than a loop with nothing in it takes */
    BEYOND_ANY_CORE = 2000, /* GB/s */
    COLLAPSE = 1000         /* more than registers, inlining and vectors gain over -O0 together */
};

/* One kernel at one point. It is shared with the worker. */
struct trial {
    const struct pmb_sample_store *store;
    struct pmb_point point;
    double touched_share, call_ns;
    int64_t called_at; /* 0 until the set-up is done */
};

static const struct trial unknown = {.touched_share = NAN, .call_ns = NAN};

/* For the signal handler. */
static struct {
    const struct pmb_buffer *buffers;
    size_t size, slice;
    _Atomic uint64_t touched[3]; /* by buffer, a bit for each slice */
} watched;

static void note_touch(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watched.touched); i++) {
        const struct pmb_buffer *buffer = &watched.buffers[i];
        size_t offset = (uintptr_t)info->si_addr - (uintptr_t)buffer->begin;
        size_t slice = offset / watched.slice, start = slice * watched.slice;
        if (offset < watched.size &&
            mprotect(buffer->begin + start, MIN(watched.slice, watched.size - start),
                     PROT_READ | PROT_WRITE) == 0) {
            watched.touched[i] |= (uint64_t)1 << slice;
            return;
        }
    }
    _exit(number);
}

/* Of the buffer that one call touches most. */
static double touched_share(struct pmb_harness *harness, const struct pmb_point *point,
                            GError **error)
{
    size_t size = watched.size = pmb_round_up(pmb_point_span(point), (size_t)getpagesize());
    watched.buffers = harness->buffers;
    watched.slice = pmb_round_up((size + SLICES - 1) / SLICES, (size_t)getpagesize());
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = note_touch, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    for (size_t i = 0; i <= point->kernel->sources; i++)
        if (mprotect(harness->buffers[i].begin, size, PROT_NONE) != 0)
            return NAN;
    if (!pmb_harness_warm(harness, point, 1, error))
        return NAN;
    int most = 0;
    for (size_t i = 0; i <= point->kernel->sources; i++)
        most = MAX(most, __builtin_popcountll(watched.touched[i]));
    size_t slices = (size + watched.slice - 1) / watched.slice;
    return most / (double)slices;
}

static double time_call(struct pmb_harness *harness, const struct pmb_point *point, GError **error)
{
    int64_t once = pmb_harness_time(harness, point, 1, error);
    if (once < 0 || once > SHORT_CALL_NS)
        return once < 0 ? NAN : (double)once;
    int64_t many = pmb_harness_time(harness, point, REPEATS, error);
    return many < 0 ? NAN : (double)many / REPEATS;
}

static gboolean work(struct pmb_worker *worker, void *data, GError **error)
{
    struct trial *trial = data;
    const struct pmb_point *point = &trial->point;
    struct pmb_harness *harness =
        pmb_harness_new(worker, trial->store->plan, trial->store->measurands, error);
    if (!harness || !pmb_harness_map(harness, point, error) ||
        !pmb_harness_prepare(harness, point, error))
        return FALSE;
    trial->called_at = pmb_now_ns();
    trial->touched_share = touched_share(harness, point, error);
    if (trial->touched_share < 0.5)
        trial->call_ns = time_call(harness, point, error);
    return TRUE;
}

/* What could not be found out is NaN. */
static struct trial try_kernel(const struct pmb_sample_store *store, struct pmb_point point,
                               struct pmb_kernel *kernel)
{
    struct trial *shared = pmb_shared_new(sizeof *shared);
    pmb_need_memory(shared);
    point.kernel = kernel;
    *shared = (struct trial){store, pmb_point_for_trial(&point), NAN, NAN, 0};
    gboolean ended = pmb_worker_run(
        &(struct pmb_worker_task){.machine = store->plan->machine,
                                  .timeout = fmin(store->plan->request->timeout, TIMEOUT),
                                  .work = work,
                                  .data = shared},
        NULL);
    struct trial trial = *shared;
    pmb_shared_free(shared, sizeof *shared);
    if (!ended && trial.called_at && (double)(pmb_now_ns() - trial.called_at) > TIMEOUT * 1e9)
        trial.call_ns = TIMEOUT * 1e9 / 3; /* at least: it did not finish three calls */
    return trial;
}

/* The kernel's smallest point of TRIAL_SIZE, or else its largest; of equals, the last. */
static const struct pmb_point *choose_point(const struct pmb_plan *plan,
                                            const struct pmb_kernel *kernel)
{
    const struct pmb_point *best = NULL;
    for (const struct pmb_point *point = plan->points; point < plan->points + plan->count; point++)
        if (point->kernel == kernel &&
            (!best ||
             (best->size < TRIAL_SIZE ? point->size >= best->size
                                      : point->size >= TRIAL_SIZE && point->size <= best->size)))
            best = point;
    return best;
}

static size_t trial_size(void)
{
    return MAX(TRIAL_SIZE, SLICES * (size_t)getpagesize());
}

/* At TRIAL_SIZE, if the kernel can work with that; otherwise the trial as it is. */
static struct trial try_resized(const struct trial *trial)
{
    struct pmb_point point = trial->point;
    if (!pmb_point_resize(&point, trial_size()) || point.length == trial->point.length)
        return *trial;
    struct trial resized = try_kernel(trial->store, point, point.kernel);
    return isnan(resized.touched_share) ? *trial : resized;
}

static gboolean is_suspect(const struct trial *trial)
{
    int64_t line_size = trial->store->plan->machine->info.line_size;
    double lines = (double)pmb_point_lines(&trial->point, PMB_PHASE_MAIN, line_size);
    return trial->call_ns < EMPTY_LINE_NS * (lines + 1);
}

static struct trial try_unoptimized(const struct pmb_job *job, const struct pmb_kernel_spec *spec,
                                    GStrv more_cflags, const struct trial *optimized)
{
    /* A C99 inline function has no code unless it is inlined. */
    static const char *const ways[] = {UNOPTIMIZED, UNOPTIMIZED " -fgnu89-inline"};
    struct trial trial = unknown;
    for (size_t i = 0; i < G_N_ELEMENTS(ways) && !trial.called_at; i++) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        if (more_cflags)
            g_strv_builder_addv(builder, (const char **)more_cflags);
        g_strv_builder_add(builder, ways[i]);
        g_auto(GStrv) cflags = g_strv_builder_end(builder);
        g_autoptr(PmbRequest) request = pmb_request_new(job);
        const struct pmb_experiment quiet = {.job = job};
        if (spec->operand && pmb_names_revision(spec->operand)
                ? pmb_request_add_revision(request, &quiet, spec->operand, cflags, NULL)
                : pmb_request_add(request, &quiet, spec, cflags, FALSE, NULL))
            trial = try_kernel(optimized->store, optimized->point, request->kernels->pdata[0]);
    }
    return trial;
}

/* Whether its traits say that it moves whole buffers, and it does no such thing. Prefetches and
 * system calls touch no slice, but they take time. */
static gboolean belies_traits(const struct trial *trial)
{
    const struct pmb_kernel *kernel = trial->point.kernel;
    return kernel->streams && !kernel->expression && !kernel->visit_limit &&
           trial->point.stride <= getpagesize() && trial->touched_share <= 0.25 &&
           (!kernel->uncached || (double)trial->point.length > BEYOND_ANY_CORE * trial->call_ns);
}

static gboolean refuse(const char *evidence, GError **error)
{
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "the compiler has removed the kernel's work: %s; pass its result to PMB_KEEP, "
                    "or make its accesses volatile",
                    evidence);
}

static gboolean check_optimizer(const struct trial *trial, const struct trial *unoptimized,
                                GError **error)
{
    if (unoptimized->touched_share > 2 * trial->touched_share)
        return refuse(trial->touched_share > 0
                          ? "it touches only a part of what it does at -O0"
                          : "it never read or wrote its buffer, as it does at -O0",
                      error);
    if (unoptimized->call_ns > COLLAPSE * trial->call_ns)
        return refuse("it returns at once, and takes over a thousand times as long at -O0", error);
    return TRUE;
}

static gboolean check_traits(const struct trial *trial, GError **error)
{
    return !belies_traits(trial) ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "the kernel has the trait 'streams', but it never read or wrote %s buffer; if "
                    "the compiler has removed the work, pass its result to PMB_KEEP, and if it "
                    "only prefetches, add the trait 'uncached'",
                    trial->touched_share > 0 ? "most of its" : "its");
}

/* A call may stop early at one size or value of a --param, and not at another. */
static void find_skipped_bytes(const struct pmb_sample_store *store,
                               const struct pmb_kernel *kernel)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < store->plan->count; i++) {
        struct pmb_point point = store->plan->points[i];
        if (point.kernel != kernel)
            continue;
        if (point.length < TRIAL_SIZE)
            pmb_point_resize(&point, trial_size());
        g_autofree char *args = pmb_point_args(&point);
        char *key = g_strdup_printf("%" G_GINT64_FORMAT "%s", point.length, args);
        double *share = g_hash_table_lookup(known, key);
        if (share) {
            g_free(key);
        } else {
            share = g_new(double, 1);
            *share = try_kernel(store, point, point.kernel).touched_share;
            g_hash_table_insert(known, key, share);
        }
        store->stats[i].skips_bytes = *share < 0.9;
    }
}

gboolean pmb_dead_code_check(const struct pmb_job *job, const struct pmb_sample_store *store,
                             guint index, GStrv more_cflags, GError **error)
{
    const struct pmb_plan *plan = store->plan;
    struct pmb_kernel *kernel = plan->request->kernels->pdata[index];
    if (kernel->summary || kernel->executes)
        return TRUE;
    const struct pmb_kernel_spec *spec = pmb_job_spec(job, index);
    gboolean is_c = kernel->origin == PMB_COMPILED, compiled = kernel->origin != PMB_ASSEMBLED;
    struct trial trial = try_kernel(store, *choose_point(plan, kernel), kernel);
    struct trial optimized = is_c ? try_resized(&trial) : unknown;
    struct trial unoptimized = is_c && is_suspect(&optimized)
                                   ? try_unoptimized(job, spec, more_cflags, &optimized)
                                   : unknown;

    if (kernel->expression && kernel->streams)
        find_skipped_bytes(store, kernel);
    gboolean on_purpose = trial.touched_share < 0.5 && (spec->body || kernel->uncached);
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->points[i].kernel != kernel)
            continue;
        store->stats[i].untouched = trial.touched_share == 0;
        if (on_purpose)
            continue;
        store->stats[i].touched_share = trial.touched_share;
        store->stats[i].unexplained = compiled && isnan(unoptimized.touched_share);
    }
    return !compiled ||
           (check_optimizer(&optimized, &unoptimized, error) && check_traits(&trial, error));
}
