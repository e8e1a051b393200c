/* Keeps the intervals of a program's windows, and gives its rows their series. */
#include "source/program/program_internal.h"

#include <math.h>

#define LINE_WIDTH 79 /* a line that wraps cannot be drawn over */

/* An interval is these, and then what it added to each of a round's values. */
enum {
    PASS,
    ROUND,
    VALUES,
};

static size_t interval_width(const struct pmb_program *program)
{
    return VALUES + pmb_program_width(program);
}

static size_t passes_of(const struct pmb_program *program)
{
    return MAX(program->plan->schedule->pass_count, 1);
}

static size_t intervals_used(const struct pmb_program *program)
{
    return program->intervals->len / interval_width(program) / passes_of(program);
}

size_t pmb_series_room(const struct pmb_program *program)
{
    size_t used = intervals_used(program);
    return used < PMB_SERIES_MOST ? PMB_SERIES_MOST - used - 1 : 0;
}

/* A new one, of zeros; but once the series is full, the latest of this pass and round. */
static double *next_interval(struct pmb_program *program, size_t pass)
{
    GArray *all = program->intervals;
    size_t width = interval_width(program), end = all->len;
    for (size_t at = end; intervals_used(program) >= PMB_SERIES_MOST && at > 0; at -= width) {
        double *interval = &g_array_index(all, double, at - width);
        if ((size_t)interval[ROUND] != program->rounds)
            break;
        if ((size_t)interval[PASS] == pass)
            return interval;
    }
    double *interval = &g_array_index(g_array_set_size(all, end + width), double, end);
    interval[PASS] = (double)pass;
    interval[ROUND] = (double)program->rounds;
    return interval;
}

static void add_interval(struct pmb_program *program, size_t pass, const double *before,
                         const double *after, const double *totals)
{
    double *values = next_interval(program, pass) + VALUES;
    for (size_t i = 0; i < pmb_program_width(program); i++)
        values[i] += isnan(totals[i]) ? NAN : after[i] - before[i];
    program->series_full |= intervals_used(program) >= PMB_SERIES_MOST &&
                            values[PMB_PROGRAM_TIME] >= 2e9 * program->plan->interval;
}

void pmb_series_add(struct pmb_program *program, size_t pass, const GArray *marks,
                    const double *totals)
{
    if (!program->plan->interval)
        return;
    size_t width = pmb_program_width(program);
    g_autofree double *zeros = g_new0(double, width);
    const double *before = zeros;
    for (size_t at = 0; at < marks->len; at += width) {
        const double *mark = &g_array_index(marks, double, at);
        if (mark[PMB_PROGRAM_TIME] >= totals[PMB_PROGRAM_TIME])
            break;
        add_interval(program, pass, before, mark, totals);
        before = mark;
    }
    add_interval(program, pass, before, totals, totals);
}

void pmb_series_show(const struct pmb_program *program, const GArray *marks)
{
    const struct pmb_schedule *schedule = program->plan->schedule;
    if (!program->plan->show)
        return;
    size_t width = pmb_program_width(program);
    const double *mark = &g_array_index(marks, double, marks->len - width);
    g_autofree double *added = g_memdup2(mark, width * sizeof *mark);
    for (size_t i = 0; marks->len > width && i < width; i++)
        added[i] -= (mark - width)[i];
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%.2f s", mark[PMB_PROGRAM_TIME] / 1e9);
    if (!isnan(added[PMB_PROGRAM_CPU_TIME]))
        g_string_append_printf(line, "  %.0f%% CPU",
                               100 * added[PMB_PROGRAM_CPU_TIME] / added[PMB_PROGRAM_TIME]);
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        const struct pmb_counter *counter = &schedule->measurands[i].counter;
        double count = added[PMB_PROGRAM_MEASURANDS + i];
        g_autofree char *text = g_strdup_printf("  %s%s %.0f", counter->event->info.name,
                                                pmb_mode_suffixes[counter->mode], count);
        if (!isnan(count) && line->len + strlen(text) <= LINE_WIDTH)
            g_string_append(line, text);
    }
    program->plan->show(line->str);
}

/* Which of a round's values a row shows; SIZE_MAX for one that is not read at intervals. */
static size_t value_of(const struct pmb_program *program, const struct pmb_row *row)
{
    const struct pmb_schedule *schedule = program->plan->schedule;
    if (g_str_equal(row->source, "clock"))
        return PMB_PROGRAM_TIME;
    if (!g_str_equal(row->source, "counted"))
        return SIZE_MAX;
    for (size_t i = 0; i < schedule->measurand_count; i++) {
        const struct pmb_measurand *measurand = &schedule->measurands[i];
        if (!g_str_equal(measurand->counter.event->info.name, row->key.event))
            continue;
        if (measurand->instrument == PMB_BY_CPU_CLOCK)
            return PMB_PROGRAM_CPU_TIME;
        if (measurand->counter.mode == row->key.mode)
            return PMB_PROGRAM_MEASURANDS + i;
    }
    return SIZE_MAX;
}

/* Without the intervals of a round that was never finished. */
static pmb_numbers column(const struct pmb_program *program, size_t pass, size_t index)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t at = 0; at < program->intervals->len; at += interval_width(program)) {
        const double *interval = &g_array_index(program->intervals, double, at);
        if ((size_t)interval[PASS] == pass && (size_t)interval[ROUND] < program->rounds)
            g_array_append_val(numbers, interval[index]);
    }
    size_t count = numbers->len;
    return (pmb_numbers){(double *)(void *)g_array_free(numbers, FALSE), count};
}

static void set_series(struct pmb_row *row, struct pmb_intervals series, pmb_numbers values)
{
    series.values = values;
    pmb_need_memory(pmb_record_copy(&pmb_intervals_record, &row->series, &series));
}

/* `inputs` has a row for each of one pass, whose samples are its intervals. */
static void derive(const struct pmb_program *program, struct pmb_result *inputs,
                   struct pmb_intervals series, struct pmb_result *result)
{
    size_t first = inputs->rows.count;
    pmb_selection_derive(program->plan->selection, inputs, 0);
    for (size_t i = first; i < inputs->rows.count; i++) {
        const struct pmb_row *metric = &inputs->rows.items[i];
        for (size_t j = 0; !isnan(metric->value) && j < result->rows.count; j++) {
            struct pmb_row *row = &result->rows.items[j];
            if (g_str_equal(row->key.event, metric->key.event) && !row->series.ends.count &&
                row->key.mode == metric->key.mode && !isnan(row->value))
                set_series(row, series, metric->samples);
        }
    }
}

static void give_pass(const struct pmb_program *program, size_t pass, struct pmb_result *result)
{
    struct pmb_intervals series = {.rounds = column(program, pass, ROUND),
                                   .ends = column(program, pass, VALUES + PMB_PROGRAM_TIME)};
    for (size_t i = 1; i < series.ends.count; i++)
        series.ends.items[i] += series.ends.items[i - 1];
    g_autoptr(PmbResult) inputs = pmb_document_new(&pmb_result_type);
    pmb_need_memory(inputs);
    for (size_t i = 0; i < result->rows.count; i++) {
        struct pmb_row *row = &result->rows.items[i], input = *row;
        size_t value = value_of(program, row);
        if (row->pass != (int64_t)pass || value == SIZE_MAX || isnan(row->value))
            continue;
        input.samples = column(program, pass, VALUES + value);
        pmb_need_memory(pmb_result_add_row(inputs, &input));
        set_series(row, series, input.samples);
        g_free(input.samples.items);
    }
    derive(program, inputs, series, result);
    g_free(series.rounds.items);
    g_free(series.ends.items);
}

void pmb_series_give(const struct pmb_program *program, struct pmb_result *result)
{
    if (!program->plan->interval)
        return;
    for (size_t pass = 0; pass < passes_of(program); pass++)
        give_pass(program, pass, result);
    if (program->series_full)
        pmb_say(&result->header.notes, "series-full", program->name,
                "a series holds %d intervals, so the last has all the rest; raise -I",
                PMB_SERIES_MOST);
    for (size_t i = 0; i < result->rows.count; i++)
        if (g_str_equal(result->rows.items[i].source, "rusage") &&
            pmb_result_find_event(result, result->rows.items[i].key.event) &&
            !isnan(result->rows.items[i].value))
            pmb_say(&result->header.notes, "no-series", program->name,
                    "%s has no series, as it comes from getrusage when the command has ended",
                    result->rows.items[i].key.event);
}
