/* Findings on what page state did to a kernel: faults, the zero page, huge pages, cache fit. */
#include "source/kernel/findings/findings.h"
#include "source/kernel/notes.h"
#include "util/units.h"

#include <math.h>

#define ANY_MISS "rfo(?!_(hit|pending))|fill|replacement|(l1d|l2|l3|llc|cache)(?!.*prefetch).*miss"
#define LOAD_MISS "fill|replacement|l1d.*load.*miss"
#define MEMORY_NS 40 /* no load from memory is this quick */

/* The variants of one kernel at one place of the sweep; NULL for those that did not run. */
struct variant_group {
    const struct pmb_findings *run;
    const struct pmb_point_rows *variants[PMB_WARM + 1];
};

static const struct pmb_row *main_row(const struct variant_group *group,
                                      const struct pmb_point_rows *measured, const char *event,
                                      enum pmb_mode mode)
{
    return measured ? pmb_point_row(measured, group->run->result, PMB_PHASE_MAIN, event, mode)
                    : NULL;
}

static double main_faults(const struct variant_group *group, const struct pmb_point_rows *measured)
{
    const struct pmb_row *row = main_row(group, measured, "page-faults", PMB_MODE_USER);
    row = row ? row : main_row(group, measured, "page-faults", PMB_MODE_ALL);
    return row ? round(row->value * row->divisor) : NAN;
}

static size_t page_size(const struct variant_group *group, const struct pmb_point_rows *measured)
{
    return pmb_page_size(measured->stats->huge_share >= PMB_HUGE_ENOUGH ? PMB_PAGES_THP
                                                                        : PMB_PAGES_SMALL,
                         &group->run->result->header.machine);
}

/* Whether `main` took one fault for each page, and left real pages behind. */
static gboolean faulted_pages_in(const struct variant_group *group,
                                 const struct pmb_point_rows *measured)
{
    if (!measured || measured->stats->zero_page_share_after != 0)
        return FALSE;
    double step = (double)MAX(page_size(group, measured), (size_t)measured->point->stride);
    double pages = ceil((double)pmb_point_span(measured->point) / step);
    return fabs(main_faults(group, measured) / pages - 1) <= 0.05;
}

/* A cache event's figures in one phase. */
struct misses {
    const struct pmb_row *rows[2]; /* by enum pmb_mode; NULL if there is no such event */
    char *step;                    /* that they are per */
};

/* The first such event whose values `accepts` takes. A set lists the counted ones before the
 * simulated. */
static struct misses find_misses(const struct variant_group *group,
                                 const struct pmb_point_rows *measured, enum pmb_phase phase,
                                 const char *pattern,
                                 gboolean (*accepts)(double user, double kernel))
{
    const struct pmb_result *result = group->run->result;
    const struct pmb_point *point = measured->point;
    int64_t line = result->header.machine.line_size;
    double to_lines =
        pmb_point_units(point, phase, line) / (double)pmb_point_lines(point, phase, line);
    for (size_t i = measured->first_row; i < measured->end_row; i++) {
        const char *name = result->rows.items[i].key.event;
        const struct pmb_event_info *event = pmb_result_find_event(result, name);
        const struct pmb_row *user = pmb_point_row(measured, result, phase, name, PMB_MODE_USER);
        const struct pmb_row *kernel =
            pmb_point_row(measured, result, phase, name, PMB_MODE_KERNEL);
        if (user && kernel && event && !event->overcounts && !event->formula &&
            accepts(user->value * to_lines, kernel->value * to_lines) &&
            g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0))
            return (struct misses){{user, kernel},
                                   phase == PMB_PHASE_INIT ? g_strdup(user->per)
                                                           : pmb_point_step(point)};
    }
    return (struct misses){0};
}

static gboolean mostly_kernel(double user, double kernel)
{
    return kernel >= 0.25 && user < kernel / 2;
}

static gboolean mostly_user(double user, double kernel)
{
    return user >= 0.25 && kernel < user / 2;
}

static gboolean hardly_any(double user, double kernel)
{
    return user + kernel < 0.1;
}

/* `lead` ends with a colon. Frees the misses. */
static void quote_misses(GString *text, const char *lead, struct misses misses)
{
    const struct pmb_row *user = misses.rows[PMB_MODE_USER];
    if (user)
        g_string_append_printf(
            text, " %s %s is %.2f per %s in kernel mode and %.2f in user mode%s.", lead,
            user->key.event, misses.rows[PMB_MODE_KERNEL]->value, misses.step, user->value,
            pmb_source_is_simulated(user->source) ? " (simulated)" : "");
    g_free(misses.step);
}

static void quote_kernel_share(const struct variant_group *group,
                               const struct pmb_point_rows *measured, GString *text)
{
    const struct pmb_row *user = main_row(group, measured, "cpu-time", PMB_MODE_USER);
    const struct pmb_row *kernel = main_row(group, measured, "cpu-time", PMB_MODE_KERNEL);
    if (user && kernel && user->value + kernel->value > 0)
        g_string_append_printf(text, " Kernel mode took %.0f%% of that loop's CPU time.",
                               100 * kernel->value / (user->value + kernel->value));
}

static void find_faults(const struct variant_group *group, const struct pmb_point_rows *measured)
{
    const struct pmb_point *point = measured->point;
    g_autofree char *page = pmb_format_size((double)page_size(group, measured));
    double faults = main_faults(group, measured);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s's main loop took %.0f page fault%s, one per %s page.",
                    pmb_variant_names[point->variant], faults, faults == 1 ? "" : "s", page);
    if (point->backing != PMB_BACKING_FILE_SHARED) /* which only maps the page that is there */
        g_string_append(
            text, pmb_findings_once(group->run, point->backing == PMB_BACKING_FILE_PRIVATE
                                                    ? " At each one Linux copies the file's page."
                                                    : " At each one Linux zeroes a new page."));
    quote_misses(text, "So the cache misses land in the kernel column (K):",
                 find_misses(group, measured, PMB_PHASE_MAIN, ANY_MISS, mostly_kernel));
    quote_kernel_share(group, measured, text);
    if (main_row(group, measured, "page-faults", PMB_MODE_USER))
        g_string_append(
            text, pmb_findings_once(group->run,
                                    " The faults themselves count in user mode, which took them."));
    pmb_findings_put(group->run, "fault-per-page", point, "%s", text->str);
}

static void find_zero_page(const struct variant_group *group)
{
    const struct pmb_point_rows *loaded = group->variants[PMB_LOAD_INIT];
    const struct pmb_point_rows *untouched = group->variants[PMB_NO_INIT];
    if (untouched && untouched->stats->zero_page_share_after >= 0.9) {
        pmb_findings_put(
            group->run, "zero-page", untouched->point,
            "After NoInit's main loop %.0f%% of the pages probed were the shared zero "
            "page: loads from untouched memory all read that one page, so they say nothing "
            "about memory. Use StoreInit for real pages.",
            100 * untouched->stats->zero_page_share_after);
    } else if (loaded && loaded->stats->zero_page_share >= 0.9) {
        g_autoptr(GString) more = g_string_new(NULL);
        quote_misses(more, "That page stays in the cache:",
                     find_misses(group, loaded, PMB_PHASE_INIT, LOAD_MISS, hardly_any));
        if (faulted_pages_in(group, loaded))
            g_string_append_printf(
                more, " The main loop's stores then fault all over again (%.0f faults).",
                main_faults(group, loaded));
        pmb_findings_put(
            group->run, "zero-page", loaded->point,
            "LoadInit's init loop got no memory of its own: %.0f%% of the pages probed "
            "were the one shared zero page.%s",
            100 * loaded->stats->zero_page_share, more->str);
    }
}

static void find_no_faults(const struct variant_group *group, const struct pmb_point_rows *faulting)
{
    const struct pmb_point_rows *stored = group->variants[PMB_STORE_INIT];
    const struct pmb_row *with = pmb_findings_time(group->run, faulting);
    const struct pmb_row *without = pmb_findings_time(group->run, stored);
    if (!with || !without || main_faults(group, stored) != 0)
        return;
    g_autoptr(GString) misses = g_string_new(NULL);
    g_autofree char *step = pmb_point_step(stored->point);
    quote_misses(misses, "Its misses are its own, and land in the user column (U):",
                 find_misses(group, stored, PMB_PHASE_MAIN, ANY_MISS, mostly_user));
    pmb_findings_put(
        group->run, "no-faults", stored->point,
        "StoreInit's main loop took 0 faults, as the init loop had paid for the pages: "
        "%.*g ns per %s, against %s's %.*g.%s",
        pmb_findings_digits(without->value), without->value, step,
        pmb_variant_names[faulting->point->variant], pmb_findings_digits(with->value), with->value,
        misses->str);
}

static void find_untouched(const struct pmb_findings *run, const struct pmb_point_rows *measured)
{
    if (measured->stats->touched_share == 0 && measured->stats->unexplained)
        pmb_findings_put(run, "untouched", measured->point,
                         "The kernel never read or wrote its buffer. If it should, the compiler "
                         "has removed the accesses: pass their result to PMB_KEEP, or make them "
                         "volatile.");
}

static void find_small_pages(const struct variant_group *group)
{
    for (size_t i = 0; i < G_N_ELEMENTS(group->variants); i++) {
        const struct pmb_point_rows *measured = group->variants[i];
        if (measured && pmb_point_lacks_huge_pages(measured)) {
            pmb_findings_put(group->run, "huge-pages-refused", measured->point,
                             "Huge pages were not granted: %.0f%% of %s's buffer had them in the "
                             "worst round, and the rest was on small pages.",
                             100 * measured->stats->huge_share, pmb_variant_names[i]);
            return;
        }
    }
}

static gboolean outruns_memory(const struct pmb_findings *run,
                               const struct pmb_point_rows *measured)
{
    const struct pmb_row *time = pmb_findings_time(run, measured);
    int64_t line = run->result->header.machine.line_size;
    double units_per_line = pmb_point_units(measured->point, PMB_PHASE_MAIN, line) /
                            (double)pmb_point_lines(measured->point, PMB_PHASE_MAIN, line);
    return time && pmb_row_quickest(time) * units_per_line < MEMORY_NS;
}

/* Only where an earlier loop has left the lines in the cache, and the time bears that out: others
 * may hold most of a shared cache. */
static void find_cache_fit(const struct variant_group *group)
{
    const struct pmb_point_rows *measured =
        group->variants[group->variants[PMB_WARM] ? PMB_WARM : PMB_STORE_INIT];
    const struct pmb_machine_info *machine = &group->run->result->header.machine;
    if (!measured || !outruns_memory(group->run, measured))
        return;
    double footprint = pmb_point_footprint(measured, machine->line_size);
    for (size_t i = 0; footprint > 0 && i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        if (!pmb_cache_serves(cache, measured->point) || footprint > (double)cache->size)
            continue;
        g_autofree char *size = pmb_format_size(footprint), *name = pmb_cache_describe(cache);
        pmb_findings_put(
            group->run, "fits-in-cache", measured->point,
            "The %s of lines in use fit in %s cache%s, so %s's main loop need not reach memory.",
            size, name, group->run->result->simulation.engine ? " of the real machine" : "",
            pmb_variant_names[measured->point->variant]);
        return;
    }
}

static void explain_group(const struct variant_group *group, gboolean one_size)
{
    const struct pmb_point_rows *faulting = NULL;
    for (int variant = PMB_LOAD_INIT; variant >= PMB_NO_INIT; variant--)
        faulting =
            faulted_pages_in(group, group->variants[variant]) ? group->variants[variant] : faulting;
    find_small_pages(group);
    if (faulting)
        find_faults(group, faulting);
    find_zero_page(group);
    if (faulting)
        find_no_faults(group, faulting);
    if (one_size)
        find_cache_fit(group);
}

static int64_t largest(const GArray *axis)
{
    int64_t most = 0;
    for (guint i = 0; i < axis->len; i++)
        most = MAX(most, g_array_index(axis, int64_t, i));
    return most;
}

/* A sweep is explained once: at its largest size and offsets. */
void pmb_find_page_effects(const struct pmb_findings *run)
{
    const GArray *sizes = run->plan->request->sweep.axes[PMB_AXIS_SIZE];
    const GArray *offsets = run->plan->request->sweep.axes[PMB_AXIS_CODE_OFFSET];
    const GArray *aligns = run->plan->request->sweep.axes[PMB_AXIS_ALIGN];
    int64_t size = sizes ? largest(sizes) : 0, offset = offsets ? largest(offsets) : 0;
    g_autoptr(GPtrArray) groups = pmb_findings_series(run, PMB_AXIS_VARIANT);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *series = groups->pdata[i];
        const struct pmb_point *first = ((const struct pmb_point_rows *)series->pdata[0])->point;
        int64_t cut = first->kernel->per == PMB_PER_LINE && !first->kernel->expression
                          ? first->stride * first->threads
                          : first->threads;
        gboolean smaller = first->size + cut <= size;
        if (smaller || first->code_offset < offset || (aligns && first->align < largest(aligns)))
            continue;
        struct variant_group group = {.run = run};
        for (guint j = 0; j < series->len; j++) {
            const struct pmb_point_rows *measured = series->pdata[j];
            group.variants[measured->point->variant] = measured;
        }
        find_untouched(run, series->pdata[0]);
        if (!((const struct pmb_point_rows *)series->pdata[0])->stats->untouched)
            explain_group(&group, !sizes || sizes->len == 1);
    }
}
