/* The simulator's parts on this machine, and the model that it is to use. */
#pragma once

#include "machine/machine.h"
#include "source/simulator/protocol.h"

struct pmb_simulator {
    char *qemu, *plugin, *kernel; /* paths */
    char *version;                /* QEMU's */
    int release;                  /* ... as a number, such as 702 for 7.2 */
    struct pmb_plugin_setup setup;
};
typedef struct pmb_simulator PmbSimulator;

/* `kernel` and `caches` are the values of --sim-kernel and --sim-caches, or NULL. Where a part is
 * missing, the error is "what is missing; the commands that supply it". */
struct pmb_simulator *pmb_simulator_new(const char *kernel, const char *caches,
                                        const struct pmb_machine *machine, GError **error);
void pmb_simulator_free(struct pmb_simulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSimulator, pmb_simulator_free)

/* The path of a file in the simulator's folder of the user's cache. */
char *pmb_simulator_cache_path(const char *name);
/* Where `pmubench fetch-guest` puts the guest's Linux. */
char *pmb_simulator_default_kernel(void);
