/* Writes a comparison's findings. */
#include "compare/explain.h"

#include "compare/advice.h"
#include "compare/row_kinds.h"
#include "result/params.h"
#include "util/units.h"

#include <math.h>

#define FINDING_LIMIT 6 /* times explained */
#define NAME_LIMIT 5    /* counters named in one list */

static gboolean moved(const struct pmb_change *row)
{
    return row->verdict == PMB_REGRESSED || row->verdict == PMB_IMPROVED ||
           !g_strcmp0(row->reason.code, PMB_NO_DIRECTION);
}

static void append_name(GString *text, const struct pmb_change *row)
{
    g_string_append_printf(text, "%s%s", row->key.event, pmb_mode_suffixes[row->key.mode]);
}

static void append_change(GString *text, const struct pmb_change *row)
{
    append_name(text, row);
    if (isnan(row->ratio))
        g_string_append_printf(text, " went from 0 to %.4g", row->new);
    else if (row->ratio >= 2)
        g_string_append_printf(text, " rose %.1f-fold", row->ratio);
    else
        g_string_append_printf(text, " %s %.3g%%", row->ratio > 1 ? "rose" : "fell",
                               100 * fabs(row->ratio - 1));
}

static void append_list(GString *text, const GPtrArray *rows,
                        void (*append)(GString *, const struct pmb_change *))
{
    for (guint i = 0; i < MIN(rows->len, NAME_LIMIT); i++) {
        g_string_append(text, i == 0 ? "" : i + 1 == rows->len ? " and " : ", ");
        append(text, rows->pdata[i]);
    }
    if (rows->len > NAME_LIMIT)
        g_string_append_printf(text, " and %u more", rows->len - NAME_LIMIT);
}

static void append_param(GString *text, const struct pmb_param *param)
{
    g_autofree char *number =
        param->bytes ? pmb_format_size(param->number) : g_strdup_printf("%.17g", param->number);
    g_string_append_printf(text, ", %s %s", param->name, param->text ? param->text : number);
}

static gboolean has_param(const struct pmb_key *key, const struct pmb_param *param, int64_t line)
{
    size_t count = 0;
    g_autofree struct pmb_param *params = pmb_params_list(key->params, line, &count);
    pmb_need_memory(params);
    for (size_t i = 0; i < count; i++)
        if (params[i].user == param->user && !strcmp(params[i].name, param->name))
            return param->text ? !g_strcmp0(params[i].text, param->text)
                               : params[i].number == param->number;
    return FALSE;
}

/* "copy, size 16 KiB, Warm": the params are those in which the comparison's rows differ. */
static void append_cell(GString *text, const struct pmb_comparison *comparison,
                        const struct pmb_key *key)
{
    int64_t line = comparison->header.machine.line_size;
    size_t count = 0;
    g_autofree struct pmb_param *params = pmb_params_list(key->params, line, &count);
    pmb_need_memory(params);
    g_string_append(text, key->benchmark);
    for (size_t p = 0; p < count; p++) {
        size_t i = 0;
        while (i < comparison->rows.count &&
               has_param(&comparison->rows.items[i].key, &params[p], line))
            i++;
        if (i < comparison->rows.count)
            append_param(text, &params[p]);
    }
    if (key->variant)
        g_string_append_printf(text, ", %s", key->variant);
    if (!g_strcmp0(key->phase, "init"))
        g_string_append(text, " init");
    if (key->thread != PMB_NONE)
        g_string_append_printf(text, ", thread %" G_GINT64_FORMAT, key->thread);
}

static double move_size(const struct pmb_change *row)
{
    return row->ratio > 0 ? fabs(log(row->ratio)) : INFINITY;
}

static int larger_move_first(const void *left, const void *right)
{
    double a = move_size(*(const struct pmb_change *const *)left);
    double b = move_size(*(const struct pmb_change *const *)right);
    return (a < b) - (a > b);
}

static void append_counters(GString *text, const struct pmb_comparison *comparison,
                            const struct pmb_key *cell)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autoptr(GPtrArray) steady = g_ptr_array_new();
    g_autoptr(GPtrArray) unclear = g_ptr_array_new();
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct pmb_change *row = &comparison->rows.items[i];
        if (!pmb_key_same_case(&row->key, cell) || pmb_is_timed(row->source, row->unit))
            continue;
        g_ptr_array_add(moved(row)                      ? changed
                        : row->verdict == PMB_UNCHANGED ? steady
                                                        : unclear,
                        row);
    }
    g_ptr_array_sort(changed, larger_move_first);
    if (changed->len) {
        g_string_append(text, "; with it, ");
        append_list(text, changed, append_change);
    } else if (steady->len) {
        g_string_append(text, unclear->len ? "; no counter clearly moved with it: "
                                           : "; no counter moved with it: ");
        append_list(text, steady, append_name);
        g_string_append(text, " stayed the same");
    } else {
        g_string_append(text, unclear->len ? "; no counter clearly moved with it"
                                           : "; no counter was compared that could say why");
    }
    if (unclear->len) {
        g_string_append(text, "; too noisy to tell: ");
        append_list(text, unclear, append_name);
    }
}

/* Sides that run at once have no elapsed time of their own, and their CPU time stands in. */
static gboolean is_the_time(const struct pmb_change *row, gboolean have_elapsed)
{
    return !strcmp(row->key.event, have_elapsed ? "time" : "cpu-time") &&
           row->key.mode == PMB_MODE_ALL;
}

void pmb_explain_times(struct pmb_comparison *comparison)
{
    gboolean have_elapsed = FALSE;
    for (size_t i = 0; i < comparison->rows.count; i++)
        have_elapsed |= is_the_time(&comparison->rows.items[i], TRUE);
    g_autoptr(GPtrArray) times = g_ptr_array_new();
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct pmb_change *row = &comparison->rows.items[i];
        if (is_the_time(row, have_elapsed) && moved(row) && row->key.thread == PMB_NONE)
            g_ptr_array_add(times, row);
    }
    g_ptr_array_sort(times, larger_move_first);
    g_autofree char *told = NULL; /* the benchmark and counters of the finding before */
    for (guint i = 0; i < MIN(times->len, FINDING_LIMIT); i++) {
        const struct pmb_change *time = times->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);
        append_cell(text, comparison, &time->key);
        g_string_append(text, ": ");
        append_change(text, time);
        gsize counters = text->len;
        append_counters(text, comparison, &time->key);
        g_autofree char *before = told;
        told = g_strconcat(time->key.benchmark, text->str + counters, NULL);
        if (!g_strcmp0(before, told))
            g_string_append(g_string_truncate(text, counters), "; counters likewise");
        pmb_say(&comparison->header.findings, "time-moved", time->key.benchmark, "%s.", text->str);
    }
    if (times->len > FINDING_LIMIT)
        pmb_say(&comparison->header.findings, "more-times-moved", NULL,
                "The time moved in %u more cases, by less.", times->len - FINDING_LIMIT);
}

/* The gated rows that are inconclusive, or only the undecided ones, in an array for each reason. */
static GPtrArray *by_reason(const struct pmb_comparison *comparison, gboolean undecided)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct pmb_change *row = &comparison->rows.items[i];
        if (!row->gated || !row->reason.message || (undecided && !row->undecided))
            continue;
        GPtrArray *group = g_hash_table_lookup(known, row->reason.message);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(known, (void *)row->reason.message, group);
        }
        g_ptr_array_add(group, row);
    }
    return groups;
}

void pmb_explain_undecided(struct pmb_comparison *comparison, const struct pmb_rules *rules)
{
    g_autoptr(GPtrArray) groups = by_reason(comparison, TRUE);
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *rows = groups->pdata[i];
        g_ptr_array_sort(rows, larger_move_first);
        const struct pmb_change *row = rows->pdata[0];
        g_autoptr(GString) text = g_string_new("no verdict on ");
        append_name(text, row);
        g_autoptr(GString) cell = g_string_new(NULL);
        append_cell(cell, comparison, &row->key);
        /* A suite puts the benchmark's name before its messages. */
        if (!rules->in_suite || !g_str_equal(cell->str, row->key.benchmark))
            g_string_append_printf(text, " (%s)", cell->str);
        if (rows->len > 1)
            g_string_append_printf(text, " and %u more", rows->len - 1);
        g_autofree char *advice = pmb_advise(comparison, rows, rules->in_suite);
        pmb_say(&comparison->header.failures, PMB_UNDECIDED, NULL, "%s: %s", text->str, advice);
    }
}

void pmb_explain_inconclusive(struct pmb_comparison *comparison, const struct pmb_rules *rules)
{
    g_autoptr(GPtrArray) groups = by_reason(comparison, FALSE);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *rows = groups->pdata[i];
        g_autofree char *advice = pmb_advise(comparison, rows, rules->in_suite);
        pmb_say(&comparison->header.findings, "inconclusive", NULL, "%u gated %s inconclusive: %s.",
                rows->len, rows->len == 1 ? "row is" : "rows are", advice);
    }
}
