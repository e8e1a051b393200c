/* Narrows stored documents to the rows that were asked for. */
#pragma once

#include "util/failure.h"

enum pmb_filter_field {
    PMB_FILTER_EVENT, /* a name matches with or without its :u or :k */
    PMB_FILTER_BENCHMARK,
    PMB_FILTER_VARIANT,
    PMB_FILTER_PHASE,
    PMB_FILTER_FIELDS,
};

/* Each field's arguments as typed, or NULL for no limit. An argument is a name or a list of them,
 * in any letter case, and may hold the wildcards * and ?. */
struct pmb_filter {
    GStrv typed[PMB_FILTER_FIELDS];
};

/* Takes out the rows that do not match, and the messages about benchmarks that then have none.
 * A name that matches nothing is bad input, as is a filter that leaves no row. */
gboolean pmb_filter_apply(const struct pmb_filter *filter, struct pmb_document *const *documents,
                          size_t count, GError **error);
