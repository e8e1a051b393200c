/* Builds and names the kernels that a job asks for. */
#pragma once

#include "experiment/loop.h"
#include "source/kernel/fill.h"

struct pmb_request {
    GPtrArray *kernels; /* of struct pmb_kernel, owned */
    struct pmb_sweep sweep;
    double timeout; /* seconds for one call, or one sample, of a kernel */
    struct pmb_fills *fills;
    gboolean fill_typed;
};
typedef struct pmb_request PmbRequest;

/* With the job's sweep, and no kernels yet. */
struct pmb_request *pmb_request_new(const struct pmb_job *job);
void pmb_request_free(struct pmb_request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbRequest, pmb_request_free)

/* Builds one more, with `more_cflags` after the job's own, and gives it the job's --per and --fill.
 * With `simulated`, it must also run in QEMU. */
gboolean pmb_request_add(struct pmb_request *request, const struct pmb_experiment *experiment,
                         const struct pmb_kernel_spec *spec, GStrv more_cflags, gboolean simulated,
                         GError **error);

/* The same for the REV:path that was typed. */
gboolean pmb_request_add_revision(struct pmb_request *request,
                                  const struct pmb_experiment *experiment, const char *typed,
                                  GStrv more_cflags, GError **error);

/* What a request's kernel is built from. In `ab`, one spec may serve both sides. */
const struct pmb_kernel_spec *pmb_job_spec(const struct pmb_job *job, guint index);
/* One side's flags and libraries beyond the job's, or NULL. */
GStrv pmb_side_cflags(const struct pmb_job *job, enum pmb_side side);

/* Refuses --include or --libs if none of the kernels would use it. */
gboolean pmb_request_check_unused(const struct pmb_request *request, const struct pmb_job *job,
                                  GError **error);

/* Applies --name. Without it, gives bodies and calls names that tell them apart. */
gboolean pmb_request_name(struct pmb_request *request, const struct pmb_job *job, GError **error);
/* Refuses two kernels of one name. */
gboolean pmb_request_check_names(const struct pmb_request *request, GError **error);
