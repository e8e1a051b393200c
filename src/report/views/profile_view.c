/* The tables of `run --profile`: each phase's top functions. */
#include "report/views/profile_view.h"

#include "report/rows/grouping.h"
#include "report/rows/text.h"

#include <math.h>

#define MOST_LINES 8
#define LEAST_SHARE 0.01

/* What the footnotes have to explain. */
struct legend {
    gboolean held_up, estimated;
};

static char *format_share(double share)
{
    return g_strdup_printf("%.1f%%", 100 * share);
}

static void add_line(struct pmb_block *block, const struct pmb_profile_function *function)
{
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    const char *mark = function->ends_irq_off   ? " *"
                       : function->clears_pages ? " (page clearing)"
                                                : "";
    pmb_cell_take(&cells[0], function->estimated ? g_strdup("Linux (estimated)")
                                                 : g_strconcat(function->name, mark, NULL));
    pmb_cell_set(&cells[1], function->library);
    pmb_cell_take(&cells[2], format_share(function->share));
    pmb_cell_take(&cells[3], pmb_format_number((double)function->samples));
    cells[2].shade = (guint)round(PMB_SHADES * CLAMP(function->share, 0, 1));
    cells[1].tone = PMB_TONE_MUTED;
}

static void add_table(struct pmb_block *block, const struct pmb_phase_profile *profile,
                      struct legend *legend)
{
    pmb_block_add_column(block, NULL, "function", TRUE);
    pmb_block_add_column(block, NULL, "in", TRUE);
    pmb_block_add_column(block, NULL, "share", FALSE);
    pmb_block_add_column(block, NULL, "samples", FALSE);
    block->label_columns = 1;
    double rest = (double)profile->samples;
    for (size_t i = 0; i < MIN(profile->functions.count, MOST_LINES); i++) {
        const struct pmb_profile_function *function = &profile->functions.items[i];
        if (i > 0 && function->share < LEAST_SHARE)
            break;
        add_line(block, function);
        rest -= (double)function->samples;
        legend->held_up |= function->ends_irq_off;
        legend->estimated |= function->estimated;
    }
    if (rest <= 0)
        return;
    struct pmb_cell *cells = pmb_block_add_line(block)->cells;
    pmb_cell_set(&cells[0], "others");
    pmb_cell_take(&cells[2], format_share(rest / (double)profile->samples));
    pmb_cell_take(&cells[3], pmb_format_number(rest));
    cells[0].tone = cells[2].tone = cells[3].tone = PMB_TONE_MUTED;
}

static char *summarize(const struct pmb_phase_profile *profile)
{
    if (!profile->functions.count)
        return g_strdup(profile->reason.message);
    g_autofree char *samples = pmb_format_number((double)profile->samples);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", samples,
                    profile->key.mode == PMB_MODE_USER ? "periods" : "samples");
    if (profile->samples < PMB_FEW_SAMPLES)
        g_string_append(text, ", too few to trust");
    else if (isfinite(profile->kernel_share))
        g_string_append_printf(text, ", %s%.0f%% in kernel mode",
                               profile->key.mode == PMB_MODE_USER ? "about " : "",
                               100 * profile->kernel_share);
    return g_string_free(text, FALSE);
}

/* From the label of a case to its place in the tables above, in their words. */
static GHashTable *describe_cases(const struct pmb_dataset *dataset)
{
    GHashTable *titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) dimensions = pmb_point_dimensions(dataset, dataset->data);
    pmb_dimensions_remove(dimensions, PMB_BY_THREAD);
    pmb_dimensions_add(dimensions, PMB_BY_VARIANT);
    pmb_dimensions_add(dimensions, PMB_BY_PHASE);
    g_autoptr(GArray) all = pmb_case_dimensions(dataset, dataset->data);
    g_autoptr(GPtrArray) cases = pmb_data_split(dataset->data, all);
    for (guint i = 0; i < cases->len; i++) {
        const struct pmb_datum *datum = pmb_first_datum(cases, i);
        g_hash_table_insert(titles, pmb_label_case(datum->key),
                            pmb_dataset_describe(dataset, datum, dimensions));
    }
    return titles;
}

static void add_legend(struct pmb_block *block, const struct legend *legend)
{
    pmb_text_list_add(block->footnotes,
                      "Profiles are sampled by a timer on CPU time, in runs of their own.");
    if (legend->held_up)
        pmb_text_list_add(block->footnotes,
                          "* turns interrupts back on, so it also gets the samples of the code "
                          "before it that ran with them off, such as the entry to a fault. The "
                          "way back to user mode counts as the user's function.");
    if (legend->estimated)
        pmb_text_list_add(block->footnotes, "Only user mode was sampled. The timer's periods that "
                                            "left no sample are taken to be Linux's.");
}

void pmb_view_add_profiles(struct pmb_view *view, const struct pmb_results *results,
                           const struct pmb_dataset *dataset, gboolean labelled)
{
    g_autoptr(GHashTable) titles = NULL;
    struct legend legend = {0};
    struct pmb_block *block = NULL;
    for (size_t n = 0; n < results->count; n++) {
        for (size_t i = 0; i < results->items[n]->profiles.count; i++) {
            const struct pmb_phase_profile *profile = &results->items[n]->profiles.items[i];
            titles = titles ? titles : describe_cases(dataset);
            g_autofree char *label = pmb_label_case(&profile->key);
            const char *place = g_hash_table_lookup(titles, label);
            g_autofree char *title = g_strconcat("Profile of ", place ? place : label,
                                                 labelled ? ", " : NULL, results->labels[n], NULL);
            g_autofree char *text = summarize(profile);
            block = pmb_view_add_block(view, title, text);
            if (profile->functions.count)
                add_table(block, profile, &legend);
        }
    }
    if (block)
        add_legend(block, &legend);
}
