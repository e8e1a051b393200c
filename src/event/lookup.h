/* The sources of event names that the resolver tries in turn. Private to src/event. */
#pragma once

#include "event/resolve.h"

enum pmb_lookup {
    PMB_ABSENT,  /* not a name of this source */
    PMB_FOUND,   /* the draft is filled in */
    PMB_REFUSED, /* its name, but unusable; the error says why */
};

/* An event being resolved, with room for the texts that it points to. */
struct pmb_draft {
    struct pmb_event event;
    char name[PMB_NAME_LIMIT], spec[PMB_NAME_LIMIT];
};

/* `name` has no blanks, and no modifiers for the mode. */
typedef enum pmb_lookup pmb_lookup_fn(const struct pmb_resolver *resolver, const char *name,
                                      struct pmb_draft *draft, struct pmb_error *error);
typedef void pmb_each_fn(const struct pmb_resolver *resolver, pmb_name_fn *visit, void *data);

pmb_lookup_fn pmb_generic_lookup, pmb_raw_lookup, pmb_breakpoint_lookup, pmb_pfm_lookup,
    pmb_terms_lookup, pmb_alias_lookup, pmb_tracepoint_lookup;
pmb_each_fn pmb_generic_each, pmb_pfm_each, pmb_alias_each, pmb_tracepoint_each;

/* Resolves one event with its modifiers, which a pattern or a list must not be. `modes` holds the
 * modifiers of its {group}, or is empty. */
enum pmb_lookup pmb_spec_resolve(struct pmb_resolver *resolver, const char *typed,
                                 const char *modes, struct pmb_draft *draft,
                                 struct pmb_error *error);

/* Sets a bad-input error. */
__attribute__((format(printf, 2, 3))) enum pmb_lookup pmb_refuse(struct pmb_error *error,
                                                                 const char *format, ...);
/* Copies into PMB_NAME_LIMIT bytes. */
void pmb_name_copy(char *to, const char *from);
void pmb_name_lower(char *to, const char *from);
/* All of `text` as an unsigned number, in `base` or, after 0x, in hexadecimal. */
bool pmb_name_number(const char *text, int base, uint64_t *value);
