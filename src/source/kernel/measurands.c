/* What is measured around a kernel, and in which pass. */
#include "source/kernel/measurands.h"

#include "source/kernel/cputime_sampler.h"

#include <string.h>

/* Without sampling, the two halves of cpu-time become one whole, and a half alone is unavailable.
 */
static void unsplit_cpu_time(struct pmb_figures *figures, size_t index,
                             const struct pmb_cause *cause)
{
    struct pmb_schedule *schedule = figures->schedule;
    struct pmb_column *column = &schedule->columns[index];
    size_t behind = schedule->column_count - index - 1;
    if (behind && column[1].counter.event == column->counter.event) {
        column->counter.mode = PMB_MODE_ALL;
        memmove(column + 1, column + 2, (behind - 1) * sizeof *column);
        schedule->column_count--;
        g_free(figures->unsplit);
        figures->unsplit = g_strdup(cause->message);
    } else {
        column->source = PMB_SOURCE_NONE;
        pmb_need_memory(pmb_record_copy(&pmb_reason_record, &column->reason,
                                        &(struct pmb_reason){cause->code, cause->message}));
    }
}

static gboolean is_sampled(const struct pmb_column *column)
{
    return column->source == PMB_SOURCE_CPU_TIME && column->counter.mode != PMB_MODE_ALL;
}

static void plan_cpu_time(struct pmb_figures *figures)
{
    struct pmb_schedule *schedule = figures->schedule;
    for (size_t i = 0; i < schedule->column_count && figures->sampling_pass == PMB_NO_PASS; i++) {
        if (!is_sampled(&schedule->columns[i]))
            continue;
        struct pmb_splitter splitter;
        struct pmb_cause cause = pmb_splitter_open(&splitter);
        pmb_splitter_close(&splitter);
        if (cause.code)
            unsplit_cpu_time(figures, i, &cause);
        else
            figures->sampling_pass = figures->passes++;
    }
}

struct pmb_figures *pmb_figures_new(const struct pmb_selection *selection,
                                    const struct pmb_machine *machine,
                                    const struct pmb_backend *backend, GError **error)
{
    if (!pmb_pin(machine->cpu, error))
        return NULL;
    struct pmb_figures *figures = g_new(struct pmb_figures, 1);
    *figures = (struct pmb_figures){.selection = selection,
                                    .backend = backend,
                                    .schedule = pmb_schedule_new(&selection->events, backend),
                                    .sampling_pass = PMB_NO_PASS};
    pmb_need_memory(figures->schedule);
    figures->passes = MAX(figures->schedule->pass_count, 1);
    plan_cpu_time(figures);
    figures->count = 1 + figures->schedule->column_count;

    figures->in_pass = g_new0(GArray *, figures->passes);
    for (size_t pass = 0; pass < figures->passes; pass++)
        figures->in_pass[pass] = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t figure = 0; figure < figures->count; figure++) {
        size_t pass = pmb_figure_pass(figures, figure);
        if (pass != PMB_NO_PASS)
            g_array_append_val(figures->in_pass[pass], figure);
    }
    return figures;
}

void pmb_figures_free(struct pmb_figures *figures)
{
    for (size_t pass = 0; pass < figures->passes; pass++)
        g_array_unref(figures->in_pass[pass]);
    g_free(figures->in_pass);
    g_free(figures->unsplit);
    pmb_schedule_free(figures->schedule);
    g_free(figures);
}

const struct pmb_column *pmb_figure_column(const struct pmb_figures *figures, size_t figure)
{
    return figure == PMB_FIGURE_TIME ? NULL : &figures->schedule->columns[figure - 1];
}

size_t pmb_figure_pass(const struct pmb_figures *figures, size_t figure)
{
    const struct pmb_column *column = pmb_figure_column(figures, figure);
    if (!column)
        return 0;
    if (column->source == PMB_SOURCE_NONE || column->source == PMB_SOURCE_SIMULATED)
        return PMB_NO_PASS;
    if (column->source == PMB_SOURCE_COUNTED)
        return column->pass;
    return is_sampled(column) ? figures->sampling_pass : 0;
}

struct pmb_row pmb_figure_row(const struct pmb_figures *figures, size_t figure)
{
    const struct pmb_column *column = pmb_figure_column(figures, figure);
    struct pmb_row row = column ? pmb_column_row(column) : pmb_row_blank();
    size_t pass = pmb_figure_pass(figures, figure);
    row.pass = pass == PMB_NO_PASS ? PMB_NONE : (int64_t)pass;
    if (!column) {
        row.key.event = "time";
        row.unit = "ns";
    }
    if (!column || column->counter.event->kind == PMB_EVENT_CPU_TIME)
        row.source = row.key.mode == PMB_MODE_ALL ? "clock" : "sampled";
    return row;
}

static void add_pass(struct pmb_result *result, const char *read_path)
{
    pmb_need_memory(pmb_record_append(&pmb_pass_info_record, &result->passes,
                                      &(struct pmb_pass_info){read_path}));
}

void pmb_figures_describe(const struct pmb_figures *figures, struct pmb_result *result)
{
    pmb_need_memory(pmb_record_append(&pmb_event_info_record, &result->events,
                                      &(struct pmb_event_info){.name = "time", .type = PMB_NONE}));
    size_t first = result->events.count;
    pmb_need_memory(pmb_schedule_describe(figures->schedule, result));
    if (figures->schedule->pass_count == 0)
        add_pass(result, "none");
    if (figures->sampling_pass != PMB_NO_PASS)
        add_pass(result, "sampling");

    /* The schedule knows the passes of counted events only. It lists events in column order. */
    const struct pmb_event *events = figures->selection->events.items;
    for (size_t figure = 1; figure < figures->count; figure++) {
        const struct pmb_event *event = pmb_figure_column(figures, figure)->counter.event;
        struct pmb_event_info *info = &result->events.items[first + (size_t)(event - events)];
        if (info->pass == PMB_NONE)
            info->pass = pmb_figure_row(figures, figure).pass;
    }
    if (figures->unsplit)
        pmb_need_memory(pmb_messages_add(&result->notes, "cpu-time-unsplit", NULL,
                                         "cpu-time has no user and kernel split: %s",
                                         figures->unsplit));
    pmb_selection_describe(figures->selection, result);
}
