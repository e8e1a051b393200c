/* The JSON that benchmark trackers read: Google Benchmark's, Bencher's, and that of
 * github-action-benchmark. */
#include "compare/negligible.h"
#include "compare/row_kinds.h"
#include "report/formats.h"
#include "report/rows/grouping.h"
#include "report/rows/text.h"
#include "result/calls.h"

#include <math.h>
#include <string.h>

/* Bencher's limits on the length of names, in bytes. */
#define BENCHER_BENCHMARK_LIMIT 1024
#define BENCHER_MEASURE_LIMIT 64

/* The floors of --format github: of a ratio, and as shares of an event in both modes. */
#define METRIC_FLOOR 0.01
#define KERNEL_MODE_FLOOR 0.01
#define CPU_TIME_FLOOR 0.1

#define MEDIAN SIZE_MAX /* in place of a round's index */

/* The data that differ only in event and mode: what these tools call a benchmark. */
struct benchmark {
    char *name;
    GPtrArray *data;
    guint index;
};

static void clear_benchmark(gpointer data)
{
    struct benchmark *benchmark = data;
    g_free(benchmark->name);
    g_ptr_array_unref(benchmark->data);
}

/* Steals the reference to `value`. Aborts if that is NULL, which means out of memory. */
static void set(json_t *object, const char *key, json_t *value)
{
    pmb_need_memory(json_object_set_new(object, key, value) == 0);
}

static void push(json_t *array, json_t *value)
{
    pmb_need_memory(json_array_append_new(array, value) == 0);
}

/* Only a kernel, which has a size, can be measured per several things. */
static char *describe_per(const GPtrArray *data)
{
    const struct pmb_datum *first = data->pdata[0];
    const char *per = pmb_data_per(data);
    gboolean chosen =
        per && strcmp(per, "line") != 0 && json_object_get(first->key->params, "size");
    return g_strconcat(chosen ? "/per:" : "", chosen ? per : NULL, NULL);
}

static GArray *list_benchmarks(const struct pmb_dataset *dataset)
{
    g_autoptr(GArray) by = pmb_case_dimensions(dataset, dataset->data);
    g_array_prepend_val(by, (guint){PMB_BY_MACHINE});
    g_autoptr(GPtrArray) valued = pmb_data_where(dataset->data, pmb_datum_has_value);
    g_autoptr(GPtrArray) subsets = pmb_data_split(valued, by);
    gboolean several = pmb_data_vary(dataset->data, PMB_BY_MACHINE);

    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct benchmark));
    g_array_set_clear_func(list, clear_benchmark);
    for (guint i = 0; i < subsets->len; i++) {
        const struct pmb_datum *first = pmb_first_datum(subsets, i);
        g_autofree char *name = pmb_label_case(first->key);
        g_autofree char *per = describe_per(subsets->pdata[i]);
        g_autofree char *whole =
            g_strconcat(several ? pmb_datum_label(first, PMB_BY_MACHINE) : "", several ? "/" : "",
                        name, per, first->machine->emulated ? "/emulated" : "", NULL);
        struct benchmark benchmark = {g_utf8_make_valid(whole, -1),
                                      g_ptr_array_ref(subsets->pdata[i]), i};
        g_array_append_val(list, benchmark);
    }
    return list;
}

/* These formats have no field for the source, so a simulated or estimated metric is marked in its
 * name. */
static char *metric_name(const struct pmb_row *row)
{
    g_autofree char *name = pmb_label_event(&row->key);
    const char *mark = pmb_source_is_simulated(row->source)     ? "sim."
                       : !g_strcmp0(row->source, PMB_ESTIMATED) ? "est."
                                                                : "";
    return g_strconcat(g_str_has_prefix(name, mark) ? "" : mark, name, NULL);
}

static double value_in_round(const struct pmb_row *row, size_t round)
{
    if (round == MEDIAN || pmb_row_is_simulated_once(row))
        return row->value;
    return round < row->samples.count ? pmb_row_sample(row, round) : NAN;
}

static const struct pmb_row *find_row(const GPtrArray *data, const char *event, enum pmb_mode mode)
{
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        if (datum->key->mode == mode && g_str_equal(datum->key->event, event))
            return datum->row;
    }
    return NULL;
}

/* The format demands a CPU time, so elapsed time stands in where none was measured. */
static double cpu_time(const GPtrArray *data, size_t round, double elapsed)
{
    const struct pmb_row *all = find_row(data, "cpu-time", PMB_MODE_ALL);
    const struct pmb_row *user = find_row(data, "cpu-time", PMB_MODE_USER);
    const struct pmb_row *kernel = find_row(data, "cpu-time", PMB_MODE_KERNEL);
    double time = all ? value_in_round(all, round) : NAN;
    if (!all && user && kernel)
        time = value_in_round(user, round) + value_in_round(kernel, round);
    return isfinite(time) ? time : elapsed;
}

static void add_gbench_run(json_t *runs, const struct benchmark *benchmark,
                           const struct pmb_row *time, size_t round)
{
    double elapsed = value_in_round(time, round);
    if (!isfinite(elapsed))
        return;
    gboolean median = round == MEDIAN;
    json_int_t rounds = (json_int_t)time->samples.count;
    json_t *run = json_pack(
        "{s:s+, s:i, s:i, s:s, s:s, s:I, s:i, s:I, s:f, s:f, s:s}", "name", benchmark->name,
        median ? "_median" : "", "family_index", benchmark->index, "per_family_instance_index", 0,
        "run_name", benchmark->name, "run_type", median ? "aggregate" : "iteration", "repetitions",
        rounds, "threads", 1, "iterations",
        median ? rounds : (json_int_t)CLAMP(time->divisor, 1, 1e18), "real_time", elapsed,
        "cpu_time", cpu_time(benchmark->data, round, elapsed), "time_unit", "ns");
    push(runs, run);
    if (median) {
        set(run, "aggregate_name", json_string("median"));
        set(run, "aggregate_unit", json_string("time"));
    } else {
        set(run, "repetition_index", json_integer((json_int_t)round));
    }
    for (guint i = 0; i < benchmark->data->len; i++) {
        const struct pmb_row *row = ((struct pmb_datum *)benchmark->data->pdata[i])->row;
        g_autofree char *counter = metric_name(row);
        g_autofree char *prefixed = g_strconcat("counter:", counter, NULL);
        if (row != time && isfinite(value_in_round(row, round)))
            set(run, json_object_get(run, counter) ? prefixed : counter,
                json_real(value_in_round(row, round)));
    }
}

static json_t *gbench_context(const struct pmb_result *result)
{
    const struct pmb_machine_info *machine = &result->header.machine;
    json_t *caches = json_array();
    for (size_t i = 0; i < machine->caches.count; i++) {
        const struct pmb_cache_info *cache = &machine->caches.items[i];
        g_autofree char *type = g_strdup(cache->type ? cache->type : "unified");
        *type = g_ascii_toupper(*type);
        push(caches,
             json_pack("{s:s, s:I, s:I}", "type", type, "level", (json_int_t)MAX(cache->level, 0),
                       "size", (json_int_t)MAX(cache->size, 0)));
    }
    return json_pack("{s:s*, s:s*, s:s, s:I, s:o, s:s*, s:s*, s:b, s:b}", "date",
                     result->header.date, "host_name", machine->host, "executable", "pmubench",
                     "num_cpus", (json_int_t)MAX(machine->cpus, 0), "caches", caches, "cpu",
                     machine->cpu, "pmubench_version", result->header.tool.version, "emulated",
                     machine->emulated, "partial", result->header.partial);
}

/* Each round is a repetition, so that compare.py can run its rank test. */
static void add_gbench(json_t *runs, const struct benchmark *benchmark)
{
    const struct pmb_row *time = find_row(benchmark->data, "time", PMB_MODE_ALL);
    if (!time)
        return;
    for (size_t round = 0; round < time->samples.count; round++)
        add_gbench_run(runs, benchmark, time, round);
    add_gbench_run(runs, benchmark, time, MEDIAN);
}

/* A name past the limit keeps its start, and ends in a hash of the whole. */
static char *within_limit(const char *name, size_t limit)
{
    if (strlen(name) <= limit)
        return g_strdup(name);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    const char *end = g_utf8_find_prev_char(name, name + limit - 8);
    return g_strdup_printf("%.*s~%.8s", (int)(end - name), name, hash);
}

/* "latency" is Bencher's built-in measure in nanoseconds, which a user's metric must not take. */
static char *bencher_measure(const char *event)
{
    if (g_str_equal(event, "time"))
        return g_strdup("latency");
    return within_limit(g_str_equal(event, "latency") ? "counter:latency" : event,
                        BENCHER_MEASURE_LIMIT);
}

static void add_bencher(json_t *document, const struct benchmark *benchmark)
{
    json_t *measures = json_object();
    g_autofree char *name = within_limit(benchmark->name, BENCHER_BENCHMARK_LIMIT);
    set(document, name, measures);
    for (guint i = 0; i < benchmark->data->len; i++) {
        const struct pmb_row *row = ((struct pmb_datum *)benchmark->data->pdata[i])->row;
        json_t *metric = json_pack("{s:f}", "value", row->value);
        g_autofree char *event = metric_name(row);
        g_autofree char *measure = bencher_measure(event);
        set(measures, measure, metric);
        if (isfinite(row->low) && isfinite(row->high)) {
            set(metric, "lower_value", json_real(row->low));
            set(metric, "upper_value", json_real(row->high));
        }
    }
}

/* The action alerts on new over old, so a figure that hovers around 0 is held at a floor. */
static double github_floor(const struct pmb_row *row, const struct pmb_context *context)
{
    if (g_str_equal(row->key.event, "time") || g_str_equal(row->key.event, PMB_EST_CYCLES))
        return PMB_CLOCK_ERROR / row->divisor;
    if (pmb_is_metric(row))
        return METRIC_FLOOR;
    struct pmb_negligible negligible = pmb_negligible(row, context);
    double share = pmb_is_timed(row->source, row->unit) ? CPU_TIME_FLOOR : KERNEL_MODE_FLOOR;
    return fmax(fmax(negligible.work, negligible.strays), share * negligible.whole);
}

/* The action takes any rise for a regression, so it gets only the rows where that is so. A metric
 * of kernel mode is often a ratio of two strays, and one preemption makes a slowest call. */
static gboolean suits_github(const struct pmb_row *row)
{
    return row->better == PMB_BETTER_LOWER && !pmb_key_is_call_figure(&row->key) &&
           !(pmb_is_metric(row) && row->key.mode == PMB_MODE_KERNEL);
}

static json_t *github_entry(const char *benchmark, const struct pmb_datum *datum, double floor)
{
    const struct pmb_row *row = datum->row;
    g_autofree char *event = metric_name(row);
    g_autofree char *unit = pmb_label_unit(&row->key, row->unit, row->per);
    g_autofree char *machine = pmb_datum_is_simulated(datum)
                                   ? pmb_label_simulation(&datum->result->simulation)
                                   : pmb_label_machine(datum->machine);
    json_t *entry = json_pack("{s:s++, s:s, s:f, s:s}", "name", benchmark, " ", event, "unit", unit,
                              "value", fmax(row->value, floor), "extra", machine);
    if (row->value < floor) {
        set(entry, "range", json_string("or less"));
        set(entry, "extra",
            json_sprintf("%s; measured %.3g, which is negligible", machine, row->value));
    } else if (isfinite(row->low) && isfinite(row->high)) {
        set(entry, "range",
            json_sprintf("± %.3g", fmax(row->high - row->value, row->value - row->low)));
    }
    return entry;
}

/* Calls `add` for each benchmark, and returns whether `body` then holds anything. */
static gboolean fill(json_t *body, void (*add)(json_t *body, const struct benchmark *benchmark),
                     const struct pmb_results *results)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_results(results);
    g_autoptr(GArray) list = list_benchmarks(dataset);
    for (guint i = 0; i < list->len; i++)
        add(body, &g_array_index(list, struct benchmark, i));
    return json_object_size(body) + json_array_size(body) > 0;
}

static gboolean fail_empty(const char *format, const char *needed, GError **error)
{
    return pmb_fail(error, PMB_ERROR_INPUT, "--format %s needs %s, and there is none", format,
                    needed);
}

/* In ASCII, since compare.py reads its files in the locale's encoding. */
static gboolean dump(FILE *stream, const json_t *document)
{
    pmb_need_memory(document);
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    return TRUE;
}

static gboolean write_gbench(FILE *stream, const struct pmb_results *results, GError **error)
{
    g_autoptr(json_t) runs = json_array();
    if (!fill(runs, add_gbench, results))
        return fail_empty("gbench", "the event \"time\"", error);
    g_autoptr(json_t) document =
        json_pack("{s:o, s:O}", "context", gbench_context(results->items[0]), "benchmarks", runs);
    return dump(stream, document);
}

static gboolean write_bencher(FILE *stream, const struct pmb_results *results, GError **error)
{
    g_autoptr(json_t) document = json_object();
    if (!fill(document, add_bencher, results))
        return fail_empty("bencher", "a row that has a value", error);
    return dump(stream, document);
}

/* `floors` has one for each row of the results, in their order. */
static gboolean write_floored(FILE *stream, const struct pmb_results *results, const GArray *floors,
                              GError **error)
{
    g_autoptr(PmbDataset) dataset = pmb_dataset_of_results(results);
    g_autoptr(GHashTable) floor_of = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < floors->len; i++)
        g_hash_table_insert(floor_of, dataset->data->pdata[i], &g_array_index(floors, double, i));
    g_autoptr(GArray) list = list_benchmarks(dataset);
    g_autoptr(json_t) entries = json_array();
    for (guint i = 0; i < list->len; i++) {
        const struct benchmark *benchmark = &g_array_index(list, struct benchmark, i);
        for (guint k = 0; k < benchmark->data->len; k++) {
            const struct pmb_datum *datum = benchmark->data->pdata[k];
            const double *floor = g_hash_table_lookup(floor_of, datum);
            if (suits_github(datum->row))
                push(entries, github_entry(benchmark->name, datum, *floor));
        }
    }
    if (!json_array_size(entries))
        return fail_empty("github", "a row with a value of which less is better", error);
    return dump(stream, entries);
}

static gboolean write_github(FILE *stream, const struct pmb_results *results, GError **error)
{
    g_autoptr(GArray) floors = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t n = 0; n < results->count; n++) {
        const struct pmb_result *result = results->items[n];
        g_autofree struct pmb_context *contexts = pmb_contexts_new(result);
        for (size_t i = 0; i < result->rows.count; i++)
            g_array_append_vals(floors,
                                &(double){github_floor(&result->rows.items[i], &contexts[i])}, 1);
    }
    return write_floored(stream, results, floors, error);
}

/* One side of a comparison as a result, which borrows all but its array of rows. */
static struct pmb_result side_of(const struct pmb_comparison *comparison, gboolean old)
{
    struct pmb_result result = {
        .header.tool = comparison->header.tool,
        .header.date = comparison->header.date,
        .header.machine = old && comparison->old_machine.cpu ? comparison->old_machine
                                                             : comparison->header.machine,
        .header.partial = comparison->header.partial,
        .rows = {g_new(struct pmb_row, comparison->rows.count), comparison->rows.count},
    };
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct pmb_change *change = &comparison->rows.items[i];
        struct pmb_row row = pmb_row_blank();
        row.key = change->key;
        row.source = change->source;
        row.unit = change->unit;
        row.per = change->per;
        row.better = change->better;
        row.value = old ? change->old : change->new;
        row.samples = old ? change->old_samples : change->new_samples;
        result.rows.items[i] = row;
    }
    return result;
}

static gboolean write_sides(FILE *stream, const struct pmb_comparison *comparison,
                            gboolean with_old, pmb_results_writer *writer, GError **error)
{
    static char *labels[] = {"old", "new"};
    const struct pmb_result old = side_of(comparison, TRUE);
    const struct pmb_result new = side_of(comparison, FALSE);
    const struct pmb_result *const results[] = {&old, &new};
    size_t first = with_old ? 0 : 1;
    gboolean written =
        writer(stream, &(struct pmb_results){results + first, 2 - first, labels + first}, error);
    g_free(old.rows.items);
    g_free(new.rows.items);
    return written;
}

static gboolean write_gbench_comparison(FILE *stream, const struct pmb_comparison *comparison,
                                        GError **error)
{
    return write_sides(stream, comparison, TRUE, write_gbench, error);
}

/* Bencher and the action keep their own history, so they get only the new side. */
static gboolean write_bencher_comparison(FILE *stream, const struct pmb_comparison *comparison,
                                         GError **error)
{
    return write_sides(stream, comparison, FALSE, write_bencher, error);
}

static gboolean write_github_comparison(FILE *stream, const struct pmb_comparison *comparison,
                                        GError **error)
{
    static char *label = "new";
    const struct pmb_result new = side_of(comparison, FALSE);
    g_autoptr(GArray) floors = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < new.rows.count; i++) {
        double floor =
            pmb_is_metric(&new.rows.items[i]) ? METRIC_FLOOR : comparison->rows.items[i].negligible;
        g_array_append_val(floors, floor);
    }
    gboolean written =
        write_floored(stream, &(struct pmb_results){&(const struct pmb_result *){&new}, 1, &label},
                      floors, error);
    g_free(new.rows.items);
    return written;
}

const struct pmb_report_format pmb_gbench_format = {
    .name = "gbench", .write_results = write_gbench, .write_comparison = write_gbench_comparison};
const struct pmb_report_format pmb_bencher_format = {.name = "bencher",
                                                     .write_results = write_bencher,
                                                     .write_comparison = write_bencher_comparison};
const struct pmb_report_format pmb_github_format = {
    .name = "github", .write_results = write_github, .write_comparison = write_github_comparison};
