/* Checks counters against the kernels' known answers. */
#include "doctor/known_answers.h"

#include "kernel/builtin.h"
#include "select/selection.h"
#include "source/kernel/source.h"

#include <math.h>

#define EXACT 0.001
#define CLOSE 1.05
/* For cache fills and nearest equivalents, which prefetch and speculation sway. */
#define ROUGHLY 2.0
#define SIZE ((int64_t)2 << 20) /* far past any L1 */
#define FILLS "l1d_fill"

enum {
    STORE_LINE,
    LOAD_LINE,
    CHASE
};
static const char *const kernel_names[] = {"store_line", "load_line", "chase"};

const char *const pmb_grade_names[] = {"untested",    "exact",      "close", "overcounts",
                                       "undercounts", "reads zero", NULL};

static const struct pmb_field check_fields[] = {
    PMB_FIELD(struct pmb_check, event, TEXT),
    PMB_FIELD(struct pmb_check, row, TEXT),
    PMB_FIELD(struct pmb_check, grade, ENUM, .names = pmb_grade_names),
    PMB_FIELD(struct pmb_check, kernel, TEXT),
    PMB_FIELD(struct pmb_check, expected, NUMBER),
    PMB_FIELD(struct pmb_check, measured, NUMBER),
    PMB_FIELD(struct pmb_check, least, NUMBER),
    PMB_FIELD(struct pmb_check, most, NUMBER),
    PMB_FIELD(struct pmb_check, reason, RECORD, .record = &pmb_reason_record),
    {0},
};
const struct pmb_record pmb_check_record = {sizeof(struct pmb_check), check_fields};

/* `close` is the greatest factor, either way, that passes. Either figure may be NaN. */
static enum pmb_grade grade_of(double measured, double expected, double close)
{
    double ratio = measured / expected;
    if (!isfinite(ratio))
        return PMB_UNTESTED;
    if (measured == 0)
        return PMB_READS_ZERO;
    if (fabs(ratio - 1) <= EXACT)
        return PMB_EXACT;
    return ratio > close ? PMB_OVERCOUNTS : ratio < 1 / close ? PMB_UNDERCOUNTS : PMB_CLOSE;
}

/* The kernel that gives an event a known answer. */
struct known_answer {
    size_t kernel;
    enum pmb_phase phase;
    double expected, close;
    gboolean never_zero; /* all that is known of it */
};

static gboolean is_generic(const struct pmb_event *event, int64_t type, uint32_t id)
{
    return event->info.type == type && (uint32_t)event->info.config == id;
}

static struct known_answer answer_for(const struct pmb_event *event, const struct pmb_event *fills,
                                      const struct pmb_plan *plan)
{
    const struct pmb_machine_info *machine = &plan->machine->info;
    if (is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS) ||
        is_generic(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN))
        return (struct known_answer){STORE_LINE, PMB_PHASE_INIT,
                                     (double)machine->line_size / (double)machine->page_size, CLOSE,
                                     FALSE};
    if (fills && event->info.type == fills->info.type && event->info.config == fills->info.config)
        return (struct known_answer){CHASE, PMB_PHASE_MAIN, 1, ROUGHLY, FALSE};
    size_t which = event->known == PMB_KNOWN_LOADS ? LOAD_LINE : STORE_LINE;
    const struct pmb_kernel *kernel = plan->request->kernels->pdata[which];
    return (struct known_answer){which, PMB_PHASE_MAIN,
                                 event->known ? kernel->known[event->known] : NAN,
                                 event->info.approximate ? ROUGHLY : CLOSE,
                                 is_generic(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)};
}

static const struct pmb_row *find_row(const struct pmb_result *result, const char *event,
                                      const struct known_answer *answer)
{
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_key *key = &result->rows.items[i].key;
        if (key->mode != PMB_MODE_KERNEL && g_str_equal(key->event, event) &&
            g_str_equal(key->benchmark, kernel_names[answer->kernel]) &&
            g_str_equal(key->phase, pmb_phase_names[answer->phase]))
            return &result->rows.items[i];
    }
    return NULL;
}

static struct pmb_check check_event(const struct pmb_event *event,
                                    const struct known_answer *answer,
                                    const struct pmb_result *result)
{
    const struct pmb_row *row = find_row(result, event->info.name, answer);
    struct pmb_check check = {.event = event->info.spec ? event->info.spec : event->info.name,
                              .row = event->info.name,
                              .kernel = kernel_names[answer->kernel],
                              .expected = answer->expected,
                              .measured = row ? row->value : NAN,
                              .least = NAN,
                              .most = NAN};
    for (size_t i = 0; row && i < row->samples.count; i++) {
        check.least = fmin(check.least, pmb_row_sample(row, i));
        check.most = fmax(check.most, pmb_row_sample(row, i));
    }
    check.grade = answer->never_zero && check.measured == 0
                      ? PMB_READS_ZERO
                      : grade_of(check.measured, check.expected, answer->close);
    if (!row)
        check.reason = (struct pmb_reason){"not-counted", "it was not counted in user mode"};
    else if (row->reason.code)
        check.reason = row->reason;
    else if (check.grade == PMB_UNTESTED)
        check.reason = (struct pmb_reason){"no-answer", "no kernel has a known answer for it"};
    return check;
}

static void clear_check(void *check)
{
    pmb_record_clear(&pmb_check_record, check);
}

static GArray *check_all(const pmb_events *events, struct pmb_names *names,
                         const struct pmb_plan *plan, const struct pmb_result *result)
{
    const struct pmb_event *fills = names->catalog.find(&names->catalog, FILLS);
    GArray *checks = g_array_sized_new(FALSE, TRUE, sizeof(struct pmb_check), (guint)events->count);
    g_array_set_clear_func(checks, clear_check);
    g_array_set_size(checks, (guint)events->count);
    for (size_t i = 0; i < events->count; i++) {
        struct known_answer answer =
            answer_for(&events->items[i], fills && fills->info.config ? fills : NULL, plan);
        struct pmb_check check = check_event(&events->items[i], &answer, result);
        pmb_need_memory(pmb_record_copy(&pmb_check_record,
                                        &g_array_index(checks, struct pmb_check, i), &check));
    }
    return checks;
}

static GArray *single(int64_t value)
{
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof value), value);
}

static struct pmb_request *request_kernels(const struct pmb_job *job, GError **error)
{
    g_autoptr(PmbRequest) request = pmb_request_new(job);
    request->sweep.axes[PMB_AXIS_SIZE] = single(SIZE);
    request->sweep.axes[PMB_AXIS_VARIANT] = single(PMB_STORE_INIT);
    for (size_t i = 0; i < G_N_ELEMENTS(kernel_names); i++) {
        struct pmb_kernel *kernel = pmb_builtin_new(kernel_names[i], FALSE, error);
        if (!kernel)
            return NULL;
        g_ptr_array_add(request->kernels, kernel);
    }
    return g_steal_pointer(&request);
}

/* Of the default events, an Arm core may lack some and is then not blamed for them. Every core
 * must count L1 fills, so that one is opened whatever sysfs says. */
static struct pmb_selection *select_events(const struct pmb_selection_request *request,
                                           struct pmb_names *names, GError **error)
{
    struct pmb_selection_request chosen = *request;
    char *standard[] = {"page-faults,instructions,cycles,branches,loads,stores," FILLS, NULL};
    gboolean own = request->events || request->sets;
    chosen.events = own ? request->events : standard;
    struct pmb_selection *selection = pmb_selection_gather(&chosen, names, error);
    for (size_t i = 0; selection && !own && i < selection->events.count; i++)
        selection->events.items[i].named = g_str_equal(selection->events.items[i].info.name, FILLS);
    if (selection)
        pmb_selection_fit(selection, names, NULL);
    return selection;
}

GArray *pmb_grade_events(const struct pmb_job *job, const struct pmb_machine *machine,
                         GError **error)
{
    g_auto(PmbExperiment) experiment = pmb_experiment_begin(job, NULL);
    g_autoptr(PmbNames) names = NULL;
    g_autoptr(PmbSelection) selection = NULL;
    g_autoptr(PmbRequest) request = NULL;
    g_autoptr(PmbPlan) plan = NULL;
    g_autoptr(PmbMeasurands) measurands = NULL;
    g_autoptr(PmbSource) source = NULL;
    if (!pmb_pin(machine->cpu, error) ||
        !(names = pmb_names_new(&machine->target, job->selection.tables, error)) ||
        !(selection = select_events(&job->selection, names, error)) ||
        !(request = request_kernels(job, error)) ||
        !(plan = pmb_plan_new(request, machine, error)) ||
        !(measurands = pmb_measurands_new(selection, machine, NULL, error)) ||
        !(source = pmb_kernel_source_open(job, plan, measurands, error)))
        return NULL;
    pmb_experiment_run(&experiment, source);
    if (experiment.cause) {
        g_propagate_error(error, g_steal_pointer(&experiment.cause));
        return NULL;
    }
    g_autoptr(PmbResult) result = pmb_experiment_result(&experiment, error);
    return check_all(&selection->events, names, plan, result);
}
