/* Rows indexed by dimension (event, benchmark, size, ...), so that tables and charts can ask what
 * varies and group by it. A datum is one row with its level in each dimension. */
#pragma once

#include "report/rows/labels.h"
#include "suite/history.h"

/* Parameters follow these, a dimension each, in the order of pmb_params_list. */
enum pmb_dimension_index {
    PMB_BY_EVENT,
    PMB_BY_MACHINE, /* which of several results the row is from */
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

struct pmb_datum {
    const struct pmb_key *key;
    const struct pmb_row *row;          /* of a result, or else */
    const struct pmb_change *change;    /* of a comparison, or else */
    const struct pmb_track *track;      /* of a history */
    const struct pmb_event_info *event; /* never NULL */
    const struct pmb_machine_info *machine;
    const struct pmb_result *result; /* that has the row, or NULL */
    const char *source, *unit, *per;
    GPtrArray *levels;
};

struct pmb_dataset {
    GPtrArray *dimensions;
    GHashTable *params; /* a parameter's dimension, by its key */
    GPtrArray *data;
};
typedef struct pmb_dataset PmbDataset;

/* The dataset points into the documents. */
struct pmb_dataset *pmb_dataset_of_results(const struct pmb_results *results);
struct pmb_dataset *pmb_dataset_of_comparison(const struct pmb_comparison *comparison);
struct pmb_dataset *pmb_dataset_of_history(const struct pmb_history *history);
void pmb_dataset_free(struct pmb_dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbDataset, pmb_dataset_free)

const struct pmb_dimension *pmb_dataset_dimension(const struct pmb_dataset *dataset, guint index);
/* NULL where the datum has no such parameter, or no variant. */
const struct pmb_level *pmb_datum_level(const struct pmb_datum *datum, guint dimension);
gboolean pmb_datum_has_value(const struct pmb_datum *datum);
gboolean pmb_datum_is_simulated(const struct pmb_datum *datum);
gboolean pmb_datum_is_not_zero(const struct pmb_datum *datum);
const char *pmb_datum_label(const struct pmb_datum *datum, guint dimension);

/* Whether each value is printed with a unit of its own, as "26 ms" is. That suits the times and
 * sizes of whole programs, which span many powers of ten. */
gboolean pmb_datum_is_scaled(const struct pmb_datum *datum);
/* Formats a value of the datum, with a unit only if the datum is scaled. */
char *pmb_datum_format(const struct pmb_datum *datum, double value);
