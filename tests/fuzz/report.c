/* Whatever document the readers accept, every format and chart must be able to draw. */
#include "report/chart/history_chart.h"
#include "report/chart/panel.h"
#include "report/formats.h"
#include "report/rows/labels.h"
#include "result/bisection.h"
#include "suite/history_builder.h"

#include <math.h>
#include <stdlib.h>

static void write_script(struct pmb_charts *charts)
{
    g_autoptr(GString) script = g_string_new(NULL);
    for (guint i = 0; i < 2 * charts->charts->len; i++) {
        const struct pmb_picture picture = {.type = i % 2 ? PMB_PICTURE_TEXT : PMB_PICTURE_SVG};
        const struct pmb_frame frame = {&picture, 100, 100, 0, 0, 100};
        pmb_panel_write(script, charts->charts->pdata[i / 2], &frame);
    }
    pmb_charts_free(charts);
}

/* A history's own document, or an array of its commits' files. */
static struct pmb_history *read_history(const json_t *json)
{
    struct pmb_error error;
    g_autoptr(PmbHistoryBuilder) builder = pmb_history_builder_new();
    for (size_t i = 0; i < json_array_size(json); i++) {
        struct pmb_comparison *entry =
            pmb_document_from_json(json_array_get(json, i), &pmb_comparison_type, &error);
        if (entry)
            pmb_history_builder_add(builder, entry, &error);
    }
    return pmb_history_builder_count(builder)
               ? pmb_history_builder_finish(builder, NAN)
               : pmb_document_from_json(json, &pmb_history_type, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    if (!sink) {
        sink = fopen("/dev/null", "we");
        setenv("PATH", "/nonexistent", 1); /* so that HTML starts no gnuplot */
    }
    struct pmb_error error;
    g_autoptr(json_t) json = json_loadb((const char *)data, size, 0, NULL);
    g_autoptr(PmbResult) result =
        json ? pmb_document_from_json(json, &pmb_result_type, &error) : NULL;
    g_autoptr(PmbComparison) comparison =
        json ? pmb_document_from_json(json, &pmb_comparison_type, &error) : NULL;
    struct pmb_document *bisection =
        json ? pmb_document_from_json(json, &pmb_bisection_type, &error) : NULL;
    g_autoptr(PmbHistory) history = json ? read_history(json) : NULL;
    const struct pmb_document *document = result       ? &result->header
                                          : comparison ? &comparison->header
                                          : history    ? &history->header
                                                       : bisection;
    const struct pmb_document *const documents[] = {document, document};
    for (const char *const *name = pmb_report_format_names; document && *name; name++) {
        const struct pmb_report_options options = {.format = pmb_report_format_by_name(*name, NULL),
                                                   .colour = size % 2,
                                                   .width = (int)(size % 150)};
        pmb_report(sink, documents, result ? 1 + size % 3 / 2 : 1, &options, NULL);
    }
    const struct pmb_result *const results[] = {result};
    if (result)
        write_script(
            pmb_charts_of_results(&(struct pmb_results){results, 1, (char *[]){"here"}}, FALSE));
    if (comparison)
        write_script(pmb_charts_of_comparison(comparison));
    if (history)
        write_script(pmb_charts_of_history(history));
    pmb_document_free(bisection);
    return 0;
}
