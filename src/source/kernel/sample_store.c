/* Where a worker writes its samples. */
#include "source/kernel/sample_store.h"

#include "util/units.h"

#include <math.h>

/* Rough costs, with the copies in the rows and in the saved text. */
enum {
    BYTES_PER_ROW = 1500,
    BYTES_PER_SAMPLE = 40
};

static size_t phase_cells(const struct pmb_point *point, enum pmb_phase phase)
{
    size_t threads = pmb_point_threads(point, phase);
    return threads + (threads > 1);
}

static size_t point_cells(const struct pmb_point *point)
{
    return phase_cells(point, PMB_PHASE_INIT) + phase_cells(point, PMB_PHASE_MAIN);
}

struct pmb_sheet *pmb_sheet_new(const struct pmb_plan *plan, const struct pmb_figures *figures,
                                size_t rounds, GError **error)
{
    size_t rows = 0;
    for (size_t i = 0; i < plan->count; i++)
        rows += point_cells(&plan->points[i]) * figures->count;
    size_t costs = rounds * figures->count * PMB_OVERHEAD_KINDS;
    double needed = (double)rows * (BYTES_PER_ROW + BYTES_PER_SAMPLE * (double)rounds);

    struct pmb_sheet sheet = {.plan = plan, .figures = figures, .rounds = rounds};
    if (needed < (1 << 20) || needed <= (double)pmb_memory_available()) {
        sheet.size = sizeof *sheet.progress + plan->count * sizeof *sheet.evidence +
                     (costs + rows * rounds) * sizeof(double);
        sheet.progress = pmb_shared_new(sheet.size);
    }
    if (!sheet.progress) {
        g_autofree char *size = pmb_format_size(needed);
        pmb_fail(error, PMB_ERROR_INPUT,
                 "%zu rows of %zu rounds need about %s, past the limit of the memory available; "
                 "ask for fewer points, events or rounds",
                 rows, rounds, size);
        return NULL;
    }

    sheet.evidence = (struct pmb_evidence *)(sheet.progress + 1);
    double *numbers = (double *)(sheet.evidence + plan->count);
    sheet.costs = (double(*)[PMB_OVERHEAD_KINDS])numbers;
    sheet.series = numbers + costs;
    for (size_t i = 0; i < costs + rows * rounds; i++)
        numbers[i] = NAN;
    for (size_t i = 0, first = 0; i < plan->count; i++) {
        sheet.evidence[i] = (struct pmb_evidence){.repeats = plan->points[i].variant != PMB_WARM,
                                                  .huge_share = NAN,
                                                  .zero_page_share = NAN,
                                                  .zero_page_share_after = NAN,
                                                  .first = first};
        first += point_cells(&plan->points[i]) * figures->count;
    }
    if (pmb_selection_simulated(figures->selection))
        sheet.simulated =
            g_new0(struct pmb_simulated, plan->count * PMB_PHASES * 2 * PMB_SIM_EVENTS);
    return g_memdup2(&sheet, sizeof sheet);
}

void pmb_sheet_free(struct pmb_sheet *sheet)
{
    pmb_shared_free(sheet->progress, sheet->size);
    g_free(sheet->simulated);
    g_free(sheet);
}

double *pmb_sheet_series(const struct pmb_sheet *sheet, size_t point, enum pmb_phase phase,
                         int64_t thread, size_t figure)
{
    size_t cell = thread == PMB_NONE ? 0 : 1 + (size_t)thread;
    if (phase == PMB_PHASE_MAIN)
        cell += phase_cells(&sheet->plan->points[point], PMB_PHASE_INIT);
    size_t row = sheet->evidence[point].first + cell * sheet->figures->count + figure;
    return sheet->series + row * sheet->rounds;
}

struct pmb_simulated *pmb_sheet_simulated(const struct pmb_sheet *sheet, size_t point,
                                          enum pmb_phase phase, enum pmb_mode mode,
                                          enum pmb_sim_event event)
{
    return &sheet->simulated[((point * PMB_PHASES + phase) * 2 + mode) * PMB_SIM_EVENTS + event];
}

void pmb_sheet_write(const struct pmb_sheet *sheet, size_t point, enum pmb_phase phase, size_t pass,
                     size_t round, const struct pmb_sample *samples)
{
    const GArray *wanted = sheet->figures->in_pass[pass];
    size_t threads = pmb_point_threads(&sheet->plan->points[point], phase);
    for (guint i = 0; i < wanted->len; i++) {
        size_t figure = g_array_index(wanted, size_t, i);
        double total = 0;
        for (size_t thread = 0; thread < threads; thread++) {
            total += samples[thread].figures[figure];
            if (threads > 1)
                pmb_sheet_series(sheet, point, phase, (int64_t)thread, figure)[round] =
                    samples[thread].figures[figure];
        }
        pmb_sheet_series(sheet, point, phase, PMB_NONE, figure)[round] =
            figure == PMB_FIGURE_TIME ? (double)pmb_samples_span(samples, threads) : total;
    }
}
