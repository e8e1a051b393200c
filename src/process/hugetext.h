/* Moves a program's text onto huge pages before its first instruction. */
#pragma once

#include "process/child.h"

#define PMB_HUGE_TEXT_FLAGS                                                                        \
    "-Wl,-z,max-page-size=0x200000,-z,common-page-size=0x200000,-z,separate-code"

/* The child is stopped at its exec. `share` is the part of the executable's text that the kernel
 * then shows on huge pages; under 90% is an error that says what to relink with. */
gboolean pmb_text_make_huge(struct pmb_child *child, const struct pmb_machine_info *machine,
                            double *share, GError **error);
