/* Findings on the shape of a sweep: knees over the size, and slow offsets of code or data. */
#include "source/kernel/findings/findings.h"
#include "stats/median.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

#define CACHE_KNEE 1.3 /* the least rise that counts, across a cache's size */
#define OTHER_KNEE 1.5 /* and over a run of such steps elsewhere */
#define SLOW_OFFSET 1.15

struct sweep_step {
    const struct pmb_point *point;
    const struct pmb_row *time;
    const struct pmb_row *cycles; /* est.cycles, or NULL */
    double footprint;
    double lines;                 /* that a call covers, if rows are per call; else 1 */
    double cost;                  /* the time over those */
    gboolean explained;           /* the step from here to the next size */
    const struct sweep_step *top; /* of the rise that starts here, if one does */
    GString *caches;              /* that the rise crosses, or NULL */
};

static int by_size_and_offset(const void *left, const void *right)
{
    const struct pmb_point *a = ((const struct sweep_step *)left)->point;
    const struct pmb_point *b = ((const struct sweep_step *)right)->point;
    int64_t difference = a->size != b->size     ? a->size - b->size
                         : a->align != b->align ? a->align - b->align
                                                : a->code_offset - b->code_offset;
    return (difference > 0) - (difference < 0);
}

/* A call takes longer on a longer buffer, so sizes are compared by their time per line. 0 where
 * that means nothing. */
static double lines_in_call(const struct pmb_point_rows *measured)
{
    const struct pmb_point *point = measured->point;
    gboolean covers = !measured->stats->skips_bytes && !point->kernel->uncached;
    return covers && point->length >= point->stride ? (double)point->length / (double)point->stride
                                                    : 0;
}

static GArray *timed_steps(const struct pmb_findings *run, const GPtrArray *series,
                           enum pmb_axis axis)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct sweep_step));
    for (guint i = 0; i < series->len; i++) {
        const struct pmb_point_rows *measured = series->pdata[i];
        struct sweep_step step = {
            .point = measured->point,
            .time = pmb_findings_time(run, measured),
            .footprint = pmb_point_footprint(measured, run->result->header.machine.line_size)};
        /* Threads' cycles add up while their times overlap, so the two would not correspond. */
        if (measured->point->threads == 1)
            step.cycles =
                pmb_point_row(measured, run->result, PMB_PHASE_MAIN, PMB_EST_CYCLES, PMB_MODE_ALL);
        gboolean calm = measured->stats->disturbed * 2 <= measured->stats->samples;
        gboolean scaled = axis == PMB_AXIS_SIZE && measured->point->kernel->per == PMB_PER_CALL;
        step.lines = scaled ? lines_in_call(measured) : 1;
        if (calm && step.time && step.time->samples.count >= 3 && step.lines > 0) {
            step.cost = step.time->value / step.lines;
            g_array_append_val(steps, step);
        }
    }
    g_array_sort(steps, by_size_and_offset);
    return steps;
}

/* A point is slower only if its quickest round is. */
static gboolean is_slower(const struct sweep_step *step, double than, double factor)
{
    return step->cost >= than * factor &&
           pmb_row_quickest(step->time) / step->lines >= than * (1 + factor) / 2;
}

/* Compares the last size within half of the cache with the first at twice it or more, or with the
 * nearest to those that the sweep has. Each thread has inner caches of its own. */
static void find_cache_knee(const struct pmb_cache_info *cache, gboolean last_level, GArray *steps)
{
    struct sweep_step *all = (struct sweep_step *)(void *)steps->data, *from = NULL, *to = NULL;
    double size = (double)cache->size * (double)(last_level ? 1 : all->point->threads);
    for (struct sweep_step *step = all; step < all + steps->len; step++) {
        double footprint = step->footprint;
        if (footprint <= size / 2 || (!from && footprint <= size))
            from = step;
        else if (footprint > size && (!to || to->footprint < 2 * size))
            to = step;
    }
    if (!from || !to || !is_slower(to, from->cost, CACHE_KNEE))
        return;
    g_autofree char *name = pmb_cache_describe(cache);
    for (struct sweep_step *step = from; step < to; step++)
        step->explained = TRUE;
    if (from->top) /* a coarse sweep takes two caches in one step */
        g_string_append_printf(from->caches, " and %s", name);
    else
        from->caches = g_string_new(name);
    from->top = to;
}

static void find_other_knees(GArray *steps)
{
    struct sweep_step *all = (struct sweep_step *)(void *)steps->data;
    for (guint i = 0, found = 0; i < steps->len && found < 3; i++) {
        struct sweep_step *from = &all[i];
        while (i + 1 < steps->len && !all[i].explained &&
               all[i + 1].cost >= CACHE_KNEE * all[i].cost)
            i++;
        if (is_slower(&all[i], from->cost, OTHER_KNEE)) {
            from->top = &all[i];
            found++;
        }
    }
}

static void append_cycles(GString *text, const char *before, const struct sweep_step *step)
{
    double cycles = step->cycles->value / step->lines;
    g_string_append_printf(text, "%s%.*f", before, cycles < 1 ? 2 : cycles < 20 ? 1 : 0, cycles);
}

static void find_knees(const struct pmb_findings *run, GArray *steps)
{
    const struct pmb_machine_info *machine = &run->result->header.machine;
    const struct sweep_step *all = (struct sweep_step *)(void *)steps->data;
    gboolean cached = FALSE, unexplained = FALSE;
    for (size_t i = 0; i < machine->caches.count; i++) {
        if (all->footprint > 0 && pmb_cache_serves(&machine->caches.items[i], all->point)) {
            cached = TRUE;
            find_cache_knee(&machine->caches.items[i], i + 1 == machine->caches.count, steps);
        }
    }
    find_other_knees(steps);

    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct sweep_step *from = all; from < all + steps->len; from++) {
        if (!from->top)
            continue;
        g_autoptr(GString) caches = from->caches;
        g_autofree char *small = pmb_format_size((double)from->point->size);
        g_autofree char *large = pmb_format_size((double)from->top->point->size);
        g_string_append_printf(text, "%s from %.*g ns at %s to %.*g at %s", text->len ? ";" : "",
                               pmb_findings_digits(from->cost), from->cost, small,
                               pmb_findings_digits(from->top->cost), from->top->cost, large);
        if (from->cycles && from->top->cycles) {
            append_cycles(text, " (about ", from);
            append_cycles(text, " to ", from->top);
            g_string_append(text, " cycles)");
        }
        if (caches)
            g_string_append_printf(text, ", across %s", caches->str);
        unexplained |= cached && !caches && all->point->kernel->per != PMB_PER_CALL;
    }
    const char *guess = " A rise at no cache's size may be a TLB's reach, or the end of this CPU's "
                        "part of a shared cache.";
    g_autofree char *step =
        all->point->kernel->per == PMB_PER_CALL ? g_strdup("line") : pmb_point_step(all->point);
    if (text->len)
        pmb_findings_put(run, "knee", all->point, "Under %s the time per %s rises%s.%s",
                         pmb_variant_names[all->point->variant], step, text->str,
                         unexplained ? pmb_findings_once(run, guess) : "");
}

static int64_t offset_of(const struct pmb_point *point, gboolean of_code)
{
    return of_code ? point->code_offset : point->align;
}

static void find_slow_offsets(const struct pmb_findings *run, GArray *steps, gboolean of_code)
{
    const struct sweep_step *all = (struct sweep_step *)(void *)steps->data;
    g_autofree double *times = g_new(double, steps->len);
    for (guint i = 0; i < steps->len; i++)
        times[i] = all[i].time->value;
    /* Most offsets may be the slow ones, so the quick ones are found an eighth of the way up. */
    double usual = times[(pmb_sort(times, steps->len) - 1) / 8];

    g_autoptr(GString) list = g_string_new(NULL);
    size_t slow = 0;
    for (guint i = 0; i < steps->len; i++) {
        guint first = i;
        for (; i < steps->len && is_slower(&all[i], usual, SLOW_OFFSET); i++)
            times[slow++] = all[i].time->value;
        if (i > first)
            g_string_append_printf(list, "%s%" PRId64, list->len ? ", " : "",
                                   offset_of(all[first].point, of_code));
        if (i > first + 1)
            g_string_append_printf(list, "-%" PRId64, offset_of(all[i - 1].point, of_code));
    }
    if (slow == 0)
        return;
    double time = pmb_median(times, slow);
    g_autofree char *size = pmb_format_size((double)all->point->size);
    g_autofree char *step = pmb_point_step(all->point);
    pmb_findings_put(run, of_code ? "slow-code-offsets" : "slow-alignments", all->point,
                     "%s matters (%s, %s): at %s offset%s %s the same instructions take %.*g ns "
                     "per %s, %.2f times the %.*g of the quick offsets.",
                     of_code ? "Placement" : "Alignment", pmb_variant_names[all->point->variant],
                     size, of_code ? "code" : "buffer", slow > 1 ? "s" : "", list->str,
                     pmb_findings_digits(time), time, step, time / usual,
                     pmb_findings_digits(usual), usual);
}

static void search(const struct pmb_findings *run, enum pmb_axis axis)
{
    if (!run->plan->request->sweep.axes[axis] || run->plan->request->sweep.axes[axis]->len < 2)
        return;
    g_autoptr(GPtrArray) all = pmb_findings_series(run, axis);
    for (guint i = 0; i < all->len; i++) {
        g_autoptr(GArray) steps = timed_steps(run, all->pdata[i], axis);
        if (steps->len >= 2 && axis == PMB_AXIS_SIZE)
            find_knees(run, steps);
        else if (steps->len >= 2)
            find_slow_offsets(run, steps, axis == PMB_AXIS_CODE_OFFSET);
    }
}

void pmb_find_sweep_effects(const struct pmb_findings *run)
{
    search(run, PMB_AXIS_SIZE);
    search(run, PMB_AXIS_ALIGN);
    search(run, PMB_AXIS_CODE_OFFSET);
}
