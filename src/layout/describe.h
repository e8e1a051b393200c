/* Builds the layout document from the binaries and their samples. */
#pragma once

#include "layout/pairing.h"
#include "source/profile/profiles.h"

#define PMB_LEAST_CHANGE 0.01 /* of the old run's cost, for a function to be mentioned */
/* For a finding that the whole run's change does not back: the chance that any is false. */
#define PMB_UNBACKED_ALPHA 0.01

/* Everything but the command line and the machine. */
struct pmb_layout *pmb_layout_describe(const struct pmb_profiles *profiles);

/* A function's name for people to read: a long C++ name loses its arguments. */
char *pmb_layout_short_name(const struct pmb_layout_function *function);

bool pmb_layout_is_rust(const struct pmb_layout_function *function);

/* The costs by which a function is compared. They are null for one that another's group holds. */
struct pmb_judged_costs {
    const struct pmb_layout_cost *old, *new;
    const struct pmb_layout_change *change;
};
struct pmb_judged_costs pmb_layout_judged_costs(const struct pmb_layout_function *function);
/* The functions of the group that one leads, the costliest first; none if it is judged alone. */
GPtrArray *pmb_layout_group(const struct pmb_layout *layout,
                            const struct pmb_layout_function *leader);

/* The later steps of pmb_layout_describe, in order. */
void pmb_describe_functions(const struct pmb_profiles *profiles, struct pmb_layout *layout);
void pmb_describe_kernel(const struct pmb_profiles *profiles, struct pmb_layout *layout);
/* `rows` has each pair's index among the layout's functions, or PMB_NONE. */
void pmb_describe_inlining(const struct pmb_profiles *profiles, const struct pmb_module *module,
                           const struct pmb_pairing *pairing, const int64_t *rows,
                           struct pmb_layout *layout);
void pmb_layout_demangle(struct pmb_layout *layout);
void pmb_describe_notes(const struct pmb_profiles *profiles, struct pmb_layout *layout);
void pmb_describe_findings(struct pmb_layout *layout);

/* Fills in a null cost from `hits`, which may be NULL. Does nothing without sampling. */
void pmb_describe_cost(const struct pmb_profiles *profiles, int side, const struct pmb_hits *hits,
                       struct pmb_layout_cost *cost);
/* The change from one cost to another, either of which may have no samples. */
struct pmb_layout_change pmb_describe_change(const struct pmb_layout_cost *old,
                                             const struct pmb_layout_cost *new, uint64_t period,
                                             double alpha);
struct pmb_layout_change pmb_describe_hits_change(const struct pmb_profiles *profiles,
                                                  const struct pmb_hits hits[2], double alpha);
/* Sets a text field of a record. */
void pmb_describe_text(const char **field, const char *text);
/* Appends a null record to a list, and returns it. */
void *pmb_describe_append(const struct pmb_record *record, void *list);
