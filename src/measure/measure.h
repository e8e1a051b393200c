/* A job goes in and a document comes out: one function for each way to measure. Each opens its
 * source and hands it to the experiment loop. `observer` may be NULL. */
#pragma once

#include "experiment/loop.h"
#include "result/layout.h"

/* pmubench run */
struct pmb_result *pmb_measure_kernels(const struct pmb_job *asked,
                                       const struct pmb_observer *observer, GError **error);
/* pmubench ab */
struct pmb_comparison *pmb_compare_kernels(const struct pmb_job *asked,
                                           const struct pmb_observer *observer, GError **error);

/* pmubench insn, with the texts of its bodies. */
struct pmb_result *pmb_measure_instructions(const struct pmb_job *asked, char **texts,
                                            const struct pmb_observer *observer, GError **error);

/* pmubench survey, which takes only the job's CPU and rounds. */
struct pmb_result *pmb_measure_survey(const struct pmb_job *asked,
                                      const struct pmb_observer *observer, GError **error);

/* pmubench stat, with the command's words. */
struct pmb_result *pmb_measure_program(const struct pmb_job *job, char **words,
                                       const struct pmb_observer *observer, GError **error);
/* pmubench stat -p, with the load generator's words or NULL. */
struct pmb_result *pmb_measure_running(const struct pmb_job *job, char **words,
                                       const struct pmb_observer *observer, GError **error);
/* pmubench ab --cmd, with two or more commands. */
struct pmb_comparison *pmb_compare_programs(const struct pmb_job *asked, char **commands,
                                            const struct pmb_observer *observer, GError **error);

/* What ab and ab --cmd would refuse of the job's events and gate. Nothing is built or run. */
gboolean pmb_check_kernel_events(const struct pmb_job *asked, GError **error);
gboolean pmb_check_program_events(const struct pmb_job *job, GError **error);

/* pmubench layout, with one binary or two. It samples them only if `arguments` is not NULL. */
struct pmb_layout *pmb_measure_layout(const struct pmb_job *job, char **paths, char **arguments,
                                      const struct pmb_observer *observer, GError **error);
