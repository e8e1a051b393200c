/* The columns of sizes and costs that a layout's tables share. */
#include "report/rows/text.h"
#include "report/views/layout_tables.h"

#include <math.h>

void pmb_cell_set_count(struct pmb_cell *cell, int64_t count)
{
    if (count != PMB_NONE)
        pmb_cell_take(cell, pmb_format_number((double)count));
}

static char *format_signed(double value, const char *unit)
{
    g_autofree char *amount = pmb_format_quantity(fabs(value), unit);
    return g_strconcat(value > 0 ? "+" : value < 0 ? "-" : "", amount, NULL);
}

void pmb_layout_size_columns(const struct pmb_layout_tables *tables, struct pmb_block *block)
{
    if (!tables->is_diff) {
        pmb_block_add_column(block, "", "bytes", FALSE);
        return;
    }
    pmb_block_add_column(block, "bytes", "old", FALSE);
    pmb_block_add_column(block, NULL, "new", FALSE);
    pmb_block_add_column(block, NULL, "change", FALSE);
}

struct pmb_cell *pmb_layout_size_cells(const struct pmb_layout_tables *tables,
                                       struct pmb_cell *cell, int64_t old, int64_t new)
{
    if (tables->is_diff)
        pmb_cell_set_count(cell++, old);
    pmb_cell_set_count(cell++, new);
    if (!tables->is_diff)
        return cell;
    if (MAX(old, 0) != MAX(new, 0))
        pmb_cell_take(cell, format_signed((double)(MAX(new, 0) - MAX(old, 0)), NULL));
    return cell + 1;
}

void pmb_layout_cost_columns(const struct pmb_layout_tables *tables, struct pmb_block *block)
{
    if (!tables->sampled)
        return;
    g_autofree char *group = g_strconcat(tables->layout->sampling.event, " per run", NULL);
    pmb_block_add_column(block, group, tables->is_diff ? "old" : "cost", FALSE);
    pmb_block_add_column(block, NULL, tables->is_diff ? "new" : "share", FALSE);
    if (tables->is_diff) {
        pmb_block_add_column(block, NULL, "change", FALSE);
        pmb_block_add_column(block, NULL, "95% interval", FALSE);
    }
}

static void set_change(struct pmb_cell *cells, const struct pmb_layout_change *change,
                       const char *unit)
{
    if (!isfinite(change->cost))
        return;
    pmb_cell_take(&cells[0], format_signed(change->cost, unit));
    cells[0].tone = change->low > 0    ? PMB_TONE_BAD
                    : change->high < 0 ? PMB_TONE_GOOD
                                       : PMB_TONE_PLAIN;
    if (!isfinite(change->low) || !isfinite(change->high))
        return;
    g_autofree char *margin = pmb_format_quantity((change->high - change->low) / 2, unit);
    pmb_cell_take(&cells[1], g_strconcat("±", margin, NULL));
}

struct pmb_cell *pmb_layout_cost_cells(const struct pmb_layout_tables *tables,
                                       struct pmb_cell *cell, const struct pmb_layout_cost *old,
                                       const struct pmb_layout_cost *new,
                                       const struct pmb_layout_change *change)
{
    if (!tables->sampled)
        return cell;
    const char *unit = tables->layout->sampling.unit;
    if (!(old->cost > 0) && !(new->cost > 0))
        return cell + (tables->is_diff ? 4 : 2);
    if (tables->is_diff && isfinite(old->cost))
        pmb_cell_take(cell, pmb_format_quantity(old->cost, unit));
    cell += tables->is_diff;
    if (isfinite(new->cost))
        pmb_cell_take(cell, pmb_format_quantity(new->cost, unit));
    if (tables->is_diff) {
        set_change(cell + 1, change, unit);
        return cell + 3;
    }
    if (new->share > 0)
        pmb_cell_take(cell + 1, g_strdup_printf("%.1f%%", 100 * new->share));
    return cell + 2;
}
