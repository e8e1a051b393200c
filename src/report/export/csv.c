/* Tidy CSV, as RFC 4180 quotes it: a line per row, and a column per parameter. */
#include "report/formats.h"
#include "report/rows/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct csv {
    FILE *stream;
    GPtrArray *params;       /* the parameters' column names */
    GHashTable *indices;     /* by name, counting from 1 */
    const json_t *collected; /* the params last seen by collect_params */
    gboolean open;           /* the line has a field already */
};

static void start_field(struct csv *csv)
{
    if (csv->open)
        fputc(',', csv->stream);
    csv->open = TRUE;
}

static void end_line(struct csv *csv)
{
    fputc('\n', csv->stream);
    csv->open = FALSE;
}

/* Keeps line breaks, which CSV can quote, and spells out the other control characters. */
static char *clean_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *raw = lines[i];
        lines[i] = pmb_text_clean(raw);
    }
    return g_strjoinv("\n", lines);
}

static gboolean is_plain(const char *text)
{
    while (g_ascii_isalnum(*text) || (*text && strchr("-_./: ()", *text)))
        text++;
    return !*text;
}

static void put_text(struct csv *csv, const char *text)
{
    start_field(csv);
    if (!text || !*text)
        return;
    /* A spreadsheet runs what starts like a formula, unless an apostrophe comes first. */
    const char *start = text + strspn(text, " \n");
    gboolean formula = *start && strchr("=+-@", *start);
    if (!formula && is_plain(text)) {
        fputs(text, csv->stream);
        return;
    }
    g_autofree char *clean = clean_lines(text);
    g_autoptr(GString) quoted = g_string_new(clean);
    g_string_replace(quoted, "\"", "\"\"", 0);
    fprintf(csv->stream, "\"%s%s\"", formula ? "'" : "", quoted->str);
}

/* The shorter form, if it reads back as the same number. */
static void put_number(struct csv *csv, double number)
{
    char text[32];
    start_field(csv);
    if (!isfinite(number))
        return;
    if (fabs(number) < 1e15 && number == trunc(number)) {
        fprintf(csv->stream, "%" PRId64, (int64_t)number);
        return;
    }
    g_snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number)
        g_snprintf(text, sizeof text, "%.17g", number);
    fputs(text, csv->stream);
}

static void put_integer(struct csv *csv, int64_t number)
{
    start_field(csv);
    if (number != PMB_NONE)
        fprintf(csv->stream, "%" PRId64, number);
}

static void put_flag(struct csv *csv, bool flag)
{
    put_text(csv, flag ? "true" : "false");
}

static struct pmb_param *list_params(const struct pmb_key *key, int64_t line_size, size_t *count)
{
    struct pmb_param *params = pmb_params_list(key->params, line_size, count);
    pmb_need_memory(params);
    return params;
}

/* The parameter's column among the parameters', which is added if it is new. */
static guint column_of(struct csv *csv, const struct pmb_param *param)
{
    g_autofree char *prefixed = param->user ? g_strconcat("args.", param->name, NULL) : NULL;
    const char *name = prefixed ? prefixed : param->name;
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(csv->indices, name));
    if (!index) {
        g_ptr_array_add(csv->params, g_strdup(name));
        index = csv->params->len;
        g_hash_table_insert(csv->indices, csv->params->pdata[index - 1], GUINT_TO_POINTER(index));
    }
    return index - 1;
}

static void collect_params(struct csv *csv, const struct pmb_key *key)
{
    if (json_equal(key->params, csv->collected))
        return;
    csv->collected = key->params;
    size_t count = 0;
    struct pmb_param *params = list_params(key, 0, &count);
    for (size_t i = 0; i < count; i++)
        column_of(csv, &params[i]);
    free(params);
}

static void put_heading(struct csv *csv, const char *before, const char *after)
{
    fprintf(csv->stream, "%s,benchmark", before);
    csv->open = TRUE;
    for (guint i = 0; i < csv->params->len; i++)
        put_text(csv, csv->params->pdata[i]);
    fprintf(csv->stream, ",variant,phase,thread,event,mode,%s", after);
    end_line(csv);
}

static void put_key(struct csv *csv, const struct pmb_key *key, int64_t line_size)
{
    size_t count = 0;
    struct pmb_param *params = list_params(key, line_size, &count);
    g_autofree const struct pmb_param **fields = g_new0(const struct pmb_param *, csv->params->len);
    for (size_t i = 0; i < count; i++)
        if (pmb_param_applies(&params[i], key))
            fields[column_of(csv, &params[i])] = &params[i];
    put_text(csv, key->benchmark);
    for (guint i = 0; i < csv->params->len; i++) {
        if (fields[i] && fields[i]->text)
            put_text(csv, fields[i]->text);
        else
            put_number(csv, fields[i] ? fields[i]->number : NAN);
    }
    free(params);
    put_text(csv, key->variant);
    put_text(csv, key->phase);
    put_integer(csv, key->thread);
    put_text(csv, key->event);
    put_text(csv, pmb_mode_names[key->mode]);
}

#define ROW_HEADING "value,low,high,unit,per,better,source,pass,rounds,reason,emulated,partial"

#define SERIES_HEADING ",round,interval_start,interval_end,interval_value"

static void put_row(struct csv *csv, const struct pmb_result *result, const struct pmb_row *row)
{
    put_key(csv, &row->key, result->header.machine.line_size);
    put_number(csv, row->value);
    put_number(csv, row->low);
    put_number(csv, row->high);
    put_text(csv, row->unit);
    put_text(csv, row->per);
    put_text(csv, pmb_better_names[row->better]);
    put_text(csv, row->source);
    put_integer(csv, row->pass);
    put_integer(csv, (int64_t)row->samples.count);
    put_text(csv, row->reason.code);
    put_flag(csv, result->header.machine.emulated);
    put_flag(csv, result->header.partial);
}

/* The row's own line, and then one for each interval. Those have no `value`, so that no reader
 * takes one for the whole. */
static void put_lines(struct csv *csv, const char *label, const struct pmb_result *result,
                      const struct pmb_row *row, gboolean series_columns)
{
    const struct pmb_intervals *series = &row->series;
    struct pmb_row part = *row;
    part.value = part.low = part.high = NAN;
    put_text(csv, label);
    put_row(csv, result, row);
    fputs(series_columns ? ",,,," : "", csv->stream);
    end_line(csv);
    for (size_t i = 0; i < series->ends.count; i++) {
        put_text(csv, label);
        put_row(csv, result, &part);
        put_number(csv, series->rounds.items[i]);
        put_number(csv, i ? series->ends.items[i - 1] / 1e9 : 0);
        put_number(csv, series->ends.items[i] / 1e9);
        put_number(csv, series->values.items[i] / row->divisor);
        end_line(csv);
    }
}

static gboolean write_results(FILE *stream, const struct pmb_results *results,
                              G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct csv csv = {.stream = stream, .params = params, .indices = indices};
    gboolean series = FALSE;
    for (size_t n = 0; n < results->count; n++) {
        for (size_t i = 0; i < results->items[n]->rows.count; i++) {
            collect_params(&csv, &results->items[n]->rows.items[i].key);
            series |= results->items[n]->rows.items[i].series.ends.count > 0;
        }
    }
    put_heading(&csv, "machine", series ? ROW_HEADING SERIES_HEADING : ROW_HEADING);
    for (size_t n = 0; n < results->count; n++)
        for (size_t i = 0; i < results->items[n]->rows.count; i++)
            put_lines(&csv, results->labels[n], results->items[n],
                      &results->items[n]->rows.items[i], series);
    return TRUE;
}

#define CHANGE_HEADING                                                                             \
    "old,new,ratio,low,high,verdict,gated,unit,per,better,method,reason,emulated,partial,source"

static void put_change(struct csv *csv, const struct pmb_comparison *comparison,
                       const struct pmb_change *change, const char *verdict)
{
    put_text(csv, change->old_benchmark);
    put_key(csv, &change->key, comparison->header.machine.line_size);
    const double numbers[] = {change->old, change->new, change->ratio, change->low, change->high};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        put_number(csv, numbers[i]);
    put_text(csv, verdict);
    put_flag(csv, change->gated);
    put_text(csv, change->unit);
    put_text(csv, change->per);
    put_text(csv, change->unit ? pmb_better_names[change->better] : NULL);
    put_text(csv, change->method);
    put_text(csv, change->reason.code);
    put_flag(csv, comparison->header.machine.emulated || comparison->old_machine.emulated);
    put_flag(csv, comparison->header.partial);
    put_text(csv, change->source);
    end_line(csv);
}

static gboolean write_comparison(FILE *stream, const struct pmb_comparison *comparison,
                                 G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct csv csv = {.stream = stream, .params = params, .indices = indices};
    for (size_t i = 0; i < comparison->rows.count; i++)
        collect_params(&csv, &comparison->rows.items[i].key);
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        collect_params(&csv, &comparison->unmatched.items[i].key);
    put_heading(&csv, "old_benchmark", CHANGE_HEADING);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *change = &comparison->rows.items[i];
        put_change(&csv, comparison, change, pmb_verdict_names[change->verdict]);
    }
    for (size_t i = 0; i < comparison->unmatched.count; i++) {
        const struct pmb_unmatched *row = &comparison->unmatched.items[i];
        struct pmb_change change;
        pmb_record_init(&pmb_change_record, &change);
        change.key = row->key;
        change.gated = row->gated;
        change.reason = row->reason;
        g_autofree char *verdict = g_strconcat("only-", row->side, NULL);
        put_change(&csv, comparison, &change, verdict);
    }
    return TRUE;
}

#define TRACK_HEADING "value,low,high,level,step,step_commits,unit,per,better,gated,source,emulated"

/* A step is on the line of the last commit that may have made it. */
static void put_track(struct csv *csv, const struct pmb_history *history,
                      const struct pmb_track *track)
{
    const struct pmb_step *next = track->steps.items;
    for (size_t i = 0, left = track->steps.count; i < history->commits.count; i++) {
        const struct pmb_revision_info *commit = &history->commits.items[i].revision;
        while (left && next->last < (int64_t)i)
            next++, left--;
        const struct pmb_step *step = left && next->last == (int64_t)i ? next : NULL;
        if (!commit->commit)
            continue;
        put_integer(csv, (int64_t)i);
        put_text(csv, commit->commit);
        put_text(csv, commit->date);
        put_text(csv, commit->subject);
        put_key(csv, &track->key, history->header.machine.line_size);
        put_number(csv, track->values.items[i]);
        put_number(csv, track->lows.items[i]);
        put_number(csv, track->highs.items[i]);
        put_number(csv, track->levels.items[i]);
        put_text(csv, step ? pmb_step_kind_names[step->kind] : NULL);
        put_integer(csv, step ? step->last - step->first + 1 : PMB_NONE);
        put_text(csv, track->unit);
        put_text(csv, track->per);
        put_text(csv, pmb_better_names[track->better]);
        put_flag(csv, track->gated);
        put_text(csv, track->source);
        put_flag(csv, history->header.machine.emulated);
        end_line(csv);
    }
}

static gboolean write_history(FILE *stream, const struct pmb_history *history,
                              G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct csv csv = {.stream = stream, .params = params, .indices = indices};
    for (size_t i = 0; i < history->rows.count; i++)
        collect_params(&csv, &history->rows.items[i].key);
    put_heading(&csv, "index,commit,date,subject", TRACK_HEADING);
    for (size_t i = 0; i < history->rows.count; i++)
        put_track(&csv, history, &history->rows.items[i]);
    return TRUE;
}

static gboolean write_layout(FILE *stream, const struct pmb_layout *layout,
                             G_GNUC_UNUSED GError **error)
{
    struct csv csv = {.stream = stream};
    fputs("name,demangled,source,library,status,detail,section,address,old_section,old_address,"
          "size,old_size,cost,old_cost,share,cold_share,change,low,high,"
          "judged_as,judged_with,judged_change,judged_low,judged_high\n",
          stream);
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *f = &layout->functions.items[i];
        const char *status = f->status ? pmb_status_names[f->status] : NULL;
        const char *const texts[] = {
            f->name,   f->demangled,     f->source,        f->library,     status,
            f->detail, f->place.section, f->place.address, f->old.section, f->old.address};
        const double numbers[] = {
            f->place.cost.cost, f->old.cost.cost, f->place.cost.share, f->place.cost.cold_share,
            f->change.cost,     f->change.low,    f->change.high};
        for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
            put_text(&csv, texts[k]);
        put_integer(&csv, f->place.size);
        put_integer(&csv, f->old.size);
        for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++)
            put_number(&csv, numbers[k]);
        const struct pmb_layout_change *judged = f->judged.as ? &f->judged.change : &f->change;
        bool led = (uint64_t)f->judged.leader < layout->functions.count;
        put_text(&csv, f->judged.as);
        put_text(&csv, led ? layout->functions.items[f->judged.leader].name : NULL);
        put_number(&csv, judged->cost);
        put_number(&csv, judged->low);
        put_number(&csv, judged->high);
        end_line(&csv);
    }
    return TRUE;
}

const struct pmb_report_format pmb_csv_format = {
    .name = "csv",
    .endings = {"csv"},
    .write_results = write_results,
    .write_comparison = write_comparison,
    .write_history = write_history,
    .write_layout = write_layout,
};
