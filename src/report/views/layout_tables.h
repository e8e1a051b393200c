/* The tables of a layout's view, and the cells that they share. */
#pragma once

#include "report/views/view.h"

struct pmb_layout_tables {
    struct pmb_view *view;
    const struct pmb_layout *layout;
    size_t top;
    bool is_diff; /* of an old and a new binary */
    bool sampled;
};

void pmb_layout_add_costs(const struct pmb_layout_tables *tables);
/* By status for two binaries, and by section for one that was not sampled. */
void pmb_layout_add_function_tables(const struct pmb_layout_tables *tables);

/* A *_columns function adds a group of columns. Its *_cells function fills them in, and returns the
 * cell after them. There are old, new and change columns for two binaries, and no cost columns
 * without sampling. */
void pmb_layout_size_columns(const struct pmb_layout_tables *tables, struct pmb_block *block);
struct pmb_cell *pmb_layout_size_cells(const struct pmb_layout_tables *tables,
                                       struct pmb_cell *cell, int64_t old, int64_t new);
void pmb_layout_cost_columns(const struct pmb_layout_tables *tables, struct pmb_block *block);
struct pmb_cell *pmb_layout_cost_cells(const struct pmb_layout_tables *tables,
                                       struct pmb_cell *cell, const struct pmb_layout_cost *old,
                                       const struct pmb_layout_cost *new,
                                       const struct pmb_layout_change *change);

/* Leaves the cell empty for PMB_NONE. */
void pmb_cell_set_count(struct pmb_cell *cell, int64_t count);
