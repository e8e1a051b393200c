/* What follows from a selection's simulated events for a comparison. */
#pragma once

#include "select/selection.h"

/* Whether -e singled the event out, which 'sim.*' does for none. */
gboolean pmb_events_single_out(const pmb_events *events, const struct pmb_event *event);

/* The default gate where events are simulated: user-mode instructions, which have no noise, and
 * what -e singled out. */
GStrv pmb_simulated_gate(const pmb_events *events);
