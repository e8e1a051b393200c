/* Adds up the files of one run under Valgrind, and checks that they hold all of its work once. */
#pragma once

#include "source/valgrind/costs.h"
#include "source/valgrind/valgrind.h"

struct pmb_dumps {
    struct pmb_costs *costs;
    gboolean needs_callgrind;     /* the program forked or ran another; `costs` is of no use */
    const struct pmb_reason *gap; /* why the program cannot be simulated, or NULL */
    char *complaint;              /* what Valgrind said of a fault of its own, or NULL */
};
typedef struct pmb_dumps PmbDumps;

/* Takes the files away. `failure` is how the run failed, or NULL. Fills in `dumps` even if a file
 * is malformed. */
gboolean pmb_dumps_take(const struct pmb_valgrind *valgrind, const GError *failure,
                        struct pmb_dumps *dumps, GError **error);
void pmb_dumps_clear(struct pmb_dumps *dumps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbDumps, pmb_dumps_clear)
