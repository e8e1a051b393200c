/* What the host hands to the guest: one kernel's points, and the files that it needs. */
#pragma once

#include "source/kernel/plan.h"
#include "source/kernel/worker.h"

struct pmb_guest_job {
    struct pmb_plan plan;
    int64_t l3_lines;
};

/* `points` holds some of the plan's struct pmb_point, all of one kernel; `files` holds paths. */
GBytes *pmb_guest_job_pack(const struct pmb_plan *plan, const GPtrArray *points,
                           const GPtrArray *files, int64_t l3_lines, GError **error);
/* In the guest. Writes the files, and takes on the host's working folder and environment. */
struct pmb_guest_job *pmb_guest_job_unpack(GBytes *bytes, GError **error);

/* The calls that a point's simulated `main` makes. It depends on nothing that was measured. */
int64_t pmb_guest_job_repeats(const struct pmb_point *point);
