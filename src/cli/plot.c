/* pmubench plot: draws stored results, comparisons and histories as charts. */
#include "cli/stored.h"
#include "report/chart/gnuplot.h"
#include "report/chart/history_chart.h"
#include "report/rows/labels.h"
#include "report/rows/text.h"
#include "util/files.h"

#include <string.h>

#define PANEL_WIDTH 640 /* pixels */

static gboolean choose_type(const char *path, enum pmb_picture_type *type, GError **error)
{
    static const char *const endings[] = {
        [PMB_PICTURE_SVG] = "svg", [PMB_PICTURE_PNG] = "png", [PMB_PICTURE_PDF] = "pdf"};
    g_autofree char *ending = pmb_path_ending(path);
    for (*type = 0; *type < PMB_PICTURE_TEXT; ++*type)
        if (g_str_equal(ending, endings[*type]))
            return TRUE;
    return !path ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "the name %s does not say which picture to draw: end it in .svg, .png or .pdf",
                    path);
}

/* NULL for a type of document that has none. */
static struct pmb_charts *pick_charts(const struct pmb_stored *stored)
{
    if (stored->type == &pmb_comparison_type)
        return pmb_charts_of_comparison(stored->documents->pdata[0]);
    if (stored->type == &pmb_history_type)
        return pmb_charts_of_history(stored->documents->pdata[0]);
    if (stored->type != &pmb_result_type)
        return NULL;
    const struct pmb_result *const *results = (const void *)stored->documents->pdata;
    g_auto(GStrv) sides = pmb_label_documents((const void *)results, stored->documents->len,
                                              (const char *const *)stored->files->pdata);
    return pmb_charts_of_results(&(struct pmb_results){results, stored->documents->len, sides},
                                 FALSE);
}

static char *name_machines(const struct pmb_stored *stored)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < stored->documents->len; i++) {
        const struct pmb_document *document = stored->documents->pdata[i];
        g_autofree char *name = pmb_label_machine(&document->machine);
        if (!strstr(text->str, name))
            pmb_text_join(text, "; ", "%s", name);
    }
    return g_string_free(text, FALSE);
}

static gboolean save(const char *path, const struct pmb_stored *stored, const GPtrArray *charts,
                     enum pmb_picture_type type, GError **error)
{
    g_autofree char *footer = name_machines(stored);
    const struct pmb_picture picture = {.type = type,
                                        .charts = (struct pmb_chart **)charts->pdata,
                                        .count = charts->len,
                                        .width = PANEL_WIDTH,
                                        .footer = footer};
    g_autoptr(GPtrArray) drawn = pmb_gnuplot_draw(&picture, 1, error);
    return drawn && pmb_output_save(path, g_bytes_get_data(drawn->pdata[0], NULL),
                                    g_bytes_get_size(drawn->pdata[0]), error);
}

static gboolean print(const GPtrArray *charts, int width, GError **error)
{
    struct pmb_picture pictures[PMB_CHART_LIMIT];
    for (guint i = 0; i < charts->len; i++)
        pictures[i] = (struct pmb_picture){.type = PMB_PICTURE_TEXT,
                                           .charts = (struct pmb_chart **)charts->pdata + i,
                                           .count = 1,
                                           .width = CLAMP(width - 1, 50, 100)};
    g_autoptr(GPtrArray) drawn = pmb_gnuplot_draw(pictures, charts->len, error);
    for (guint i = 0; drawn && i < drawn->len; i++) {
        g_autofree char *text =
            g_strndup(g_bytes_get_data(drawn->pdata[i], NULL), g_bytes_get_size(drawn->pdata[i]));
        /* gnuplot starts with a form feed, even when told not to. */
        g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
        fputs(i > 0 ? "\n" : "", stdout);
        for (size_t k = 0; lines[k]; k++)
            puts(g_strchomp(lines[k]));
    }
    return drawn != NULL;
}

static int run(const struct pmb_options *options, GError **error)
{
    g_auto(PmbStored) stored = {0};
    enum pmb_picture_type type;
    if (!pmb_stored_open(&stored, options, error) || !choose_type(options->output, &type, error))
        return PMB_ERROR_INPUT;
    if (stored.type == &pmb_comparison_type && stored.documents->len > 1)
        return pmb_fail(error, PMB_ERROR_INPUT, "a chart holds one comparison; give each alone");
    g_autoptr(PmbCharts) picked = pick_charts(&stored);
    if (!picked)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "a %s has no chart; draw its tables with pmubench report",
                        stored.type->noun);
    if (!picked->charts->len)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "no row has a value to plot; pmubench report says why");
    if (!(options->output ? save(options->output, &stored, picked->charts, type, error)
                          : print(picked->charts, options->report.width, error)))
        return PMB_ERROR_MEASURE;
    if (picked->left_out)
        fprintf(stderr,
                "pmubench: note: drew %d charts and left out %u; choose with -e, --benchmark or "
                "--variant\n",
                PMB_CHART_LIMIT, picked->left_out);
    return PMB_EXIT_DONE;
}

const struct pmb_subcommand pmb_subcommand_plot = {
    .name = "plot",
    .arguments = "RESULT... | FOLDER",
    .summary = "Chart stored results, a comparison or a history, in the terminal or a file",
    .examples = "  pmubench plot chase.json                   in the terminal\n"
                "  pmubench plot stores.json -e cpu-time -o stores.svg\n"
                "  pmubench plot zen.json skylake.json -o both.png\n"
                "  pmubench plot history -o history.svg       the folder of pmubench history\n",
    .scope = PMB_FOR_PLOT,
    .run = run,
};
