/* pmubench as the simulated machine's init. */
#pragma once

#include "source/simulator/guest_job.h"

/* Linux passes it to init, from its command line. */
#define PMB_GUEST_ARGUMENT "simulated-guest"

/* Waits for a job, does it and reports; the host then ends the machine. */
G_NORETURN void pmb_guest_main(void);

/* For pmb_worker_run, with a struct pmb_guest_job: simulates each point and reports it. */
gboolean pmb_guest_work(struct pmb_worker *worker, void *data, GError **error);

/* Writes a file of /proc or /sys. It ignores errors: a setting that matters is checked later. */
void pmb_guest_set(const char *path, const char *value);
