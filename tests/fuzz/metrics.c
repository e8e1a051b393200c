/* Each line is a --metric. Those that are accepted are derived from a made-up cell. */
#include "selecting.h"

#include <math.h>

static void add_rows(struct pmb_result *result, const char *event, const bool *modes)
{
    for (int mode = PMB_MODE_USER; mode <= PMB_MODE_ALL; mode++) {
        struct pmb_row row = pmb_row_blank();
        row.key.benchmark = "k";
        row.key.event = event;
        row.key.mode = (enum pmb_mode)mode;
        row.source = "counted";
        row.unit = "events";
        row.per = "line";
        row.samples = (pmb_numbers){(double[]){(double)result->rows.count, mode, NAN}, 3};
        g_assert(!modes[mode] || pmb_result_add_row(result, &row));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strdelimit(g_strndup((const char *)data, size), "@", '_');
    g_auto(GStrv) lines = g_strsplit(text, "\n", 8);
    g_autoptr(PmbSelection) selection = gather(&(struct pmb_selection_request){.metrics = lines});
    if (!selection)
        return 0;
    g_autoptr(PmbResult) result = pmb_document_new(&pmb_result_type);
    add_rows(result, "time", (bool[3]){[PMB_MODE_ALL] = true});
    for (size_t i = 0; i < selection->events.count; i++)
        add_rows(result, selection->events.items[i].info.name, selection->events.items[i].modes);
    pmb_selection_derive(selection, result, 0);
    for (size_t i = 0; i < result->rows.count; i++)
        g_assert(isfinite(result->rows.items[i].value) == !result->rows.items[i].reason.code);
    return 0;
}
