/* What reports call rows, machines and results. The caller frees what is returned. */
#pragma once

#include "result/params.h"
#include "util/failure.h"

/* False for a default buffer parameter in a row of a program or a region, which has no buffer. */
gboolean pmb_param_applies(const struct pmb_param *param, const struct pmb_key *key);

/* A name for all of a key but its event and mode, which depends on no other row and no machine:
 * "store_line/size:65536/pages:thp/StoreInit/main". It leaves out parameters at their default. */
char *pmb_label_case(const struct pmb_key *key);
/* The event as perf writes it: "cycles:u", "cycles:k", "time". */
char *pmb_label_event(const struct pmb_key *key);
/* What a row's value is divided by: its `per`, or "4 B" for a main loop with a stride of its own.
 */
char *pmb_label_per(const struct pmb_key *key, const char *per);
/* "ns/line", "ns/4 B", "events/run", "GB/s". */
char *pmb_label_unit(const struct pmb_key *key, const char *unit, const char *per);

/* One line: "AMD EPYC 7B13, virtual (kvm), no PMU, Linux 6.1". */
char *pmb_label_machine(const struct pmb_machine_info *machine);
/* "simulated by QEMU 7.2.15 with Linux 6.1.0; L1d 32 KiB, ..." */
char *pmb_label_simulation(const struct pmb_simulation_info *simulation);
/* "1a2b3c4d5e", or "1a2b3c4d5e-dirty" as git describe has it; NULL if there is no commit. */
char *pmb_label_revision(const struct pmb_revision_info *revision);
/* "L1d", "L1i", "L2". */
char *pmb_label_cache(const struct pmb_cache_info *cache);
/* The command line, quoted for a shell where it has to be. */
char *pmb_label_command(const struct pmb_tool_info *tool);

/* Results that are reported together. */
struct pmb_results {
    const struct pmb_result *const *items;
    size_t count;
    char **labels; /* from pmb_label_documents */
};

/* A label for each one: the first of host, CPU and file name that tells them apart. Results
 * that are parts of one experiment, from one machine and with no row in common, share a label.
 * `files` may be NULL. */
GStrv pmb_label_documents(const struct pmb_document *const *documents, size_t count,
                          const char *const *files);
