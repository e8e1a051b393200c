/* Chooses the row to follow, and converts between its ratios and losses. */
#include "suite/bisect_row.h"

#include "util/failure.h"

#include <math.h>
#include <stdlib.h>

/* Stands for the ratio to a figure of 0. */
#define LARGEST_RATIO 1e9

/* 1 if the row is worse when it rises, else -1. */
static double sign_of(const struct pmb_change *followed)
{
    if (followed->better == PMB_BETTER_NONE)
        return followed->new < followed->old ? -1 : 1;
    return followed->better == PMB_BETTER_LOWER ? 1 : -1;
}

/* What is added to every figure of a row that is not above 0 at both ends, to give it ratios. */
static double pad_of(const struct pmb_change *followed)
{
    double least = fmin(followed->old, followed->new);
    return least > 0 ? 0 : fabs(followed->new - followed->old) - least;
}

static double loss_of_ratio(double ratio, const struct pmb_change *followed)
{
    return sign_of(followed) * log(CLAMP(ratio, 1 / LARGEST_RATIO, LARGEST_RATIO));
}

static double loss_of(double old, double new, const struct pmb_change *followed)
{
    double pad = pad_of(followed);
    return loss_of_ratio(pmb_relative(old + pad, new + pad), followed);
}

/* The row's own interval; only a point where it has no ratio. */
static struct pmb_interval loss_interval(const struct pmb_change *row,
                                         const struct pmb_change *followed)
{
    double loss = loss_of(row->old, row->new, followed);
    if (pad_of(followed) > 0 || isnan(row->ratio))
        return (struct pmb_interval){loss, loss, loss};
    double from = loss_of_ratio(isnan(row->low) ? 0 : row->low, followed);
    double to = loss_of_ratio(isnan(row->high) ? INFINITY : row->high, followed);
    return (struct pmb_interval){loss, fmin(from, to), fmax(from, to)};
}

static gboolean is_paired(const struct pmb_change *row)
{
    return !g_strcmp0(row->method, "paired");
}

static gboolean is_time(const struct pmb_change *row)
{
    return g_str_equal(row->key.event, "time") || g_str_equal(row->key.event, "cpu-time");
}

/* Time is what users feel, and the other rows only explain it. Then the surest loss. */
static int by_priority(const void *one, const void *other)
{
    const struct pmb_change *a = *(const struct pmb_change *const *)one;
    const struct pmb_change *b = *(const struct pmb_change *const *)other;
    if (is_time(a) != is_time(b))
        return is_time(b) - is_time(a);
    double first = loss_interval(a, a).low, second = loss_interval(b, b).low;
    return (first < second) - (first > second);
}

static double width_of(const struct pmb_change *row)
{
    struct pmb_interval loss = loss_interval(row, row);
    return loss.high - loss.low;
}

/* On a busy machine, a command's time is mostly the wait for a CPU. Its CPU time stands in where
 * that tells the same story far more sharply, unless a gate has chosen the rows. */
static const struct pmb_change *sharper(const struct pmb_comparison *ends,
                                        const struct pmb_change *time)
{
    if (!g_str_equal(time->key.event, "time") || time->key.variant ||
        pmb_document_suite_entry(&ends->header, time->key.benchmark)->gate.count)
        return time;
    struct pmb_change wanted = *time;
    wanted.key.event = "cpu-time";
    const struct pmb_change *cpu = pmb_bisect_find_row(ends, &wanted);
    gboolean stands_in = cpu && cpu->ratio >= time->low && cpu->ratio <= time->high &&
                         2 * width_of(cpu) < width_of(time) &&
                         (cpu->verdict == PMB_REGRESSED || time->verdict == PMB_INCONCLUSIVE);
    return stands_in ? cpu : time;
}

GPtrArray *pmb_bisect_candidates(const struct pmb_comparison *ends)
{
    GPtrArray *rows = g_ptr_array_new();
    const struct pmb_change *suspect = NULL;
    double worst = 0;
    for (size_t i = 0; i < ends->rows.count; i++) {
        if (!ends->rows.items[i].gated)
            continue;
        const struct pmb_change *row = sharper(ends, &ends->rows.items[i]);
        if (row->verdict == PMB_REGRESSED && !g_ptr_array_find(rows, row, NULL))
            g_ptr_array_add(rows, (void *)row);
        if (!is_paired(row) || g_strcmp0(row->reason.code, "wide-interval") ||
            isfinite(row->negligible) || loss_of(row->old, row->new, row) <= worst)
            continue;
        suspect = row;
        worst = loss_of(row->old, row->new, row);
    }
    g_ptr_array_sort(rows, by_priority);
    if (!rows->len && suspect)
        g_ptr_array_add(rows, (void *)suspect);
    return rows;
}

const struct pmb_change *pmb_bisect_find_row(const struct pmb_comparison *comparison,
                                             const struct pmb_change *followed)
{
    g_autofree char *wanted = pmb_key_identity(&followed->key);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        g_autofree char *identity = pmb_key_identity(&comparison->rows.items[i].key);
        pmb_need_memory(wanted && identity);
        if (g_str_equal(identity, wanted))
            return &comparison->rows.items[i];
    }
    return NULL;
}

void pmb_bisect_add_row(struct pmb_contrast *contrast, const struct pmb_change *row,
                        const struct pmb_change *followed)
{
    for (size_t i = 0; i < MIN(row->old_samples.count, row->new_samples.count); i++) {
        double loss = loss_of(row->old_samples.items[i], row->new_samples.items[i], followed);
        g_array_append_val(contrast->losses, loss);
    }
    /* A program whose simulated count varies gets a wide interval from its first few runs. */
    gboolean varies = pmb_source_is_simulated(row->source) && !row->key.variant &&
                      width_of(row) > loss_interval(followed, followed).estimate / 4;
    contrast->final = !is_paired(row) && !varies;
    if (contrast->final)
        contrast->loss = loss_interval(row, followed);
}

double pmb_bisect_threshold(const struct pmb_change *followed, double threshold)
{
    return loss_of_ratio(1 + sign_of(followed) * threshold, followed);
}

struct pmb_commit_change pmb_bisect_change(const struct pmb_contrast *contrast,
                                           const struct pmb_change *followed)
{
    double sign = pad_of(followed) > 0 ? NAN : sign_of(followed);
    struct pmb_interval loss = contrast->loss;
    double from = isfinite(loss.low) ? exp(sign * loss.low) : NAN;
    double to = isfinite(loss.high) ? exp(sign * loss.high) : NAN;
    return (struct pmb_commit_change){.old = contrast->old,
                                      .new = contrast->new,
                                      .ratio = exp(sign * loss.estimate),
                                      .low = sign > 0 ? from : to,
                                      .high = sign > 0 ? to : from,
                                      .pairs = contrast->losses->len};
}
