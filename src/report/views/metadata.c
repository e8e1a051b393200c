/* The parts of a view that are not data: warnings, messages, charts and the machine. */
#include "report/views/metadata.h"

#include "report/chart/gnuplot.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

#define CHART_WIDTH 480 /* pixels; any wider, and a phone would shrink its text too far */

static void warn(struct pmb_view *view, const char *title, const char *label, const char *text)
{
    g_autofree char *named = label ? g_strdup_printf("%s (%s)", title, label) : g_strdup(title);
    pmb_view_add_block(view, named, text)->tone = PMB_TONE_WARNING;
}

void pmb_view_add_warnings(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count)
{
    for (const struct pmb_metadata *doc = documents; doc < documents + count; doc++) {
        if (doc->header->partial)
            warn(view, "Partial", doc->label,
                 "the run was interrupted, and this is only what it had finished.");
        if (doc->emulated)
            warn(view, "Emulated", doc->label,
                 "these counts and times are an emulator's, not those of real hardware.");
    }
}

/* A metric's name does not say so, as that of est.cycles does. */
static void add_estimated(struct pmb_view *view, const GPtrArray *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        const char *name = datum->key->event;
        if (!g_strcmp0(datum->source, PMB_ESTIMATED) && !g_str_has_prefix(name, "est.") &&
            g_hash_table_add(seen, (char *)name))
            pmb_text_join(names, ", ", "%s", name);
    }
    g_autofree char *text =
        g_strdup_printf("these rows come from est.cycles, and not from a count: %s.", names->str);
    if (names->len)
        warn(view, "Estimated", NULL, text);
}

void pmb_view_add_simulated(struct pmb_view *view, const GPtrArray *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *datum = data->pdata[i];
        const char *name =
            g_str_has_prefix(datum->key->event, "sim.") ? "sim.*" : datum->key->event;
        if (pmb_datum_is_simulated(datum) && g_hash_table_add(seen, (char *)name))
            pmb_text_join(names, ", ", "%s", name);
    }
    g_autofree char *text = g_strdup_printf(
        "the rows %s come from a model machine, which has no prefetchers.", names->str);
    if (names->len)
        warn(view, "Simulated", NULL, text);
    add_estimated(view, data);
}

static char *describe_simulation(const struct pmb_metadata *doc)
{
    return doc->simulation && doc->simulation->engine ? pmb_label_simulation(doc->simulation)
                                                      : NULL;
}

/* The same message of several documents. */
struct remark {
    size_t first, last, documents; /* the indexes of those that have it, and their number */
    size_t labels;                 /* that they have between them */
    char text[];
};

static void add_remark(GPtrArray *remarks, GHashTable *by_text, const char *text,
                       const struct pmb_metadata *documents, size_t index)
{
    struct remark *remark = g_hash_table_lookup(by_text, text);
    if (!remark) {
        remark = g_malloc(sizeof *remark + strlen(text) + 1);
        *remark = (struct remark){index, index, 1, 1};
        memcpy(remark->text, text, strlen(text) + 1);
        g_ptr_array_add(remarks, remark);
        g_hash_table_insert(by_text, remark->text, remark);
    }
    remark->labels += g_strcmp0(documents[remark->last].label, documents[index].label) != 0;
    remark->documents += remark->last != index;
    remark->last = index;
}

GPtrArray *pmb_list_messages(const struct pmb_metadata *documents, size_t count, size_t list_offset,
                             gboolean name_benchmarks)
{
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t n = 0; n < count; n++) {
        const pmb_messages *messages = G_STRUCT_MEMBER_P(documents[n].header, list_offset);
        for (size_t i = 0; i < messages->count; i++) {
            const char *benchmark = messages->items[i].benchmark;
            const char *said = messages->items[i].message ? messages->items[i].message : "";
            g_autoptr(GString) text = g_string_new(
                name_benchmarks && benchmark && !strstr(said, benchmark) ? benchmark : NULL);
            pmb_text_join(text, ": ", "%s", said);
            add_remark(remarks, by_text, text->str, documents, n);
        }
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < remarks->len; i++) {
        const struct remark *remark = remarks->pdata[i];
        g_autoptr(GString) line =
            g_string_new(remark->documents < count ? documents[remark->first].label : NULL);
        if (line->len && remark->labels == 2)
            pmb_text_join(line, " and ", "%s", documents[remark->last].label);
        else if (line->len && remark->labels > 2)
            pmb_text_join(line, " and ", "%zu more", remark->labels - 1);
        pmb_text_join(line, ": ", "%s", remark->text);
        pmb_text_list_add(lines, "%s", line->str);
    }
    return lines;
}

static void add_list(struct pmb_view *view, const char *title, const struct pmb_metadata *documents,
                     size_t count, size_t list_offset, gboolean name_benchmarks)
{
    g_autoptr(GPtrArray) lines = pmb_list_messages(documents, count, list_offset, name_benchmarks);
    if (lines->len)
        g_ptr_array_extend_and_steal(pmb_view_add_block(view, title, NULL)->items,
                                     g_steal_pointer(&lines));
}

void pmb_view_add_findings(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count, gboolean name_benchmarks)
{
    add_list(view, "Findings", documents, count, offsetof(struct pmb_document, findings),
             name_benchmarks);
}

void pmb_view_add_charts(struct pmb_view *view, struct pmb_charts *charts)
{
    g_autoptr(PmbCharts) owned = charts;
    struct pmb_chart *const *list = (struct pmb_chart **)owned->charts->pdata;
    guint count = owned->charts->len;
    if (!count)
        return;
    struct pmb_picture pictures[2 * PMB_CHART_LIMIT];
    for (guint i = 0; i < 2 * count; i++)
        pictures[i] = (struct pmb_picture){.type = PMB_PICTURE_SVG,
                                           .theme = i < count ? PMB_THEME_LIGHT : PMB_THEME_DARK,
                                           .charts = &list[i % count],
                                           .count = 1,
                                           .width = CHART_WIDTH};
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) drawn = pmb_gnuplot_draw(pictures, 2 * count, &error);
    struct pmb_block *block = pmb_view_add_block(view, "Charts", NULL);
    for (guint i = 0; drawn && i < count; i++) {
        struct pmb_chart_image image = {g_strdup(list[i]->title), g_bytes_ref(drawn->pdata[i]),
                                        g_bytes_ref(drawn->pdata[count + i])};
        g_array_append_val(block->charts, image);
    }
    if (error)
        pmb_text_list_add(block->footnotes, "None: %s.", error->message);
    else if (owned->left_out)
        pmb_text_list_add(block->footnotes,
                          "%u more were left out; choose with pmubench report -e.",
                          owned->left_out);
}

void pmb_view_add_notes(struct pmb_view *view, const struct pmb_metadata *documents, size_t count)
{
    if (view->format->terminal)
        return;
    add_list(view, "Failures", documents, count, offsetof(struct pmb_document, failures), TRUE);
    add_list(view, "Notes", documents, count, offsetof(struct pmb_document, notes), TRUE);
}

static char *count_or_null(int64_t count)
{
    return count == PMB_NONE ? NULL : g_strdup_printf("%" PRId64, count);
}

static char *size_or_null(int64_t bytes)
{
    return bytes > 0 ? pmb_format_size((double)bytes) : NULL;
}

static char *describe_caches(const struct pmb_machine_info *machine)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < machine->caches.count; i++) {
        g_autofree char *name = pmb_label_cache(&machine->caches.items[i]);
        g_autofree char *size = size_or_null(machine->caches.items[i].size);
        if (size)
            pmb_text_join(text, ", ", "%s %s", name, size);
    }
    return g_string_free(text, FALSE);
}

struct property {
    const char *name;
    char *value;
};

static void clear_property(gpointer property)
{
    g_free(((struct property *)property)->value);
}

static GArray *list_properties(const struct pmb_metadata *doc)
{
    const struct pmb_machine_info *machine = doc->machine;
    const struct property properties[] = {
        {"Host", g_strdup(machine->host)},
        {"CPU", g_strdup(machine->cpu)},
        {"CPU id", g_strdup(machine->cpu_id)},
        {"Architecture", g_strdup(machine->arch)},
        {"PMU", g_strdup(machine->pmu ? machine->pmu : "none")},
        {"Hypervisor", g_strdup(machine->emulated ? "an emulator" : machine->hypervisor)},
        {"Online CPUs", count_or_null(machine->cpus)},
        {"Pinned to CPU", count_or_null(machine->pinned_cpu)},
        {"Caches", describe_caches(machine)},
        {"Cache line", size_or_null(machine->line_size)},
        {"Page", size_or_null(machine->page_size)},
        {"Huge page", size_or_null(machine->huge_page_size)},
        {"Transparent huge pages", g_strdup(machine->thp)},
        {"Governor", g_strdup(machine->governor)},
        {"Kernel", g_strdup(machine->kernel)},
        {"perf_event_paranoid", count_or_null(machine->paranoid)},
        {"Method", g_strdup(doc->method)},
        {"Rows named sim.*", describe_simulation(doc)},
        {"Commit", pmb_label_revision(&doc->header->revision)},
        {"Date", g_strdup(doc->header->date)},
        {"Command", pmb_label_command(&doc->header->tool)},
        {"pmubench", g_strdup(doc->header->tool.version)},
    };
    GArray *list = g_array_new(FALSE, FALSE, sizeof properties[0]);
    g_array_set_clear_func(list, clear_property);
    return g_array_append_vals(list, properties, G_N_ELEMENTS(properties));
}

static void add_machine_table(struct pmb_view *view, const struct pmb_metadata *documents,
                              size_t count)
{
    struct pmb_block *block = pmb_view_add_block(view, count > 1 ? "Machines" : "Machine", NULL);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "", TRUE);
    for (size_t i = 0; i < count; i++) {
        pmb_block_add_column(block, NULL, documents[i].label, TRUE);
        g_ptr_array_add(lists, list_properties(&documents[i]));
    }
    for (guint index = 0; count && index < ((GArray *)lists->pdata[0])->len; index++) {
        struct pmb_table_line *line = NULL;
        for (size_t i = 0; i < count; i++) {
            const struct property *property =
                &g_array_index((GArray *)lists->pdata[i], struct property, index);
            if (!property->value || !*property->value)
                continue;
            line = line ? line : pmb_block_add_line(block);
            pmb_cell_set(&line->cells[0], property->name);
            pmb_cell_set(&line->cells[i + 1], property->value);
        }
    }
}

void pmb_view_add_machines(struct pmb_view *view, const struct pmb_metadata *documents,
                           size_t count)
{
    if (view->format->rich) {
        add_machine_table(view, documents, count);
        return;
    }
    struct pmb_block *block = pmb_view_add_block(view, NULL, NULL);
    for (const struct pmb_metadata *doc = documents; doc < documents + count; doc++) {
        g_autofree char *machine =
            doc->machine->kernel || doc->machine->cpu ? pmb_label_machine(doc->machine) : NULL;
        g_autofree char *command = pmb_label_command(&doc->header->tool);
        g_autoptr(GString) text = g_string_new(doc->label);
        if (machine)
            pmb_text_join(text, ": ", "%s", machine);
        if (doc->method)
            pmb_text_join(text, "; ", "%s", doc->method);
        g_autofree char *revision = pmb_label_revision(&doc->header->revision);
        if (revision && doc->header->type == &pmb_result_type)
            pmb_text_join(text, "; ", "commit %s", revision);
        if (!view->format->terminal && *command)
            pmb_text_join(text, "; ", "%s", command);
        if (text->len)
            pmb_block_explain(block, "%s", text->str);
        g_autofree char *simulation = describe_simulation(doc);
        if (simulation)
            pmb_block_explain(block, "sim.*: %s", simulation);
    }
}
