/* What works on this machine, and the remedy for what does not. It changes nothing. */
#pragma once

#include "machine/machine.h"
#include "perf/backend.h"
#include "select/event_names.h"

enum pmb_health {
    PMB_HEALTH_OK,
    PMB_HEALTH_WARNING, /* it makes figures noisier, or limits them */
    PMB_HEALTH_MISSING,
    PMB_HEALTH_UNKNOWN,
};
extern const char *const pmb_health_names[];

struct pmb_condition {
    const char *name;
    enum pmb_health status;
    const char *detail;
    const char *remedy; /* may be NULL */
};
extern const struct pmb_record pmb_condition_record;

/* An array of struct pmb_condition. Settings are read under the root of the names' target.
 * `backend` is NULL for Linux itself. The caller is pinned to the machine's CPU. */
GArray *pmb_settings_check(const struct pmb_machine *machine, const struct pmb_names *names,
                           const struct pmb_backend *backend);
/* Adds a condition from elsewhere. Unless `ok`, the text is "what is missing; what to do". */
void pmb_settings_add(GArray *conditions, const char *name, gboolean ok, const char *text);
