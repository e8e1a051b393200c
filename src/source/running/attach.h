/* The counters of one pass on every thread of some running processes and of their descendants.
 * They take many descriptors, so the limit on those is raised for as long as they are open. */
#pragma once

#include "perf/schedule.h"
#include "source/running/targets.h"

/* What an attachment found running. */
struct pmb_census {
    size_t threads;
    size_t children; /* processes that are not themselves targets */
    char *denied;    /* says which child could not be counted, and why; or NULL */
};

struct pmb_attachment;
typedef struct pmb_attachment PmbAttachment;

/* Counts each thread once, and all that it starts from then on. Replaces `census`. */
struct pmb_attachment *pmb_attach(const struct pmb_targets *targets,
                                  const struct pmb_schedule *schedule, size_t pass,
                                  struct pmb_census *census, GError **error);
void pmb_attachment_free(struct pmb_attachment *attachment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbAttachment, pmb_attachment_free)

/* Starts a window. */
void pmb_attachment_begin(struct pmb_attachment *attachment);
/* A window's `read`. */
void pmb_attachment_read(void *attachment, double *values);

/* The CPU time by timer ticks since the start, of the processes that were found and still run. */
struct pmb_tick_sums {
    double user, kernel;
    double slack; /* what their rounding can add */
};
struct pmb_tick_sums pmb_attachment_ticks(const struct pmb_attachment *attachment);
