/* Finds where a figure moved. Neighbours are pooled, the most alike first, until all levels that
 * are left differ beyond doubt. Each edge between two levels is then a step or part of a slope. */
#include "suite/steps.h"

#include "stats/median.h"

#include <math.h>

/* An interval's longer side is taken for this many standard errors. A sequential one has 3 or more,
 * so this errs towards noise. */
#define ERRORS_PER_SIDE 2.5
/* How much better, in chi-square, one explanation must fit for the other to be ruled out. */
#define DECISIVE 10
/* With fewer points, their scatter cannot be told from their steps. */
#define ENOUGH_FOR_SCATTER 12
/* The median of |x - y|, for independent normal x and y of unit variance. */
#define MEDIAN_GAP 0.954
/* The error of an exact point, relative to the largest: above rounding, and below any change. */
#define EXACT 1e-12

/* A weighted mean. The weight is one over its variance. */
struct level {
    double mean, weight;
};

struct point {
    struct level level;
    size_t index;
};

/* The points from `start` to before `end`. */
struct segment {
    struct level level;
    size_t start, end;
    struct segment *previous, *next;
    double contrast;       /* with the next */
    GSequenceIter *queued; /* by that */
};

struct search {
    const struct pmb_step_rules *rules;
    struct point *points;
    size_t count;
    double scale;    /* the points are divided by it, so that no square overflows */
    double critical; /* the contrast from which two levels differ */
    GArray *steps;
};

static struct level pooled(struct level a, struct level b)
{
    double weight = a.weight + b.weight;
    if (a.weight < b.weight)
        return (struct level){b.mean + (a.mean - b.mean) * (a.weight / weight), weight};
    return (struct level){a.mean + (b.mean - a.mean) * (b.weight / weight), weight};
}

static double variance_between(struct level a, struct level b)
{
    return 1 / a.weight + 1 / b.weight;
}

/* The chi-square that two levels explain and one does not. */
static double contrast(struct level a, struct level b)
{
    return pow(b.mean - a.mean, 2) / variance_between(a, b);
}

static double margin(struct level a, struct level b)
{
    return ERRORS_PER_SIDE * sqrt(variance_between(a, b));
}

/* Whether the change is beyond doubt and the threshold, and its interval beyond half of that. */
static gboolean matters(const struct search *search, struct level before, struct level after)
{
    double least = fmax(search->rules->threshold * fabs(before.mean),
                        search->rules->negligible / search->scale);
    double change = fabs(after.mean - before.mean);
    return contrast(before, after) > search->critical && change > least + EXACT &&
           change - margin(before, after) > least / 2;
}

/* Builds differ by more than their intervals show, through the luck of their layout. This is how
 * much, as a share; at most the threshold, or a history of real changes would hide them all. */
static double scatter(const struct search *search)
{
    if (search->count < ENOUGH_FOR_SCATTER)
        return 0;
    size_t count = search->count - 1;
    g_autofree double *gaps = g_new(double, count), *variances = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        struct level a = search->points[i].level, b = search->points[i + 1].level;
        double size = fmax(fmax(fabs(a.mean), fabs(b.mean)), EXACT);
        gaps[i] = fabs(b.mean - a.mean) / size;
        variances[i] = variance_between(a, b) / (2 * size * size);
    }
    double excess = pow(pmb_median(gaps, count) / MEDIAN_GAP, 2) - pmb_median(variances, count);
    return fmin(sqrt(fmax(excess, 0)), search->rules->threshold);
}

static gboolean is_bounded(struct pmb_interval point)
{
    return isfinite(point.estimate) && isfinite(point.low) && isfinite(point.high);
}

static void take_points(struct search *search, const struct pmb_interval *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_bounded(points[i]))
            search->scale = fmax(search->scale, fabs(points[i].estimate));
    search->scale = search->scale > 0 ? search->scale : 1;
    gboolean exact = TRUE;
    for (size_t i = 0; i < count; i++) {
        struct pmb_interval point = points[i];
        double side = fmax(point.high - point.estimate, point.estimate - point.low);
        double weight = pow(fmax(side / search->scale / ERRORS_PER_SIDE, EXACT), -2);
        if (!is_bounded(point) || !isnormal(weight))
            continue;
        exact &= side == 0;
        search->points[search->count++] =
            (struct point){{point.estimate / search->scale, weight}, i};
    }
    double share = exact ? 0 : scatter(search);
    for (size_t i = 0; i < search->count; i++) {
        struct level *level = &search->points[i].level;
        level->weight = 1 / (1 / level->weight + pow(share * level->mean, 2));
    }
}

static int by_contrast(gconstpointer one, gconstpointer other, G_GNUC_UNUSED gpointer data)
{
    const struct segment *a = one, *b = other;
    if (a->contrast != b->contrast)
        return a->contrast < b->contrast ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void requeue(GSequence *queue, struct segment *segment)
{
    g_clear_pointer(&segment->queued, g_sequence_remove);
    if (!segment->next)
        return;
    segment->contrast = contrast(segment->level, segment->next->level);
    segment->queued = g_sequence_insert_sorted(queue, segment, by_contrast, NULL);
}

static void pool_alike(const struct search *search, struct segment *first)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (struct segment *segment = first; segment; segment = segment->next) {
        segment->queued = NULL;
        requeue(queue, segment);
    }
    while (!g_sequence_is_empty(queue)) {
        struct segment *left = g_sequence_get(g_sequence_get_begin_iter(queue));
        struct segment *right = left->next;
        if (left->contrast > search->critical)
            return;
        g_clear_pointer(&right->queued, g_sequence_remove);
        left->level = pooled(left->level, right->level);
        left->end = right->end;
        left->next = right->next;
        if (left->next)
            left->next->previous = left;
        requeue(queue, left);
        if (left->previous)
            requeue(queue, left->previous);
    }
}

/* Where the edge after a segment fits best, and the first and last places that are not ruled out.
 * Each is the point that would start the later level. */
struct edge {
    size_t best, first, last;
    struct level before, after;
};

static struct edge place_edge(const struct search *search, const struct segment *left)
{
    size_t count = left->next->end - left->start;
    const struct point *points = search->points + left->start;
    g_autofree struct level *heads = g_new(struct level, count); /* of the points up to each */
    g_autofree struct level *tails = g_new(struct level, count); /* and from each on */
    heads[0] = points[0].level;
    tails[count - 1] = points[count - 1].level;
    for (size_t i = 1; i < count; i++) {
        heads[i] = pooled(heads[i - 1], points[i].level);
        tails[count - 1 - i] = pooled(tails[count - i], points[count - 1 - i].level);
    }
    size_t best = left->end - left->start;
    for (size_t i = 1; i < count; i++)
        if (contrast(heads[i - 1], tails[i]) > contrast(heads[best - 1], tails[best]))
            best = i;
    size_t first = best, last = best;
    for (size_t i = 1; i < count; i++) {
        if (contrast(heads[best - 1], tails[best]) - contrast(heads[i - 1], tails[i]) < DECISIVE) {
            first = MIN(first, i);
            last = MAX(last, i);
        }
    }
    return (struct edge){left->start + best, left->start + first, left->start + last,
                         heads[best - 1], tails[best]};
}

/* Pooling is greedy, and may leave a point on the wrong side of an edge. */
static void move_edges(const struct search *search, struct segment *first)
{
    for (struct segment *left = first; left->next; left = left->next) {
        struct edge edge = place_edge(search, left);
        left->end = left->next->start = edge.best;
        left->level = edge.before;
        left->next->level = edge.after;
    }
}

/* The chi-square that a ramp explains in a segment and the next: it is level but for `before`
 * points before their edge and `after` points after it. */
static double ramp_contrast(const struct search *search, const struct segment *left, double before,
                            double after)
{
    struct level all = pooled(left->level, left->next->level);
    double sum = 0, squares = 0, covariance = 0;
    for (size_t i = left->start; i < left->next->end; i++) {
        struct level point = search->points[i].level;
        double place = CLAMP((double)i + 0.5 - (double)left->end, -before, after);
        sum += point.weight * place;
        squares += point.weight * place * place;
        covariance += point.weight * place * (point.mean - all.mean);
    }
    return covariance * covariance / (squares - sum * sum / all.weight);
}

static gboolean rises(const struct segment *left)
{
    return left->next->level.mean > left->level.mean;
}

/* Whether the two points at the edge after a segment show a step by themselves. */
static gboolean is_sharp(const struct search *search, const struct segment *left)
{
    return matters(search, search->points[left->end - 1].level, search->points[left->end].level);
}

static gboolean continues_stairs(const struct search *search, const struct segment *left,
                                 const struct segment *other)
{
    return other && other->next && rises(other) == rises(left) && !is_sharp(search, other);
}

/* Pooling cuts a slope into stairs too. So an edge among others that lead the same way is a step
 * only if no ramp comes near it in fit, and a lone one if it fits better than a straight line. */
static gboolean is_step(const struct search *search, const struct segment *left)
{
    const struct segment *right = left->next;
    if (!matters(search, left->level, right->level))
        return FALSE;
    if (is_sharp(search, left))
        return TRUE;
    double step = contrast(left->level, right->level);
    if (!continues_stairs(search, left, left->previous) && !continues_stairs(search, left, right))
        return step > ramp_contrast(search, left, INFINITY, INFINITY);
    double reach = (double)MIN(left->end - left->start, right->end - right->start);
    return step - DECISIVE > fmax(ramp_contrast(search, left, reach / 2, reach),
                                  ramp_contrast(search, left, reach, reach / 2));
}

/* The commits without a point, before the point `first`, are suspects too. */
static void add(const struct search *search, enum pmb_step_kind kind, size_t first, size_t last,
                struct level before, struct level after)
{
    double scale = search->scale, reach = margin(before, after);
    reach = reach > 2 * ERRORS_PER_SIDE * EXACT ? reach : 0;
    struct pmb_step step = {.kind = kind,
                            .first = (int64_t)search->points[first - 1].index + 1,
                            .last = (int64_t)search->points[last].index,
                            .before = scale * before.mean,
                            .after = scale * after.mean,
                            .low = scale * (after.mean - reach),
                            .high = scale * (after.mean + reach)};
    g_array_append_val(search->steps, step);
}

/* With only one edge in it, nothing shows where in the two levels the slope starts or ends. */
static void add_creep(const struct search *search, const struct segment *from,
                      const struct segment *to)
{
    gboolean one_edge = from->next == to;
    add(search, PMB_CREEP, one_edge ? from->start + 1 : place_edge(search, from).first,
        one_edge ? to->end - 1 : place_edge(search, to->previous).last, from->level, to->level);
}

/* Whether it is one point, which stands above or below both its neighbours. */
static gboolean is_blip(const struct segment *segment)
{
    return segment->end - segment->start == 1 && segment->next &&
           rises(segment->previous) != rises(segment);
}

/* Adds each swing from a low to a high, or back, among segments with no step between them. */
static void add_creeps(const struct search *search, const struct segment *first,
                       const struct segment *last)
{
    const struct segment *low = first, *high = first, *from = NULL, *to = NULL;
    for (const struct segment *at = first->next; at != last->next; at = at->next) {
        if (at != last && is_blip(at))
            continue;
        if (!from) {
            low = at->level.mean <= low->level.mean ? at : low;
            high = at->level.mean >= high->level.mean ? at : high;
            const struct segment *start = at == high ? low : high;
            if (matters(search, start->level, at->level))
                from = start, to = at;
        } else if ((at->level.mean - to->level.mean) * (to->level.mean - from->level.mean) > 0) {
            to = at;
        } else if (matters(search, to->level, at->level)) {
            add_creep(search, from, to);
            from = to, to = at;
        }
    }
    if (from)
        add_creep(search, from, to);
}

static gboolean is_spike(const struct search *search, const struct segment *segment)
{
    return is_blip(segment) && is_step(search, segment) &&
           !matters(search, segment->previous->level, segment->next->level);
}

static void add_steps(const struct search *search, const struct segment *first)
{
    const struct segment *left = first;
    while (left->next) {
        const struct segment *right = left->next;
        if (!is_step(search, left)) {
            left = right;
            continue;
        }
        add_creeps(search, first, left);
        struct edge edge = place_edge(search, left);
        gboolean spike = is_spike(search, right);
        add(search, spike ? PMB_SPIKE : PMB_STEP, edge.first, edge.last, left->level, right->level);
        first = left = spike ? right->next : right;
    }
    add_creeps(search, first, left);
}

GArray *pmb_steps_find(const struct pmb_interval *points, size_t count,
                       const struct pmb_step_rules *rules, double *levels)
{
    g_autofree struct point *bounded = g_new(struct point, count);
    struct search search = {
        .rules = rules, .points = bounded, .steps = g_array_new(0, 0, sizeof(struct pmb_step))};
    take_points(&search, points, count);
    for (size_t i = 0; i < count; i++)
        levels[i] = NAN;
    if (!search.count)
        return search.steps;

    /* The normal tail is below exp(-z²/2), and every point of every series may be an edge. */
    search.critical = 2 * log((double)search.count * (double)MAX(rules->series, 1) / PMB_ALPHA);
    g_autofree struct segment *segments = g_new(struct segment, search.count);
    for (size_t i = 0; i < search.count; i++)
        segments[i] = (struct segment){.level = bounded[i].level,
                                       .start = i,
                                       .end = i + 1,
                                       .previous = i ? &segments[i - 1] : NULL,
                                       .next = i + 1 < search.count ? &segments[i + 1] : NULL};
    pool_alike(&search, segments);
    move_edges(&search, segments);
    pool_alike(&search, segments);
    add_steps(&search, segments);
    for (const struct segment *segment = segments; segment; segment = segment->next)
        for (size_t i = segment->start; i < segment->end; i++)
            levels[bounded[i].index] = search.scale * segment->level.mean;
    return search.steps;
}
