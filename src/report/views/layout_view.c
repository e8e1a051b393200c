/* A layout's view: its binaries, its costs and findings, and its sections, functions and hot code.
 */
#include "report/rows/text.h"
#include "report/views/layout_tables.h"
#include "report/views/metadata.h"
#include "report/views/views.h"

static void add_binaries(const struct pmb_layout_tables *tables)
{
    struct pmb_block *block = pmb_view_add_block(tables->view, NULL, NULL);
    for (size_t i = 0; i < tables->layout->binaries.count; i++) {
        const struct pmb_layout_binary *binary = &tables->layout->binaries.items[i];
        g_autoptr(GString) text = g_string_new("");
        const char *traits[] = {binary->arch, binary->kind, binary->stripped ? "stripped" : NULL};
        for (size_t k = 0; k < G_N_ELEMENTS(traits); k++)
            if (traits[k])
                pmb_text_join(text, ", ", "%s", traits[k]);
        g_autofree char *samples = pmb_format_number((double)binary->sample_count);
        if (tables->sampled)
            pmb_text_join(text, "; ", "%s samples, %" G_GINT64_FORMAT " lost", samples,
                          binary->lost_samples);
        pmb_text_list_add(block->footnotes, "%s%s: %s", binary->path,
                          !tables->is_diff ? ""
                          : i              ? " (new)"
                                           : " (old)",
                          text->str);
    }
}

static void add_section(const struct pmb_layout_tables *tables, struct pmb_table_line *line,
                        const struct pmb_layout_section *section)
{
    struct pmb_cell *cell = line->cells;
    if (section->library && strcmp(section->name, PMB_UNNAMED) == 0)
        pmb_cell_set(cell++, section->library);
    else if (section->library)
        pmb_cell_take(cell++, g_strjoin(" ", section->library, section->name, NULL));
    else
        pmb_cell_set(cell++, section->name);
    cell = pmb_layout_size_cells(tables, cell, section->old.size, section->extent.size);
    if (tables->is_diff)
        pmb_cell_set_count(cell++, section->old.functions);
    pmb_cell_set_count(cell++, section->extent.functions);
    pmb_layout_cost_cells(tables, cell, &section->old.cost, &section->extent.cost,
                          &section->change);
}

static void add_sections(const struct pmb_layout_tables *tables)
{
    const struct pmb_layout *layout = tables->layout;
    struct pmb_block *block = pmb_view_add_block(tables->view, "Sections", NULL);
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "section", TRUE);
    pmb_layout_size_columns(tables, block);
    pmb_block_add_column(block, tables->is_diff ? "functions" : "",
                         tables->is_diff ? "old" : "functions", FALSE);
    if (tables->is_diff)
        pmb_block_add_column(block, NULL, "new", FALSE);
    pmb_layout_cost_columns(tables, block);

    struct pmb_layout_section total = {.name = "total",
                                       .extent = layout->binaries.items[tables->is_diff].extent,
                                       .old = layout->binaries.items[0].extent,
                                       .change = layout->change};
    total.extent.functions = total.old.functions = 0;
    for (size_t i = 0; i < layout->sections.count; i++) {
        struct pmb_layout_section section = layout->sections.items[i];
        /* Libraries add to the total's cost, but not to its size. */
        if (section.library)
            section.extent.functions = section.old.functions = section.extent.size =
                section.old.size = PMB_NONE;
        total.extent.functions += MAX(section.extent.functions, 0);
        total.old.functions += MAX(section.old.functions, 0);
        add_section(tables, pmb_block_add_line(block), &section);
    }
    struct pmb_table_line *line = pmb_block_add_line(block);
    line->separated = TRUE;
    add_section(tables, line, &total);
}

static void add_hot_code(const struct pmb_layout_tables *tables)
{
    static const char *const units[] = {"64-byte lines", "4 KiB pages", "2 MiB pages"};
    const struct pmb_layout_binary *binaries = tables->layout->binaries.items;
    struct pmb_block *block =
        pmb_view_add_block(tables->view, "Hot code", "what the samples in user mode span");
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "samples", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        pmb_block_add_column(block, tables->is_diff ? units[i] : NULL,
                             tables->is_diff ? "old" : units[i], FALSE);
        if (tables->is_diff)
            pmb_block_add_column(block, NULL, "new", FALSE);
    }
    size_t sides = tables->layout->binaries.count;
    for (size_t i = 0; i < MIN(binaries[0].hot_code.count, binaries[sides - 1].hot_code.count);
         i++) {
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_take(&cells[0], g_strdup_printf("%g%%", 100 * binaries->hot_code.items[i].share));
        for (size_t side = 0; side < sides; side++) {
            const struct pmb_layout_span *span = &binaries[side].hot_code.items[i];
            pmb_cell_set_count(&cells[1 + side], span->lines);
            pmb_cell_set_count(&cells[1 + sides + side], span->pages);
            pmb_cell_set_count(&cells[1 + 2 * sides + side], span->huge_pages);
        }
    }
}

static char *method(const struct pmb_layout_sampling *sampling)
{
    g_autofree char *period = pmb_format_quantity((double)sampling->period, sampling->unit);
    return g_strdup_printf("%" G_GINT64_FORMAT " round%s, a sample every %s of %s",
                           sampling->rounds, sampling->rounds == 1 ? "" : "s", period,
                           sampling->event);
}

struct pmb_view *pmb_view_of_layout(const struct pmb_layout *layout, size_t top,
                                    const struct pmb_report_format *format)
{
    const struct pmb_layout_tables tables = {pmb_view_new(format, "Code layout"), layout, top,
                                             layout->binaries.count == 2,
                                             layout->sampling.event != NULL};
    g_autofree char *how = tables.sampled ? method(&layout->sampling) : NULL;
    const struct pmb_metadata metadata = {.header = &layout->header,
                                          .machine = &layout->header.machine,
                                          .emulated = layout->header.machine.emulated,
                                          .method = how};
    pmb_view_add_warnings(tables.view, &metadata, 1);
    add_binaries(&tables);
    if (tables.sampled) {
        pmb_layout_add_costs(&tables);
        pmb_view_add_findings(tables.view, &metadata, 1, FALSE);
    }
    add_sections(&tables);
    pmb_layout_add_function_tables(&tables);
    if (tables.sampled)
        add_hot_code(&tables);
    else
        pmb_view_add_findings(tables.view, &metadata, 1, FALSE);
    pmb_view_add_notes(tables.view, &metadata, 1);
    if (tables.sampled)
        pmb_view_add_machines(tables.view, &metadata, 1);
    return tables.view;
}
