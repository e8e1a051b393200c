/* The tables of a layout's functions: by section, by cost, and by status. */
#include "layout/describe.h"
#include "report/views/layout_tables.h"

#include <math.h>

#define SOURCE_COMPONENTS 2

struct ranked {
    const struct pmb_layout_function *function;
    const struct pmb_layout_part *part; /* NULL for the function as a whole */
    double weight;
};

static int heaviest_first(const void *left, const void *right)
{
    double a = ((const struct ranked *)left)->weight;
    double b = ((const struct ranked *)right)->weight;
    return (a < b) - (a > b);
}

static GArray *ranking_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct ranked));
}

static void ranking_add(GArray *ranking, struct ranked entry)
{
    g_array_append_val(ranking, entry);
}

/* Sorts the entries and keeps the top ones. A footnote counts the rest. */
static void keep_top(const struct pmb_layout_tables *tables, struct pmb_block *block,
                     GArray *ranking, const char *kind)
{
    g_array_sort(ranking, heaviest_first);
    if (ranking->len <= tables->top)
        return;
    pmb_text_list_add(block->footnotes, "%zu more %s; --top all lists them.",
                      ranking->len - tables->top, kind);
    g_array_set_size(ranking, tables->top);
}

static void set_name(struct pmb_cell *cell, const struct pmb_layout_function *function)
{
    pmb_cell_take(cell, pmb_layout_short_name(function));
}

static void set_origin(struct pmb_cell *cell, const struct pmb_layout_function *function)
{
    const char *tail = function->source ? function->source + strlen(function->source) : NULL;
    for (int slashes = 0; tail != function->source; tail--)
        if (tail[-1] == '/' && ++slashes == SOURCE_COMPONENTS)
            break;
    pmb_cell_set(cell, function->library ? function->library : tail);
    cell->tone = PMB_TONE_MUTED;
}

static void set_status(struct pmb_cell *cell, const struct pmb_layout_function *function)
{
    if (function->place.address || function->old.address)
        pmb_cell_set(cell, pmb_status_names[function->status]);
    cell->tone = function->status == PMB_STATUS_AMBIGUOUS ? PMB_TONE_WARNING : PMB_TONE_PLAIN;
}

static GArray *rank_section(const struct pmb_layout *layout, const char *section)
{
    GArray *ranking = ranking_new();
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *function = &layout->functions.items[i];
        const struct pmb_layout_place *place = &function->place;
        if (place->parts.count == 0 && !place->alias_of && g_strcmp0(place->section, section) == 0)
            ranking_add(ranking, (struct ranked){function, NULL, (double)place->size});
        for (size_t k = 0; k < place->parts.count && !place->alias_of; k++) {
            const struct pmb_layout_part *part = &place->parts.items[k];
            if (g_strcmp0(part->section, section) == 0)
                ranking_add(ranking, (struct ranked){function, part, (double)part->size});
        }
    }
    return ranking;
}

static void add_section_lines(const struct pmb_layout_tables *tables, struct pmb_block *block,
                              const char *section)
{
    g_autoptr(GArray) ranking = rank_section(tables->layout, section);
    g_autofree char *kind = g_strconcat("in ", section, NULL);
    keep_top(tables, block, ranking, kind);
    for (guint i = 0; i < ranking->len; i++) {
        const struct ranked *entry = &g_array_index(ranking, struct ranked, i);
        const struct pmb_layout_function *function = entry->function;
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        pmb_cell_set(&cells[0], i == 0 ? section : NULL);
        set_name(&cells[1], function);
        if (entry->part && g_str_has_prefix(entry->part->symbol, function->name))
            pmb_cell_take(
                &cells[1],
                g_strconcat(cells[1].text, entry->part->symbol + strlen(function->name), NULL));
        set_origin(&cells[2], function);
        pmb_cell_set(&cells[3], entry->part ? entry->part->address : function->place.address);
        pmb_cell_set_count(&cells[4], (int64_t)entry->weight);
    }
}

static void add_by_section(const struct pmb_layout_tables *tables)
{
    if (tables->layout->functions.count == 0)
        return;
    struct pmb_block *block = pmb_view_add_block(tables->view, "Largest functions", NULL);
    block->label_columns = 2;
    pmb_block_add_column(block, NULL, "section", TRUE);
    pmb_block_add_column(block, NULL, "function", TRUE);
    pmb_block_add_column(block, NULL, "source", TRUE);
    pmb_block_add_column(block, NULL, "address", FALSE);
    pmb_block_add_column(block, NULL, "bytes", FALSE);
    for (size_t i = 0; i < tables->layout->sections.count; i++)
        if (tables->layout->sections.items[i].extent.functions > 0)
            add_section_lines(tables, block, tables->layout->sections.items[i].name);
}

/* "f + g" or "f + 3 more" for a group, and "f *" where inlined code was booked elsewhere. */
static void set_judged_name(const struct pmb_layout *layout, struct pmb_cell *cell,
                            const struct pmb_layout_function *function)
{
    g_autoptr(GPtrArray) members = pmb_layout_group(layout, function);
    g_autofree char *name = pmb_layout_short_name(function);
    g_autofree char *other =
        members->len == 2 ? pmb_layout_short_name(members->pdata[members->pdata[0] == function])
                          : g_strdup_printf("%u more", members->len - 1);
    pmb_cell_take(cell, members->len > 1
                            ? g_strconcat(name, " + ", other, NULL)
                            : g_strconcat(name, function->judged.as ? " *" : "", NULL));
}

static void explain_marks(struct pmb_block *block, GArray *ranking)
{
    bool groups = false;
    bool copies = false;
    for (guint i = 0; i < ranking->len; i++) {
        const struct pmb_layout_judged *judged =
            &g_array_index(ranking, struct ranked, i).function->judged;
        groups |= judged->leader != PMB_NONE;
        copies |= judged->leader == PMB_NONE && judged->as;
    }
    if (copies)
        pmb_text_list_add(block->footnotes,
                          "* Inlined code counts under the function that it came from.");
    if (groups)
        pmb_text_list_add(block->footnotes,
                          "Functions joined by + are judged together, as code may have moved "
                          "between them.");
}

void pmb_layout_add_costs(const struct pmb_layout_tables *tables)
{
    g_autoptr(GArray) ranking = ranking_new();
    for (size_t i = 0; i < tables->layout->functions.count; i++) {
        const struct pmb_layout_function *function = &tables->layout->functions.items[i];
        struct pmb_judged_costs costs = pmb_layout_judged_costs(function);
        double cost = fmax(costs.old->cost, costs.new->cost);
        if (cost > 0)
            ranking_add(ranking, (struct ranked){
                                     function, NULL,
                                     isnan(costs.change->cost) ? cost : fabs(costs.change->cost)});
    }
    if (ranking->len == 0)
        return;
    struct pmb_block *block = pmb_view_add_block(
        tables->view, tables->is_diff ? "Largest changes in cost" : "Costliest functions", NULL);
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "function", TRUE);
    pmb_block_add_column(block, NULL, "source", TRUE);
    pmb_block_add_column(block, NULL, tables->is_diff ? "status" : "section", TRUE);
    pmb_layout_cost_columns(tables, block);
    if (!tables->is_diff)
        pmb_block_add_column(block, NULL, "of it cold", FALSE);
    keep_top(tables, block, ranking, "with samples");
    explain_marks(block, ranking);
    for (guint i = 0; i < ranking->len; i++) {
        const struct pmb_layout_function *function =
            g_array_index(ranking, struct ranked, i).function;
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        set_judged_name(tables->layout, &cells[0], function);
        set_origin(&cells[1], function);
        if (function->judged.leader != PMB_NONE)
            pmb_cell_set(&cells[2], PMB_JUDGED_GROUP);
        else if (tables->is_diff)
            set_status(&cells[2], function);
        else
            pmb_cell_set(&cells[2], function->place.section);
        struct pmb_judged_costs costs = pmb_layout_judged_costs(function);
        struct pmb_cell *cold =
            pmb_layout_cost_cells(tables, &cells[3], costs.old, costs.new, costs.change);
        if (!tables->is_diff && function->place.cost.cold_share > 0)
            pmb_cell_take(cold, g_strdup_printf("%.0f%%", 100 * function->place.cost.cold_share));
    }
}

/* A moved function ranks by its shortest loop whose placement changed, and any other by its change
 * in size. */
static double importance(const struct pmb_layout_function *function)
{
    if (function->status != PMB_STATUS_MOVED)
        return fabs((double)MAX(function->place.size, 0) - (double)MAX(function->old.size, 0));
    double most = 0;
    for (size_t i = 0; i < function->loops.count; i++)
        most = fmax(most, 1 / (double)function->loops.items[i].size);
    return most;
}

static void add_status_lines(const struct pmb_layout_tables *tables, struct pmb_block *block,
                             enum pmb_status status)
{
    g_autoptr(GArray) ranking = ranking_new();
    for (size_t i = 0; i < tables->layout->functions.count; i++) {
        const struct pmb_layout_function *function = &tables->layout->functions.items[i];
        if (function->status == status && !function->library &&
            (function->place.address || function->old.address))
            ranking_add(ranking, (struct ranked){function, NULL, importance(function)});
    }
    keep_top(tables, block, ranking, pmb_status_names[status]);
    for (guint i = 0; i < ranking->len; i++) {
        const struct pmb_layout_function *function =
            g_array_index(ranking, struct ranked, i).function;
        struct pmb_cell *cells = pmb_block_add_line(block)->cells;
        set_name(&cells[0], function);
        set_origin(&cells[1], function);
        set_status(&cells[2], function);
        struct pmb_cell *how =
            pmb_layout_size_cells(tables, &cells[3], function->old.size, function->place.size);
        if (function->detail || status != PMB_STATUS_MOVED)
            pmb_cell_set(how, function->detail);
        else if (g_strcmp0(function->old.section, function->place.section) != 0)
            pmb_cell_take(how,
                          g_strjoin(" to ", function->old.section, function->place.section, NULL));
        else if (g_strcmp0(function->old.address, function->place.address) != 0)
            pmb_cell_take(how,
                          g_strjoin(" to ", function->old.address, function->place.address, NULL));
        else
            pmb_cell_set(how, "a part of it moved");
    }
}

static void add_by_status(const struct pmb_layout_tables *tables)
{
    static const enum pmb_status order[] = {PMB_STATUS_CHANGED, PMB_STATUS_ADDED,
                                            PMB_STATUS_REMOVED, PMB_STATUS_AMBIGUOUS,
                                            PMB_STATUS_MOVED};
    size_t counts[PMB_STATUS_COUNT] = {0};
    for (size_t i = 0; i < tables->layout->functions.count; i++) {
        const struct pmb_layout_function *function = &tables->layout->functions.items[i];
        counts[function->status] +=
            !function->library && (function->place.address || function->old.address);
    }
    g_autoptr(GString) summary = g_string_new("");
    for (int status = PMB_STATUS_SAME; status < PMB_STATUS_COUNT; status++)
        g_string_append_printf(summary, "%s%zu %s", summary->len ? ", " : "", counts[status],
                               pmb_status_names[status]);
    struct pmb_block *block = pmb_view_add_block(tables->view, "Functions", summary->str);
    block->label_columns = 1;
    pmb_block_add_column(block, NULL, "function", TRUE);
    pmb_block_add_column(block, NULL, "source", TRUE);
    pmb_block_add_column(block, NULL, "status", TRUE);
    pmb_layout_size_columns(tables, block);
    pmb_block_add_column(block, "", "how", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        add_status_lines(tables, block, order[i]);
}

void pmb_layout_add_function_tables(const struct pmb_layout_tables *tables)
{
    if (tables->is_diff)
        add_by_status(tables);
    else if (!tables->sampled)
        add_by_section(tables);
}
