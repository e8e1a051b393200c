/* What every source needs first: the machine, and the job's events as that machine has them. */
#pragma once

#include "experiment/job.h"

struct pmb_setup {
    struct pmb_machine *machine;
    struct pmb_selection *selection;
};
typedef struct pmb_setup PmbSetup;

/* Includes the self check. */
gboolean pmb_setup_open(struct pmb_setup *setup, const struct pmb_job *job, const char *default_set,
                        GError **error);
/* The same, with events for every kind of core that the job's programs may run on. */
gboolean pmb_setup_open_for_programs(struct pmb_setup *setup, const struct pmb_job *job,
                                     const char *default_set, GError **error);
/* Refuses a gate that names neither an event or a metric of the selection nor one of `other_rows`,
 * a list that ends with NULL. */
gboolean pmb_setup_check_gate(const struct pmb_setup *setup, const struct pmb_rules *rules,
                              const char *const *other_rows, GError **error);
void pmb_setup_clear(struct pmb_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbSetup, pmb_setup_clear)
