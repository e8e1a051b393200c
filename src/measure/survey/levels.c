/* Finds caches and TLBs in latency curves. docs/survey.md explains the rules. */
#include "measure/survey/levels.h"

#include <glib.h>
#include <math.h>

/* A plateau rises by at most FLAT while the size grows by SPAN. */
#define FLAT 1.25
#define SPAN 1.5
/* The least rise from one plateau to the next. A miss in the first TLB adds less than a cache's. */
#define CACHE_RISE 2.0
#define TLB_RISE 1.6
/* A level has ended by the time that it is this much slower, however far off the next one is. */
#define ENDED 2.5
/* A slower plateau is memory, and the step after it is that of the page walks. */
#define SLOWEST_CACHE_NS 60
#define LARGEST_FIRST_TLB 256 /* entries */
/* Taken for the last cache's size where the system reports none. */
#define USUAL_LAST_CACHE ((int64_t)128 << 20)

static const struct pmb_reason no_step = {
    "no-step", "the latency curve shows no such level; other programs or guests may be using it"};
static const struct pmb_reason two_steps = {
    "ambiguous-step", "the latency curve has more than one step that could be this level's"};
static const struct pmb_reason mixed_step = {
    "mixed-step", "a cache and a TLB run out at about the same size, and cannot be told apart"};
static const struct pmb_reason not_reached = {
    "not-reached", "the largest buffer, of at most 1 GiB or half of the free memory, may still be "
                   "partly in a cache"};

/* Indexes of a curve's points. */
struct plateau {
    size_t first, last;
};

/* A larger buffer is never quicker, so a peak is noise. */
static struct pmb_curve without_peaks(struct pmb_curve curve)
{
    for (size_t i = curve.count - 1; i-- > 0;)
        curve.points[i].ns = fmin(curve.points[i].ns, curve.points[i + 1].ns);
    return curve;
}

/* The last point of at most that size, or else the first. */
static const struct pmb_curve_point *point_at(const struct pmb_curve *curve, double size)
{
    size_t i = 0;
    while (i + 1 < curve->count && (double)curve->points[i + 1].size <= size)
        i++;
    return &curve->points[i];
}

static bool starts_plateau(const struct pmb_curve *curve, size_t first)
{
    const struct pmb_curve_point *start = &curve->points[first];
    for (size_t i = first + 1; i < curve->count; i++)
        if ((double)curve->points[i].size >= SPAN * (double)start->size)
            return curve->points[i].ns <= FLAT * start->ns;
    return false;
}

/* Only those that end within the curve. One ends at the geometric mean of its latency and the next
 * one's. */
static size_t find_plateaus(const struct pmb_curve *curve, double rise, struct plateau *found)
{
    const struct pmb_curve_point *points = curve->points;
    size_t count = 0;
    for (size_t i = 0; i < curve->count; i++)
        if ((!count || points[i].ns >= rise * points[found[count - 1].first].ns) &&
            starts_plateau(curve, i))
            found[count++] = (struct plateau){i, i};

    for (size_t k = 0; k < count; k++) {
        double ns = points[found[k].first].ns;
        double next = k + 1 < count ? points[found[k + 1].first].ns : INFINITY;
        double limit = fmin(sqrt(ns * next), ENDED * ns);
        while (found[k].last + 1 < curve->count && points[found[k].last + 1].ns <= limit)
            found[k].last++;
        if (found[k].last + 1 == curve->count)
            return k;
    }
    return count;
}

static void drop_size(struct pmb_found_level *level, struct pmb_reason reason)
{
    level->size = 0;
    level->reason = reason;
}

static struct pmb_found_level level_of(const struct pmb_curve *curve, struct plateau plateau)
{
    int64_t first = curve->points[plateau.first].size, last = curve->points[plateau.last].size;
    const struct pmb_curve_point *middle = point_at(curve, sqrt((double)first * (double)last));
    struct pmb_found_level level = {last, middle->size, middle->ns, {0}};
    if (curve->points[plateau.last + 1].doubt)
        drop_size(&level, *curve->points[plateau.last + 1].doubt);
    return level;
}

static void assign(struct pmb_found_level *level, struct pmb_found_level found)
{
    *level =
        level->reason.code == no_step.code ? found : (struct pmb_found_level){.reason = two_steps};
}

/* The pages' curve as it would be if their lines stayed in the first cache. The lines' curve is
 * read at a smaller size, so that a step which comes earlier in one curve leaves only a peak. */
static struct pmb_curve translation_curve(const struct pmb_curves *curves,
                                          const struct pmb_curve *lines)
{
    struct pmb_curve curve = without_peaks(curves->pages);
    double hit = curve.points[0].ns;
    for (struct pmb_curve_point *point = curve.points; point < curve.points + curve.count;
         point++) {
        double held = (double)point->size / (double)curves->page_size * (double)curves->line_size;
        double in_caches = point_at(lines, held / SPAN)->ns - lines->points[0].ns;
        point->ns = fmax(point->ns - in_caches, hit);
    }
    return without_peaks(curve);
}

/* The innermost that is large enough. A cache may hold other lines than those inside it do. */
static size_t reported_level(const struct pmb_curves *curves, int64_t size)
{
    size_t level = 0;
    for (int64_t held = 0; level < PMB_CACHE_LIMIT; level++)
        if ((double)size <= SPAN * (double)(held += curves->reported[level]))
            break;
    return level;
}

static size_t count_reported(const struct pmb_curves *curves)
{
    size_t count = PMB_CACHE_LIMIT;
    while (count && !curves->reported[count - 1])
        count--;
    return count;
}

static void find_caches(const struct pmb_curves *curves, const struct pmb_curve *lines,
                        const struct pmb_curve *translation, struct pmb_levels *levels)
{
    struct plateau found[PMB_CURVE_LIMIT];
    size_t count = find_plateaus(lines, CACHE_RISE, found), reported = count_reported(curves);
    while (count && lines->points[found[count - 1].first].ns > SLOWEST_CACHE_NS)
        count--;
    levels->cache_count = reported ? reported : CLAMP(count, 1, PMB_CACHE_LIMIT);
    for (size_t i = 0; i < levels->cache_count; i++)
        levels->caches[i].reason = no_step;

    for (size_t k = 0; k < count; k++) {
        const struct pmb_curve_point *last = &lines->points[found[k].last], *beyond = last + 1;
        struct pmb_found_level level = level_of(lines, found[k]);
        double rise = beyond->ns - lines->points[found[k].first].ns;
        double in_tlbs = point_at(translation, (double)beyond->size)->ns -
                         point_at(translation, (double)level.typical)->ns;
        if (level.size && !curves->huge && 2 * in_tlbs > rise)
            drop_size(&level, mixed_step);
        /* A hypervisor may make the sizes up, so they count only where the order does not tell. */
        size_t index = !reported || count == reported ? k : reported_level(curves, last->size);
        if (index < levels->cache_count)
            assign(&levels->caches[index], level);
    }
}

static struct pmb_found_level find_memory(const struct pmb_curves *curves,
                                          const struct pmb_curve *lines)
{
    size_t reported = count_reported(curves);
    int64_t cache = reported ? curves->reported[reported - 1] : USUAL_LAST_CACHE;
    const struct pmb_curve_point *top = &lines->points[lines->count - 1];
    bool flat = top->ns <= FLAT * point_at(lines, (double)top->size / 2)->ns;
    if (top->size >= (flat ? 2 : 4) * cache)
        return (struct pmb_found_level){.typical = top->size, .ns = top->ns};
    return (struct pmb_found_level){.reason = not_reached};
}

static void find_tlbs(const struct pmb_curves *curves, const struct pmb_curve *translation,
                      struct pmb_levels *levels)
{
    struct plateau found[PMB_CURVE_LIMIT];
    size_t count = find_plateaus(translation, TLB_RISE, found);
    levels->tlbs[0].reason = levels->tlbs[1].reason = no_step;
    for (size_t k = 0; k < count; k++) {
        int64_t entries = translation->points[found[k].last].size / curves->page_size;
        double held = (double)(entries * curves->line_size);
        struct pmb_found_level level = level_of(translation, found[k]);
        for (size_t i = 0; i < levels->cache_count; i++) {
            double cache = (double)MAX(levels->caches[i].size, curves->reported[i]);
            if (level.size && held * SPAN >= cache && held <= cache * SPAN)
                drop_size(&level, mixed_step);
        }
        assign(&levels->tlbs[entries > LARGEST_FIRST_TLB], level);
        if (entries > LARGEST_FIRST_TLB) /* later steps are those of the page tables */
            break;
    }
}

struct pmb_levels pmb_levels_find(const struct pmb_curves *curves)
{
    const struct pmb_curve lines = without_peaks(curves->lines);
    const struct pmb_curve translation = translation_curve(curves, &lines);
    struct pmb_levels levels = {.memory = find_memory(curves, &lines)};
    find_caches(curves, &lines, &translation, &levels);
    find_tlbs(curves, &translation, &levels);
    double first = (double)levels.caches[0].size;
    levels.shared_core = first > 0 && SPAN * first <= (double)curves->reported[0];
    return levels;
}
