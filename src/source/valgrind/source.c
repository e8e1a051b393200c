/* Runs programs under Valgrind, between their real rounds, until their counts are known. */
#include "source/valgrind/source.h"

#include "base/clock.h"
#include "compare/simulated.h"
#include "source/program/program_internal.h"
#include "source/valgrind/dumps.h"
#include "source/valgrind/runs.h"

#include <sys/stat.h>

/* Runs that agree show nothing of a seed from time(), unless they span a second. */
#define LEAST_SPAN_NS 1.1e9
/* A count with few possible values can repeat by chance, so a failure is confirmed by more runs. */
#define RUNS_TO_FAIL 5
/* Without --rounds, the real rounds of `stat` take up to this share of the simulation's time. */
#define REAL_SHARE 0.08

struct valgrind_source {
    struct pmb_source source;
    struct pmb_source *real;
    const struct pmb_job *job;
    const GPtrArray *programs;
    struct pmb_valgrind *valgrind;
    size_t runs;        /* of each program */
    int64_t first_run;  /* when that ended */
    size_t path_length; /* of the longest argv[0] */
    struct pmb_program *current;
};

static struct pmb_program *program_at(const struct valgrind_source *self, guint index)
{
    return self->programs->pdata[index];
}

static void forget_runs(struct valgrind_source *self)
{
    self->runs = 0;
    for (guint i = 0; i < self->programs->len; i++) {
        pmb_simulated_runs_free(program_at(self, i)->simulated);
        program_at(self, i)->simulated = pmb_simulated_runs_new(self->valgrind);
    }
}

static void wrap(void *data, GStrv *argv, GStrv *envp)
{
    const struct valgrind_source *self = data;
    self->current->simulated->startup =
        pmb_valgrind_wrap(self->valgrind, self->path_length, self->runs, argv, envp);
}

/* A run that ends otherwise than the real one did has not done the same work. */
static void run_wrapped(struct valgrind_source *self, struct pmb_program *program, GError **failure)
{
    struct pmb_wrapper wrapper = {.wrap = wrap, .data = self};
    self->current = program;
    if (!pmb_program_run_wrapped(program, &wrapper, failure))
        return;
    if (wrapper.outcome.exit_status && wrapper.outcome.exit_status != program->exit_status)
        pmb_fail(failure, PMB_ERROR_MEASURE, "'%s' exited with status %d, unlike its real run",
                 program->label, wrapper.outcome.exit_status);
    else if (wrapper.outcome.lingered)
        pmb_fail(failure, PMB_ERROR_MEASURE,
                 "'%s' left processes running, whose counts would be cut short; have it wait for "
                 "them, or start them with --prepare",
                 program->label);
}

static gboolean simulate(struct valgrind_source *self, struct pmb_program *program,
                         gboolean *needs_callgrind, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(PmbDumps) dumps = {0};
    mkdir(self->valgrind->folder, 0700);
    run_wrapped(self, program, &failure);
    if (!pmb_dumps_take(self->valgrind, failure, &dumps, error))
        return FALSE;
    if (failure && (!dumps.gap || failure->code == PMB_ERROR_INTERRUPTED))
        return pmb_fail(error, failure->code, "under Valgrind, %s%s%s", failure->message,
                        dumps.complaint ? "\n  " : "", dumps.complaint ? dumps.complaint : "");
    *needs_callgrind = dumps.needs_callgrind;
    if (dumps.gap)
        program->simulated->gap = *dumps.gap;
    else if (!dumps.needs_callgrind)
        pmb_simulated_runs_add(program->simulated, dumps.costs);
    return TRUE;
}

/* One more run of each program; or none of any, if all must start again under the other tool. */
static gboolean simulate_each(struct valgrind_source *self, GError **error)
{
    double early = (double)(self->first_run - pmb_now_ns()) + LEAST_SPAN_NS;
    if (self->runs == PMB_RUNS_FOR_EXACT - 1 && early > 0)
        g_usleep((gulong)(early / 1e3));
    for (guint i = 0; i < self->programs->len; i++) {
        gboolean needs_callgrind = FALSE;
        if (!simulate(self, program_at(self, i), &needs_callgrind, error))
            return FALSE;
        if (needs_callgrind) {
            self->valgrind->tool = PMB_CALLGRIND;
            forget_runs(self);
            return TRUE;
        }
    }
    if (!self->runs++)
        self->first_run = pmb_now_ns();
    return TRUE;
}

static GPtrArray *results(struct pmb_source *source, GError **error)
{
    const struct valgrind_source *self = (struct valgrind_source *)source;
    GPtrArray *all = self->real->ops->results(self->real, error);
    for (guint i = 0; i < all->len; i++) {
        const struct pmb_program *program = program_at(self, i);
        pmb_simulated_runs_describe(program->simulated, &program->plan->selection->events,
                                    program->name, all->pdata[i]);
    }
    return all;
}

/* A round takes what every verdict needs, and beyond that at most one run. */
static gboolean wants_run(struct valgrind_source *self, size_t taken)
{
    for (guint i = 0; i < self->programs->len; i++)
        if (program_at(self, i)->simulated->gap.code)
            return FALSE;
    if (self->programs->len == 1)
        return !taken && (self->runs < PMB_RUNS_FOR_EXACT ||
                          !pmb_simulated_runs_agree(program_at(self, 0)->simulated));
    if (self->runs < PMB_RUNS_FOR_EXACT)
        return TRUE;
    g_autoptr(GPtrArray) sides = results(&self->source, NULL);
    g_autoptr(GArray) matches = pmb_results_match(sides);
    struct pmb_standing standing = pmb_compare_standing(matches, &self->job->rules);
    return (standing.simulation_fails && self->runs < RUNS_TO_FAIL) ||
           (standing.simulation_open && !taken);
}

static gboolean fill_real_share(struct valgrind_source *self, struct pmb_experiment *experiment,
                                int64_t round, int64_t simulation, GError **error)
{
    double rounds = MIN(REAL_SHARE * (double)simulation / (double)round, PMB_DEFAULT_ROUNDS);
    while ((double)self->real->rounds + 1 <= rounds)
        if (!self->real->ops->take_rounds(self->real, experiment, 1, error))
            return FALSE;
    return TRUE;
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    struct valgrind_source *self = (struct valgrind_source *)source;
    int64_t start = pmb_now_ns();
    if (!self->real->ops->take_rounds(self->real, experiment, 1, error))
        return FALSE;
    int64_t middle = pmb_now_ns();
    for (size_t before = self->runs; wants_run(self, self->runs - before);) {
        if (!simulate_each(self, error))
            return FALSE;
        before = self->runs ? before : 0;
    }
    int64_t simulation = pmb_now_ns() - middle;
    if (!source->rounds++)
        pmb_experiment_excuse(experiment, simulation);
    return self->programs->len > 1 || self->job->rounds ||
           fill_real_share(self, experiment, middle - start, simulation, error);
}

static gboolean warm_up(struct pmb_source *source, GError **error)
{
    struct pmb_source *real = ((struct valgrind_source *)source)->real;
    return real->ops->warm_up(real, error);
}

static void close_source(struct pmb_source *source)
{
    struct valgrind_source *self = (struct valgrind_source *)source;
    for (guint i = 0; i < self->programs->len; i++)
        g_clear_pointer(&program_at(self, i)->simulated, pmb_simulated_runs_free);
    pmb_valgrind_free(self->valgrind);
}

static const struct pmb_source_ops ops = {.failure_code = "command-failed",
                                          .warm_up = warm_up,
                                          .take_rounds = take_round,
                                          .results = results,
                                          .close = close_source};

struct pmb_source *pmb_valgrind_source_open(const struct pmb_job *job, struct pmb_source *real,
                                            const GPtrArray *programs, GError **error)
{
    if (job->programs.layouts || job->programs.huge_text) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "--%s is for real runs, and Valgrind has no pipeline or TLB; leave it out, or the "
                 "simulated events",
                 job->programs.layouts ? "layouts" : "huge-text");
        return NULL;
    }
    if (job->programs.duration || job->programs.interval) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "--%s goes by the clock, and a program runs many times slower in Valgrind; leave "
                 "it out, or the simulated events",
                 job->programs.duration ? "duration" : "interval");
        return NULL;
    }
    const struct pmb_program_plan *plan = ((struct pmb_program *)programs->pdata[0])->plan;
    struct pmb_valgrind *valgrind =
        pmb_valgrind_new(plan->selection, job->kernels.sim_caches, plan->machine, error);
    if (!valgrind)
        return NULL;
    struct valgrind_source *self = g_new(struct valgrind_source, 1);
    *self = (struct valgrind_source){
        {&ops, real->design, .limit = programs->len > 1 || job->rounds ? real->limit : 1},
        .real = real,
        .job = job,
        .programs = programs,
        .valgrind = valgrind};
    for (guint i = 0; i < programs->len; i++)
        self->path_length = MAX(self->path_length, strlen(program_at(self, i)->argv[0]));
    forget_runs(self);
    return &self->source;
}
