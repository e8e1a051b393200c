/* Builds the layout document from the binaries and their samples. */
#pragma once

#include "source/profile/profiles.h"

/* Everything but the command line and the machine. */
struct pmb_layout *pmb_layout_describe(const struct pmb_profiles *profiles);

/* A function's name for people to read: a long C++ name loses its arguments. */
char *pmb_layout_short_name(const struct pmb_layout_function *function);

/* Its later steps, in order. */
void pmb_describe_functions(const struct pmb_profiles *profiles, struct pmb_layout *layout);
void pmb_describe_kernel(const struct pmb_profiles *profiles, struct pmb_layout *layout);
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
/* Sets a text field of a record. */
void pmb_describe_text(const char **field, const char *text);
/* Appends a null record to a list, and returns it. */
void *pmb_describe_append(const struct pmb_record *record, void *list);
