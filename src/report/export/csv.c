/* Tidy CSV, as RFC 4180 quotes it: a line per figure, and a column per parameter. */
#include "report/export/export.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct sheet {
    FILE *stream;
    GPtrArray *params;       /* the parameters' column names */
    GHashTable *indices;     /* by name, counting from 1 */
    const json_t *collected; /* the latest params to have been given columns */
    gboolean open;           /* the line has a field already */
};

static void start_field(struct sheet *sheet)
{
    if (sheet->open)
        fputc(',', sheet->stream);
    sheet->open = TRUE;
}

static void end_line(struct sheet *sheet)
{
    fputc('\n', sheet->stream);
    sheet->open = FALSE;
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

static void put_text(struct sheet *sheet, const char *text)
{
    start_field(sheet);
    if (!text || !*text)
        return;
    /* A spreadsheet runs what starts like a formula, unless an apostrophe comes first. */
    const char *start = text + strspn(text, " \n");
    gboolean formula = *start && strchr("=+-@", *start);
    if (!formula && is_plain(text)) {
        fputs(text, sheet->stream);
        return;
    }
    g_autofree char *clean = clean_lines(text);
    g_autoptr(GString) quoted = g_string_new(clean);
    g_string_replace(quoted, "\"", "\"\"", 0);
    fprintf(sheet->stream, "\"%s%s\"", formula ? "'" : "", quoted->str);
}

/* The shorter form, if it reads back as the same number. */
static void put_number(struct sheet *sheet, double number)
{
    char text[32];
    start_field(sheet);
    if (!isfinite(number))
        return;
    if (fabs(number) < 1e15 && number == trunc(number)) {
        fprintf(sheet->stream, "%" PRId64, (int64_t)number);
        return;
    }
    g_snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number)
        g_snprintf(text, sizeof text, "%.17g", number);
    fputs(text, sheet->stream);
}

static void put_integer(struct sheet *sheet, int64_t number)
{
    start_field(sheet);
    if (number != PMB_NONE)
        fprintf(sheet->stream, "%" PRId64, number);
}

static void put_flag(struct sheet *sheet, bool flag)
{
    put_text(sheet, flag ? "true" : "false");
}

static struct pmb_param *list_params(const struct pmb_key *key, int64_t line_size, size_t *count)
{
    struct pmb_param *params = pmb_params_list(key->params, line_size, count);
    pmb_need_memory(params);
    return params;
}

/* The parameter's column among the parameters', which is added if it is new. */
static guint column_of(struct sheet *sheet, const struct pmb_param *param)
{
    g_autofree char *prefixed = param->user ? g_strconcat("args.", param->name, NULL) : NULL;
    const char *name = prefixed ? prefixed : param->name;
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(sheet->indices, name));
    if (!index) {
        g_ptr_array_add(sheet->params, g_strdup(name));
        index = sheet->params->len;
        g_hash_table_insert(sheet->indices, sheet->params->pdata[index - 1],
                            GUINT_TO_POINTER(index));
    }
    return index - 1;
}

static void collect_params(struct sheet *sheet, const struct pmb_key *key)
{
    if (json_equal(key->params, sheet->collected))
        return;
    sheet->collected = key->params;
    size_t count = 0;
    struct pmb_param *params = list_params(key, 0, &count);
    for (size_t i = 0; i < count; i++)
        column_of(sheet, &params[i]);
    free(params);
}

static void put_heading(struct sheet *sheet, const char *before, const char *after)
{
    fprintf(sheet->stream, "%s,benchmark", before);
    sheet->open = TRUE;
    for (guint i = 0; i < sheet->params->len; i++)
        put_text(sheet, sheet->params->pdata[i]);
    fprintf(sheet->stream, ",variant,phase,thread,event,mode,%s", after);
    end_line(sheet);
}

static void put_key(struct sheet *sheet, const struct pmb_key *key, int64_t line_size)
{
    size_t count = 0;
    struct pmb_param *params = list_params(key, line_size, &count);
    g_autofree const struct pmb_param **fields =
        g_new0(const struct pmb_param *, sheet->params->len);
    for (size_t i = 0; i < count; i++)
        if (pmb_param_applies(&params[i], key))
            fields[column_of(sheet, &params[i])] = &params[i];
    put_text(sheet, key->benchmark);
    for (guint i = 0; i < sheet->params->len; i++) {
        if (fields[i] && fields[i]->text)
            put_text(sheet, fields[i]->text);
        else
            put_number(sheet, fields[i] ? fields[i]->number : NAN);
    }
    free(params);
    put_text(sheet, key->variant);
    put_text(sheet, key->phase);
    put_integer(sheet, key->thread);
    put_text(sheet, key->event);
    put_text(sheet, pmb_mode_names[key->mode]);
}

#define ROW_HEADING "value,low,high,unit,per,better,source,pass,rounds,reason,emulated,partial"

static void put_row(struct sheet *sheet, const struct pmb_result *result, const struct pmb_row *row)
{
    put_key(sheet, &row->key, result->header.machine.line_size);
    put_number(sheet, row->value);
    put_number(sheet, row->low);
    put_number(sheet, row->high);
    put_text(sheet, row->unit);
    put_text(sheet, row->per);
    put_text(sheet, pmb_better_names[row->better]);
    put_text(sheet, row->source);
    put_integer(sheet, row->pass);
    put_integer(sheet, (int64_t)row->samples.count);
    put_text(sheet, row->reason.code);
    put_flag(sheet, result->header.machine.emulated);
    put_flag(sheet, result->header.partial);
    end_line(sheet);
}

void pmb_export_csv(FILE *stream, const struct pmb_result *const *results, size_t count,
                    const char *const *sides)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct sheet sheet = {.stream = stream, .params = params, .indices = indices};
    for (size_t side = 0; side < count; side++)
        for (size_t i = 0; i < results[side]->rows.count; i++)
            collect_params(&sheet, &results[side]->rows.items[i].key);
    put_heading(&sheet, "machine", ROW_HEADING);
    for (size_t side = 0; side < count; side++) {
        for (size_t i = 0; i < results[side]->rows.count; i++) {
            put_text(&sheet, sides[side]);
            put_row(&sheet, results[side], &results[side]->rows.items[i]);
        }
    }
}

#define CHANGE_HEADING                                                                             \
    "old,new,ratio,low,high,verdict,gated,unit,per,better,method,reason,emulated,partial,source"

static void put_change(struct sheet *sheet, const struct pmb_comparison *comparison,
                       const struct pmb_change *change, const char *verdict)
{
    put_text(sheet, change->old_benchmark);
    put_key(sheet, &change->key, comparison->header.machine.line_size);
    const double numbers[] = {change->old, change->new, change->ratio, change->low, change->high};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        put_number(sheet, numbers[i]);
    put_text(sheet, verdict);
    put_flag(sheet, change->gated);
    put_text(sheet, change->unit);
    put_text(sheet, change->per);
    put_text(sheet, change->unit ? pmb_better_names[change->better] : NULL);
    put_text(sheet, change->method);
    put_text(sheet, change->reason.code);
    put_flag(sheet, comparison->header.machine.emulated || comparison->old_machine.emulated);
    put_flag(sheet, comparison->header.partial);
    put_text(sheet, change->source);
    end_line(sheet);
}

void pmb_export_comparison_csv(FILE *stream, const struct pmb_comparison *comparison)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct sheet sheet = {.stream = stream, .params = params, .indices = indices};
    for (size_t i = 0; i < comparison->rows.count; i++)
        collect_params(&sheet, &comparison->rows.items[i].key);
    for (size_t i = 0; i < comparison->unmatched.count; i++)
        collect_params(&sheet, &comparison->unmatched.items[i].key);
    put_heading(&sheet, "old_benchmark", CHANGE_HEADING);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *change = &comparison->rows.items[i];
        put_change(&sheet, comparison, change, pmb_verdict_names[change->verdict]);
    }
    for (size_t i = 0; i < comparison->unmatched.count; i++) {
        const struct pmb_unmatched *row = &comparison->unmatched.items[i];
        struct pmb_change change;
        pmb_record_init(&pmb_change_record, &change);
        change.key = row->key;
        change.gated = row->gated;
        change.reason = row->reason;
        g_autofree char *verdict = g_strconcat("only-", row->side, NULL);
        put_change(&sheet, comparison, &change, verdict);
    }
}

void pmb_export_csv_line(FILE *stream, const char *const *texts, size_t text_count,
                         const double *numbers, size_t number_count)
{
    struct sheet sheet = {.stream = stream};
    for (size_t i = 0; i < text_count; i++)
        put_text(&sheet, texts[i]);
    for (size_t i = 0; i < number_count; i++)
        put_number(&sheet, numbers[i]);
    end_line(&sheet);
}
