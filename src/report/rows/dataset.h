/* Rows as figures placed along dimensions (event, benchmark, size, ...), so that tables and charts
 * can ask what varies and group by it. */
#pragma once

#include "util/failure.h"

/* Parameters follow these, a dimension each, in the order of pmb_params_list. */
enum pmb_dimension_index {
    PMB_BY_EVENT,
    PMB_BY_SIDE, /* which of several results the row is from */
    PMB_BY_BENCHMARK,
    PMB_BY_VARIANT,
    PMB_BY_PHASE,
    PMB_BY_THREAD,
    PMB_BY_MODE,
    PMB_BY_PARAM,
};

/* One of a dimension's values. Levels sort by `number`, then by first appearance. */
struct pmb_level {
    char *label;
    double number; /* NaN for a parameter that is text */
    guint order;
    gboolean implied; /* a default that a title need not mention */
};

struct pmb_dimension {
    char *name;
    gboolean bytes;
    GHashTable *levels;
};

struct pmb_figure {
    const struct pmb_key *key;
    const struct pmb_row *row;          /* of a result, or else */
    const struct pmb_change *change;    /* of a comparison */
    const struct pmb_event_info *event; /* never NULL */
    const struct pmb_machine_info *machine;
    const struct pmb_simulation_info *simulation; /* of a result */
    const char *unit, *per;
    GPtrArray *levels;
};

struct pmb_cube {
    GPtrArray *dimensions;
    GHashTable *params; /* a parameter's dimension, by its key */
    GPtrArray *figures;
};
typedef struct pmb_cube PmbCube;

/* The cube points into the documents. `sides` holds a label for each result. */
struct pmb_cube *pmb_cube_of_results(const struct pmb_result *const *results, size_t count,
                                     const char *const *sides);
struct pmb_cube *pmb_cube_of_comparison(const struct pmb_comparison *comparison);
void pmb_cube_free(struct pmb_cube *cube);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbCube, pmb_cube_free)

const struct pmb_dimension *pmb_cube_dimension(const struct pmb_cube *cube, guint index);
/* NULL where the figure has no such parameter, or no variant. */
const struct pmb_level *pmb_figure_level(const struct pmb_figure *figure, guint dimension);
gboolean pmb_figure_has_value(const struct pmb_figure *figure);
gboolean pmb_figure_is_simulated(const struct pmb_figure *figure);
gboolean pmb_figure_is_not_zero(const struct pmb_figure *figure);
const char *pmb_figure_label(const struct pmb_figure *figure, guint dimension);
