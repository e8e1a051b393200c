/* The simulator as a source. Each kernel gets a guest of its own, restored from one snapshot, so
 * that neither its counts nor its failure depend on the others. */
#include "source/simulator/source.h"

#include "source/simulator/decode.h"
#include "source/simulator/gaps.h"
#include "source/simulator/guest_job.h"
#include "source/simulator/libraries.h"
#include "source/simulator/shapes.h"
#include "source/simulator/snapshot.h"
#include "util/interrupt.h"

#include <math.h>

enum {
    START_SECONDS = 60
};

/* One kernel's points, on their way through a guest. */
struct guest_batch {
    GPtrArray *points;
    guint done;
    const char *name;
    uint32_t caveats; /* of all its phases */
    gboolean only_guest_had_huge_pages;
};

struct simulation {
    struct pmb_source source;
    struct pmb_source *kernels;
    const struct pmb_sample_store *store; /* that of `kernels`, as is `result` */
    struct pmb_result *result;
    const struct pmb_experiment *experiment;
    struct pmb_guest_machine machine;
    struct pmb_snapshot_file *snapshot;
    GError *no_boot; /* why there is no snapshot; kept, as a boot can take minutes */
    GArray *batches;
    guint current;              /* the batch under way */
    enum pmb_phase first_phase; /* that gets values */
};

static const struct pmb_reason interrupted = {"interrupted",
                                              "the run was interrupted before this was simulated"};

static size_t index_of(const struct simulation *simulation, const struct pmb_point *point)
{
    return (size_t)(point - simulation->store->plan->points);
}

static void give_up(const struct simulation *simulation, const struct pmb_point *point,
                    struct pmb_reason reason)
{
    for (enum pmb_phase phase = PMB_PHASE_INIT; phase < PMB_PHASES; phase++)
        for (enum pmb_mode mode = PMB_MODE_USER; mode <= PMB_MODE_KERNEL; mode++)
            for (enum pmb_sim_event event = 0; event < PMB_SIM_EVENTS; event++)
                *pmb_sample_store_simulated(simulation->store, index_of(simulation, point), phase,
                                            mode, event) =
                    (struct pmb_simulated){NAN, 0, 1, reason};
}

static void take_point(const struct simulation *simulation, struct guest_batch *batch,
                       const struct pmb_guest_report *report)
{
    const struct pmb_point *point = batch->points->pdata[batch->done++];
    size_t index = index_of(simulation, point);
    gboolean asked = point->pages != PMB_PAGES_SMALL;
    double guest = report->huge_share, host = simulation->store->stats[index].huge_share;
    gboolean lacks_huge_pages = asked && guest < PMB_HUGE_ENOUGH && host >= PMB_HUGE_ENOUGH;
    batch->only_guest_had_huge_pages |= asked && guest >= PMB_HUGE_ENOUGH && host < PMB_HUGE_ENOUGH;
    for (enum pmb_phase phase = simulation->first_phase; phase < PMB_PHASES; phase++) {
        const struct pmb_counts *counts = &report->phases[phase].counts;
        uint32_t caveats = counts->caveats;
        if (lacks_huge_pages && (phase == PMB_PHASE_MAIN || point->variant != PMB_LOAD_INIT))
            caveats |= PMB_CAVEAT_PAGE_SIZE;
        batch->caveats |= caveats;
        for (enum pmb_mode mode = PMB_MODE_USER; mode <= PMB_MODE_KERNEL; mode++) {
            for (enum pmb_sim_event event = 0; event < PMB_SIM_EVENTS; event++) {
                const struct pmb_reason *gap = pmb_count_beyond_model(caveats, mode, event);
                gboolean exact = mode == PMB_MODE_USER && event < PMB_SIM_RETIRED;
                *pmb_sample_store_simulated(simulation->store, index, phase, mode, event) =
                    (struct pmb_simulated){
                        gap ? NAN : (double)counts->events[mode][event],
                        exact ? (double)report->phases[phase].overhead[event] : 0,
                        phase == PMB_PHASE_MAIN ? pmb_guest_job_repeats(point) : 1,
                        gap ? *gap : (struct pmb_reason){0}};
            }
        }
    }
}

static ssize_t receive(const struct pmb_qemu *qemu, struct pmb_guest_report *report, double seconds)
{
    ssize_t length = pmb_qemu_read(qemu, qemu->channel, report, sizeof *report, seconds);
    report->text[sizeof report->text - 1] = '\0';
    return length;
}

/* Restores the guest, and waits until it has its job. */
static struct pmb_qemu *restore(struct simulation *simulation, GBytes *job, GError **error)
{
    const struct pmb_simulator *simulator = simulation->machine.simulator;
    g_auto(PmbFd) orders = pmb_memory_file("", 0, error);
    if (orders < 0 ||
        !pmb_memory_file_append(orders, &simulator->setup, sizeof simulator->setup, error) ||
        !pmb_memory_file_append(orders, g_bytes_get_data(job, NULL), g_bytes_get_size(job), error))
        return NULL;
    lseek(orders, 0, SEEK_SET);
    g_autoptr(PmbQemu) qemu =
        pmb_snapshot_file_restore(simulation->snapshot, &simulation->machine, orders, error);
    if (!qemu)
        return NULL;
    struct pmb_guest_report hello;
    ssize_t outcome = receive(qemu, &hello, START_SECONDS);
    if (outcome <= 0) {
        pmb_qemu_fail(qemu, outcome, "restoring the guest", PMB_QEMU_REMEDY, error);
        return NULL;
    }
    pmb_need_memory(pmb_record_set_text(&simulation->result->simulation.kernel, hello.text));
    pmb_snapshot_file_keep(simulation->snapshot);
    return g_steal_pointer(&qemu);
}

static gboolean get_snapshot(struct simulation *simulation, gboolean may_reuse, GError **error)
{
    if (!simulation->snapshot && !simulation->no_boot)
        simulation->snapshot =
            pmb_snapshot_file_get(&simulation->machine, may_reuse, &simulation->no_boot);
    if (simulation->no_boot)
        g_propagate_error(error, g_error_copy(simulation->no_boot));
    return !simulation->no_boot;
}

/* A snapshot from the cache that does not work is made again. */
static struct pmb_qemu *start_guest(struct simulation *simulation, GBytes *job, GError **error)
{
    if (!get_snapshot(simulation, TRUE, error))
        return NULL;
    gboolean cached = simulation->snapshot->cached;
    struct pmb_qemu *qemu = restore(simulation, job, cached ? NULL : error);
    if (qemu || !cached)
        return qemu;
    g_clear_pointer(&simulation->snapshot, pmb_snapshot_file_free);
    return get_snapshot(simulation, FALSE, error) ? restore(simulation, job, error) : NULL;
}

static void give_up_rest(const struct simulation *simulation, struct guest_batch *batch,
                         struct pmb_reason reason)
{
    while (batch->done < batch->points->len)
        give_up(simulation, batch->points->pdata[batch->done++], reason);
}

static gboolean take_reports(const struct simulation *simulation, const struct pmb_qemu *qemu,
                             struct guest_batch *batch, GError **error)
{
    static const struct pmb_reason illegal = {
        "not-emulated", "the kernel has an instruction that QEMU's CPU lacks, such as one of "
                        "AVX-512 or SVE; build it for AVX2 or Neon"};
    double timeout = simulation->store->plan->request->timeout;
    while (batch->done < batch->points->len) {
        struct pmb_guest_report report;
        ssize_t outcome = receive(qemu, &report, timeout);
        if (outcome == PMB_QEMU_LATE)
            return pmb_fail(error, PMB_ERROR_MEASURE,
                            "the kernel timed out after %g s; if it does end, raise --timeout",
                            timeout);
        if (outcome <= 0)
            return pmb_qemu_fail(qemu, outcome, "running the kernel", PMB_QEMU_REMEDY, error);
        if (report.kind == PMB_REPORT_FAILURE)
            return pmb_fail(error, PMB_ERROR_MEASURE, "%s", report.text);
        if (report.kind == PMB_REPORT_ILLEGAL)
            give_up_rest(simulation, batch, illegal);
        if (report.kind == PMB_REPORT_POINT)
            take_point(simulation, batch, &report);
    }
    return TRUE;
}

/* Says where the guest did not do just what this machine did. */
static void note_differences(const struct simulation *simulation, const struct guest_batch *batch,
                             const char *function)
{
    const struct pmb_kernel *kernel = pmb_point_version(batch->points->pdata[0]);
    if (kernel->narrowed)
        pmb_say(&simulation->result->header.notes, "narrower-version", batch->name,
                "%s was timed and simulated as %s, since QEMU has no AVX-512", batch->name,
                pmb_kernel_location(kernel, 0));
    g_autofree char *choice =
        function ? g_strdup_printf("calls %s, which picks its code by the CPU", function)
                 : g_strdup("or a library that it loads runs cpuid");
    if (function || (batch->caveats & PMB_INSN_CPUID))
        pmb_say(&simulation->result->header.notes, "code-by-cpu", batch->name,
                "%s %s, so its simulated rows may be of other code than its time", batch->name,
                choice);
    if (batch->only_guest_had_huge_pages)
        pmb_say(&simulation->result->header.notes, "simulated-huge-pages", batch->name,
                "%s was simulated on the huge pages that it asked for, but timed on small ones",
                batch->name);
}

static gboolean run_guest(struct simulation *simulation, struct guest_batch *batch, GError **error)
{
    const struct pmb_plan *plan = simulation->store->plan;
    g_autoptr(PmbKernelFiles) files = pmb_kernel_files_new(plan, batch->points, error);
    g_autoptr(GBytes) job =
        files
            ? pmb_guest_job_pack(plan, batch->points, files->paths,
                                 simulation->machine.simulator->setup.shapes[PMB_L3].entries, error)
            : NULL;
    g_autoptr(PmbQemu) qemu = job ? start_guest(simulation, job, error) : NULL;
    if (!qemu || !take_reports(simulation, qemu, batch, error))
        return FALSE;
    note_differences(simulation, batch, files->dispatched);
    return TRUE;
}

static struct guest_batch *current_batch(const struct simulation *simulation)
{
    return &g_array_index(simulation->batches, struct guest_batch, simulation->current);
}

static void tick(void *data)
{
    const struct simulation *simulation = data;
    const struct guest_batch *batch = current_batch(simulation);
    pmb_experiment_tick(simulation->experiment,
                        (simulation->current + (double)batch->done / batch->points->len) /
                            simulation->batches->len);
}

static gboolean take_round(struct pmb_source *source, struct pmb_experiment *experiment,
                           G_GNUC_UNUSED size_t most, GError **error)
{
    struct simulation *simulation = (struct simulation *)source;
    simulation->experiment = experiment;
    for (; simulation->current < simulation->batches->len; simulation->current++) {
        if (run_guest(simulation, current_batch(simulation), error))
            continue;
        /* Ctrl-C reaches QEMU too, whose death can be seen first. */
        if (pmb_interrupted())
            (*error)->code = PMB_ERROR_INTERRUPTED;
        return FALSE;
    }
    source->rounds++;
    return TRUE;
}

static gboolean drop_failed(struct pmb_source *source, const GError *cause)
{
    struct simulation *simulation = (struct simulation *)source;
    struct guest_batch *batch = current_batch(simulation);
    pmb_messages *failures = &simulation->result->header.failures;
    g_autofree char *where =
        pmb_point_describe(batch->points->pdata[batch->done], simulation->store->plan);
    pmb_say(failures, "simulation-failed", batch->name, "%s (%s), in the simulator: %s",
            batch->name, where, cause->message);
    const struct pmb_message *failure = &failures->items[failures->count - 1];
    give_up_rest(simulation, batch, (struct pmb_reason){failure->code, failure->message});
    return ++simulation->current < simulation->batches->len;
}

static GPtrArray *results(struct pmb_source *source, GError **error)
{
    struct pmb_source *kernels = ((struct simulation *)source)->kernels;
    return kernels->ops->results(kernels, error);
}

static void close_source(struct pmb_source *source)
{
    struct simulation *simulation = (struct simulation *)source;
    for (guint i = 0; i < simulation->batches->len; i++)
        g_ptr_array_unref(g_array_index(simulation->batches, struct guest_batch, i).points);
    g_array_unref(simulation->batches);
    g_clear_pointer(&simulation->snapshot, pmb_snapshot_file_free);
    g_clear_error(&simulation->no_boot);
}

static const struct pmb_source_ops ops = {.take_rounds = take_round,
                                          .drop_failed = drop_failed,
                                          .results = results,
                                          .close = close_source};

/* Puts the points that can be simulated into a batch for each kernel and version. Until it has been
 * simulated, a point reads as interrupted. */
static void choose_points(struct simulation *simulation)
{
    const struct pmb_plan *plan = simulation->store->plan;
    const struct pmb_kernel *kernel = NULL;
    struct guest_batch batch = {0};
    for (struct pmb_point *point = plan->points; point < plan->points + plan->count; point++) {
        const struct pmb_reason *gap = pmb_point_beyond_model(point);
        give_up(simulation, point, gap ? *gap : interrupted);
        if (gap || simulation->store->stats[index_of(simulation, point)].failure)
            continue;
        if (pmb_point_version(point) != kernel) {
            kernel = pmb_point_version(point);
            batch = (struct guest_batch){.points = g_ptr_array_new(), .name = point->kernel->name};
            g_array_append_val(simulation->batches, batch);
        }
        g_ptr_array_add(batch.points, point);
        simulation->machine.gibibytes =
            MAX(simulation->machine.gibibytes, pmb_point_guest_memory(point));
    }
}

static gboolean any_point_survived(const struct pmb_sample_store *store)
{
    for (size_t i = 0; i < store->plan->count; i++)
        if (!store->stats[i].failure)
            return TRUE;
    return FALSE;
}

static struct simulation *simulation_new(const struct pmb_simulator *simulator,
                                         const struct pmb_sample_store *store,
                                         struct pmb_result *result)
{
    struct pmb_simulation_info *info = &result->simulation;
    struct simulation *simulation = g_new(struct simulation, 1);
    *simulation = (struct simulation){
        {&ops, PMB_DESIGN_UNPAIRED, .limit = 1},
        .store = store,
        .result = result,
        .machine = {simulator, store->plan->machine, .tick = tick, .tick_data = simulation},
        .batches = g_array_new(FALSE, FALSE, sizeof(struct guest_batch))};
    pmb_need_memory(pmb_record_set_text(&info->engine, "QEMU") &&
                    pmb_record_set_text(&info->version, simulator->version));
    pmb_shapes_describe(simulator->setup.shapes, PMB_MODEL_PARTS, info);
    choose_points(simulation);
    return simulation;
}

struct pmb_source *pmb_simulator_source_open(const struct pmb_simulator *simulator,
                                             struct pmb_source *kernels)
{
    const struct pmb_kernel_source *real = (struct pmb_kernel_source *)kernels;
    if (!kernels->rounds || !any_point_survived(real->store))
        return NULL;
    struct simulation *simulation = simulation_new(simulator, real->store, real->result);
    simulation->kernels = kernels;
    return &simulation->source;
}

gboolean pmb_simulate_sides(const struct pmb_simulator *simulator,
                            const struct pmb_sample_store *store, struct pmb_result *result,
                            struct pmb_experiment *experiment, GError **error)
{
    struct simulation *simulation = simulation_new(simulator, store, result);
    g_autoptr(PmbSource) source = &simulation->source;
    simulation->first_phase = PMB_PHASE_MAIN;
    if (take_round(source, experiment, 1, error))
        return TRUE;
    const struct guest_batch *batch = current_batch(simulation);
    const struct pmb_point *point = batch->points->pdata[batch->done];
    g_autofree char *where = pmb_point_describe(point, store->plan);
    g_prefix_error(error, "the %s side, %s (%s), in the simulator: ",
                   pmb_side_names[index_of(simulation, point) >= store->plan->count / 2],
                   batch->name, where);
    return FALSE;
}
