/* Labels and merges findings, and looks up what several kinds of them need. */
#include "source/kernel/findings/findings.h"

#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_OF_A_KIND = 4,
    MOST_LABELS = 4,
};

struct finding {
    const char *code, *benchmark;
    char *text;
    GString *labels;
    size_t points;
};

static gboolean is_swept(const struct pmb_plan *plan, enum pmb_axis axis)
{
    return plan->request->sweep.axes[axis] && plan->request->sweep.axes[axis]->len > 1;
}

/* Of the settings that vary in this run, all but the size, code offset and variant, which the
 * sentences name themselves. */
static char *label(const struct pmb_plan *plan, const struct pmb_point *point)
{
    const struct pmb_request *request = plan->request;
    GString *text = g_string_new(NULL);
    if (request->kernels->len > 1)
        g_string_append_printf(text, ", %s", point->kernel->name);
    if (is_swept(plan, PMB_AXIS_BACKING))
        g_string_append_printf(text, ", %s", pmb_backing_names[point->backing]);
    if (is_swept(plan, PMB_AXIS_PAGES))
        g_string_append_printf(text, ", %s pages", pmb_pages_names[point->pages]);
    if (is_swept(plan, PMB_AXIS_STRIDE))
        g_string_append_printf(text, ", stride %" PRId64, point->stride);
    if (is_swept(plan, PMB_AXIS_ALIGN) && is_swept(plan, PMB_AXIS_SIZE))
        g_string_append_printf(text, ", align %" PRId64, point->align);
    if (is_swept(plan, PMB_AXIS_THREADS))
        g_string_append_printf(text, ", threads=%" PRId64, point->threads);
    for (guint i = 0; i < request->sweep.arg_axes->len; i++)
        if (((const GArray *)request->sweep.arg_axes->pdata[i])->len > 1)
            g_string_append_printf(text, ", %s=%" PRId64,
                                   (const char *)request->sweep.arg_names->pdata[i],
                                   point->args[i]);
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), FALSE);
}

/* The draft with these words, or else a new one; NULL if there are enough of its kind. */
static struct finding *draft_for(const struct pmb_findings *run, const char *code,
                                 const char *benchmark, const char *text)
{
    size_t of_its_kind = 0;
    for (guint i = 0; i < run->drafts->len; i++) {
        struct finding *draft = run->drafts->pdata[i];
        if (draft->benchmark == benchmark && g_str_equal(draft->text, text))
            return draft;
        of_its_kind += g_str_equal(draft->code, code);
    }
    if (of_its_kind >= MOST_OF_A_KIND)
        return NULL;
    const struct finding fresh = {code, benchmark, g_strdup(text), g_string_new(NULL), 0};
    struct finding *draft = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(run->drafts, draft);
    return draft;
}

void pmb_findings_put(const struct pmb_findings *run, const char *code,
                      const struct pmb_point *point, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    struct finding *draft = draft_for(run, code, point ? point->kernel->name : NULL, text);
    if (draft && point && draft->points++ < MOST_LABELS) {
        g_autofree char *name = label(run->plan, point);
        g_string_append_printf(draft->labels, "%s%s", draft->labels->len ? "; " : "", name);
    }
}

void pmb_findings_publish(const struct pmb_findings *run)
{
    for (guint i = 0; i < run->drafts->len; i++) {
        struct finding *draft = run->drafts->pdata[i];
        GString *labels = draft->labels;
        if (draft->points > MOST_LABELS)
            g_string_append_printf(labels, " and %zu more", draft->points - MOST_LABELS);
        pmb_say(&run->result->header.findings, draft->code, draft->benchmark, "%s%s%s", labels->str,
                labels->len ? ": " : "", draft->text);
        g_free(draft->text);
        g_string_free(labels, TRUE);
    }
}

const char *pmb_findings_once(const struct pmb_findings *run, const char *explanation)
{
    for (guint i = 0; i < run->drafts->len; i++)
        if (strstr(((const struct finding *)run->drafts->pdata[i])->text, explanation))
            return "";
    return explanation;
}

static char *series_key(const struct pmb_point *point, enum pmb_axis axis, guint args)
{
    int64_t values[PMB_AXES] = {
        [PMB_AXIS_BACKING] = point->backing, [PMB_AXIS_PAGES] = point->pages,
        [PMB_AXIS_THREADS] = point->threads, [PMB_AXIS_STRIDE] = point->stride,
        [PMB_AXIS_SIZE] = point->size,       [PMB_AXIS_CODE_OFFSET] = point->code_offset,
        [PMB_AXIS_VARIANT] = point->variant, [PMB_AXIS_ALIGN] = point->align,
    };
    values[axis] = 0;
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%p", (void *)point->kernel);
    for (guint i = 0; i < PMB_AXES + args; i++)
        g_string_append_printf(key, " %" PRId64,
                               i < PMB_AXES ? values[i] : point->args[i - PMB_AXES]);
    return g_string_free(key, FALSE);
}

GPtrArray *pmb_findings_series(const struct pmb_findings *run, enum pmb_axis axis)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < run->measured_points->len; i++) {
        struct pmb_point_rows *measured =
            &g_array_index(run->measured_points, struct pmb_point_rows, i);
        g_autofree char *key =
            series_key(measured->point, axis, run->plan->request->sweep.arg_axes->len);
        GPtrArray *series = g_hash_table_lookup(by_key, key);
        if (!series) {
            series = g_ptr_array_new();
            g_ptr_array_add(all, series);
            g_hash_table_insert(by_key, g_steal_pointer(&key), series);
        }
        g_ptr_array_add(series, measured);
    }
    return all;
}

const struct pmb_row *pmb_findings_time(const struct pmb_findings *run,
                                        const struct pmb_point_rows *measured)
{
    const struct pmb_row *row =
        measured ? pmb_point_row(measured, run->result, PMB_PHASE_MAIN, "time", PMB_MODE_ALL)
                 : NULL;
    return row && row->value > 0 ? row : NULL;
}

int pmb_findings_digits(double value)
{
    return value < 999 ? 3 : 1 + (int)log10(value + 1);
}

char *pmb_cache_describe(const struct pmb_cache_info *cache)
{
    g_autofree char *size = pmb_format_size((double)cache->size);
    return g_strdup_printf("the %s L%" PRId64 "%.1s", size, cache->level,
                           strcmp(cache->type, "unified") == 0 ? "" : cache->type);
}

gboolean pmb_cache_serves(const struct pmb_cache_info *cache, const struct pmb_point *point)
{
    return cache->size > 0 &&
           strcmp(cache->type, point->kernel->executes ? "data" : "instruction") != 0;
}
